//! Tells files apart, and that one has changed, without reading them.

use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fmt, fs};

use rustix::fs::{Stat, fstat, stat};

/// One file, by whichever path or descriptor it is reached, in any container.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub fn at(path: &Path) -> Option<Self> {
        stat(path).ok().map(Self::from)
    }

    pub fn of(file: impl AsFd) -> Option<Self> {
        fstat(file).ok().map(Self::from)
    }
}

impl From<Stat> for FileId {
    fn from(stat: Stat) -> Self {
        Self { device: stat.st_dev, inode: stat.st_ino }
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.device, self.inode)
    }
}

/// Differs after each save of a file, in place or by renaming, and so stands for its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileStamp {
    inode: u64,
    bytes: u64,
    /// Seconds and nanoseconds. Not the time of modification, which `cp -p` and `tar` set back.
    changed: (i64, i64),
}

impl FileStamp {
    /// `None` if the file is not there, as while an editor has it renamed away.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        let changed = (file.ctime(), file.ctime_nsec());
        Some(Self { inode: file.ino(), bytes: file.len(), changed })
    }
}

/// For keys that outlive the process.
impl fmt::Display for FileStamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { inode, bytes, changed: (seconds, nanoseconds) } = self;
        write!(f, "{inode} {bytes} {seconds}.{nanoseconds:09}")
    }
}
