//! `vkmend run`: a program under the layer, with nothing installed.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use vkmend_host::env;
use vkmend_host::process::interrupt;

use crate::launch::child::{self, Wait};
use crate::launch::layer::{self, Layer};
use crate::launch::report::{Ending, Reporter};
use crate::launch::settings::Settings;
use crate::launch::state;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    settings: Settings,
    /// Changes take effect while it runs, and `shaders`, `hunt` and `edit` reach it [VKMEND_LIVE]
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    wait: Wait,
    /// The program and its arguments; in Steam's launch options, %command%
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    interrupt::survive_closed_pipe();
    let settings = Settings { live: args.live, ..args.settings }.resolve()?;
    let mut command = child::command(&args.command);
    let mut reporter = None;
    if env::is_disabled() {
        eprintln!("vkmend: {} is set, so the layer stays off", env::DISABLE);
        layer::prepare(&mut command, Layer::Off)?;
    } else if let Err(error) = settings.clone().apply(&mut command) {
        state::warn(&format!("the program runs without the layer: {error:#}"));
        command = child::command(&args.command);
        layer::prepare(&mut command, Layer::Off)?;
    } else if env::path(env::RECORD).is_none() {
        // A record that we inherit is its owner's to read.
        reporter = Reporter::start(&mut command, &args.command, &settings, args.wait)
            .inspect_err(|error| eprintln!("vkmend: a crash cannot be traced: {error:#}"))
            .ok();
    }

    let look = || reporter.iter_mut().for_each(Reporter::look);
    let status = match child::attend(&mut command, args.wait, look) {
        Ok(status) => status,
        Err(error) => {
            let cause = format!("cannot run {}: {error}", args.command[0].display());
            state::save_refusal(&cause);
            eprintln!("vkmend: {cause}");
            // As a shell would.
            return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    let ending = Ending::of(status, interrupt::caught().is_some());
    if let Some(Err(error)) = reporter.map(|reporter| reporter.finish(ending)) {
        eprintln!("vkmend: {error:#}");
    }
    Ok(child::exit_like(status))
}
