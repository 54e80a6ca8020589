//! Has a program's shaders instrumented, for a whole run or for a while, and keeps what they leave.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;
use vkmend_formats::check::{Request, is_meant};
use vkmend_formats::live::Effect;
use vkmend_host::check::{Check, Device, new_folder};
use vkmend_host::env;
use vkmend_host::process::interrupt;

use crate::launch::child::{self, Wait};
use crate::launch::live::{Screen, Which};
use crate::launch::settings::Settings;
use crate::launch::{layer, program, state};
use crate::ui::Cannot;

/// Neither a finding nor a clean bill: no shader was looked at, or the program or the verb failed.
const INCONCLUSIVE: u8 = 2;
/// For a live layer to copy the last reports.
pub(crate) const SETTLING: Duration = Duration::from_millis(200);

/// A program to start, or else the one that runs under `--live`.
#[derive(clap::Args)]
#[command(mut_arg("program", |arg| arg.conflicts_with("command")))]
pub(crate) struct Patient {
    #[command(flatten)]
    which: Which,
    #[command(flatten, next_help_heading = "As for run")]
    pub settings: Settings,
    /// Let `shaders`, `hunt` and `edit` reach the program meanwhile [VKMEND_LIVE]
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    pub wait: Wait,
    /// The program and its arguments; in Steam's launch options, %command%
    #[arg(value_name = "CMD", trailing_var_arg = true, help_heading = "Arguments")]
    pub command: Vec<OsString>,
    /// Each run is stopped after this long.
    #[arg(skip)]
    pub timeout: Option<Duration>,
}

/// A folder that the layer writes to. It goes with this.
pub(crate) struct Inspection {
    pub check: Check,
    /// How the program failed, if it did.
    pub failure: Option<String>,
    folder: TempDir,
    _lock: File,
}

/// The program could not be started, and the user has been told.
#[derive(Debug)]
struct Unstarted(ExitCode);

impl std::fmt::Display for Unstarted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the program cannot be started")
    }
}

/// For a verb whose exit status 1 means a finding.
pub(crate) fn exit_code(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| match error.downcast_ref() {
        Some(&Unstarted(code)) => code,
        None => {
            state::save_refusal(&format!("{error:#}"));
            eprintln!("vkmend: {error:#}");
            INCONCLUSIVE.into()
        }
    })
}

/// Prints the `doubts`. If no shader was looked at, `nothing` has what was not done, and whether the
/// user has been told why.
pub(crate) fn conclude(
    has_finding: bool,
    mut doubts: Vec<String>,
    nothing: Option<(&str, bool)>,
) -> ExitCode {
    if let Some((participle, is_explained)) = nothing {
        let is_explained = is_explained || !doubts.is_empty();
        let advice =
            if is_explained { "" } else { "; `vkmend doctor` says whether the layer loads" };
        doubts.push(format!("no shader was {participle}{advice}"));
    }
    doubts.iter().for_each(|doubt| eprintln!("vkmend: {doubt}"));
    match (has_finding, doubts.is_empty()) {
        (true, _) => ExitCode::FAILURE,
        (false, false) => INCONCLUSIVE.into(),
        (false, true) => ExitCode::SUCCESS,
    }
}

/// A doubt for each `--shader` that was named in vain.
pub(crate) fn unmatched(check: &Check, devices: &[Device]) -> Vec<String> {
    let notes = || devices.iter().flat_map(|it| &it.notes);
    let is_vain =
        |start: &&String| !notes().any(|it| is_meant(start, it.shader, it.name.as_deref()));
    let vain = check.request.shaders.iter().filter(is_vain);
    vain.map(|it| format!("no shader that came matches {it}")).collect()
}

pub(crate) fn seconds(text: &str) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(!time.is_zero(), "it must be more than 0");
    Ok(time)
}

impl Inspection {
    fn new(parent: &Path, request: Request) -> Result<Self> {
        let (folder, _lock) = new_folder(parent).cannot("write", parent)?;
        let check = Check::create(folder.path(), request).cannot("write", &folder)?;
        Ok(Self { check, failure: None, folder, _lock })
    }

    pub(crate) fn of_a_run(request: Request) -> Result<Self> {
        Self::new(&state::state_dir("checks")?, request)
    }

    /// With the effect that has a live program's shaders write there.
    pub(crate) fn live(screen: &Screen, request: Request) -> Result<(Self, Effect)> {
        let new = Self::new(&screen.client.folder, request)?;
        let name = new.folder.path().file_name().unwrap_or_default().to_string_lossy().into();
        Ok((new, Effect::Check(name)))
    }
}

impl Patient {
    /// `None` if there is a program to start.
    pub(crate) fn screen(&self) -> Result<Option<Screen>> {
        if !self.command.is_empty() {
            return Ok(None);
        } else if let Some(flag) = self.settings.flags().first() {
            bail!("{} needs a program to start: put that after --", flag.display());
        }
        Ok(Some(Screen::new(self.which.connect()?, false)))
    }

    pub(crate) fn resolve(&self) -> Result<Settings> {
        ensure!(!env::is_disabled(), "{} is set, so the layer would stay off", env::DISABLE);
        Settings { live: self.live, ..self.settings.clone() }.resolve()
    }

    /// One whole run. Unless it `owns_stdout`, its output goes to standard error.
    pub(crate) fn run(
        &self,
        settings: &Settings,
        request: Request,
        owns_stdout: bool,
    ) -> Result<Inspection> {
        let new = Inspection::of_a_run(request)?;
        let (mut command, folder) = (child::command(&self.command), new.folder.path());
        settings.clone().apply(&mut command)?;
        layer::show_to_steam(command.env(env::CHECK, folder), folder);
        if !owns_stdout {
            command.stdout(io::stderr());
        }
        if self.timeout.is_some() {
            child::supervise(&mut command, self.wait, self.timeout, || {})?;
            return Ok(new);
        }
        let status =
            program::run(command, &self.command, Some(settings), self.wait).map_err(|error| {
                anyhow::Error::msg(Unstarted(program::refuse(&self.command, &error)))
            })?;
        interrupt::listen_again();
        let has_failed = !status.success() && interrupt::caught().is_none();
        Ok(Inspection {
            failure: has_failed.then(|| format!("the program {}", child::describe(status))),
            ..new
        })
    }
}
