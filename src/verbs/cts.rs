//! `vkmend cts`: cases of the Vulkan CTS bare and under the layer, and what changed.

mod cases;
mod deqp;
mod report;
mod runner;

use std::ffi::OsString;
use std::fs;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::cases::Shard;
use self::deqp::Deqp;
use self::report::Report;
use self::runner::Runner;
use crate::launch::layer::Layer;
use crate::launch::settings::{Choice, Settings};
use crate::launch::state::state_dir;
use crate::ui::Cannot;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Your own build of deqp-vk
    #[arg(long, value_name = "PATH")]
    deqp: PathBuf,
    /// Case names, in which `*` stands for any text
    #[arg(value_name = "GLOB", required_unless_present = "caselist")]
    globs: Vec<String>,
    /// A file of names or globs, one a line, such as a mustpass list
    #[arg(long, value_name = "FILE")]
    caselist: Vec<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    /// Write each shader of the mended run to DIR/<id>.spv [VKMEND_DUMP]
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// In the mended run, use DIR/<id>.spv in place of that shader [VKMEND_REPLACE]
    #[arg(long, value_name = "DIR")]
    replace: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Keep the logs in DIR; by default they are kept only if a case fails under the layer
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// How many deqp-vk processes run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The time limit of one case
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: NonZeroU32,
    /// Run only the Kth of N equal parts, to share the cases among machines
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// More arguments for `deqp-runner run`
    #[arg(last = true, value_name = "RUNNER_ARG")]
    runner_arguments: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let (choice, dump, replace) = (args.choice.clone(), args.dump.clone(), args.replace.clone());
    let settings = Settings { choice, dump, replace, ..Settings::default() }.resolve()?;
    runner::ensure_installed()?;
    let scratch = tempfile::Builder::new().prefix("run-").tempdir_in(state_dir("cts")?)?;
    let folder = path::absolute(args.output.as_deref().unwrap_or(scratch.path()))?;
    fs::create_dir_all(&folder).cannot("make", &folder)?;

    let deqp = Deqp::at(&args.deqp, scratch.path())?;
    let cases = args.shard.of(cases::gather(&deqp, &args.globs, &args.caselist)?);
    ensure!(!cases.is_empty(), "there is no case to run");
    deqp.ensure_layer_loads(&settings)?;

    let report = compare(&args, &deqp, &settings, &cases, &folder);
    if report.as_ref().map_or(true, Report::has_logs_to_read) {
        eprintln!("vkmend: the logs are in {}", folder.display());
        if args.output.is_none() {
            _ = scratch.keep();
        }
    }
    let report = report?;
    if args.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        print!("{report}");
    }
    Ok(if report.broken.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn compare(
    args: &Args,
    deqp: &Deqp,
    settings: &Settings,
    cases: &[String],
    folder: &Path,
) -> Result<Report> {
    let mut options = vec![format!("--timeout={}", args.timeout).into()];
    options.extend(args.jobs.map(|jobs| format!("--jobs={jobs}").into()));
    // The runner reports only whole groups, and each group costs a start of deqp-vk.
    const GROUP: &str = "--tests-per-group";
    if !args.runner_arguments.iter().any(|word| word.to_string_lossy().starts_with(GROUP)) {
        options.push(format!("{GROUP}={}", (cases.len() / 10).clamp(25, 5000)).into());
    }
    options.extend(args.runner_arguments.iter().cloned());
    let runner = Runner::new(deqp, settings, cases, folder, options)?;
    let (bare, mended) = (runner.run(Layer::Off)?, runner.run(Layer::On)?);
    Ok(Report::new(&bare, &mended))
}
