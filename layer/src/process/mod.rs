//! Living in someone else's process: its settings, the log, the crash record, signals, forks and panics.

pub(crate) mod evidence;
pub(crate) mod fork;
pub(crate) mod guard;
mod logging;
pub(crate) mod prints;
pub(crate) mod record;
pub(crate) mod replacements;
pub(crate) mod settings;
pub(crate) mod signals;
pub(crate) mod tables;
pub(crate) mod threads;
pub(crate) mod total;
pub(crate) mod watch;
