//! The layer's own threads.

use std::thread::{self, JoinHandle};

use crate::process::guard::guard;
use crate::process::signals::SignalsBlocked;

/// Starts a thread that gets none of the application's signals, with room for a driver's compiler.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Option<JoinHandle<()>> {
    let _inherited = SignalsBlocked::new();
    let started =
        thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(|| _ = guard(work));
    started.inspect_err(|error| log::warn!("cannot start the thread {name}: {error}")).ok()
}
