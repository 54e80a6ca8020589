//! Whether a driver fails on one pipeline, away from the program that it came from.

mod build;
mod foz;
mod plan;
mod worker;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use vkmend_formats::case::{Case, Fault};
use vkmend_formats::check::{Recording, Request};
use vkmend_gpu::AdapterInfo;
use vkmend_host::files::{read_module, write_atomically};
use vkmend_host::process::frames;
use vkmend_host::{env, tools};
use vkmend_passes::record::{Order, Watch, tape};
use vkmend_passes::reduce;

pub(crate) use self::plan::{interface, stage_bit, stand_in_vertex};
use self::worker::Word;
pub(crate) use self::worker::serve;
use super::replay::{self, Glance};
use crate::launch::inspect::Inspection;
use crate::launch::layer::{self, Layer};
use crate::launch::report::result_name;
use crate::launch::vulkan::{self, Transcript};
use crate::ui::Cannot;

const CASE: &str = "case.json";
pub(crate) const INPUTS: &str = "inputs.bin";
pub(crate) const REDUCED: &str = "reduced.spv";

/// A case with its files.
#[derive(Clone)]
pub(crate) struct Exhibit {
    pub case: Case,
    /// For each stage.
    pub codes: Vec<Vec<u32>>,
    pub inputs: Vec<u32>,
}

/// What became of one.
pub(crate) struct Outcome {
    pub adapter: AdapterInfo,
    pub fault: Option<Fault>,
    /// Of a kernel.
    pub glance: Option<Glance>,
    /// The pipeline was made, and whatever went wrong came after that.
    pub is_built: bool,
    turns: u32,
}

/// The device lacks something, or there is none.
#[derive(Debug)]
pub(crate) struct CannotRun(String);

impl std::fmt::Display for CannotRun {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "the case cannot run here: {}", self.0)
    }
}

pub(crate) fn file_name(case: &Case, stage: usize) -> String {
    if stage == case.main { REDUCED.into() } else { format!("stage-{stage}.spv") }
}

pub(crate) fn read_case(folder: &Path) -> Result<Case> {
    let path = folder.join(CASE);
    Case::parse(&tools::read_source(&path)?).cannot("read", &path)
}

pub(crate) fn describe(fault: &Fault) -> String {
    match fault {
        Fault::Crash { signal: Some(number), .. } => {
            format!(
                "the compiler {}",
                crate::launch::child::describe(ExitStatusExt::from_raw(*number))
            )
        }
        Fault::Crash { .. } => "the compiler ends the process".into(),
        Fault::Hang { seconds } => format!("the compiler does not finish in {seconds} s"),
        Fault::Refusal { result } => format!("the driver refuses it with {}", result_name(*result)),
        Fault::Miscompile { .. } => "it computes wrongly".into(),
    }
}

impl Exhibit {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let case = read_case(folder)?;
        let paths = (0..case.pipeline.stages.len()).map(|it| folder.join(file_name(&case, it)));
        let codes = paths.map(|it| read_module(&it).cannot("read", &it)).collect::<Result<_>>()?;
        let mut inputs = Vec::new();
        if let (Fault::Miscompile { .. }, path) = (&case.fault, folder.join(INPUTS)) {
            let bytes = fs::read(&path).cannot("read", &path)?;
            inputs.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
            anyhow::ensure!(!inputs.is_empty(), "{} is empty", path.display());
        }
        Ok(Self { case, codes, inputs })
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let mut files =
            vec![(CASE.into(), format!("{:#}\n", serde_json::json!(self.case)).into_bytes())];
        let codes =
            self.codes.iter().enumerate().map(|(stage, code)| (file_name(&self.case, stage), code));
        let inputs = self.is_kernel().then(|| (INPUTS.into(), &self.inputs));
        files.extend(
            codes.chain(inputs).map(|(name, words)| (name, bytemuck::cast_slice(words).into())),
        );
        for (name, bytes) in files {
            write_atomically(&folder.join::<&String>(&name), &bytes)
                .cannot("write", folder.join(&name))?;
        }
        Ok(())
    }

    pub(crate) fn archive(&self) -> Vec<u8> {
        foz::archive(self)
    }

    pub(crate) fn is_kernel(&self) -> bool {
        matches!(self.case.fault, Fault::Miscompile { .. })
    }

    pub(crate) fn with_code(&self, stage: usize, code: Vec<u32>) -> Self {
        let mut other = self.clone();
        other.codes[stage] = code;
        other
    }

    /// Builds the pipeline in a child. A kernel is also run, and replayed on the CPU.
    pub(crate) fn try_out(&self, limit: Duration, watch: Watch) -> Result<Outcome> {
        let Fault::Miscompile { turns } = self.case.fault else { return self.run(limit, None) };
        if self.count_turns(limit, turns)? >= turns {
            bail!(CannotRun("one of its loops does not end".into()));
        }
        let usual = Some(Order { at: Some([0; 3]), watch, ..Order::default() });
        let recording = Recording { words: tape::words(1 << 20), usual, orders: <_>::default() };
        let inspection = Inspection::of_a_run(Request::to_record(Vec::new(), recording))?;
        let outcome = self.run(limit, Some(&inspection.check.folder))?;
        if outcome.fault.is_some() {
            return Ok(outcome);
        }
        let glance =
            replay::glance(&inspection.check)?.map_err(|it| anyhow::Error::msg(CannotRun(it)))?;
        let fault = glance.wrong.is_some().then(|| self.case.fault.clone());
        Ok(Outcome { fault, glance: Some(glance), ..outcome })
    }

    /// Of those loops of a kernel that are not sure to end. They are ended after the `most`.
    pub(crate) fn count_turns(&self, limit: Duration, most: u32) -> Result<u32> {
        match reduce::fused(&self.codes[0], most)? {
            Some(code) => Ok(self.with_code(0, code).run(limit, None)?.turns),
            None => Ok(0),
        }
    }

    fn run(&self, limit: Duration, check: Option<&Path>) -> Result<Outcome> {
        let folder = tempfile::tempdir()?;
        self.write(folder.path())?;
        let mut command = vulkan::worker(&["replay", "--worker"])?;
        command.arg(folder.path()).env(env::PASSES, "none").envs(check.map(|it| (env::CHECK, it)));
        layer::prepare(&mut command, if check.is_some() { Layer::On } else { Layer::Off })?;
        let mut transcript = Transcript::of(&mut command, limit)?;
        let mut words =
            std::mem::take(&mut transcript.answers).into_iter().map(|it| it.1).peekable();
        let adapter = match words.next() {
            Some(Word::Ready(adapter)) => adapter,
            _ => bail!(CannotRun(transcript.describe_end(1).replace("vkmend: ", ""))),
        };
        let is_built = words.next_if(|it| matches!(it, Word::Built)).is_some();
        let (fault, turns) = match words.next() {
            Some(Word::Done { turns }) => (None, turns),
            Some(Word::Refused(result)) => (Some(Fault::Refusal { result }), 0),
            Some(Word::Failed(why)) => bail!(CannotRun(why)),
            _ if transcript.exit.was_killed => {
                (Some(Fault::Hang { seconds: limit.as_secs_f64() }), 0)
            }
            _ => {
                let frames = frames::innermost(&transcript.last_words);
                (Some(Fault::Crash { signal: transcript.exit.status.signal(), frames }), 0)
            }
        };
        Ok(Outcome { adapter, fault, glance: None, is_built, turns })
    }
}

impl Outcome {
    pub(crate) fn into_glance(self) -> Result<Glance> {
        self.glance.context("the kernel did not run")
    }
}
