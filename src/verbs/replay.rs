//! `vkmend replay`: whether the driver that is here has the fault of a report.

use std::mem::discriminant;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use vkmend_formats::case::Fault;
use vkmend_formats::printable;
use vkmend_passes::record::Watch;

use crate::judge::case::{self, Exhibit};
use crate::launch::{inspect, vulkan};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder that `vkmend report` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, hide = true)]
    worker: bool,
}

pub(crate) fn run(args: Args) -> ExitCode {
    inspect::exit_code(if args.worker {
        case::serve(&args.folder).map(|()| ExitCode::SUCCESS)
    } else {
        replay(args)
    })
}

fn replay(args: Args) -> Result<ExitCode> {
    let exhibit = Exhibit::read(&args.folder)?;
    let limit = match exhibit.case.fault {
        Fault::Hang { seconds } => Duration::try_from_secs_f64(seconds)?,
        _ => vulkan::TIME_LIMIT,
    };
    let outcome = exhibit.try_out(limit, Watch::Nothing)?;
    let place =
        format!("{} ({})", printable(&outcome.adapter.name), vulkan::identify(&outcome.adapter));
    let Some(fault) = outcome.fault else {
        ensure!(
            exhibit.case.is_confirmed,
            "nothing fails on {place}, but this fault has only ever shown in its program"
        );
        ensure!(
            outcome.glance.is_none_or(|it| it.is_whole),
            "the CPU cannot say what is right, on {place}"
        );
        println!("The fault does not show on {place}.");
        return Ok(ExitCode::SUCCESS);
    };
    // Another build has other frames, and may have an assertion where this one crashes.
    if discriminant(&fault) != discriminant(&exhibit.case.fault) {
        bail!("another fault is in the way on {place}: {}", case::describe(&fault));
    }
    let what =
        outcome.glance.and_then(|it| it.wrong).map_or(case::describe(&fault), |it| it.result());
    println!("The fault shows on {place}: {what}.");
    Ok(ExitCode::FAILURE)
}
