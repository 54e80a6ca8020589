//! Makes a shader smaller for as long as it still shows a fault.
//!
//! Cutting code out usually hides a fault: its operands become constants, or its result is dead. So
//! the first steps [excise](excise): what crosses the cut is loaded from a buffer, or stored there.
//! The rest then looks the same to a compiler, and halving finds the place. Smaller [steps] follow.

mod excise;
mod kernel;
mod steps;
mod tidy;
mod words;

use std::hash::BuildHasher;

pub use self::kernel::{fused, kernel, turns};
use self::steps::Step;
pub use self::words::Known;
use crate::prelude::*;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Specimen {
    pub code: Vec<u32>,
    /// What the reducer's buffer holds at the start.
    pub inputs: Vec<u32>,
}

#[derive(Default)]
pub struct Brief<'a> {
    pub pipeline: Pipeline<'a>,
    /// Of the reducer's buffer, in set 0.
    pub binding: u32,
    /// The outputs that a later stage reads.
    pub outputs: Vec<Id>,
    pub known: Known,
}

pub enum Verdict {
    Shows,
    /// Or it is invalid, or has another fault.
    Hides,
    Stop,
}

/// The smallest that `judge` has found to show the fault.
pub fn reduce(
    original: Specimen,
    brief: &Brief,
    judge: &mut dyn FnMut(&Specimen) -> Verdict,
) -> Specimen {
    let (tried, smallest) = (FxHashSet::default(), original.clone());
    let mut search =
        Search { now: original, smallest, brief, judge, tried, spares_dead_code: false };
    _ = search.run();
    search.smallest
}

pub fn instruction_count(code: &[u32]) -> usize {
    Module::new(code).map_or(0, |it| it.globals().chain(it.functions()).count())
}

struct Search<'a> {
    /// Excising a little can make it grow for a while.
    now: Specimen,
    smallest: Specimen,
    brief: &'a Brief<'a>,
    judge: &'a mut dyn FnMut(&Specimen) -> Verdict,
    tried: FxHashSet<u64>,
    /// A compiler may fail on an instruction before it knows that to be dead.
    spares_dead_code: bool,
}

struct Stopped;

impl Search<'_> {
    fn run(&mut self) -> Result<(), Stopped> {
        let tidied = self.tidied(self.now.clone()).filter(|it| *it != self.now);
        self.spares_dead_code = tidied.is_some() && !self.attempt(tidied, false)?;
        self.halve(Step::Strip)?;
        self.apply_pass("specialize")?;
        for round in 0.. {
            let before = instruction_count(&self.smallest.code);
            // Once little is left, the buffer costs more than it saves.
            let excise = Step::Excise { first_own: self.now.code[3] };
            if round == 0 {
                self.take_common(excise)?;
            }
            if round == 0 || before > 60 {
                self.halve(excise)?;
            }
            Step::OF_CONTROL.into_iter().try_for_each(|step| self.halve(step))?;
            self.apply_pass("inline")?;
            Step::OF_VALUES.into_iter().try_for_each(|step| self.halve(step))?;
            self.now = self.smallest.clone();
            if instruction_count(&self.now.code) == before {
                break;
            }
        }
        self.halve(Step::Unify)?;
        self.halve(Step::Undeclare)
    }

    /// A compiler fails most often on what it seldom meets, and then this spares many halvings.
    fn take_common(&mut self, step: Step) -> Result<bool, Stopped> {
        let Ok(module) = Module::new(&self.now.code) else { return Ok(false) };
        let mut sites = step.sites(&self.now.code, self.brief).unwrap_or_default();
        let kind = |site: usize| module.operation(module.at(site)).map(|it| it.operator.name());
        let mut counts = FxHashMap::<_, usize>::default();
        sites.iter().for_each(|&it| *counts.entry(kind(it)).or_default() += 1);
        let rare = sites.len() / 200;
        sites.retain(|&it| counts[&kind(it)] > rare);
        let candidate = step.take(&self.now, &sites, self.brief).ok().flatten();
        self.attempt(candidate.and_then(|it| self.tidied(it)), true)
    }

    /// Takes `step` at all its sites, then at each half of them, and so on. It works from the end,
    /// since that leaves the earlier sites where they were.
    fn halve(&mut self, step: Step) -> Result<(), Stopped> {
        let list = |search: &Self| step.sites(&search.now.code, search.brief).unwrap_or_default();
        let mut sites = list(self);
        let (mut size, mut is_first) = (sites.len(), true);
        while size > 0 {
            let mut end = sites.len();
            while end > 0 {
                let start = end.saturating_sub(size);
                // Taking it everywhere has hidden the fault once already.
                if end - start == sites.len() && !std::mem::take(&mut is_first) {
                    break;
                }
                let candidate = step.take(&self.now, &sites[start..end], self.brief).ok().flatten();
                if self.attempt(candidate.and_then(|it| self.tidied(it)), step.may_grow())? {
                    sites = list(self);
                }
                end = start.min(sites.len());
            }
            size = if size == 1 { 0 } else { size.min(sites.len()).div_ceil(2) };
        }
        Ok(())
    }

    fn apply_pass(&mut self, name: &str) -> Result<bool, Stopped> {
        let code = mended(&self.now.code, name, self.brief.pipeline);
        let candidate = code.map(|code| Specimen { code, inputs: self.now.inputs.clone() });
        self.attempt(candidate.and_then(|it| self.tidied(it)), false)
    }

    fn tidied(&self, specimen: Specimen) -> Option<Specimen> {
        let code = tidy::tidy(&specimen.code, &self.brief.outputs, self.spares_dead_code).ok()?;
        Some(Specimen { code, ..specimen })
    }

    fn attempt(&mut self, candidate: Option<Specimen>, may_grow: bool) -> Result<bool, Stopped> {
        let size = |it: &Specimen| (instruction_count(&it.code), it.code.len());
        let is_progress =
            |it: &Specimen| *it != self.now && (may_grow || size(it) < size(&self.now));
        let Some(candidate) = candidate.filter(is_progress) else { return Ok(false) };
        if !self.tried.insert(rustc_hash::FxBuildHasher.hash_one(&candidate)) {
            return Ok(false);
        }
        match (self.judge)(&candidate) {
            Verdict::Stop => return Err(Stopped),
            Verdict::Hides => return Ok(false),
            Verdict::Shows if size(&candidate) < size(&self.smallest) => {
                self.smallest = candidate.clone()
            }
            Verdict::Shows => {}
        }
        self.now = candidate;
        Ok(true)
    }
}

fn mended(code: &[u32], pass: &str, pipeline: Pipeline) -> Option<Vec<u32>> {
    let context = Context { pipeline: Some(pipeline), ..Context::default() };
    crate::mend(code, Pass::named(pass).ok()?.into(), &context).ok()?.code
}
