//! Sets of signals, and a thread's mask. `rustix` leaves both to the C library.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{mem, ptr};

/// All methods but [`Self::start_with`] may be called in a signal handler.
#[derive(Clone, Copy)]
pub struct Signals(libc::sigset_t);

impl Signals {
    pub fn of(numbers: impl IntoIterator<Item = c_int>) -> Self {
        // SAFETY: all zeroes is the empty set, and the call only adds to it.
        unsafe {
            let mut set = mem::zeroed();
            numbers.into_iter().for_each(|number| _ = libc::sigaddset(&mut set, number));
            Self(set)
        }
    }

    pub fn all_but(numbers: &[c_int]) -> Self {
        let Self(mut set) = Self::of([]);
        // SAFETY: the calls only change a valid set.
        unsafe {
            libc::sigfillset(&mut set);
            numbers.iter().for_each(|&number| _ = libc::sigdelset(&mut set, number));
        }
        Self(set)
    }

    /// Those that wait for this thread to unblock them.
    pub fn pending() -> Self {
        let mut pending = Self::of([]);
        // SAFETY: the call only fills a valid set.
        unsafe { libc::sigpending(&mut pending.0) };
        pending
    }

    pub fn contains(&self, number: c_int) -> bool {
        // SAFETY: the call only reads a valid set.
        unsafe { libc::sigismember(&self.0, number) == 1 }
    }

    /// Adds these to this thread's mask, and returns the mask as it was.
    pub fn block(&self) -> Self {
        self.change_mask(libc::SIG_BLOCK)
    }

    pub(super) fn unblock(&self) {
        self.change_mask(libc::SIG_UNBLOCK);
    }

    /// Makes these this thread's mask.
    pub fn set_mask(&self) {
        self.change_mask(libc::SIG_SETMASK);
    }

    fn change_mask(&self, how: c_int) -> Self {
        let mut before = Self::of([]);
        // SAFETY: the sets are valid.
        unsafe { libc::pthread_sigmask(how, &self.0, &mut before.0) };
        before
    }

    /// Makes these the mask that `command` starts with, in place of this thread's.
    pub fn start_with(self, command: &mut Command) {
        let set_mask = move || {
            self.set_mask();
            Ok(())
        };
        // SAFETY: `set_mask` is async-signal-safe.
        unsafe { command.pre_exec(set_mask) };
    }

    /// Waits for one of these, which are blocked. Gives its number and the process that sent it.
    pub fn take(&self, patience: Duration) -> Option<(c_int, i32)> {
        // SAFETY: all zeroes is valid for both structs, and every signal has room for a sender.
        unsafe {
            let (mut info, mut limit): (_, libc::timespec) = mem::zeroed();
            (limit.tv_sec, limit.tv_nsec) = (patience.as_secs() as _, patience.subsec_nanos() as _);
            let number = libc::sigtimedwait(&self.0, &mut info, &limit);
            (number > 0).then(|| (number, info.si_pid()))
        }
    }

    /// Runs `work`. The threads that it starts never take a signal, which is for the first thread.
    pub fn blocked_for_new_threads<T>(work: impl FnOnce() -> T) -> T {
        let before = Self::all_but(&[]).block();
        let result = work();
        before.set_mask();
        result
    }
}

pub(super) fn is_ignored(number: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and the call only fills it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(number, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Signals a process, or a process group if `target` is negative.
pub(super) fn send(target: i32, number: c_int) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(target, number) };
}
