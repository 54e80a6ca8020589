//! Waiting for a child process, through time limits and signals.

use std::io;
use std::ops::ControlFlow;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Child, Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, getpid, waitid, waitpid};

use super::relay::{Received, Relay};
use super::{ProcessTree, Task, signals};

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// What a job waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Child,
    /// Also all that the child leaves running, as a launcher does its game. This makes orphans the
    /// children of this process, and so is not for the layer.
    Descendants,
}

/// Why a waiting job calls back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// Many times a second.
    Routine,
    /// The job is about to be killed or signalled, so this may be the last look at it.
    BeforeSignal,
}

pub struct Exit {
    /// The child's or, if that is a success, the first failure among its descendants.
    pub status: ExitStatus,
    /// The time limit or the caller cut it short.
    pub was_killed: bool,
}

pub struct Job {
    child: Child,
    descendants: Option<ProcessTree>,
    first_failure: Option<ExitStatus>,
    relay: Option<Relay>,
}

impl Job {
    pub fn start(command: &mut Command, scope: Scope) -> io::Result<Self> {
        let descendants = (scope == Scope::Descendants).then(|| {
            _ = rustix::process::set_child_subreaper(Some(getpid()));
            ProcessTree::default()
        });
        Ok(Self { child: command.spawn()?, descendants, first_failure: None, relay: None })
    }

    /// Starts a job that gets each signal which is sent to us, once, as if we were not there. This
    /// thread blocks them until [it listens again](super::interrupt::listen_again).
    pub fn start_relayed(command: &mut Command, scope: Scope) -> io::Result<Self> {
        let relay = Some(Relay::start(command));
        Ok(Self { relay, ..Self::start(command, scope)? })
    }

    pub fn pid(&self) -> i32 {
        self.child.id().cast_signed()
    }

    /// Kills the job once `meanwhile` breaks, or after `limit`. Time in which this process was
    /// stopped, as by Ctrl-Z, does not count.
    ///
    /// It fails if the child's status is lost, as in a program that ignores SIGCHLD.
    pub fn wait(
        mut self,
        limit: Option<Duration>,
        mut meanwhile: impl FnMut(Turn) -> ControlFlow<()>,
    ) -> io::Result<Exit> {
        let mut age = Duration::ZERO;
        loop {
            let start = Instant::now();
            let status = self.poll()?;
            if meanwhile(Turn::Routine).is_break() || limit.is_some_and(|limit| age > limit) {
                _ = meanwhile(Turn::BeforeSignal);
                let killed = self.kill()?;
                return Ok(Exit { status: status.unwrap_or(killed), was_killed: status.is_none() });
            }
            // Short for a young job, which may end at once.
            let pause = match status {
                None => (age / 50).clamp(Duration::from_millis(1), LONGEST_PAUSE),
                Some(_) => Duration::ZERO,
            };
            // After the end too: a signal to the group may have ended the job before we had ours.
            match self.relay.as_mut().map(|relay| relay.receive(pause)) {
                Some(Some(received)) => {
                    _ = meanwhile(Turn::BeforeSignal);
                    self.pass_on(received)?;
                }
                Some(None) => {}
                None => sleep(pause),
            }
            if let Some(status) = status {
                return Ok(Exit { status, was_killed: false });
            }
            age += start.elapsed().min(pause + LONGEST_PAUSE);
        }
    }

    /// The status, once all have ended.
    fn poll(&mut self) -> io::Result<Option<ExitStatus>> {
        let Some(status) = self.child.try_wait()? else {
            if self.descendants.is_some() && has_zombie() {
                self.reap_and_list();
            }
            return Ok(None);
        };
        // Twice, since a process can start another and end while the list is read.
        let is_over = self.reap_and_list().is_empty() && self.reap_and_list().is_empty();
        Ok(is_over.then(|| self.first_failure.filter(|_| status.success()).unwrap_or(status)))
    }

    /// Reaps the orphans that have ended, and lists the descendants that are still waited for.
    fn reap_and_list(&mut self) -> Vec<Task> {
        let mut tasks = self.descendants.as_mut().map(ProcessTree::members).unwrap_or_default();
        let bystander = self.relay.as_ref().and_then(Relay::bystander_id);
        tasks.retain(|task| task.pid() != self.pid() && Some(task.pid()) != bystander);
        let is_our_child = |task: &Task| task.parent() == process::id().cast_signed();
        for task in tasks.iter().filter(|task| task.is_zombie() && is_our_child(task)) {
            let failure = reap(task.pid()).filter(|it| !it.success() && !task.is_service());
            self.first_failure = self.first_failure.or(failure);
        }
        tasks.retain(|task| !task.is_service() && (is_our_child(task) || !task.is_zombie()));
        tasks
    }

    /// Passes a signal on to the child or, once that has ended, to what it left.
    fn pass_on(&mut self, Received { number, by_whole_group }: Received) -> io::Result<()> {
        let mut targets = match self.child.try_wait()? {
            None => vec![self.pid()],
            Some(_) => self.reap_and_list().iter().map(Task::pid).collect(),
        };
        let group = |pid| Task::read(pid).map(|task| task.group());
        targets.retain(|&pid| !by_whole_group || group(pid) != group(process::id().cast_signed()));
        targets.into_iter().for_each(|pid| signals::send(pid, number));
        Ok(())
    }

    /// Kills the child, the process group that it may lead, and whatever else is waited for.
    fn kill(&mut self) -> io::Result<ExitStatus> {
        signals::send(-self.pid(), libc::SIGKILL);
        _ = self.child.kill();
        let status = self.child.wait()?;
        // A process that is stuck in the kernel, as after a GPU hang, must not hold us for good.
        let killed = Instant::now();
        while self.poll()?.is_none() && killed.elapsed() < Duration::from_secs(5) {
            self.reap_and_list().iter().for_each(|task| signals::send(task.pid(), libc::SIGKILL));
            sleep(Duration::from_millis(10));
        }
        Ok(status)
    }
}

/// Far cheaper than a search of `/proc`.
fn has_zombie() -> bool {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    waitid(WaitId::All, peek).is_ok_and(|found| found.is_some())
}

/// Orphans come to the first thread. Any other waits for its own children.
fn reap(pid: i32) -> Option<ExitStatus> {
    let of_this_thread = WaitOptions::from_bits_retain(libc::__WNOTHREAD.cast_unsigned());
    let (_, status) =
        waitpid(Some(Pid::from_raw(pid)?), WaitOptions::NOHANG | of_this_thread).ok()??;
    Some(ExitStatus::from_raw(status.as_raw()))
}
