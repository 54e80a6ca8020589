//! The sockets, and their folder.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::env;

pub(super) const EXTENSION: &str = "socket";
/// Room for the largest module, as JSON.
const LONGEST_LINE: u64 = 1 << 30;

/// Whether `VKMEND_LIVE` asks for live work.
pub fn is_on() -> bool {
    env::path(env::LIVE).is_some_and(|value| value.as_os_str() != "0")
}

/// Where live programs listen: the absolute path in `VKMEND_LIVE`, or else a folder in the cache.
/// That is in the home folder, which containers share while they hide `/run` and `/tmp`.
pub fn folder() -> Option<PathBuf> {
    let given = env::path(env::LIVE).filter(|path| path.is_absolute());
    given.or_else(|| Some(env::cache_dir()?.join("live")))
}

/// A socket's address holds 107 bytes, and this path to `name` is short whatever the folder's is.
fn short_path(folder: &File, name: &Path) -> PathBuf {
    Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name)
}

/// A program's end.
pub struct Listener {
    pub socket: UnixListener,
    pub path: PathBuf,
}

impl Listener {
    /// Makes the folder if need be. Refuses one that is not `user`'s alone.
    pub fn new(folder: &Path, user: u32) -> io::Result<Self> {
        fs::create_dir_all(folder.parent().unwrap_or(folder))?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let open = File::open(folder)?;
        let about = open.metadata()?;
        if about.uid() != user {
            return Err(io::Error::other("it belongs to another user"));
        } else if about.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
        // Processes in several containers may have one number.
        let name = PathBuf::from(format!("{}-{:08x}", std::process::id(), fastrand::u32(..)));
        let (unready, path) = (folder.join(&name), folder.join(name.with_extension(EXTENSION)));
        let socket = UnixListener::bind(short_path(&open, &name))?;
        fs::set_permissions(&unready, Permissions::from_mode(0o600))?;
        // Only now, since a client removes a socket on which nobody listens.
        fs::rename(unready, &path)?;
        Ok(Self { socket, path })
    }
}

/// Either end of a connection.
pub struct Channel(BufReader<UnixStream>);

impl From<UnixStream> for Channel {
    fn from(stream: UnixStream) -> Self {
        Self(BufReader::new(stream))
    }
}

impl Channel {
    pub(crate) fn connect(folder: &Path, name: &Path) -> io::Result<Self> {
        let folder = File::open(folder)?;
        UnixStream::connect(short_path(&folder, name)).map(Self::from)
    }

    pub(crate) fn stream(&self) -> &UnixStream {
        self.0.get_ref()
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.stream().write_all(&line)
    }

    /// Fails with `UnexpectedEof` once the other end has gone, and `InvalidData` on a bad line.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = Vec::new();
        (&mut self.0).take(LONGEST_LINE).read_until(b'\n', &mut line)?;
        if line.last() != Some(&b'\n') {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        serde_json::from_slice(&line).map_err(|bad| io::Error::new(ErrorKind::InvalidData, bad))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::programs;

    fn me(folder: &Path) -> u32 {
        fs::metadata(folder).unwrap().uid()
    }

    #[test]
    fn a_socket_works_in_a_long_folder_and_goes_once_nobody_listens() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("a long name ".repeat(15)).join("live");
        let Listener { socket, path } = Listener::new(&folder, me(home.path())).unwrap();
        let mode = |path| fs::metadata(path).unwrap().mode() & 0o777;
        assert_eq!([mode(&folder), mode(&path)], [0o700, 0o600]);

        let mut client = Channel::connect(&folder, path.file_name().unwrap().as_ref()).unwrap();
        let mut server = Channel::from(socket.accept().unwrap().0);
        client.send(&"two\nlines").unwrap();
        assert_eq!(server.receive::<String>().unwrap(), "two\nlines");
        drop((client, socket));
        assert_eq!(server.receive::<String>().unwrap_err().kind(), ErrorKind::UnexpectedEof);
        assert!(programs(&folder).unwrap().is_empty() && !path.exists());
    }

    #[test]
    fn a_folder_that_others_control_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = |user| Listener::new(folder.path(), user).err().unwrap().to_string();
        assert_eq!(refusal(me(folder.path()) + 1), "it belongs to another user");
        fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
        assert_eq!(refusal(me(folder.path())), "other users can write to it");
    }
}
