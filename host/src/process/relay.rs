//! Receives the signals that are meant for the program which we stand in for.
//!
//! The program shares our process group, so that the terminal treats it as it would without us.
//! Then it already has whatever was sent to the group, and lacks what was sent to us alone. The
//! kernel does not say which a signal was. A bystander in the group does: it blocks every signal,
//! so that those which reach it stay pending, where `/proc` shows them.

use std::ffi::c_int;
use std::mem;
use std::process::{self, Child, Command, Stdio};
use std::time::Duration;

use libc::{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU};

use super::{Signals, Task, interrupt};

/// These must stop and continue us along with the program, for the shell to see.
const JOB_CONTROL: [c_int; 4] = [SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT];

pub(super) struct Relay {
    blocked: Signals,
    bystander: Option<Child>,
    /// A bit for each signal that the group has had, and that we are yet to receive.
    shared: u64,
}

pub(super) struct Received {
    pub number: c_int,
    pub by_whole_group: bool,
}

impl Relay {
    /// Blocks signals beyond the relay's life, though not for `program`.
    pub(super) fn start(program: &mut Command) -> Self {
        let blocked = Signals::all_but(&JOB_CONTROL);
        blocked.block().start_with(program);
        Self { blocked, bystander: bystander(), shared: 0 }
    }

    /// Waits for a signal. A child's end cuts the wait short too.
    pub(super) fn receive(&mut self, patience: Duration) -> Option<Received> {
        let (number, sender) = self.blocked.take(patience)?;
        // Our own failed writes raise signals too.
        if number == SIGCHLD || sender == process::id().cast_signed() {
            return None;
        }
        interrupt::note(number);
        self.ask_bystander();
        let bit = 1 << (number - 1);
        let by_whole_group = self.shared & bit != 0;
        self.shared &= !bit;
        Some(Received { number, by_whole_group })
    }

    /// The kernel signals a group's youngest first, so the bystander knows by the time that we do.
    fn ask_bystander(&mut self) {
        let pending = self.bystander_id().and_then(Task::read).map_or(0, |it| it.pending_signals());
        self.shared |= pending;
        // Nothing takes a pending signal back.
        if pending != 0 {
            dismiss(mem::replace(&mut self.bystander, bystander()));
        }
    }

    pub(super) fn bystander_id(&self) -> Option<i32> {
        Some(self.bystander.as_ref()?.id().cast_signed())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        dismiss(self.bystander.take());
    }
}

/// It inherits our mask, and lives until its input closes. A fork of ours would do, but for
/// `pkill vkmend`, which would then look like a signal to the group.
fn bystander() -> Option<Child> {
    let mut cat = Command::new("cat");
    cat.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

fn dismiss(bystander: Option<Child>) {
    if let Some(mut bystander) = bystander {
        let _ = bystander.kill().and_then(|()| bystander.wait());
    }
}
