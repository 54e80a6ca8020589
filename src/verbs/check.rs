//! `vkmend check`: names the instruction that goes wrong in a running shader, and its cure.

mod collect;
mod finding;
mod json;
mod live;
mod source;
mod words;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use vkmend_formats::check::{Request, VERSION};
use vkmend_host::check::{Check, new_folder};
use vkmend_host::env;
use vkmend_host::process::interrupt;
use vkmend_passes::check::{Fault, Faults};

use self::collect::Verdict;
use crate::launch::child::{self, Wait};
use crate::launch::cure::Keep;
use crate::launch::live::Which;
use crate::launch::settings::Settings;
use crate::launch::{hints, layer, program, state};
use crate::ui::Cannot;

/// Neither a finding nor a clean bill: no shader was checked, or the program or the check failed.
const INCONCLUSIVE: u8 = 2;

#[derive(clap::Args)]
#[command(mut_arg("program", |arg| arg.conflicts_with("command")))]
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
    which: Which,
    #[command(flatten, next_help_heading = "As for run")]
    settings: Settings,
    /// Let `shaders`, `hunt` and `edit` reach the program meanwhile [VKMEND_LIVE]
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    wait: Wait,
    /// The program and its arguments; in Steam's launch options, %command%
    #[arg(value_name = "CMD", trailing_var_arg = true, help_heading = "Arguments")]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(!time.is_zero(), "it must be more than 0");
    Ok(time)
}

pub(crate) fn run(args: Args) -> ExitCode {
    check(args).unwrap_or_else(|error| {
        state::save_refusal(&format!("{error:#}"));
        eprintln!("vkmend: {error:#}");
        INCONCLUSIVE.into()
    })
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
    };
    let (mut verdict, failure) = if args.command.is_empty() {
        if let Some(flag) = args.settings.flags().first() {
            bail!("{} needs a program to start: put that after --", flag.display());
        }
        (live::check(args.which.connect()?, request, args.seconds)?, None)
    } else {
        match whole_run(&args, request)? {
            Ok(outcome) => outcome,
            Err(error) => return Ok(program::refuse(&args.command, &error)),
        }
    };

    verdict.findings.iter_mut().for_each(|finding| finding.write_rule(args.keep.narrow));
    let text = words::report(&verdict, args.keep.save, args.command.is_empty());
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
    doubts.extend(verdict.unmatched.iter().map(|it| format!("no shader that came matches {it}")));
    if verdict.checked == 0 {
        let is_explained = !doubts.is_empty() || !verdict.unchecked.is_empty();
        let advice =
            if is_explained { "" } else { "; `vkmend doctor` says whether the layer loads" };
        doubts.push(format!("no shader was checked{advice}"));
    }
    doubts.iter().for_each(|doubt| eprintln!("vkmend: {doubt}"));
    Ok(match (verdict.findings.is_empty(), doubts.is_empty()) {
        (false, _) => ExitCode::FAILURE,
        (true, false) => INCONCLUSIVE.into(),
        (true, true) => ExitCode::SUCCESS,
    })
}

/// With how the program failed, if it did. The inner error is that it could not be started.
fn whole_run(args: &Args, request: Request) -> Result<io::Result<(Verdict, Option<String>)>> {
    ensure!(!env::is_disabled(), "{} is set, so the layer would stay off", env::DISABLE);
    let settings = Settings { live: args.live, ..args.settings.clone() }.resolve()?;
    let parent = state::state_dir("checks")?;
    let (folder, _lock) = new_folder(&parent).cannot("write", &parent)?;
    let check = Check::create(folder.path(), request).cannot("write", &folder)?;
    let mut command = child::command(&args.command);
    settings.clone().apply(&mut command)?;
    layer::show_to_steam(command.env(env::CHECK, folder.path()), folder.path());
    if args.json {
        command.stdout(io::stderr());
    }
    let status = match program::run(command, &args.command, Some(&settings), args.wait) {
        Ok(status) => status,
        Err(error) => return Ok(Err(error)),
    };
    let has_failed = !status.success() && interrupt::caught().is_none();
    let failure = has_failed.then(|| format!("the program {}", child::describe(status)));
    Ok(Ok((collect::verdict(&check, Vec::new())?, failure)))
}
