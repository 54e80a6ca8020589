//! The system's id for the calling thread.

use std::cell::Cell;

use crate::process::fork::Birth;

/// As [`this_thread`], whose system call would cost a good part of a short call.
pub(super) fn known_thread() -> u32 {
    thread_local!(static KNOWN: Cell<Option<(Birth, u32)>> = const { Cell::new(None) });
    let known = KNOWN.get().filter(|(birth, _)| !birth.is_inherited());
    let known @ (_, thread) = known.unwrap_or_else(|| (Birth::now(), this_thread()));
    KNOWN.set(Some(known));
    thread
}

/// From the kernel: a handler cannot trust thread-local storage, least of all under Wine.
pub(super) fn this_thread() -> u32 {
    // SAFETY: the call takes no argument, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}
