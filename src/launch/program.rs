//! One run of the user's program under the layer, as if we were not there.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Command, ExitCode, ExitStatus};

use vkmend_host::env;
use vkmend_host::process::interrupt;

use crate::launch::child::{self, Wait};
use crate::launch::report::{Ending, Reporter};
use crate::launch::settings::Settings;
use crate::launch::state;

/// Runs `command`, which is `line` with `settings` applied, and reports a crash in the compiler.
pub(crate) fn run(
    mut command: Command,
    line: &[OsString],
    settings: Option<&Settings>,
    wait: Wait,
) -> io::Result<ExitStatus> {
    // A record that we inherit is its owner's to read.
    let mut reporter = settings.filter(|_| env::path(env::RECORD).is_none()).and_then(|settings| {
        Reporter::start(&mut command, line, settings, wait)
            .inspect_err(|error| eprintln!("vkmend: a crash cannot be traced: {error:#}"))
            .ok()
    });
    let status =
        child::attend(&mut command, wait, || reporter.iter_mut().for_each(Reporter::look))?;
    let ending = Ending::of(status, interrupt::caught().is_some());
    if let Some(Err(error)) = reporter.map(|reporter| reporter.finish(ending)) {
        eprintln!("vkmend: {error:#}");
    }
    Ok(status)
}

/// Says that the program could not be started, and gives the code that a shell would.
pub(crate) fn refuse(line: &[OsString], error: &io::Error) -> ExitCode {
    let cause = format!("cannot run {}: {error}", line[0].display());
    state::save_refusal(&cause);
    eprintln!("vkmend: {cause}");
    ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}
