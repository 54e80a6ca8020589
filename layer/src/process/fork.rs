//! The child of a fork has copies of the layer's state, but none of its threads, and a lock that one
//! of those held stays held. So it starts afresh, and lets go of its parent's sockets and record.

use std::ffi::c_void;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32, AtomicU64};

use rustix::fs::{Mode, OFlags, fstat, open};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
use vkmend_formats::record::Slots;

use crate::process::signals::SignalsBlocked;

const NO_FILE: i32 = -1;

/// How many forks lie between this process and the one that loaded the layer.
static FORKS: AtomicU32 = AtomicU32::new(0);
/// Each descriptor with its inode, since the program may close it and use the number again.
static WITHHELD: [(AtomicI32, AtomicU64); 32] =
    [const { (AtomicI32::new(NO_FILE), AtomicU64::new(0)) }; _];
static RECORD_MAPPING: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// To be called once.
pub(super) fn watch() {
    // SAFETY: the handler is async-signal-safe, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// Stand-ins take the places of the files and the mapping, whose owners the child still has.
extern "C" fn in_child() {
    FORKS.fetch_add(1, Relaxed);
    for (number, inode) in &WITHHELD {
        let number = number.swap(NO_FILE, Relaxed);
        // SAFETY: no other thread is here to close it, and `fstat` tells if it is closed already.
        let file = (number != NO_FILE).then(|| unsafe { BorrowedFd::borrow_raw(number) });
        if file.is_some_and(|file| fstat(file).is_ok_and(|it| it.st_ino == inode.load(Relaxed)))
            && let Ok(inert) = open_inert()
        {
            // SAFETY: the descriptor is the layer's own.
            unsafe { libc::dup3(inert.as_raw_fd(), number, libc::O_CLOEXEC) };
        }
    }
    let start = RECORD_MAPPING.swap(null_mut(), Relaxed);
    if !start.is_null() {
        let (access, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
        // SAFETY: the range is the layer's own, and zeros are free slots.
        _ = unsafe { mmap_anonymous(start, Slots::BYTES, access, flags) };
    }
}

/// A descriptor that can be neither read nor written, and that no other program inherits.
pub(super) fn open_inert() -> rustix::io::Result<OwnedFd> {
    open(c"/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
}

/// # Safety
/// `start` is that of the record's slots, which are never unmapped.
pub(super) unsafe fn withhold_record(start: *mut c_void) {
    RECORD_MAPPING.store(start, Relaxed);
}

/// Keeps a file from the children of forks, for as long as it lives.
pub(crate) struct Withheld(Option<&'static AtomicI32>);

impl Withheld {
    pub(crate) fn new(file: impl AsFd) -> Self {
        let take = |(number, _): &&(AtomicI32, _)| {
            number.compare_exchange(NO_FILE, file.as_fd().as_raw_fd(), Relaxed, Relaxed).is_ok()
        };
        Self(WITHHELD.iter().find(take).map(|(number, inode)| {
            inode.store(fstat(&file).map_or(0, |it| it.st_ino), Relaxed);
            number
        }))
    }
}

impl Drop for Withheld {
    fn drop(&mut self) {
        self.0.inspect(|number| number.store(NO_FILE, Relaxed));
    }
}

/// The process in which something was made.
#[derive(Clone, Copy, Default)]
pub(crate) struct Birth(u32);

impl Birth {
    pub(crate) fn now() -> Self {
        Self(FORKS.load(Relaxed))
    }

    /// Whether that was an ancestor of this one.
    pub(crate) fn is_inherited(self) -> bool {
        self.0 != FORKS.load(Relaxed)
    }
}

/// A `OnceLock` that is empty again in the child of a fork. No value is ever dropped.
pub(crate) struct PerProcess<T>(AtomicPtr<(Birth, OnceLock<T>)>);

impl<T: Send + Sync> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    /// A signal handler may call this.
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is null or to a box that is never freed.
        let (birth, cell) = unsafe { self.0.load(Acquire).as_ref() }?;
        cell.get().filter(|_| !birth.is_inherited())
    }

    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        // A thread that ended in `make` would leave the others waiting.
        let _blocked = SignalsBlocked::new();
        self.cell().get_or_init(make)
    }

    fn cell(&self) -> &OnceLock<T> {
        loop {
            let known = self.0.load(Acquire);
            // SAFETY: as above.
            match unsafe { known.as_ref() } {
                Some((birth, cell)) if !birth.is_inherited() => return cell,
                _ => {
                    // The loser of a race leaks an empty cell.
                    let new = Box::into_raw(Box::new((Birth::now(), OnceLock::new())));
                    _ = self.0.compare_exchange(known, new, AcqRel, Acquire);
                }
            }
        }
    }
}
