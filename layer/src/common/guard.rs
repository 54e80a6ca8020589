//! Keeps the layer's own failures from reaching the application.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

thread_local! {
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Leaves the report of a panic to whoever catches it. The library has its own copy of `std`, so a
/// Rust application's hook is not touched.
pub(crate) fn silence_panics() {
    panic::set_hook(Box::new(|info| {
        let message = info.to_string().replace('\n', " ");
        // This fails only while the thread exits.
        let _ = LAST_PANIC.try_with(|last| last.set(Some(message)));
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

/// Locks `mutex`, also after a caught panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
