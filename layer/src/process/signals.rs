//! Keeps signals away from the layer's locks, and the layer's signals away from the application.
//!
//! The application's handlers are not ours to change, so all of this is done with the thread's mask.

use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::{mem, ptr};

/// The kernel ends a process that has one of these blocked when an instruction raises it.
const SYNCHRONOUS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS];
/// A write to a closed pipe, or past `ulimit -f`, raises these, and they end a C program.
const RAISED_BY_WRITES: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
const PTHREAD_CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// The mask and the cancel state that the application gave this thread.
    static BEFORE: Cell<Option<(libc::sigset_t, c_int)>> = const { Cell::new(None) };
}

/// While any lives, its thread is not cancelled and runs no handler, which might end the thread.
/// They may be dropped in any order.
pub(crate) struct Undisturbed {
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Undisturbed {
    pub(crate) fn begin() -> Self {
        if DEPTH.get() == 0 {
            let (mut most, mut mask, mut cancel_state) = (set_of([]), set_of([]), 0);
            // SAFETY: the calls only read and fill what they are given.
            unsafe {
                libc::sigfillset(&mut most);
                SYNCHRONOUS.into_iter().for_each(|number| _ = libc::sigdelset(&mut most, number));
                libc::pthread_sigmask(libc::SIG_BLOCK, &most, &mut mask);
                pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut cancel_state);
            }
            BEFORE.set(Some((mask, cancel_state)));
        }
        DEPTH.set(DEPTH.get() + 1);
        Self { stays_on_its_thread: PhantomData }
    }
}

impl Drop for Undisturbed {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        if let (0, Some((mask, cancel_state))) = (DEPTH.get(), BEFORE.get()) {
            // SAFETY: these restore what `begin` found.
            unsafe {
                pthread_setcancelstate(cancel_state, &mut 0);
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
            }
        }
    }
}

/// Runs `work`, whose writes may fail but cannot end the process. Other signals still arrive, since
/// a write to a pipe may wait for ever.
pub(crate) fn harmlessly<T>(work: impl FnOnce() -> T) -> T {
    struct Before {
        mask: libc::sigset_t,
        pending: libc::sigset_t,
    }

    impl Drop for Before {
        fn drop(&mut self) {
            // SAFETY: the sets are valid, and all zeroes is a time limit of nothing.
            unsafe {
                let is_ours = |&number: &c_int| libc::sigismember(&self.pending, number) == 0;
                let ours = set_of(RAISED_BY_WRITES.into_iter().filter(is_ours));
                while libc::sigtimedwait(&ours, ptr::null_mut(), &mem::zeroed()) > 0 {}
                libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask, ptr::null_mut());
            }
        }
    }

    let mut before = Before { mask: set_of([]), pending: set_of([]) };
    // SAFETY: the calls only read and fill valid sets.
    unsafe {
        libc::pthread_sigmask(libc::SIG_BLOCK, &set_of(RAISED_BY_WRITES), &mut before.mask);
        libc::sigpending(&mut before.pending);
    }
    work()
}

fn set_of(numbers: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: all zeroes is the empty set, and the call only adds to it.
    unsafe {
        let mut set = mem::zeroed();
        numbers.into_iter().for_each(|number| _ = libc::sigaddset(&mut set, number));
        set
    }
}
