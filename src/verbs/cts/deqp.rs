//! The two questions that are put to `deqp-vk` itself. `deqp-runner` runs the cases.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::launch::child;
use crate::launch::layer::{self, Layer};
use crate::launch::settings::Settings;
use crate::launch::witness::Witness;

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
        let witness = Witness::attach(&mut command, &self.scratch.join("first.log"))?;
        self.output(&mut command).context("cannot open a device under the layer")?;
        witness.confirm("deqp-vk")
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
        let name = self.path.display();
        let done =
            child::run_within(command, TIME_LIMIT).with_context(|| format!("cannot run {name}"))?;
        let [stdout, stderr] =
            [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(
            done.status.success(),
            "{name} {}\n{}",
            child::describe(done.status),
            [stdout, stderr].concat().trim()
        );
        Ok(stdout.into())
    }
}
