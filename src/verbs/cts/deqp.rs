//! The two questions that are put to `deqp-vk` itself. `deqp-runner` runs the cases.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vkmend_host::env;

use crate::launch::child;
use crate::launch::layer::{self, Layer};
use crate::launch::load_check::LoadCheck;
use crate::launch::settings::Settings;
use crate::ui::Cannot;

/// Generous, since a glob may have the whole suite listed.
const TIME_LIMIT: Duration = Duration::from_secs(3600);

pub(super) struct Deqp {
    pub path: PathBuf,
    scratch: PathBuf,
}

impl Deqp {
    pub(super) fn at(path: &Path, scratch: &Path) -> Result<Self> {
        ensure!(
            path.is_file(),
            "--deqp: {} is not a file; it should be the deqp-vk executable",
            path.display()
        );
        Ok(Self { path: path::absolute(path)?, scratch: scratch.into() })
    }

    /// The names that a glob matches.
    pub(super) fn cases(&self, glob: &str) -> Result<Vec<String>> {
        let mut command = self.command(glob);
        layer::prepare(command.arg("--deqp-runmode=stdout-caselist"), Layer::Off)?;
        let listing = self.output(&mut command).with_context(|| format!("cannot list {glob:?}"))?;
        Ok(listing
            .lines()
            .filter_map(|line| line.strip_prefix("TEST: "))
            .map(String::from)
            .collect())
    }

    /// Finds out in a second what the end of a long run would show.
    pub(super) fn ensure_layer_loads(&self, settings: &Settings) -> Result<()> {
        let mut command = self.command("dEQP-VK.info.device");
        settings.clone().apply(&mut command)?;
        let check = LoadCheck::attach(command.env_remove(env::LOG_FILE))?;
        self.output(&mut command).context("cannot open a device under the layer")?;
        check.confirm("deqp-vk")
    }

    fn command(&self, glob: &str) -> Command {
        let file = |option: &str, name| {
            OsString::from_iter([option.as_ref(), self.scratch.join(name).as_os_str()])
        };
        let mut command = Command::new(&self.path);
        // It looks for its data in the working folder, and by default would write there too.
        command.current_dir(self.path.with_file_name(""));
        command.arg(file("--deqp-log-filename=", "first.qpa")).arg("--deqp-shadercache=disable");
        command.arg(format!("--deqp-case={glob}"));
        command
    }

    fn output(&self, command: &mut Command) -> Result<String> {
        let (exit, [stdout, stderr]) =
            child::run_within(command, TIME_LIMIT).cannot("run", &self.path)?;
        let (name, how) = (self.path.display(), child::describe(exit.status));
        ensure!(exit.status.success(), "{name} {how}\n{}", (stdout + &stderr).trim());
        Ok(stdout)
    }
}
