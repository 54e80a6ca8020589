//! Work on a running program: where it listens, and the command's end of the conversation.
//!
//! Each live program has a [socket](crate::socket) of its own. A [`Client`] sends one
//! [request](vkmend_formats::live) at a time and reads one reply. Whatever it has overridden ends
//! with its connection.

mod client;
mod connection;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::thread;

pub use self::client::Client;
use crate::files::FileId;
use crate::flatpak::Flatpak;
use crate::{env, private, socket};

const FOLDER: &str = "live";

/// Whether `VKMEND_LIVE` asks for live work.
pub fn is_on() -> bool {
    env::path(env::LIVE).is_some_and(|value| value.as_os_str() != "0")
}

fn given_folder() -> Option<PathBuf> {
    env::path(env::LIVE).filter(|path| path.is_absolute())
}

/// Where a program is to listen: the absolute path in `VKMEND_LIVE`, or else a private place.
pub fn make_folder() -> io::Result<PathBuf> {
    match given_folder() {
        Some(folder) => socket::make_folder(&folder, private::user()),
        None => socket::make_usual_folder(FOLDER),
    }
}

/// Each folder that [`make_folder`] may have chosen, here or in a Flatpak.
fn folders() -> BTreeMap<PathBuf, Option<Flatpak>> {
    if let Some(folder) = given_folder() {
        return [(folder, None)].into();
    }
    let sandboxed =
        Flatpak::all().flat_map(|it| it.places().map(move |place| (place, Some(it.clone()))));
    // Ours come last and win, since this process may itself be in one of the Flatpaks.
    let places = sandboxed.chain(private::places().map(|place| (place, None)));
    let by_identity = places.filter_map(|(place, flatpak)| {
        let folder = place.join(FOLDER);
        Some((FileId::at(&folder)?, (folder, flatpak)))
    });
    BTreeMap::from_iter(by_identity).into_values().collect()
}

/// Connects to each live program, or says why that one does not answer. None waits for another.
pub fn programs() -> Vec<io::Result<Client>> {
    let greet = |path: PathBuf, stream: io::Result<_>, flatpak| {
        let folder = path.with_file_name("");
        let error = match stream.and_then(|stream| Client::greet(stream, folder, flatpak)) {
            Ok(client) => return Some(Ok(client)),
            Err(error) => error,
        };
        match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => None,
            ErrorKind::TimedOut => Some(Err(error)),
            kind => Some(Err(io::Error::new(kind, format!("{}: {error}", path.display())))),
        }
    };
    thread::scope(|scope| {
        let mut greetings = Vec::new();
        for (folder, flatpak) in folders() {
            for (path, stream) in socket::connect_all(&folder) {
                let flatpak = flatpak.clone();
                greetings.push(scope.spawn(move || greet(path, stream, flatpak)));
            }
        }
        greetings.into_iter().filter_map(|greeting| greeting.join().ok()?).collect()
    })
}
