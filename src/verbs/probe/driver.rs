//! Talking to the driver through workers, any of which may crash or hang.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use vkmend_host::env;
use vkmend_passes::{Pass, PassSet};

use super::worker::{CaseShader, Finding, Verdict, WorkerRequest};
use crate::launch::layer::{self, Layer};
use crate::launch::load_check::LoadCheck;
use crate::launch::vulkan::{self, Transcript};
use crate::ui::joined;

/// ACO prints this for an instruction that it cannot compile, and then reports success.
const COMPLAINT: &str = "ACO ERROR";

/// A row that has crashed bare can get no worse. A compiler that corrupts its memory also hangs
/// now and then, and that is not worth waiting for.
const LIMIT_AFTER_A_CRASH: Duration = Duration::from_secs(1);

/// A device that is known to open, bare and under the layer.
pub(super) struct ProbedDevice {
    device: usize,
    limit: Duration,
    pub executes: bool,
}

impl ProbedDevice {
    pub(super) fn open(device: usize, limit: Duration) -> Result<Self> {
        let request = WorkerRequest::Open { device };
        let executes = |worker: &mut Command| Transcript::<bool>::of(worker, limit)?.only();
        let (_, bare) = executes(&mut worker(&request, None)?).context("cannot open the device")?;

        let mut mended = worker(&request, Some(PassSet::NONE))?;
        let check = LoadCheck::attach(&mut mended)?;
        executes(&mut mended).context("cannot open the device under the layer")?;
        check.confirm("the probe")?;
        Ok(Self { device, limit, executes: bare })
    }

    /// Tries shaders of `pass`, bare or under the layer with exactly `passes`.
    ///
    /// They share a worker, since starting a driver costs more than compiling one. A shader is
    /// blamed for a crash or a hang only when it was its worker's first, and so had the driver and
    /// the time limit to itself.
    pub(super) fn try_shaders(
        &self,
        pass: &Pass,
        shaders: &[CaseShader],
        passes: Option<PassSet>,
    ) -> Result<Vec<Finding>> {
        let crashed = |finding: &Finding| finding.verdict == Verdict::Crash;
        let mut findings = Vec::new();
        while findings.len() < shaders.len() {
            let rest = shaders[findings.len()..].to_vec();
            let request = WorkerRequest::Try {
                device: self.device,
                execute: self.executes,
                pass: pass.name.into(),
                shaders: rest,
            };
            let settled = passes.is_none() && findings.iter().any(crashed);
            let limit = if settled { self.limit.min(LIMIT_AFTER_A_CRASH) } else { self.limit };
            let transcript = Transcript::of(&mut worker(&request, passes)?, limit)?;
            if transcript.answers.is_empty() {
                let verdict =
                    if transcript.exit.was_killed { Verdict::Timeout } else { Verdict::Crash };
                findings.push(verdict.because(transcript.describe_end(1)));
            }
            let answers = transcript.answers.into_iter();
            findings.extend(answers.map(|(said, finding)| complaint(&said).unwrap_or(finding)));
        }
        Ok(findings)
    }
}

fn worker(request: &WorkerRequest, passes: Option<PassSet>) -> Result<Command> {
    let mut command = vulkan::worker(&["probe", "--worker", &serde_json::to_string(request)?])?;
    command.env(env::PASSES, passes.unwrap_or_default().to_string());
    layer::prepare(&mut command, if passes.is_some() { Layer::On } else { Layer::Off })?;
    Ok(command)
}

fn complaint(said: &str) -> Option<Finding> {
    let words = said[said.find(COMPLAINT)?..].split_whitespace().take(40);
    Some(Verdict::CompilerError.because(joined(words, " ")))
}
