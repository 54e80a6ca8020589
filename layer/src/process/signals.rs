//! Keeps signals away from the layer's locks, and the layer's signals away from the application.
//!
//! The application's handlers are not ours to change, so all of this is done with the thread's mask.

use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::time::Duration;

use vkmend_host::process::Signals;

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
    static BEFORE: Cell<Option<(Signals, c_int)>> = const { Cell::new(None) };
}

/// While any lives, its thread is not cancelled and runs no handler, which might end the thread.
/// They may be dropped in any order.
pub(crate) struct SignalsBlocked {
    stays_on_its_thread: PhantomData<*const ()>,
}

impl SignalsBlocked {
    pub(crate) fn new() -> Self {
        if DEPTH.get() == 0 {
            let mask = Signals::all_but(&SYNCHRONOUS).block();
            BEFORE.set(Some((mask, set_cancel_state(PTHREAD_CANCEL_DISABLE))));
        }
        DEPTH.set(DEPTH.get() + 1);
        Self { stays_on_its_thread: PhantomData }
    }
}

impl Drop for SignalsBlocked {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        if let (0, Some((mask, cancel_state))) = (DEPTH.get(), BEFORE.get()) {
            set_cancel_state(cancel_state);
            mask.set_mask();
        }
    }
}

/// Returns the earlier one.
fn set_cancel_state(state: c_int) -> c_int {
    let mut before = 0;
    // SAFETY: the call only fills `before`.
    unsafe { pthread_setcancelstate(state, &mut before) };
    before
}

/// Runs `work`, whose writes may fail but cannot end the process. Other signals still arrive, since
/// a write to a pipe may wait for ever.
pub(crate) fn without_write_signals<T>(work: impl FnOnce() -> T) -> T {
    struct Before {
        mask: Signals,
        pending: Signals,
    }

    impl Drop for Before {
        fn drop(&mut self) {
            let is_ours = |&number: &c_int| !self.pending.contains(number);
            let ours = Signals::of(RAISED_BY_WRITES.into_iter().filter(is_ours));
            while ours.take(Duration::ZERO).is_some() {}
            self.mask.set_mask();
        }
    }

    let _before =
        Before { mask: Signals::of(RAISED_BY_WRITES).block(), pending: Signals::pending() };
    work()
}
