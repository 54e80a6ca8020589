//! One run of `deqp-runner` over the cases.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use vkmend_host::env;

use super::deqp::Deqp;
use super::report::{Results, Status};
use crate::launch::child;
use crate::launch::layer::{self, Layer};
use crate::launch::load_check::LoadCheck;
use crate::launch::settings::Settings;
use crate::ui::{Cannot, progress};

const PROGRAM: &str = "deqp-runner";

pub(super) fn ensure_installed() -> Result<()> {
    let answer = Command::new(PROGRAM).arg("--version").output();
    answer
        .map(drop)
        .with_context(|| format!("cannot run {PROGRAM}, which `cargo install {PROGRAM}` installs"))
}

/// What the bare and the mended run have in common.
pub(super) struct Runner<'a> {
    deqp: &'a Deqp,
    settings: &'a Settings,
    folder: &'a Path,
    list: PathBuf,
    count: usize,
    options: Vec<OsString>,
    /// The CTS's own cache of compiled GLSL, which the second run reuses.
    shader_cache: tempfile::TempDir,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        deqp: &'a Deqp,
        settings: &'a Settings,
        cases: &[String],
        folder: &'a Path,
        options: Vec<OsString>,
    ) -> Result<Self> {
        let list = folder.join("vkmend-cases.txt");
        fs::write(&list, cases.join("\n") + "\n").cannot("write", &list)?;
        let shader_cache = tempfile::tempdir_in(folder)?;
        Ok(Self { deqp, settings, folder, list, count: cases.len(), options, shader_cache })
    }

    pub(super) fn run(&self, layer: Layer) -> Result<Results> {
        let name = if layer == Layer::On { "mended" } else { "bare" };
        let output = self.folder.join(name);
        let (log_file, results_file) = (output.join("runner.log"), output.join("results.csv"));
        fs::create_dir_all(&output)?;
        // Otherwise an earlier run's results would pass for those of a run that failed.
        File::create(&results_file)?;
        let log = File::create(&log_file)?;

        let mut command = Command::new(PROGRAM);
        command.arg("run").arg("--deqp").arg(&self.deqp.path).arg("--caselist").arg(&self.list);
        command
            .arg("--output")
            .arg(&output)
            .arg("--shader-cache-dir")
            .arg(self.shader_cache.path());
        command.args(&self.options).stdout(log.try_clone()?).stderr(log);
        let mut check = None;
        if layer == Layer::On {
            self.settings.clone().apply(&mut command)?;
            let layer_log = output.join("vkmend.log");
            File::create(&layer_log)?;
            command.env(env::LOG, "info").env(env::LOG_FILE, layer_log);
            check = Some(LoadCheck::attach(&mut command)?);
        } else {
            layer::prepare(&mut command, layer)?;
        }

        let bar = progress::bar(format!("running {} cases {name}", self.count), self.count);
        let mut news = BufReader::new(File::open(&log_file)?);
        let exit = child::supervise(&mut command, child::Wait::default(), None, || {
            let lines = (&mut news).lines().map_while(Result::ok);
            if let Some(done) = lines.filter_map(|line| cases_done(&line)).last() {
                // Where there is no bar, a line for each tenth.
                let tenth = |done| done * 10 / self.count as u64;
                if bar.is_hidden() && tenth(done) > tenth(bar.position()) {
                    eprintln!("vkmend: {done} of {} cases {name}", self.count);
                }
                bar.set_position(done);
            }
        })?;
        bar.finish_and_clear();

        // Its exit status says whether cases failed, which is no news here.
        let results = parse_results(&fs::read_to_string(&results_file)?)?;
        if results.is_empty() {
            let log = fs::read(&log_file)?;
            bail!(
                "{PROGRAM} {} with no results:\n{}",
                child::describe(exit.status),
                String::from_utf8_lossy(&log).trim()
            );
        }
        let any_ran = results.values().any(|status| *status != Status::Missing);
        ensure!(
            any_ran || layer == Layer::On,
            "deqp-vk ran none of the cases: is the list from another version?"
        );
        check.map_or(Ok(()), |check| check.confirm("deqp-vk"))?;
        Ok(results)
    }
}

/// The sum of the counts in a line such as `Pass: 7, Skip: 2, Duration: 14, Remaining: 1:02`.
fn cases_done(line: &str) -> Option<u64> {
    let (counts, _) = line.split_once(", Duration: ")?;
    counts.split(", ").map(|count| count.split_once(": ")?.1.parse::<u64>().ok()).sum()
}

fn parse_results(csv: &str) -> Result<Results> {
    let parse = |line: &str| {
        let mut fields = line.split(',');
        Some((fields.next()?.to_owned(), serde_json::from_value(fields.next()?.into()).ok()?))
    };
    let refusal = |line| {
        format!("cannot compare the result {line:?}; the bare run takes the place of a --baseline")
    };
    csv.lines().map(|line| parse(line).with_context(|| refusal(line))).collect()
}

#[cfg(test)]
mod tests {
    use super::cases_done;

    #[test]
    fn progress_counts_cases_and_not_seconds() {
        assert_eq!(
            cases_done("Pass: 7, Crash: 1, Skip: 2, Duration: 14, Remaining: 1:02"),
            Some(10)
        );
        assert_eq!(cases_done("Pass: 0, Duration: 0"), Some(0));
        assert_eq!(cases_done("deviceName: llvmpipe (LLVM 15.0.6, 256 bits)"), None);
    }
}
