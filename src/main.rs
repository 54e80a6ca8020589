//! The `vkmend` command. Each verb has its own file.

/// In place of the standard one, which panics when standard error is full or closed.
macro_rules! eprintln {
    ($($message:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($message)*);
    }};
}

mod launch;
mod ui;
mod verbs;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::launch::{report, signal};
use crate::verbs::*;

/// Mends shaders on their way to the Vulkan driver
#[derive(Parser)]
#[command(name = "vkmend", version)]
enum Verb {
    /// Run a program under the layer, with nothing installed
    Run(run::Args),
    /// Install the layer, for VKMEND=1 to turn on
    Install(install::Args),
    /// Remove the installed layer
    Uninstall(install::Args),
    /// Mend a SPIR-V file, or a folder of them
    Fix(fix::Args),
    /// List each pass, what it cures, and when it is on
    Passes(passes::Args),
    /// Work on rules files
    #[command(subcommand)]
    Rules(rules::Verb),
    /// Test the driver for each fault, and say which passes it needs
    Probe(probe::Args),
    /// Say whether the layer loads here, and if not why
    Doctor(doctor::Args),
    /// List the shaders of a running program, or of a dump
    Shaders(shaders::Args),
    /// Find the shader that draws a thing in a running program
    Hunt(hunt::Args),
    /// Open a shader in $EDITOR; each save shows in the running program
    Edit(edit::Args),
    /// Find the rule that turns a bad run good
    Bisect(bisect::Args),
    /// Run cases of the Vulkan CTS bare and under the layer, and list what changed
    Cts(cts::Args),
    /// Work on a store of precompiled AMD code
    #[command(subcommand)]
    Code(code::Verb),
    /// Write the man pages and shell completions
    #[command(hide = true)]
    WriteManuals(manuals::Args),
}

fn main() -> ExitCode {
    signal::set_up();
    let verb = Verb::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() {
            report::save_refusal(&error.to_string());
        }
        error.exit()
    });
    let result = match verb {
        Verb::Run(args) => run::run(args),
        Verb::Install(args) => install::run(args),
        Verb::Uninstall(args) => uninstall::run(args),
        Verb::Fix(args) => fix::run(args),
        Verb::Passes(args) => Ok(passes::run(args)),
        Verb::Rules(verb) => rules::run(verb),
        Verb::Probe(args) => probe::run(args),
        Verb::Doctor(args) => doctor::run(args),
        Verb::Shaders(args) => shaders::run(args),
        Verb::Hunt(args) => hunt::run(args),
        Verb::Edit(args) => edit::run(args),
        Verb::Bisect(args) => bisect::run(args),
        Verb::Cts(args) => cts::run(args),
        Verb::Code(verb) => code::run(verb),
        Verb::WriteManuals(args) => manuals::run(args, Verb::command()),
    };
    result.unwrap_or_else(|error| {
        report::save_refusal(&format!("{error:#}"));
        eprintln!("vkmend: {error:#}");
        signal::caught().map_or(ExitCode::FAILURE, signal::die_of)
    })
}
