//! The probe's child process, the only one that calls Vulkan.

use std::fmt;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use vkmend_gpu::{Device, Error, Instance, Job, Work, vk};
use vkmend_mend::Offline;
use vkmend_passes::{Case, Effort, Pass, PassKind};
use vkmend_spirv::capabilities;

use crate::launch::vulkan::{answer, without_core_dumps};

#[derive(Serialize, Deserialize)]
pub(super) enum WorkerRequest {
    /// Answered with whether the device executes shaders.
    Open { device: usize },
    /// Answered with a `Finding` for each shader, in order.
    Try { device: usize, execute: bool, pass: String, shaders: Vec<CaseShader> },
}

/// One of a pass's cases, for scalars or for vectors.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct CaseShader {
    pub case: usize,
    pub lanes: u8,
}

/// From the best to the worst, so that a row shows the greatest of its shaders' verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    #[default]
    Unsupported,
    Ok,
    #[serde(rename = "wrong values")]
    WrongValues,
    #[serde(rename = "compiler error")]
    CompilerError,
    Timeout,
    Crash,
}

impl Verdict {
    pub(super) fn is_failure(self) -> bool {
        self > Self::Ok
    }

    pub(super) fn because(self, detail: impl ToString) -> Finding {
        Finding { verdict: self, detail: detail.to_string() }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Finding {
    pub verdict: Verdict,
    pub detail: String,
}

pub(super) fn serve(request: &str) -> Result<()> {
    without_core_dumps();
    match serde_json::from_str(request)? {
        WorkerRequest::Open { device } => answer(&open(device)?.executes()?),
        WorkerRequest::Try { device, execute, pass, shaders } => {
            let (device, pass) = (open(device)?, Pass::named(&pass)?);
            let cases = pass.cases();
            shaders.into_iter().try_for_each(|CaseShader { case, lanes }| {
                let case = cases.get(case).context("no such case")?;
                answer(&try_case(&device, execute, pass, case, lanes)?)
            })
        }
    }
}

fn open(index: usize) -> Result<Device> {
    Ok(Instance::new()?.adapters()?.get(index).context("the device is gone")?.open()?)
}

/// An error ends the process, which the parent counts as a crash: after a lost device, the next
/// shader needs a new one.
fn try_case(
    device: &Device,
    execute: bool,
    pass: &Pass,
    case: &Case,
    lanes: u8,
) -> Result<Finding> {
    let minor = device.adapter().spirv_minor().min(3);
    let code = case.shader(lanes, minor);
    if let Some(lack) = lack(device, pass, case, &code)? {
        return Ok(Verdict::Unsupported.because(format!("the device lacks {lack}")));
    }
    let trial = case.trial(lanes, Effort::Quick);
    let after = if case.is_drawn {
        let work = Work::draw(Case::vertex_shader(minor).into(), code.into(), trial.canvas());
        device.perform(&Job { work, words: trial.buffer().into() }).map(|done| Some(done?.words))
    } else if execute {
        device.run(&code, trial.buffer(), trial.workgroups()).map(Some)
    } else {
        device.compute_pipeline(&code).map(|_| None)
    };
    match after {
        Ok(after) => Ok(match after.map(|words| trial.check(&words)) {
            Some(Err(mismatch)) => Verdict::WrongValues.because(mismatch),
            _ => Verdict::Ok.because(""),
        }),
        Err(error @ Error::Call { function, result })
            if function.ends_with("Pipelines") | function.ends_with("Module")
                && result != vk::Result::ERROR_DEVICE_LOST =>
        {
            Ok(Verdict::CompilerError.because(error))
        }
        Err(error) => Err(error.into()),
    }
}

/// What the shader needs, or would once it is mended, and the device does not have.
fn lack(device: &Device, pass: &Pass, case: &Case, code: &[u32]) -> Result<Option<String>> {
    if case.is_drawn && !device.draws() {
        return Ok(Some("fragment shaders that can store".into()));
    }
    if device.adapter().spirv_minor() < case.least_minor {
        return Ok(Some(format!("SPIR-V 1.{}", case.least_minor)));
    }
    let mut needed = capabilities(code);
    if !pass.needs.capabilities.is_empty() && pass.kind != PassKind::Emulating {
        needed.extend(
            Offline::default().mend(code, pass.into())?.code.iter().flat_map(|it| capabilities(it)),
        );
    }
    Ok(needed.into_iter().find(|&it| !device.allows(it)).map(|it| format!("{it:?}")))
}
