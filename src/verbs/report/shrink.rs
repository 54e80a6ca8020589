//! Finds whose fault it is, reduces each stage, and looks for a pass that avoids it.

use std::time::Duration;

use anyhow::Result;
use vkmend_formats::case::Fault;
use vkmend_host::process::interrupt;
use vkmend_host::tools;
use vkmend_mend::Offline;
use vkmend_passes::check::name_of;
use vkmend_passes::record::{Watch, is_derived};
use vkmend_passes::reduce::{self, Brief, Known, Specimen, Verdict, instruction_count};
use vkmend_passes::{PassKind, PassSet};
use vkmend_spirv::reflect::Role;
use vkmend_spirv::{Module, Pipeline};

use super::{Blame, Capture, Report};
use crate::judge::case::{Exhibit, Outcome, interface, stage_bit};
use crate::judge::replay::{Glance, How, Pursuit};
use crate::launch::report::Invalid;
use crate::ui::progress;

struct Oracle<'a> {
    capture: &'a Capture,
    limit: Duration,
    runs: usize,
    /// The kernel stores a wrong number, which anyone can see. So a candidate must too.
    needs_numbers: bool,
}

pub(super) fn shrink(capture: Capture, limit: Duration) -> Result<Report> {
    let (mut oracle, mut reduced) = (
        Oracle { capture: &capture, limit, runs: 0, needs_numbers: false },
        capture.exhibit.clone(),
    );
    let invalid = capture
        .originals
        .iter()
        .enumerate()
        .find_map(|(stage, code)| Some((stage, Invalid::of(code)?)));
    let is_confirmed = reduced.case.is_confirmed;
    let blame = match invalid {
        Some((stage, invalid)) => {
            reduced.case.main = stage;
            Blame::Program(invalid)
        }
        None if is_confirmed && oracle.is_ours() => Blame::Ours,
        None => Blame::Driver,
    };
    if is_confirmed && !matches!(blame, Blame::Program(_)) {
        // From the last, so that each knows which of its outputs are still read.
        (0..reduced.codes.len()).rev().for_each(|stage| oracle.reduce(&mut reduced, stage));
        let size = |&stage: &usize| {
            Module::new(&reduced.codes[stage]).map_or(0, |it| it.functions().count())
        };
        reduced.case.main = (0..reduced.codes.len()).max_by_key(size).unwrap_or_default();
    }
    let (runs, was_cut_short) = (oracle.runs, interrupt::caught().is_some());
    let cure = match &capture.pursuit {
        Some(pursuit) => pursuit.cure,
        None => oracle.cure(&reduced).filter(|_| is_confirmed),
    };
    let glance = (reduced.is_kernel() && is_confirmed)
        .then(|| reduced.try_out(limit, Watch::Nothing).ok()?.glance);
    let result = glance.flatten().and_then(|it| it.wrong).map(|it| it.result());
    Ok(Report {
        capture,
        blame,
        reduced,
        result,
        cure: cure.map(|it| it.to_string()),
        runs,
        was_cut_short,
    })
}

fn has_numbers(glance: &Glance) -> bool {
    glance.wrong.as_ref().is_some_and(|it| it.culprit.numbers.is_some())
}

fn mended(exhibit: &Exhibit, passes: PassSet) -> Option<Exhibit> {
    let codes = exhibit
        .codes
        .iter()
        .map(|it| Offline::default().mend(it, passes).ok().and_then(|it| it.code));
    let codes = Vec::from_iter(codes);
    codes.iter().any(Option::is_some).then(|| {
        let codes = codes
            .into_iter()
            .zip(&exhibit.codes)
            .map(|(new, old)| new.unwrap_or_else(|| old.clone()));
        Exhibit { codes: codes.collect(), ..exhibit.clone() }
    })
}

impl Oracle<'_> {
    fn is_sound(&mut self, exhibit: &Exhibit) -> bool {
        self.runs += 1;
        exhibit.try_out(self.limit, Watch::Nothing).is_ok_and(|it| it.fault.is_none())
    }

    fn is_ours(&mut self) -> bool {
        let Capture { exhibit, originals, .. } = self.capture;
        let mut bare = Exhibit { codes: originals.clone(), ..exhibit.clone() };
        !exhibit.is_kernel() && *originals != exhibit.codes && {
            bare.case.pipeline.is_unoptimized = false;
            self.is_sound(&bare)
        }
    }

    /// It is found on the small case, and proved on the whole one. Passes that keep results come first.
    fn cure(&mut self, reduced: &Exhibit) -> Option<PassSet> {
        let mut passes =
            Vec::from_iter(PassSet::EVERY.iter().filter(|it| it.kind != PassKind::Tool));
        passes.sort_by_key(|it| (it.kind == PassKind::Lossy, it.is_general));
        passes.into_iter().map(PassSet::from).take_while(|_| interrupt::caught().is_none()).find(
            |&pass| {
                [reduced, &self.capture.exhibit]
                    .iter()
                    .all(|it| mended(it, pass).is_some_and(|it| self.is_sound(&it)))
            },
        )
    }

    /// Whether it fails in the very same way.
    fn shows(&mut self, candidate: &Exhibit) -> Result<bool> {
        let pursuit = self.capture.pursuit.as_ref();
        let alike = pursuit.map(|it| instructions_like(it, &candidate.codes[0])).transpose()?;
        if alike.as_ref().is_some_and(Vec::is_empty) {
            return Ok(false);
        }
        self.runs += 1;
        let Outcome { fault, glance, .. } = candidate.try_out(self.limit, Watch::Nothing)?;
        if glance
            .is_some_and(|it| it.has_stored_undefined || self.needs_numbers && !has_numbers(&it))
        {
            return Ok(false);
        }
        let shows = match (fault, &candidate.case.fault) {
            (
                Some(Fault::Crash { signal, frames }),
                Fault::Crash { signal: wanted, frames: place },
            ) => signal == *wanted && frames.starts_with(place),
            (fault, wanted) => fault.as_ref() == Some(wanted),
        };
        Ok(match pursuit.zip(alike).filter(|_| shows) {
            Some((pursuit, alike)) if pursuit.culprit.how == How::Computes => {
                self.runs += 1;
                let wrong =
                    candidate.try_out(self.limit, Watch::These(alike))?.into_glance()?.wrong;
                wrong.is_some_and(|it| it.culprit.how == How::Computes)
            }
            // Watching would hide it, so it is known by its cure.
            Some((&Pursuit { cure: Some(cure), .. }, _)) => {
                mended(candidate, cure).is_some_and(|it| self.is_sound(&it))
            }
            _ => shows,
        })
    }

    fn reduce(&mut self, exhibit: &mut Exhibit, index: usize) {
        let stage = exhibit.case.pipeline.stages[index].clone();
        let Some((_, kind, _)) = stage_bit(|_, bit| bit == stage.stage) else { return };
        let constants = Vec::from_iter(stage.constants.iter().map(|(id, bytes)| (*id, &bytes[..])));
        let pipeline = Pipeline {
            entry: Some((kind, stage.entry.as_bytes())),
            constants: &constants,
            bindings: &[],
        };
        let glance = exhibit
            .is_kernel()
            .then(|| exhibit.try_out(self.limit, Watch::All).ok()?.glance)
            .flatten();
        let unwatched =
            exhibit.is_kernel().then(|| exhibit.try_out(self.limit, Watch::Nothing).ok()?.glance);
        self.needs_numbers = unwatched.flatten().as_ref().is_some_and(has_numbers);
        let brief = Brief {
            pipeline,
            binding: if exhibit.is_kernel() { 0 } else { free_binding(&self.capture.exhibit) },
            outputs: outputs_read(exhibit, index),
            known: glance.map(|it| Known::of(&it.layout, &it.recording)).unwrap_or_default(),
        };
        let original =
            Specimen { code: exhibit.codes[index].clone(), inputs: exhibit.inputs.clone() };
        let whole = instruction_count(&original.code);
        let bar =
            progress::bar(format!("reducing the {kind} shader, of {whole} instructions"), whole);
        let reduced = reduce::reduce(original, &brief, &mut |Specimen { code, inputs }| {
            let candidate =
                Exhibit { inputs: inputs.clone(), ..exhibit.with_code(index, code.clone()) };
            let shows = matches!(tools::first_fault(code), Ok(None))
                && self.shows(&candidate).unwrap_or(false);
            match (interrupt::caught(), shows) {
                (Some(_), _) => return Verdict::Stop,
                (_, false) => return Verdict::Hides,
                (_, true) => bar.set_position(whole.saturating_sub(instruction_count(code)) as u64),
            }
            Verdict::Shows
        });
        bar.finish_and_clear();
        (exhibit.codes[index], exhibit.inputs) = (reduced.code, reduced.inputs);
    }
}

/// The results in `code` of the kind of instruction that was blamed, or 0 for one that has none.
fn instructions_like(pursuit: &Pursuit, code: &[u32]) -> Result<Vec<u32>> {
    let (name, module) = (pursuit.instruction(), Module::new(code)?);
    let is_located = pursuit.culprit.how != How::Follows;
    let constants =
        module.declarations().filter(|it| it.result().is_some_and(|it| is_derived(&module, it)));
    let alike = constants
        .chain(module.functions())
        .filter(|&it| !is_located || name_of(&module, it) == name);
    Ok(alike.map(|it| it.result().unwrap_or(0)).collect())
}

fn free_binding(Exhibit { case, codes, .. }: &Exhibit) -> u32 {
    let declared = codes.iter().flat_map(|it| Module::new(it)).flat_map(|it| {
        Vec::from_iter(it.decorations(spirv::Decoration::Binding).into_values().flatten().copied())
    });
    declared
        .chain(case.pipeline.descriptors.iter().map(|it| it.binding))
        .max()
        .map_or(0, |it| it.saturating_add(1))
}

/// The variables of a stage that the next one still reads.
fn outputs_read(Exhibit { case, codes, .. }: &Exhibit, stage: usize) -> Vec<u32> {
    let items = |at: usize| interface(case.pipeline.stages.get(at)?, &codes[at]).map(|it| it.items);
    let read =
        Vec::from_iter(items(stage + 1).into_iter().flatten().filter_map(|it| match it.role {
            Role::Input(varying) => Some(varying.location),
            _ => None,
        }));
    let is_read = |role: &Role| matches!(role, Role::Output(it) if read.contains(&it.location));
    items(stage).into_iter().flatten().filter(|it| is_read(&it.role)).map(|it| it.id()).collect()
}
