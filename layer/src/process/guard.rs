//! Keeps the layer's own failures from reaching the application.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{
    LockResult, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use crate::process::signals::SignalsBlocked;

thread_local! {
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Leaves the report of a panic to whoever catches it: `std` would write to descriptor 2, whatever
/// that is. The library has its own copy of `std`, so a Rust application's hook is not touched.
pub(crate) fn take_over_panics() {
    panic::set_hook(Box::new(|info| {
        let message = info.to_string().replace('\n', " ");
        // This fails only while the thread exits.
        if let Ok(Some(uncaught)) = LAST_PANIC.try_with(|last| last.replace(Some(message))) {
            // It met a destructor's panic, or the edge of a hook. `std` would abort too, aloud.
            log::error!("a bug in vkmend ends the program: {uncaught}");
            std::process::abort();
        }
    }));
}

/// Runs `work`, and turns a panic into its description.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        let message = LAST_PANIC.try_with(Cell::take).ok().flatten();
        format!("a bug in vkmend: {}", message.as_deref().unwrap_or("it panicked"))
    })
}

/// Runs `work`, and turns a panic into a warning. The hook then forwards what it was given.
pub(crate) fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch(work).inspect_err(|bug| log::warn!("{bug}")).ok()
}

/// A lock that is held. Its thread cannot be ended meanwhile, so it is never held for good. It is
/// taken also after a caught panic.
pub(crate) struct Held<G> {
    // Fields drop in this order.
    guard: G,
    _blocked: SignalsBlocked,
}

impl<G> Held<G> {
    fn take(take: impl FnOnce() -> LockResult<G>) -> Self {
        let _blocked = SignalsBlocked::new();
        Self { guard: take().unwrap_or_else(PoisonError::into_inner), _blocked }
    }
}

impl<G: Deref> Deref for Held<G> {
    type Target = G::Target;

    fn deref(&self) -> &G::Target {
        &self.guard
    }
}

impl<G: DerefMut> DerefMut for Held<G> {
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.guard
    }
}

#[expect(clippy::disallowed_methods)]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Held<MutexGuard<'_, T>> {
    Held::take(|| mutex.lock())
}

#[expect(clippy::disallowed_methods)]
pub(crate) fn read<T>(lock: &RwLock<T>) -> Held<RwLockReadGuard<'_, T>> {
    Held::take(|| lock.read())
}

#[expect(clippy::disallowed_methods)]
pub(crate) fn write<T>(lock: &RwLock<T>) -> Held<RwLockWriteGuard<'_, T>> {
    Held::take(|| lock.write())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn a_signal_waits_until_every_lock_is_free() {
        static MUTEX: Mutex<()> = Mutex::new(());
        static WAS_FREE: AtomicBool = AtomicBool::new(false);
        extern "C" fn handler(_: libc::c_int) {
            WAS_FREE.store(MUTEX.try_lock().is_ok(), Relaxed);
        }
        let other = Mutex::new(());
        let (first, held) = (lock(&other), lock(&MUTEX));
        // SAFETY: the handler never waits.
        unsafe {
            libc::signal(libc::SIGUSR2, handler as *const () as usize);
            libc::raise(libc::SIGUSR2);
        }
        drop(first);
        drop(held);
        assert!(WAS_FREE.load(Relaxed));
    }
}
