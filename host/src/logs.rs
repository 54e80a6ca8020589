//! Where the layer's lines may go: standard error, or else the log in the state folder.
//!
//! A program that was started with descriptor 2 closed has its first file there, perhaps a saved game.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use rustix::fs::{FileType, fstat};
use rustix::io::fcntl_getfd;
use rustix::stdio::{stderr, stdout};

use crate::env;
use crate::files::FileId;
use crate::flatpak::Flatpak;

const LOG: &str = "layer.log";
const EARLIER_LOG: &str = "layer.earlier.log";
/// Past this size the log takes the earlier one's place.
const MAX_BYTES: u64 = 128 << 10;
const MAX_LINE_CHARS: usize = 2000;

/// Tells the layer in `command` that this very file is its standard error.
pub fn vouch(command: &mut Command, standard_error: impl AsFd) {
    command.envs(FileId::of(standard_error).map(|id| (env::STDERR, id.to_string())));
}

/// What the environment says of descriptor 2.
pub struct StandardError {
    is_log_wanted: bool,
    vouched: Option<String>,
}

impl StandardError {
    pub fn from_env() -> Self {
        Self {
            is_log_wanted: env::path(env::LOG).is_some(),
            vouched: std::env::var(env::STDERR).ok(),
        }
    }

    /// Whether that is what it seems, now: the program may close it at any time.
    pub fn is_genuine(&self) -> bool {
        // An inherited descriptor never closes on `exec`, nor does one that `dup2` put in place.
        let is_inherited = fcntl_getfd(stderr()).is_ok_and(|flags| flags.is_empty());
        is_inherited
            && fstat(stderr()).is_ok_and(|file| {
                let (kind, id) = (FileType::from_raw_mode(file.st_mode), FileId::from(file));
                !matches!(kind, FileType::RegularFile | FileType::BlockDevice)
                    || self.is_log_wanted
                    || self.vouched == Some(id.to_string())
                    || FileId::of(stdout()) == Some(id)
            })
    }
}

/// A pipe must not hold the program up.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Adds `text` to the log in `state_dir`, as one line that starts with the time.
pub fn keep(state_dir: &Path, text: &str) -> io::Result<()> {
    let path = state_dir.join(LOG);
    fs::create_dir_all(state_dir)?;
    if path.metadata().is_ok_and(|log| log.len() > MAX_BYTES) {
        fs::rename(&path, state_dir.join(EARLIER_LOG))?;
    }
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let text = String::from_iter(text.chars().take(MAX_LINE_CHARS)).replace('\n', "\\n");
    open_to_append(&path)?.write_all(format!("{seconds} {text}\n").as_bytes())
}

/// The lines of the user's log and of each Flatpak's, with their times, by the log's path.
pub fn kept() -> impl Iterator<Item = (PathBuf, Vec<(SystemTime, String)>)> {
    let line = |line: &str| {
        let (seconds, text) = line.split_once(' ')?;
        let time =
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.parse().ok()?))?;
        Some((time, text.into()))
    };
    let folders = env::state_dir().into_iter().chain(Flatpak::all().map(|it| it.state_dir()));
    folders.map(|folder| folder.join(LOG)).filter(|path| path.is_file()).map(move |path| {
        let bytes = fs::read(&path).unwrap_or_default();
        (path, String::from_utf8_lossy(&bytes).lines().filter_map(line).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_bounded_and_has_one_line_for_each_text() {
        let folder = tempfile::tempdir().unwrap();
        (0..300).for_each(|_| keep(folder.path(), &"long\n".repeat(10_000)).unwrap());
        for file in fs::read_dir(&folder).unwrap() {
            let text = fs::read_to_string(file.unwrap().path()).unwrap();
            assert!(text.len() as u64 <= MAX_BYTES + 2 * MAX_LINE_CHARS as u64);
            assert!(text.lines().all(|line| line.starts_with(char::is_numeric)));
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
