//! Answers the command. [`vkmend_formats::live`] has the messages.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{process, thread};

use vkmend_formats::live::{
    Device, Effect, Override, Program, Reply, Request, ShaderList, VERSION,
};
use vkmend_formats::rules::Change;
use vkmend_formats::{ShaderId, Subject};
use vkmend_host::check::Check;
use vkmend_host::env;
use vkmend_host::files::FileId;
use vkmend_host::socket::{Channel, Listener};
use vkmend_mend::{Experiment, Instrument};

use super::listing::{BindCount, Listing};
use super::session::Session;
use crate::process::fork::Withheld;
use crate::process::guard::{catch, guard, lock};
use crate::process::prints;
use crate::process::signals::SignalsBlocked;
use crate::process::threads::spawn;

pub(super) fn start_once(session: &'static Session) {
    let _blocked = SignalsBlocked::new();
    let warn = |why: &_| log::warn!("{}: commands cannot reach this program: {why}", env::LIVE);
    session.socket.get_or_init(|| listen(session).inspect_err(warn).ok());
}

/// Returns the socket's path.
fn listen(session: &'static Session) -> Result<PathBuf, String> {
    let folder = lock(&session.state).watch.folder.clone()?;
    let listener = Listener::new(&folder)
        .map_err(|error| format!("cannot use {}: {error}", folder.display()))?;
    let (path, withheld) = (listener.path.clone(), Withheld::new(&listener.socket));
    spawn("vkmend-listen", move || {
        let _withheld = withheld;
        for client in 0.. {
            let stream = listener.accept();
            spawn("vkmend-serve", move || serve(session, client, stream));
        }
    });
    Ok(path)
}

fn serve(session: &Session, client: u64, stream: UnixStream) {
    let (_withheld, mut channel) = (Withheld::new(&stream), Channel::new(stream));
    let mut converse = || -> io::Result<()> {
        channel.send(&VERSION)?;
        loop {
            let reply = match channel.receive() {
                Ok(request) => catch(|| answer(session, client, request)).flatten(),
                Err(bad) if bad.kind() == ErrorKind::InvalidData => Err(bad.to_string()),
                Err(gone) => return Err(gone),
            };
            channel.send(&reply.unwrap_or_else(Reply::Refused))?;
        }
    };
    // However the client has gone, the program is left as it was.
    guard(&mut converse);
    guard(|| {
        let mut state = lock(&session.state);
        if state.overrides.remove(&client).is_some_and(|overrides| !overrides.is_empty()) {
            state.apply_overrides();
        }
    });
}

fn answer(session: &Session, client: u64, request: Request) -> Result<Reply, String> {
    match request {
        Request::Program => return Ok(Reply::Program(program(session))),
        Request::Shaders { window } => return Ok(Reply::Shaders(list_shaders(session, window))),
        Request::Code(id) => return code(session, id).map(Reply::Code),
        Request::Progress => return Ok(Reply::Progress(lock(&session.state).progress())),
        Request::Printed => return Ok(Reply::Printed(prints::take_latest())),
        Request::Identify(path) => {
            return Ok(Reply::Identity(FileId::at(&path).map(|id| id.to_string())));
        }
        Request::Reload => lock(&session.state).reload(),
        Request::Override(overrides) => {
            let mut state = lock(&session.state);
            let folder = state.watch.folder.as_ref()?;
            let overrides = overrides.into_iter().map(|it| parse(it, folder));
            let overrides = overrides.collect::<Result<_, _>>()?;
            state.overrides.insert(client, overrides);
            state.apply_overrides();
        }
        Request::UseReplaceFolder(folder) => {
            if !folder.is_dir() {
                return Err(format!("the program cannot see a folder at {}", folder.display()));
            }
            let mut state = lock(&session.state);
            let used = state.watch.replace.get_or_insert_with(|| folder.clone());
            if *used != folder {
                return Err(format!("the program's replace folder is {}", used.display()));
            }
            state.reload();
        }
    }
    Ok(Reply::Done)
}

fn parse(
    Override { shaders, effect }: Override,
    sockets: &Path,
) -> Result<(Vec<Subject>, Experiment), String> {
    let (change, instrument) = match effect {
        Effect::Paint => (Change::default(), Some(Instrument::Paint)),
        Effect::Hide => (Change::default(), Some(Instrument::Hide)),
        Effect::Check(name) => {
            let check = Check::open(&sockets.join(name)).map_err(|why| why.to_string())?;
            // A command buffer may hold its shaders for as long as the process lives.
            (Change::default(), Some(Instrument::Check(Box::leak(check.into()))))
        }
        Effect::Passes(list) => (list.parse::<Change>().map_err(|bad| bad.to_string())?, None),
    };
    Ok((shaders, Experiment { change, instrument }))
}

fn program(session: &Session) -> Program {
    let state = lock(&session.state);
    let devices = state.rebuilders.iter().map(|rebuilder| {
        let (gpu, pipelines) = (&rebuilder.mender.rewriter.gpu, rebuilder.pipelines().len());
        let subgroup_sizes = gpu.physical.subgroup_sizes();
        Device { name: gpu.name.clone(), target: gpu.target.clone(), pipelines, subgroup_sizes }
    });
    Program {
        pid: process::id(),
        executable: session.settings.executable.clone(),
        devices: devices.collect(),
        rules: state.watch.sources.rules.clone(),
        polyfill: state.watch.sources.polyfill.clone(),
        replace: state.watch.replace.clone(),
    }
}

fn code(session: &Session, id: ShaderId) -> Result<Vec<u32>, String> {
    let state = lock(&session.state);
    let found = state.rebuilders.iter().flat_map(|it| it.shaders()).find(|it| it.source.id == id);
    let found = found.ok_or_else(|| format!("no pipeline of the program has shader {id}"))?;
    Ok(found.source.code.to_vec())
}

fn list_shaders(session: &Session, window: Duration) -> ShaderList {
    /// So that a whole frame is among them, however slow the program is,
    const FEWEST_FRAMES: u64 = 3;
    /// unless it is paused.
    const LONGEST_EXTRA: Duration = Duration::from_secs(3);
    const LONGEST_WINDOW: Duration = Duration::from_secs(60);

    let (start, window) = (Instant::now(), window.min(LONGEST_WINDOW));
    let mut counts = Vec::new();
    if !window.is_zero() {
        let state = lock(&session.state);
        counts.extend(state.rebuilders.iter().map(|it| (it.clone(), BindCount::begin(it))));
    }
    let frames = || counts.iter().map(|(it, count)| it.frames().abs_diff(count.frames)).sum();
    thread::sleep(window);
    while !counts.is_empty() && frames() < FEWEST_FRAMES && start.elapsed() < window + LONGEST_EXTRA
    {
        thread::sleep(Duration::from_millis(10));
    }
    let (frames, window, mut listing) = (frames(), start.elapsed(), Listing::default());
    for rebuilder in &lock(&session.state).rebuilders {
        let count = counts.extract_if(.., |(counted, _)| Arc::ptr_eq(counted, rebuilder)).next();
        listing.add(rebuilder, count.map(|(_, count)| count));
    }
    ShaderList { shaders: listing.finish(), window, frames }
}
