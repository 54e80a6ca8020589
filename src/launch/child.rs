//! Waiting for a child process, through time limits and interruptions.

mod job;
mod relay;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::Duration;

use self::job::Job;
use self::relay::Relay;
use crate::launch::signal::{self, Catcher};

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Wait {
    /// Also wait for what CMD starts and leaves running, as a launcher does with its game
    #[arg(long)]
    pub wait: bool,
}

/// How a child ended, and what it printed.
pub(crate) struct Finished {
    pub status: ExitStatus,
    /// It was killed for outlasting its limit.
    pub timed_out: bool,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// The command for a program and its arguments. clap has made sure of the program.
pub(crate) fn command(line: &[OsString]) -> Command {
    let mut command = Command::new(&line[0]);
    command.args(&line[1..]);
    command
}

/// Runs `command` for at most `limit`, and collects its output.
pub(crate) fn run_within(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    // Unlike a pipe, a file never fills, and no grandchild can keep it from ending.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (status, timed_out) = supervise(command, Wait::default(), Some(limit), || {})?;
    Ok(Finished { status, timed_out, stdout: contents(stdout)?, stderr: contents(stderr)? })
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Runs `command` without input, calling `meanwhile` many times a second, and gives its status and
/// whether it timed out.
///
/// The limit kills it with all that it started. So does an interruption, which is then an error.
pub(crate) fn supervise(
    command: &mut Command,
    wait: Wait,
    limit: Option<Duration>,
    mut meanwhile: impl FnMut(),
) -> io::Result<(ExitStatus, bool)> {
    let _catcher = Catcher::new();
    let mut job = Job::start(command.stdin(Stdio::null()).process_group(0), wait)?;
    loop {
        let status = job.poll()?;
        meanwhile();
        if signal::caught().is_some() || limit.is_some_and(|limit| job.age() > limit) {
            let killed = job.kill()?;
            let ending = (status.unwrap_or(killed), status.is_none());
            return signal::caught().map_or(Ok(ending), |_| Err(io::ErrorKind::Interrupted.into()));
        }
        match status {
            Some(status) => return Ok((status, false)),
            None => sleep(job.pause()),
        }
    }
}

/// Runs `command` as if we were not there: it shares our terminal, and gets each signal that is
/// sent to us, once. `meanwhile` is called many times a second.
pub(crate) fn attend(
    command: &mut Command,
    wait: Wait,
    mut meanwhile: impl FnMut(),
) -> io::Result<ExitStatus> {
    let mut relay = Relay::start(command);
    let mut job = Job::start(command, wait)?;
    let mut status = None;
    loop {
        // After the end too: a signal to the group may have ended the job before we had ours.
        let patience = if status.is_some() { Duration::ZERO } else { job.pause() };
        let received = relay.receive(patience);
        job.outsider = relay.bystander_id();
        if let Some(received) = received {
            let number = received.number;
            if signal::REQUESTS_TO_STOP.contains(&number) && !signal::is_ignored(number) {
                signal::note(number);
            }
            job.pass_on(received)?;
        }
        if let Some(status) = status {
            return Ok(status);
        }
        status = job.poll()?;
        meanwhile();
    }
}

/// Ends this process as a child ended: with its exit code, or by its signal.
pub(crate) fn exit_like(status: ExitStatus) -> ExitCode {
    match status.signal() {
        Some(number) => signal::die_of(number),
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
