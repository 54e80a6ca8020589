//! `vkmend run`: a program under the layer, with nothing installed.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use vkmend_host::env;
use vkmend_host::process::interrupt;

use crate::launch::child::{self, Wait};
use crate::launch::layer::{self, Layer};
use crate::launch::settings::Settings;
use crate::launch::{program, state};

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
    let mut applied = None;
    if env::is_disabled() {
        eprintln!("vkmend: {} is set, so the layer stays off", env::DISABLE);
        layer::prepare(&mut command, Layer::Off)?;
    } else if let Err(error) = settings.clone().apply(&mut command) {
        state::warn(&format!("the program runs without the layer: {error:#}"));
        command = child::command(&args.command);
        layer::prepare(&mut command, Layer::Off)?;
    } else {
        applied = Some(&settings);
    }
    Ok(match program::run(command, &args.command, applied, args.wait) {
        Ok(status) => child::exit_like(status),
        Err(error) => program::refuse(&args.command, &error),
    })
}
