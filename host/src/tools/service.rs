//! A game in a container cannot see the host's programs, so the command runs them for its layer.
//! Each connection to its socket is one request and one reply.

use std::path::{self, Path, PathBuf};
use std::{io, thread};

use vkmend_passes::Pass;
use vkmend_spirv::{Polyfill, Stage};

use super::client::{Request, ask};
use super::{Glsl, Source, outside, source, validator};
use crate::files::read_module;
use crate::socket::{self, Channel, Listener};

/// Serves until this process ends. Returns the socket's path, for [`env::TOOLS`].
pub fn serve() -> io::Result<PathBuf> {
    let folder = socket::make_usual_folder("sockets")?;
    // This removes those of earlier commands, which Steam often ends by killing them.
    socket::connect_all(&folder);
    let listener = Listener::new(&folder)?;
    let path = listener.path.clone();
    thread::Builder::new().spawn(move || {
        loop {
            let channel = Channel::new(listener.accept());
            _ = thread::Builder::new().spawn(|| answer(channel));
        }
    })?;
    Ok(path)
}

fn answer(mut channel: Channel) -> Option<()> {
    let sent = match channel.receive().ok()? {
        Request::Version(pass) => channel.send(&outside::version(Pass::named(&pass).ok()?)),
        Request::Rewrite(pass, code) => {
            channel.send(&outside::rewrite(Pass::named(&pass).ok()?, &code))
        }
        Request::Polyfill(path) => channel.send(&compile_here(&path)),
        Request::Translate(text, language, minor) => channel
            .send(&source::translate_here(&text, language, minor).map_err(|it| it.to_string())),
        Request::Validate(code, original) => channel.send(&validator::judge(&code, &original)),
    };
    sent.ok()
}

/// From SPIR-V, if the file's name ends in `.spv`, and otherwise from GLSL.
pub fn read_polyfill(path: &Path) -> Result<Polyfill, String> {
    // Every process reads it anew, and would wait at a pipe for ever.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(format!("{}: a polyfill must be a regular file", path.display()));
    }
    let code = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("spv")) {
        read_module(path).map_err(|error| format!("{}: {error}", path.display()))?
    } else {
        let request = || Request::Polyfill(path::absolute(path).unwrap_or(path.into()));
        ask(request).unwrap_or_else(|| compile_here(path))?
    };
    Polyfill::new(code).map_err(|why| format!("{}: {why}", path.display()))
}

fn compile_here(polyfill: &Path) -> Result<Vec<u32>, String> {
    let glsl = Glsl { spirv_minor: 3, keep_uncalled: true, ..Glsl::new(Stage::Compute) };
    Source::read(polyfill)
        .and_then(|source| glsl.compile(&source))
        .map_err(|failure| failure.to_string())
}
