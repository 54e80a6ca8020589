//! What the rules, the user's files and a verb ask for one shader.

use std::sync::Arc;

use vkmend_formats::rules::{Change, KeptRule, Plan, Shader};
use vkmend_host::check::Check;
use vkmend_host::replacement::Replacement;
use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::Polyfill;

use crate::Site;

#[derive(Clone, Default)]
pub struct ShaderRequest {
    /// Those that the rules choose.
    pub passes: PassSet,
    /// Those of the rules that the user keeps for this program.
    pub kept: Vec<KeptRule>,
    pub polyfill: Option<Arc<Polyfill>>,
    /// The first that fits is taken.
    pub replacements: Vec<Arc<Replacement>>,
    pub experiment: Experiment,
}

/// What a verb tries on a shader, for as long as the verb runs.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Experiment {
    /// It comes after the rules.
    pub change: Change,
    pub instrument: Option<Instrument>,
}

/// Code that is added after the passes, so that a user can see a shader at work.
#[derive(Clone, Copy, PartialEq)]
pub enum Instrument {
    Paint,
    Hide,
    Check(&'static Check),
}

impl ShaderRequest {
    /// What the rules alone ask.
    pub fn of(plan: &Plan, shader: &Shader) -> Self {
        Self {
            passes: plan.passes(shader),
            kept: plan.kept_rules(shader),
            polyfill: plan.polyfill().cloned(),
            ..Self::default()
        }
    }

    /// The passes, as the experiment has them.
    pub fn with_experiment(&self) -> PassSet {
        self.experiment.change.apply(self.passes)
    }

    /// Whether the two give every shader the same code.
    pub fn is_like(&self, other: &Self) -> bool {
        let passes = self.with_experiment();
        let polyfills = [self, other].map(|it| it.polyfill.as_deref().map(Polyfill::code));
        let [own, others] = [self, other].map(|it| it.replacements.iter().map(|it| &it.code));
        passes == other.with_experiment()
            && self.experiment.instrument == other.experiment.instrument
            && (!passes.contains(Pass::POLYFILL) || polyfills[0] == polyfills[1])
            && own.eq(others)
    }
}

impl Experiment {
    pub fn then(self, later: Self) -> Self {
        let instrument = later.instrument.or(self.instrument);
        Self { change: self.change.then(later.change), instrument }
    }
}

impl Instrument {
    /// What a shader that has it is.
    pub fn participle(self) -> &'static str {
        match self {
            Self::Paint => "painted",
            Self::Hide => "hidden",
            Self::Check(_) => "checked",
        }
    }

    /// `None` if the code stays as it is, and the device has said why itself.
    pub(crate) fn add(self, code: &[u32], site: &Site) -> Option<Result<Vec<u32>, String>> {
        let mark = match self {
            Self::Paint => vkmend_passes::paint,
            Self::Hide => vkmend_passes::hide,
            Self::Check(check) => return (site.instrument)(check, code).map(Ok),
        };
        let entry = site.context.pipeline.and_then(|pipeline| pipeline.entry);
        Some(entry.ok_or("its stage is not known".into()).and_then(|(stage, _)| mark(code, stage)))
    }
}
