//! `vkmend report`: from a failing program to a small case that a driver's makers can run.

mod capture;
mod page;
mod shrink;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use vkmend_host::files::write_atomically;
use vkmend_host::process::interrupt;

use self::capture::Capture;
use crate::judge::case::{self, Exhibit};
use crate::launch::inspect::{self, Patient, seconds};
use crate::launch::report::Invalid;
use crate::ui::{Cannot, quoted};

const PAGE: &str = "report.md";
const ORIGINAL: &str = "original.spv";
const ARCHIVE: &str = "pipeline.foz";

#[derive(clap::Args)]
#[command(mut_arg("command", |it| it.required(true)), mut_arg("program", |it| it.hide(true)))]
pub(crate) struct Args {
    /// The folder to write: a new or empty one, or an earlier report
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Stop the program after this long: for a compiler that hangs. Ctrl-C does the same
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// While reducing, a compile that takes this long has hung
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    hang_after: Duration,
    #[command(flatten)]
    patient: Patient,
}

/// Whose fault it is.
enum Blame {
    Driver,
    Program(Invalid),
    /// Without vkmend's changes, it does not show.
    Ours,
}

/// All that the page tells.
struct Report {
    capture: Capture,
    blame: Blame,
    reduced: Exhibit,
    /// What a reduced kernel does wrong.
    result: Option<String>,
    cure: Option<String>,
    runs: usize,
    was_cut_short: bool,
}

pub(crate) fn run(args: Args) -> ExitCode {
    inspect::exit_code(report(args))
}

fn report(Args { output, timeout, hang_after, mut patient }: Args) -> Result<ExitCode> {
    patient.timeout = timeout;
    let is_empty = fs::read_dir(&output).map_or(!output.exists(), |mut it| it.next().is_none());
    ensure!(
        is_empty || case::read_case(&output).is_ok(),
        "{} is not a report, so it stays as it is",
        output.display()
    );
    // The folder is made only for a report, but the user should not play in vain.
    let whole = std::path::absolute(&output).cannot("write", &output)?;
    tempfile::tempfile_in(whole.ancestors().find(|it| it.exists()).unwrap_or(&whole))
        .cannot("write", &output)?;
    let Some(capture) = capture::capture(&patient, hang_after)? else {
        return Ok(ExitCode::FAILURE);
    };
    let _catcher = interrupt::Catcher::start();
    let report = shrink::shrink(capture, hang_after)?;
    write(&output, &report)?;
    println!("{}", page::summary(&report));
    let replay = report
        .reduced
        .case
        .is_confirmed
        .then(|| format!(" `vkmend replay {}` runs its case.", quoted(&output)));
    println!("The report is {}.{}", output.join(PAGE).display(), replay.unwrap_or_default());
    Ok(ExitCode::SUCCESS)
}

fn write(folder: &Path, report: &Report) -> Result<()> {
    fs::create_dir_all(folder).cannot("write", folder)?;
    // Whatever else the user has put there stays.
    if let Ok(earlier) = case::read_case(folder) {
        let stages = (0..earlier.pipeline.stages.len()).map(|it| case::file_name(&earlier, it));
        stages.chain([case::INPUTS.into()]).for_each(|name| _ = fs::remove_file(folder.join(name)));
    }
    report.reduced.write(folder)?;
    let original = &report.capture.originals[report.reduced.case.main];
    let files = [
        (PAGE, page::page(report).into_bytes()),
        (ORIGINAL, bytemuck::cast_slice(original).into()),
        (ARCHIVE, report.reduced.archive()),
    ];
    files.iter().try_for_each(|(name, bytes)| {
        write_atomically(&folder.join(name), bytes).cannot("write", folder.join(name))
    })?;
    Ok(())
}
