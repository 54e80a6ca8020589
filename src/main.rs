//! The `vkmend` command. Each verb has its own file.

#[macro_use]
mod ui;

mod judge;
mod launch;
mod verbs;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use vkmend_host::process::interrupt;

use crate::launch::bundle::Prefix;
use crate::launch::{state, vulkan};
use crate::ui::output;
use crate::verbs::*;

/// Mends shaders on their way to the Vulkan driver
#[derive(Parser)]
#[command(name = "vkmend", version)]
enum Verb {
    /// Run a program under the layer, with nothing installed
    Run(run::Args),
    /// Name the instruction that goes wrong in a program's shaders, and its cure
    Check(check::Args),
    /// Show every value of one invocation, pixel or vertex, beside its source
    Trace(trace::Args),
    /// Replay a program's shaders on the CPU, and name an instruction that the driver gets wrong
    Verify(verify::Args),
    /// Reduce a driver's fault to a small case, with a report for its makers
    Report(report::Args),
    /// Say whether the driver here has the fault of a report
    Replay(replay::Args),
    /// Install the layer, for VKMEND=1 to turn on
    Install(Prefix),
    /// Remove the installed layer
    Uninstall(Prefix),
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
    Doctor,
    /// List the shaders of a running program, or of a dump
    Shaders(shaders::Args),
    /// Find the shader that draws or computes a thing
    Hunt(hunt::Args),
    /// Open a shader in $EDITOR; each save shows in the running program
    Edit(edit::Args),
    /// Find the rule that turns a bad run good
    Bisect(bisect::Args),
    /// List, remove and share the fixes that are kept for each program
    Fixes(fixes::Args),
    /// Run cases of the Vulkan CTS bare and under the layer, and list what changed
    Cts(cts::Args),
    /// Work on a store of precompiled AMD code
    #[command(subcommand)]
    Code(code::Verb),
    /// Write the man pages and shell completions
    #[command(hide = true)]
    WriteManuals(manuals::Args),
    /// Start Vulkan, and tell the parent what is there
    #[command(hide = true)]
    StartVulkan,
}

/// Runs before Rust's runtime, which changes what this process was started with.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_INHERITED: extern "C" fn() = {
    extern "C" fn note_inherited() {
        interrupt::note_inherited();
        output::note_if_closed();
    }
    note_inherited
};

fn main() -> ExitCode {
    interrupt::set_up();
    run().and_then(|code| output::check().map(|()| code)).unwrap_or_else(|error| {
        state::save_refusal(&format!("{error:#}"));
        eprintln!("vkmend: {error:#}");
        interrupt::caught().map_or(ExitCode::FAILURE, interrupt::die_of)
    })
}

fn run() -> Result<ExitCode> {
    let verb = match Verb::try_parse() {
        Ok(verb) => verb,
        Err(mistake) if mistake.use_stderr() => {
            state::save_refusal(&mistake.to_string());
            mistake.exit()
        }
        Err(help) if io::stdout().is_terminal() => help.exit(),
        // clap would not tell that it could not be written.
        Err(help) => {
            print!("{help}");
            return Ok(ExitCode::SUCCESS);
        }
    };
    match verb {
        Verb::Run(args) => run::run(args),
        Verb::Check(args) => Ok(check::run(args)),
        Verb::Trace(args) => Ok(trace::run(args)),
        Verb::Verify(args) => Ok(verify::run(args)),
        Verb::Report(args) => Ok(report::run(args)),
        Verb::Replay(args) => Ok(replay::run(args)),
        Verb::Install(args) => install::run(args),
        Verb::Uninstall(args) => uninstall::run(args),
        Verb::Fix(args) => fix::run(args),
        Verb::Passes(args) => Ok(passes::run(args)),
        Verb::Rules(verb) => rules::run(verb),
        Verb::Probe(args) => probe::run(args),
        Verb::Doctor => doctor::run(),
        Verb::Shaders(args) => shaders::run(args),
        Verb::Hunt(args) => hunt::run(args),
        Verb::Edit(args) => edit::run(args),
        Verb::Bisect(args) => bisect::run(args),
        Verb::Fixes(args) => fixes::run(args),
        Verb::Cts(args) => cts::run(args),
        Verb::Code(verb) => code::run(verb),
        Verb::WriteManuals(args) => manuals::run(args, Verb::command()),
        Verb::StartVulkan => vulkan::Inventory::answer(),
    }
}
