//! Leaves the code of a shader beside the crash record, once the driver has refused it or died on it.
//!
//! The command can then tell a program's invalid shader from a driver's fault, with no dump.

use std::ffi::{CStr, CString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use rustix::fs::{Mode, OFlags, open, openat};
use vkmend_formats::ShaderId;

use super::record::known_thread;
use super::signals::without_write_signals;

/// The application's own code.
pub(crate) type Exhibit<'a> = (ShaderId, &'a [u32]);

static FOLDER: OnceLock<CString> = OnceLock::new();
static HANDS: [Hand; 64] =
    [const { Hand { thread: AtomicU32::new(0), exhibits: AtomicPtr::new(ptr::null_mut()) } }; _];

/// What one thread is compiling. Only that thread, or its signal handler, follows the pointer.
struct Hand {
    thread: AtomicU32,
    exhibits: AtomicPtr<Vec<Exhibit<'static>>>,
}

pub(super) fn keep_in(folder: &Path) {
    if let Ok(folder) = CString::new(folder.as_os_str().as_bytes()) {
        FOLDER.get_or_init(|| folder);
    }
}

/// Runs `compile`. If this thread dies in it, [`save_held`] finds `exhibits`.
pub(crate) fn holding<'a, T>(
    exhibits: impl IntoIterator<Item = Exhibit<'a>>,
    compile: impl FnOnce() -> T,
) -> T {
    struct Holding(&'static Hand);
    impl Drop for Holding {
        fn drop(&mut self) {
            self.0.let_go();
        }
    }

    if FOLDER.get().is_none() {
        return compile();
    }
    let (thread, exhibits) = (known_thread(), Vec::from_iter(exhibits));
    let (behind, ahead) = HANDS.split_at(thread as usize % HANDS.len());
    let take = |hand: &&Hand| hand.thread.compare_exchange(0, thread, Acquire, Relaxed).is_ok();
    let _holding = ahead.iter().chain(behind).find(take).map(|hand| {
        hand.exhibits.store(ptr::from_ref(&exhibits).cast_mut().cast(), Release);
        Holding(hand)
    });
    compile()
}

impl Hand {
    fn let_go(&self) {
        self.exhibits.store(ptr::null_mut(), Release);
        self.thread.store(0, Release);
    }
}

fn hands_of(thread: u32) -> impl Iterator<Item = &'static Hand> {
    HANDS.iter().filter(move |hand| hand.thread.load(Acquire) == thread)
}

/// For the calling `thread`, which ends without returning from its call.
pub(super) fn abandon(thread: u32) {
    hands_of(thread).for_each(Hand::let_go);
}

/// Saves what the calling `thread` is compiling. A signal handler may call this.
pub(super) fn save_held(thread: u32) {
    for hand in hands_of(thread) {
        // SAFETY: this thread is inside `holding`, whose vector and code are alive until it lets go.
        let exhibits = unsafe { hand.exhibits.load(Acquire).as_ref() };
        exhibits.into_iter().flatten().copied().for_each(save);
    }
}

/// Writes `<id>.spv`, and allocates nothing. A reader checks the file against its id.
pub(crate) fn save((id, code): Exhibit) {
    let mut name = [0; 32];
    let _ = write!(&mut name[..], "{id}.spv");
    let (Some(folder), Ok(name)) = (FOLDER.get(), CStr::from_bytes_until_nul(&name)) else {
        return;
    };
    let _ = without_write_signals(|| {
        let folder = open(&**folder, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let how = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = openat(folder, name, how, Mode::RUSR | Mode::WUSR)?;
        std::fs::File::from(file).write_all(bytemuck::cast_slice(code))
    });
}
