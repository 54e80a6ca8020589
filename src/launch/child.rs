//! The command's ways to run a child process.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;
use vkmend_host::process::{Exit, Job, Scope, Task, Turn, interrupt};
use vkmend_host::{env, logs, record};

use crate::launch::layer;

const PULSE: Duration = Duration::from_millis(500);

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Wait {
    /// Also wait for what CMD starts and leaves running, as a launcher does with its game
    #[arg(long)]
    pub wait: bool,
}

impl Wait {
    fn scope(self) -> Scope {
        if self.wait { Scope::Descendants } else { Scope::Child }
    }
}

/// The command for a program and its arguments. clap has made sure of the program.
pub(crate) fn command(line: &[OsString]) -> Command {
    let mut command = Command::new(&line[0]);
    command.args(&line[1..]);
    command
}

/// Runs `command` for at most `limit`, and collects its standard output and standard error.
pub(crate) fn run_within(
    command: &mut Command,
    limit: Duration,
) -> io::Result<(Exit, [String; 2])> {
    // Unlike a pipe, a file never fills, and no grandchild can keep it from ending.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    logs::vouch(command, &stderr);
    let exit = supervise(command, Wait::default(), Some(limit), || {})?;
    Ok((exit, [contents(stdout)?, contents(stderr)?]))
}

/// [Supervises](supervise) `command`, and passes its output on to standard error as it comes. The
/// file has all of that.
pub(crate) fn echo(
    command: &mut Command,
    wait: Wait,
    limit: Option<Duration>,
) -> io::Result<(Exit, NamedTempFile)> {
    let output = tempfile::Builder::new().append(true).tempfile()?;
    let mut unread = output.reopen()?;
    command.stdout(output.as_file().try_clone()?).stderr(output.as_file().try_clone()?);
    let exit = supervise(command, wait, limit, || _ = io::copy(&mut unread, &mut io::stderr()))?;
    Ok((exit, output))
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Runs `command` without input, calling `meanwhile` many times a second.
///
/// The limit kills it with all that it started. So does an interruption, which is then an error.
pub(crate) fn supervise(
    command: &mut Command,
    wait: Wait,
    limit: Option<Duration>,
    mut meanwhile: impl FnMut(),
) -> io::Result<Exit> {
    let _catcher = interrupt::Catcher::start();
    interrupt::hand_down(command.stdin(Stdio::null()).process_group(0));
    let job = Job::start(command, wait.scope())?;
    let (pid, mut pulse, mut was_stopped) = (job.pid(), pulse(command), false);
    let exit = job.wait(limit, |turn| {
        // In a group of its own, it stops where no shell would tell of that.
        if pulse(turn) {
            let is_stopped = Task::read(pid).is_some_and(|task| task.is_stopped());
            if !std::mem::replace(&mut was_stopped, is_stopped) && is_stopped {
                eprintln!("vkmend: waiting for process {pid}, which is stopped");
            }
        }
        meanwhile();
        interrupt::caught().map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    })?;
    interrupt::caught().map_or(Ok(exit), |_| Err(io::ErrorKind::Interrupted.into()))
}

/// Runs `command` as if we were not there: it shares our terminal, and gets each signal that is
/// sent to us, once. `meanwhile` is called many times a second.
pub(crate) fn attend(
    command: &mut Command,
    wait: Wait,
    mut meanwhile: impl FnMut(),
) -> io::Result<ExitStatus> {
    interrupt::hand_down(command);
    let mut pulse = pulse(command);
    let exit = Job::start_relayed(command, wait.scope())?.wait(None, |turn| {
        pulse(turn);
        meanwhile();
        ControlFlow::Continue(())
    })?;
    Ok(exit.status)
}

/// Keeps the crash record of `command` up to date, and tells whether that was due.
fn pulse(command: &Command) -> impl FnMut(Turn) -> bool + use<> {
    let (folder, mut last) = (layer::get(command, env::RECORD), Instant::now());
    move |turn| {
        let is_due = turn == Turn::BeforeSignal || last.elapsed() > PULSE;
        if is_due {
            last = Instant::now();
            folder.as_ref().map(|folder| record::take_pulse(folder.as_ref()));
        }
        is_due
    }
}

/// Ends this process as a child ended: with its exit code, or by its signal.
pub(crate) fn exit_like(status: ExitStatus) -> ExitCode {
    match status.signal() {
        Some(number) => interrupt::die_of(number),
        None => ExitCode::from(status.code().unwrap_or(1) as u8),
    }
}

/// How a child ended, in words that follow "it".
pub(crate) fn describe(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with status {code}"),
        None => format!("was ended by {}", status.to_string().replace("signal:", "signal")),
    }
}
