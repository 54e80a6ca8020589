//! Talking to the driver through workers, any of which may crash or hang.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use vkmend_gpu::AdapterInfo;
use vkmend_host::env;
use vkmend_passes::{Pass, PassSet};

use super::worker::{ANSWER, Finding, Request, Shader, Verdict};
use crate::launch::adapter::NO_DRIVER;
use crate::launch::child::{self, Finished};
use crate::launch::layer::{self, Layer};
use crate::launch::witness::Witness;

/// ACO prints this for an instruction that it cannot compile, and then reports success.
const COMPLAINT: &str = "ACO ERROR";

/// A row that has crashed bare can get no worse. A compiler that corrupts its memory also hangs
/// now and then, and that is not worth waiting for.
const LIMIT_AFTER_A_CRASH: Duration = Duration::from_secs(1);

pub(super) fn devices(limit: Duration) -> Result<Vec<AdapterInfo>> {
    let devices: Vec<_> =
        ask(worker(&Request::Devices, None)?, limit).context("cannot list the devices")?;
    ensure!(!devices.is_empty(), NO_DRIVER);
    Ok(devices)
}

/// A device that is known to open, bare and under the layer.
pub(super) struct Bench {
    device: usize,
    limit: Duration,
    pub executes: bool,
}

impl Bench {
    pub(super) fn open(device: usize, limit: Duration) -> Result<Self> {
        let request = Request::Open { device };
        let executes = ask(worker(&request, None)?, limit).context("cannot open the device")?;

        let (mut mended, log) =
            (worker(&request, Some(PassSet::NONE))?, tempfile::NamedTempFile::new()?);
        let witness = Witness::attach(&mut mended, log.path())?;
        ask::<bool>(mended, limit).context("cannot open the device under the layer")?;
        witness.confirm("the probe")?;
        Ok(Self { device, limit, executes })
    }

    /// Tries shaders of `pass`, bare or under the layer with exactly `passes`.
    ///
    /// They share a worker, since starting a driver costs more than compiling one. A shader is
    /// blamed for a crash or a hang only when it was its worker's first, and so had the driver and
    /// the time limit to itself.
    pub(super) fn try_shaders(
        &self,
        pass: &Pass,
        shaders: &[Shader],
        passes: Option<PassSet>,
    ) -> Result<Vec<Finding>> {
        let crashed = |finding: &Finding| finding.verdict == Verdict::Crash;
        let mut findings = Vec::new();
        while findings.len() < shaders.len() {
            let rest = shaders[findings.len()..].to_vec();
            let request = Request::Try {
                device: self.device,
                execute: self.executes,
                pass: pass.name.into(),
                shaders: rest,
            };
            let settled = passes.is_none() && findings.iter().any(crashed);
            let limit = if settled { self.limit.min(LIMIT_AFTER_A_CRASH) } else { self.limit };
            let ending = child::run_within(&mut worker(&request, passes)?, limit)?;
            let (answers, last_words) = transcript(&ending)?;
            if answers.is_empty() {
                let verdict = if ending.timed_out { Verdict::Timeout } else { Verdict::Crash };
                findings.push(
                    verdict
                        .because(obituary(&ending, last_words.lines().last().unwrap_or_default())),
                );
            }
            findings.extend(answers.into_iter().map(|(said, finding): (String, Finding)| {
                match said.find(COMPLAINT) {
                    Some(start) => Verdict::CompilerError.because(
                        said[start..].split_whitespace().take(40).collect::<Vec<_>>().join(" "),
                    ),
                    None => finding,
                }
            }));
        }
        Ok(findings)
    }
}

fn worker(request: &Request, passes: Option<PassSet>) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["probe", "--worker", &serde_json::to_string(request)?]);
    layer::without_driver_cache(&mut command);
    // The list of passes overrides the built-in and standing rules. These would override the list,
    // or the shaders.
    for variable in [
        env::RULES,
        env::POLYFILL,
        env::REPLACE,
        env::CODE,
        env::DUMP,
        env::RECORD,
        env::LOG,
        env::LOG_FILE,
    ] {
        command.env_remove(variable);
    }
    command.env(env::PASSES, passes.unwrap_or_default().to_string());
    layer::prepare(&mut command, if passes.is_some() { Layer::On } else { Layer::Off })?;
    Ok(command)
}

/// The one answer of a worker that is expected to live.
fn ask<T: DeserializeOwned>(mut worker: Command, limit: Duration) -> Result<T> {
    let ending = child::run_within(&mut worker, limit)?;
    let (mut answers, last_words) = transcript(&ending)?;
    answers.pop().map(|(_, answer)| answer).ok_or_else(|| anyhow!(obituary(&ending, &last_words)))
}

/// Each answer with what was printed before it, and what was printed after the last.
fn transcript<T: DeserializeOwned>(ending: &Finished) -> Result<(Vec<(String, T)>, String)> {
    let (mut answers, mut said) = (Vec::new(), String::new());
    for line in String::from_utf8_lossy(&ending.stderr).lines() {
        match line.strip_prefix(ANSWER) {
            Some(json) => answers.push((std::mem::take(&mut said), serde_json::from_str(json)?)),
            None => said.extend([line, "\n"]),
        }
    }
    Ok((answers, said))
}

fn obituary(ending: &Finished, last_words: &str) -> String {
    let how = if ending.timed_out {
        "reached the time limit".into()
    } else {
        child::describe(ending.status)
    };
    match last_words.trim() {
        "" => format!("the process {how}"),
        words => format!("the process {how}, saying: {words}"),
    }
}
