//! A shader's one path, from what is asked for it to what the driver gets.
//!
//! ```text
//! shader + request + site -> choose -> replace -> passes -> instrument -> outcome
//! ```
//!
//! The layer takes it for modules, pipelines, shader objects and live rebuilds, and writes the
//! [`Outcome`] to its dump, log and crash record. The command takes it [`Offline`], and prints that.

#![forbid(unsafe_code)]

mod lowering;
mod offline;
mod request;

use std::sync::Arc;

pub use lowering::{Lowering, Offered};
pub use offline::Offline;
pub use request::{Experiment, Instrument, ShaderRequest};
use vkmend_formats::Changes;
use vkmend_host::check::Check;
use vkmend_host::replacement::Replacement;
use vkmend_host::tools;
use vkmend_passes::{Mended, Pass, PassSet};
use vkmend_spirv::{Context, Damage};

/// Where a shader stands: its device and, once that is known, its pipeline.
#[expect(clippy::type_complexity, reason = "a name would say no more")]
pub struct Site<'a> {
    /// The polyfill is the request's to give.
    pub context: Context<'a>,
    /// `None` where there is no device.
    pub lowering: Option<&'a Lowering>,
    /// Fails with a whole sentence.
    pub fits: &'a dyn Fn(&Replacement) -> Result<Fit, String>,
    /// Has code report to a buffer of the device's.
    pub instrument: &'a dyn Fn(&'static Check, &[u32]) -> Option<Vec<u32>>,
    /// Has a replacement's `debugPrintfEXT` write to one. `None` if nothing changes.
    pub let_print: &'a dyn Fn(&[u32]) -> Option<Vec<u32>>,
}

/// The verdict on a replacement that is not refused.
#[derive(PartialEq, Eq)]
pub enum Fit {
    Yes,
    AwaitsPipeline,
}

/// What became of a shader.
#[derive(Default)]
pub struct Outcome {
    /// `None` if the driver gets the application's own.
    pub code: Option<Vec<u32>>,
    /// The passes and settings that were chosen in the end.
    pub chosen: PassSet,
    pub replacement: Option<Arc<Replacement>>,
    /// Why the replacements ahead of that one are not used.
    pub refusals: Vec<String>,
    /// The passes that changed it, and at how many sites.
    pub applied: Vec<(&'static Pass, usize)>,
    /// The passes that stood aside, and why.
    pub skipped: Vec<(&'static Pass, String)>,
    /// The instrument that was asked for, and why it is not in the code, if it is not.
    pub instrument: Option<(Instrument, Result<(), String>)>,
    /// Something is left to do once the pipeline is known.
    pub awaits_pipeline: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// The shader has a type that only the layer offers, and that would crash the driver.
    #[error("{0}")]
    Unlowered(String),
}

pub fn mend(original: &[u32], request: &ShaderRequest, site: &Site) -> Result<Outcome, Failure> {
    let asked = request.with_experiment();
    let chosen = site.lowering.map_or(asked, |lowering| lowering.passes(asked));
    let mut outcome = Outcome { chosen, ..Outcome::default() };
    outcome.replace(&request.replacements, site);
    outcome.run_passes(original, request, site)?;
    if let Some(code) = outcome.code.as_mut().filter(|_| outcome.replacement.is_some()) {
        // What prints is not the user's code, so it is neither checked nor traced.
        let is_inspected = matches!(request.experiment.instrument, Some(Instrument::Check(_)));
        let printing = if is_inspected { None } else { (site.let_print)(code) };
        printing
            .or_else(|| vkmend_passes::printf::without(code))
            .into_iter()
            .for_each(|new| *code = new);
    }
    if let Some(instrument) = request.experiment.instrument {
        let added = instrument.add(outcome.code.as_deref().unwrap_or(original), site);
        outcome.instrument = added.map(|it| (instrument, it.map(|code| outcome.code = Some(code))));
        outcome.awaits_pipeline |= site.context.pipeline.is_none();
    }
    Ok(outcome)
}

impl Outcome {
    fn replace(&mut self, offered: &[Arc<Replacement>], site: &Site) {
        for replacement in offered {
            match (site.fits)(replacement) {
                Ok(Fit::Yes) => self.replacement = Some(replacement.clone()),
                Ok(Fit::AwaitsPipeline) => self.awaits_pipeline = true,
                Err(refusal) => {
                    self.refusals.push(refusal);
                    continue;
                }
            }
            break;
        }
        self.code = self.replacement.as_ref().map(|it| it.code.clone());
    }

    fn run_passes(
        &mut self,
        original: &[u32],
        request: &ShaderRequest,
        site: &Site,
    ) -> Result<(), Failure> {
        let context = Context { polyfill: request.polyfill.as_deref(), ..site.context };
        let Mended { code, applied, skipped, awaits_pipeline, .. } =
            tools::mend_for(self.code.as_deref().unwrap_or(original), self.chosen, &context)?;
        (self.code, self.applied, self.skipped) = (code.or(self.code.take()), applied, skipped);
        self.awaits_pipeline |= awaits_pipeline;

        let Some(lowering) = site.lowering else { return Ok(()) };
        let failed = self.skipped.iter().find(|(pass, _)| lowering.depends_on(pass));
        let objection = (failed.map(|(pass, why)| format!("{pass} cannot lower it: {why}")))
            .or_else(|| lowering.objection(self.code.as_deref().unwrap_or(original)));
        objection.map_or(Ok(()), |why| Err(Failure::Unlowered(why)))
    }

    /// What the code went through, as dumps and crash records keep it.
    pub fn changes(&self) -> Changes {
        let instrument = self.instrument.as_ref().filter(|(_, added)| added.is_ok());
        Changes {
            passes: self.applied.iter().map(|(pass, _)| self.chosen.spell(pass)).collect(),
            replaced: self.replacement.is_some(),
            instrumented: instrument.map(|(it, _)| it.participle().into()),
        }
    }
}
