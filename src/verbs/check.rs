//! `vkmend check`: names the instruction that goes wrong in a running shader, and its cure.

mod collect;
mod finding;
mod json;
mod live;
mod words;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use vkmend_formats::check::{Request, VERSION};
use vkmend_passes::check::{Fault, Faults};

use crate::launch::cure::Keep;
use crate::launch::inspect::{self, Patient, seconds};
use crate::launch::{hints, state};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Look only for these: nan, undefined, uninitialized, index, race, barrier, non-uniform, hang, invalid
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    only: Vec<Fault>,
    /// Check only this shader, by the start of its id or name
    #[arg(long, value_name = "SHADER", value_delimiter = ',')]
    shader: Vec<String>,
    /// End a loop that has run for so long [default: 1 on a GPU, 3 on a CPU]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    hang_after: Option<Duration>,
    /// With no CMD, how long to watch the program that runs under --live
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "3")]
    #[arg(conflicts_with = "command")]
    seconds: Duration,
    #[command(flatten)]
    keep: Keep,
    /// Print JSON, and send the program's output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    patient: Patient,
}

pub(crate) fn run(args: Args) -> ExitCode {
    inspect::exit_code(check(args))
}

fn check(args: Args) -> Result<ExitCode> {
    let request = Request {
        version: VERSION,
        faults: if args.only.is_empty() {
            Faults::ALL
        } else {
            args.only.iter().copied().collect()
        },
        shaders: args.shader.iter().map(|it| it.trim().to_lowercase()).collect(),
        hang_after: args.hang_after,
        recording: None,
    };
    let (mut verdict, failure) = match args.patient.screen()? {
        Some(screen) => (live::check(screen, request, args.seconds)?, None),
        None => {
            let run = args.patient.run(&args.patient.resolve()?, request, !args.json)?;
            (collect::verdict(&run.check, Vec::new())?, run.failure)
        }
    };

    verdict.findings.iter_mut().for_each(|finding| finding.write_rule(args.keep.narrow));
    let text = words::report(&verdict, args.keep.save, args.patient.command.is_empty());
    match args.json {
        true => println!("{:#}", json::report(&verdict)),
        false => print!("{text}"),
    }
    if state::is_from_steam() {
        state::save_report(&text)?;
    }
    for (shader, passes) in verdict.cures() {
        hints::keep(shader, passes);
    }
    args.keep.save(verdict.findings.iter().flat_map(|it| &it.rule))?;
    let mut doubts = Vec::from_iter(failure);
    doubts.extend(verdict.unmatched);
    let nothing = (verdict.checked == 0).then_some(("checked", !verdict.unchecked.is_empty()));
    Ok(inspect::conclude(!verdict.findings.is_empty(), doubts, nothing))
}
