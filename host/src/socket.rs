//! Unix sockets that only their user can reach, and messages on them: a line of JSON each.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::mem;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Access, access};
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::private;

const ENDING: &str = ".socket";
/// Room for the largest module, as JSON.
const LONGEST_LINE: u64 = 1 << 30;

/// A folder for sockets, by this name, in the first private place that takes one.
pub(crate) fn make_usual_folder(name: &str) -> io::Result<PathBuf> {
    let mut problems = Vec::new();
    for place in private::make_places() {
        match place.and_then(|place| make_folder(&place.join(name), private::user())) {
            Ok(folder) => return Ok(folder),
            Err(problem) => problems.push(problem.to_string()),
        }
    }
    Err(io::Error::other(problems.join("; ")))
}

/// Refuses a folder that is not `user`'s alone. Returns its absolute path.
pub(crate) fn make_folder(folder: &Path, user: u32) -> io::Result<PathBuf> {
    let make = || {
        fs::create_dir_all(folder.parent().unwrap_or(folder))?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let about = folder.metadata()?;
        if about.uid() != user {
            return Err(io::Error::other("it belongs to another user"));
        } else if about.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
        access(folder, Access::WRITE_OK)?;
        path::absolute(folder)
    };
    make().map_err(|why| io::Error::other(format!("cannot use {}: {why}", folder.display())))
}

/// A socket's address holds 107 bytes, so `with` gets a short path whatever the folder's is.
fn by_short_path<T>(path: &Path, with: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
    let folder = File::open(folder)?;
    with(Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name))
}

pub struct Listener {
    pub socket: UnixListener,
    pub path: PathBuf,
}

impl Listener {
    pub fn new(folder: &Path) -> io::Result<Self> {
        // Processes in several containers may have one number.
        let name = format!("{}-{:08x}", std::process::id(), fastrand::u32(..));
        let (unready, path) = (folder.join(&name), folder.join(name + ENDING));
        let socket = by_short_path(&unready, UnixListener::bind)?;
        fs::set_permissions(&unready, Permissions::from_mode(0o600))?;
        // Only now, since a client removes a socket on which nobody listens.
        fs::rename(unready, &path)?;
        Ok(Self { socket, path })
    }

    /// Waits for the user's next connection.
    pub fn accept(&self) -> UnixStream {
        loop {
            match self.socket.accept() {
                Ok((stream, _)) if peer(&stream).uid == private::user() => return stream,
                Ok(_) => log::warn!("another user's command was turned away"),
                // As when the process has run out of descriptors.
                Err(_) => std::thread::sleep(Duration::from_secs(1)),
            }
        }
    }
}

/// Who is at the other end. From outside our pid namespace that is pid 0, which rustix cannot hold.
pub(crate) fn peer(stream: &UnixStream) -> libc::ucred {
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: u32::MAX };
    let (mut size, out) = (mem::size_of_val(&peer) as libc::socklen_t, (&raw mut peer).cast());
    // SAFETY: the call fills in a struct of that size, or leaves it.
    unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, out, &mut size)
    };
    peer
}

/// It fails with `WouldBlock` if the listener has long stopped accepting.
pub(crate) fn connect(path: &Path) -> io::Result<UnixStream> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let stream =
        UnixStream::from(net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?);
    by_short_path(path, |path| Ok(net::connect(&stream, &SocketAddrUnix::new(path)?)?))?;
    stream.set_nonblocking(false)?;
    Ok(stream)
}

/// Connects to each [`Listener`] in `folder`, and removes the sockets of those that have ended. The
/// folder may be one of the user's, so nothing else in it is touched.
pub(crate) fn connect_all(folder: &Path) -> Vec<(PathBuf, io::Result<UnixStream>)> {
    let is_ours = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let parts = name.to_str().and_then(|name| name.strip_suffix(ENDING)?.split_once('-'));
        parts.is_some_and(|(pid, random)| pid.parse::<u32>().is_ok() && random.len() == 8)
            && entry.file_type().is_ok_and(|kind| kind.is_socket())
    };
    let attempt = |path: PathBuf| match connect(&path) {
        Err(error)
            if matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::NotFound) =>
        {
            _ = fs::remove_file(path);
            None
        }
        stream => Some((path, stream)),
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(is_ours).filter_map(|entry| attempt(entry.path())).collect()
}

/// Either end of a connection.
pub struct Channel<S = UnixStream>(BufReader<S>);

impl<S: Read + Write> Channel<S> {
    pub fn new(stream: S) -> Self {
        Self(BufReader::new(stream))
    }

    pub(crate) fn stream(&mut self) -> &mut S {
        self.0.get_mut()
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

    #[test]
    fn a_socket_works_in_a_long_folder_and_goes_once_nobody_listens() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("a long name ".repeat(15)).join("live");
        let listener = Listener::new(&make_folder(&folder, private::user()).unwrap()).unwrap();
        let path = listener.path.clone();
        let mode = |path| fs::metadata(path).unwrap().mode() & 0o777;
        assert_eq!([mode(&folder), mode(&path)], [0o700, 0o600]);

        let mut client = Channel::new(connect(&path).unwrap());
        let mut server = Channel::new(listener.accept());
        client.send(&"two\nlines").unwrap();
        assert_eq!(server.receive::<String>().unwrap(), "two\nlines");
        drop((client, listener));
        assert_eq!(server.receive::<String>().unwrap_err().kind(), ErrorKind::UnexpectedEof);
        assert!(connect_all(&folder).is_empty() && !path.exists());
    }

    #[test]
    fn a_file_with_a_sockets_name_stays() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["sshd.socket", "1-0000000a.socket"].map(|name| folder.path().join(name));
        files.iter().for_each(|file| fs::write(file, "[Socket]").unwrap());
        assert!(connect_all(folder.path()).is_empty() && files.iter().all(|file| file.exists()));
    }

    #[test]
    fn a_folder_that_others_control_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = |user| make_folder(folder.path(), user).unwrap_err().to_string();
        assert!(refusal(private::user() + 1).ends_with("it belongs to another user"));
        fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
        assert!(refusal(private::user()).ends_with("other users can write to it"));
    }
}
