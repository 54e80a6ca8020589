//! Receives the signals that are meant for the program which we stand in for.
//!
//! The program shares our process group, so that the terminal treats it as it would without us.
//! Then it already has whatever was sent to the group, and lacks what was sent to us alone. The
//! kernel does not say which a signal was. A bystander in the group does: it blocks every signal,
//! so that those which reach it stay pending, where `/proc` shows them.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Command, Stdio};
use std::time::Duration;
use std::{fs, mem, ptr};

use libc::{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU};

use crate::launch::signal;

/// These must stop and continue us along with the program, for the shell to see.
const JOB_CONTROL: [c_int; 4] = [SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT];

pub(super) struct Relay {
    blocked: libc::sigset_t,
    bystander: Option<Child>,
    /// A bit for each signal that the group has had, and that we are yet to receive.
    shared: u64,
}

pub(super) struct Received {
    pub number: c_int,
    pub by_whole_group: bool,
}

impl Relay {
    /// Blocks signals for the rest of this process's life, though not for `program`.
    pub(super) fn start(program: &mut Command) -> Self {
        let blocked = signal::set_of((1..=libc::SIGRTMAX()).filter(|it| !JOB_CONTROL.contains(it)));
        let mut before = signal::set_of([]);
        // SAFETY: the sets are valid, and the call is async-signal-safe.
        unsafe {
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            program.pre_exec(move || {
                libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
                Ok(())
            });
        }
        Self { blocked, bystander: bystander(), shared: 0 }
    }

    /// Waits for a signal. A child's end cuts the wait short too.
    pub(super) fn receive(&mut self, patience: Duration) -> Option<Received> {
        // SAFETY: all zeroes is valid for both structs, and every signal has room for a sender.
        let (number, sender) = unsafe {
            let (mut info, mut limit): (_, libc::timespec) = mem::zeroed();
            (limit.tv_sec, limit.tv_nsec) = (patience.as_secs() as _, patience.subsec_nanos() as _);
            (libc::sigtimedwait(&self.blocked, &mut info, &limit), info.si_pid())
        };
        // Our own failed writes raise signals too.
        if number < 0 || number == SIGCHLD || sender == process::id().cast_signed() {
            return None;
        }
        self.ask_bystander();
        let bit = 1 << (number - 1);
        let by_whole_group = self.shared & bit != 0;
        self.shared &= !bit;
        Some(Received { number, by_whole_group })
    }

    /// The kernel signals a group's youngest first, so the bystander knows by the time that we do.
    fn ask_bystander(&mut self) {
        let pending = self.bystander_id().and_then(pending_signals).unwrap_or(0);
        self.shared |= pending;
        // Nothing takes a pending signal back.
        if pending != 0 {
            dismiss(mem::replace(&mut self.bystander, bystander()));
        }
    }

    pub(super) fn bystander_id(&self) -> Option<libc::pid_t> {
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

fn pending_signals(pid: libc::pid_t) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
