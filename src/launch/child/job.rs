//! A program that was started and, with `--wait`, all that it leaves running.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{self, Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use libc::pid_t;
use vkmend_host::{env, record};

use super::Wait;
use super::relay::Received;
use crate::launch::process_tree::{Family, Member};
use crate::launch::{layer, signal};

const PULSE: Duration = Duration::from_millis(500);

pub(super) struct Job {
    child: Child,
    /// With `--wait`.
    family: Option<Family>,
    /// The first failure among those that the child left.
    failure: Option<ExitStatus>,
    /// The folder of its crash record.
    record: Option<PathBuf>,
    start: Instant,
    last_pulse: Instant,
    /// A child of ours that is no part of the job.
    pub outsider: Option<pid_t>,
}

impl Job {
    pub(super) fn start(command: &mut Command, Wait { wait }: Wait) -> io::Result<Self> {
        if wait {
            // SAFETY: this request touches no memory. It makes orphans our children.
            unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
        }
        signal::hand_down(command);
        Ok(Self {
            child: command.spawn()?,
            family: wait.then(Family::default),
            failure: None,
            record: layer::get(command, env::RECORD).map(PathBuf::from),
            start: Instant::now(),
            last_pulse: Instant::now(),
            outsider: None,
        })
    }

    pub(super) fn age(&self) -> Duration {
        self.start.elapsed()
    }

    /// Until the next poll: short for a young job, which may end at once, and longer for an old one.
    pub(super) fn pause(&self) -> Duration {
        (self.age() / 50).clamp(Duration::from_millis(1), Duration::from_millis(100))
    }

    /// The status, once all have ended: the first that is a failure, if any is.
    pub(super) fn poll(&mut self) -> io::Result<Option<ExitStatus>> {
        if self.last_pulse.elapsed() > PULSE {
            self.take_pulse();
        }
        let Some(status) = self.child.try_wait()? else { return Ok(None) };
        // Twice, since a process can start another and end while the list is read.
        let is_over = self.leftovers().is_empty() && self.leftovers().is_empty();
        Ok(is_over.then(|| self.failure.filter(|_| status.success()).unwrap_or(status)))
    }

    fn take_pulse(&mut self) {
        self.last_pulse = Instant::now();
        self.record.as_deref().map(record::take_pulse);
    }

    /// The descendants that are still waited for. It reaps those that have ended.
    fn leftovers(&mut self) -> Vec<Member> {
        let mut members = self.family.as_mut().map(Family::members).unwrap_or_default();
        members.retain(|member| member.pid != self.pid() && Some(member.pid) != self.outsider);
        let is_our_child = |member: &Member| member.parent == process::id().cast_signed();
        for member in members.iter().filter(|member| member.is_zombie && is_our_child(member)) {
            let failure = reap(member.pid).filter(|it| !it.success() && !member.is_service());
            self.failure = self.failure.or(failure);
        }
        members
            .retain(|member| !member.is_service() && (is_our_child(member) || !member.is_zombie));
        members
    }

    fn pid(&self) -> pid_t {
        self.child.id().cast_signed()
    }

    /// Passes a signal on to the child or, once that has ended, to what it left.
    pub(super) fn pass_on(
        &mut self,
        Received { number, by_whole_group }: Received,
    ) -> io::Result<()> {
        self.take_pulse();
        let targets = match self.child.try_wait()? {
            None => vec![self.pid()],
            Some(_) => self.leftovers().iter().map(|member| member.pid).collect(),
        };
        // SAFETY: neither call touches memory.
        let is_in_our_group = |pid| unsafe { libc::getpgid(pid) == libc::getpgrp() };
        let lacking = targets.into_iter().filter(|&pid| !(by_whole_group && is_in_our_group(pid)));
        lacking.for_each(|pid| signal::send(pid, number));
        Ok(())
    }

    /// Kills the child's process group, and whatever else is waited for.
    pub(super) fn kill(&mut self) -> io::Result<ExitStatus> {
        self.take_pulse();
        signal::send(-self.pid(), libc::SIGKILL);
        let status = self.child.wait()?;
        // A process that is stuck in the kernel, as after a GPU hang, must not hold us for good.
        let killed = Instant::now();
        while self.poll()?.is_none() && killed.elapsed() < Duration::from_secs(5) {
            self.leftovers().iter().for_each(|member| signal::send(member.pid, libc::SIGKILL));
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(status)
    }
}

/// Orphans come to the first thread. Any other waits for its own children.
fn reap(pid: pid_t) -> Option<ExitStatus> {
    let mut status = 0;
    // SAFETY: the call only fills `status`.
    let reaped = unsafe { libc::waitpid(pid, &mut status, libc::WNOHANG | libc::__WNOTHREAD) };
    (reaped == pid).then(|| ExitStatus::from_raw(status))
}
