//! Whether a compile is to blame for a program's end.
//!
//! A game's threads compile in the background all the time, so that one was at work proves nothing.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
use vkmend_formats::ShaderId;
use vkmend_formats::record::{Call, Process};

/// A call that has lasted this long is stuck.
const PATIENCE: Duration = Duration::from_secs(3);

/// What is known of a run's end from outside.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ending {
    /// It was asked, or made, to stop.
    pub interrupted: bool,
    /// It died of a signal that a compiler's fault could raise, or its launcher says so.
    pub crashed: bool,
}

impl Ending {
    pub(crate) fn of(status: ExitStatus, interrupted: bool) -> Self {
        let signal = status.signal().or(status.code().map(|code| code - 128));
        let crashed = matches!(signal, Some(SIGSEGV | SIGABRT | SIGBUS | SIGILL | SIGFPE));
        Self { interrupted, crashed }
    }
}

pub(crate) enum Charge {
    Died,
    Stuck(Duration),
}

/// What the compiler did to `process`, if anything, and the shaders that it did it on.
pub(crate) fn blame(process: &Process, ending: Ending) -> Option<(Charge, BTreeSet<ShaderId>)> {
    if process.exited || (process.running && !ending.interrupted) {
        return None;
    }
    let shaders_of = |is_guilty: &dyn Fn(&Call) -> bool| {
        let mut calls = process.calls.iter().filter(|call| is_guilty(call)).peekable();
        calls.peek().is_some().then(|| calls.flat_map(|call| &call.shaders).copied().collect())
    };
    // The layer misses a signal if the stack has overflowed, or the program has taken its handler.
    let thread_is_unknown = ending.crashed && !process.saw_fault;
    if let Some(shaders) = shaders_of(&|call| call.faulted || thread_is_unknown) {
        return Some((Charge::Died, shaders));
    }
    let longest = process.calls.iter().map(|call| call.lasted).max()?;
    let stuck = shaders_of(&|call| call.lasted >= PATIENCE).filter(|_| !ending.crashed)?;
    Some((Charge::Stuck(longest), stuck))
}

/// The shaders that ended, or hung, these processes.
pub(crate) fn suspects(processes: &[Process], ending: Ending) -> BTreeSet<ShaderId> {
    processes.iter().filter_map(|process| blame(process, ending)).flat_map(|it| it.1).collect()
}
