//! From what the devices have left in a check's folder to one finding for each cause.

use std::collections::{BTreeMap, BTreeSet};
use std::{panic, thread};

use anyhow::{Context, Result};
use vkmend_formats::check::Note;
use vkmend_formats::{Digest, Subject};
use vkmend_host::check::{Check, Device};
use vkmend_host::tools;
use vkmend_passes::PassSet;
use vkmend_passes::check::{Fault, Legend, Reach, Report, Site, Source, name_of, table};
use vkmend_spirv::reflect::Summary;
use vkmend_spirv::{HEADER_WORDS, Module, Stage};

use super::finding::Finding;
use crate::ui::findings::Unchecked;
use crate::ui::source;

pub(super) struct Verdict {
    /// Causes come before what may be their effects.
    pub findings: Vec<Finding>,
    pub unchecked: BTreeSet<Unchecked>,
    /// How many shaders were looked at, in whole or in part.
    pub checked: usize,
    /// What `--shader` named in vain.
    pub unmatched: Vec<String>,
}

/// `unchecked` is what the caller knows to have been left out.
pub(super) fn verdict(check: &Check, unchecked: Vec<Unchecked>) -> Result<Verdict> {
    let devices = check.devices().context("cannot read what the check has left")?;
    let mut missed = BTreeSet::from_iter(unchecked.iter().flat_map(|it| it.shader));
    let (mut findings, mut unchecked) = (Vec::new(), BTreeSet::from_iter(unchecked));
    let has_a_gap = check.has_a_gap();
    if has_a_gap {
        let why = "some shaders, since the layer could not write to the disk".into();
        unchecked.insert(Unchecked { why, shader: None });
    }
    for device in &devices {
        findings.extend(reported(check, device)?);
        if device.table.get(table::LOST).is_some_and(|&it| it > 0) {
            let why = "further findings, since the table of them is full".into();
            unchecked.insert(Unchecked { why, shader: None });
        }
    }
    let notes = || devices.iter().flat_map(|it| &it.notes);
    let left_out =
        |note: &Note, why: &String| Unchecked { why: why.clone(), shader: Some(note.shader) };
    unchecked.extend(notes().flat_map(|note| note.unchecked.iter().map(|why| left_out(note, why))));
    let subject = |note: &Note| Subject::widest(note.shader, note.name.as_deref());
    // The driver got these as they came, even if an earlier note has a variant.
    let is_forwarded = |it: &&Note| it.stage.is_none() && !it.unchecked.is_empty();
    missed.extend(notes().filter(is_forwarded).map(|it| it.shader));
    // One that was never bound has not gone unseen, any more than a checked one that never ran.
    let refused = BTreeSet::from_iter(unchecked.iter().flat_map(|it| it.shader));
    let is_checked = |it: &&Note| match it.variant {
        Some(_) => !missed.contains(&it.shader),
        None => it.is_deferred && !refused.contains(&it.shader) && !has_a_gap,
    };
    let mut checked = BTreeSet::from_iter(notes().filter(is_checked).map(subject));

    if check.request.faults.has(Fault::Invalid) {
        let is_all = check.request.faults.iter().count() == 1;
        for (note, outcome) in validated(check, notes())? {
            checked.extend((is_all && outcome.is_ok()).then(|| subject(note)));
            match outcome {
                Ok(finding) => findings.extend(finding),
                Err(why) => _ = unchecked.insert(left_out(note, &format!("invalid: {why}"))),
            }
        }
    }

    let mut findings = merged(findings);
    for finding in &mut findings {
        let code = check.code(finding.note.code)?;
        if !finding.site.instruction.is_empty() {
            (finding.place, finding.source) = source::line(&code, finding.site.offset);
        }
        finding.prescribe(&code);
        if let (Fault::Race, Some(operands)) = (finding.site.fault, &mut finding.operands) {
            operands.truncate(2);
        }
    }
    let unmatched = crate::launch::inspect::unmatched(check, &devices);
    Ok(Verdict { findings, unchecked, checked: checked.len(), unmatched })
}

fn reported(check: &Check, device: &Device) -> Result<Vec<Finding>> {
    let (mut findings, mut waiting) = (Vec::new(), BTreeMap::<u16, Vec<_>>::new());
    table::slots(&device.table).for_each(|it| waiting.entry(it.variant).or_default().push(it));
    for note in &device.notes {
        let Some(variant) = note.variant else { continue };
        let Some(slots) = waiting.remove(&variant.number) else { continue };
        for report in check.legend::<Legend>(variant.legend)?.reports(slots.iter()) {
            let Report { site, count, reach, is_infinity, invocation, operands } = report;
            let (invocation, plain) = (Some(invocation), Finding::new(note, site.clone()));
            findings.push(Finding { operands, invocation, count, reach, is_infinity, ..plain });
        }
    }
    // A stage's input is an earlier stage's output.
    let passes_on = |it: &&Finding| {
        matches!((it.site.fault, it.reach), (Fault::Nan | Fault::Undefined, Reach::Output(_)))
    };
    let first = findings.iter().filter(passes_on).filter_map(|it| it.note.stage).map(order).min();
    findings.retain(|it| {
        let is_given = (it.site.fault, it.site.source) == (Fault::Nan, Source::Input);
        !(is_given && first.is_some() && first < it.note.stage.map(order))
    });
    Ok(findings)
}

fn order(stage: Stage) -> Stage {
    if stage == Stage::Mesh { Stage::Vertex } else { stage }
}

/// Each distinct module with its fault, or with why the validator cannot tell.
#[expect(clippy::type_complexity, reason = "a name would say no more")]
fn validated<'a>(
    check: &Check,
    notes: impl Iterator<Item = &'a Note>,
) -> Result<Vec<(&'a Note, Result<Option<Finding>, String>)>> {
    // A module that awaited its pipeline is not what the driver compiled.
    let notes = Vec::from_iter(notes);
    let used =
        BTreeSet::from_iter(notes.iter().filter(|it| it.stage.is_some()).map(|it| it.shader));
    let notes = notes.into_iter().filter(|it| it.stage.is_some() || !used.contains(&it.shader));
    let modules = Vec::from_iter(
        BTreeMap::<Digest, _>::from_iter(notes.map(|it| (it.code, it))).into_values(),
    );

    let cores = thread::available_parallelism().map_or(1, usize::from);
    let judge = |&note: &&'a Note| Ok((note, invalid(note, &check.code(note.code)?)));
    thread::scope(|scope| {
        let shares = modules.chunks(modules.len().div_ceil(cores).max(1));
        let workers =
            Vec::from_iter(shares.map(|it| scope.spawn(|| Vec::from_iter(it.iter().map(judge)))));
        workers
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it)))
            .collect()
    })
}

fn invalid(note: &Note, code: &[u32]) -> Result<Option<Finding>, String> {
    let Some((number, verdict)) = tools::first_fault(code)? else { return Ok(None) };
    let module = Module::new(code).ok();
    let blamed = module.as_ref().and_then(|module| {
        Some((module, module.instructions_from(HEADER_WORDS).nth(number.checked_sub(1)?)?))
    });
    let site = Site {
        fault: Fault::Invalid,
        offset: blamed.map_or(0, |it| it.1.offset),
        instruction: blamed.map(|(module, it)| name_of(module, it)).unwrap_or_default(),
        id: blamed.and_then(|it| it.1.result()),
        operands: Vec::new(),
        source: Source::Computed,
    };
    let declared = || Some(Summary::of(code).ok()?.entry_points.first()?.stage);
    let note = Note { stage: note.stage.or_else(declared), ..note.clone() };
    Ok(Some(Finding { verdict: Some(verdict), ..Finding::new(&note, site) }))
}

/// Joins those of one instruction, from all pipelines, devices and processes.
fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut causes = BTreeMap::<_, Finding>::new();
    for mut finding in findings {
        let Finding { site, note, .. } = &finding;
        let is_passed_on = site.fault == Fault::Nan && site.source != Source::Computed;
        let place = (site.id, site.id.is_none().then_some(site.offset));
        let key = (is_passed_on, note.shader, site.fault, place, site.instruction.clone());
        if let Some(earlier) = causes.remove(&key) {
            let count =
                if site.fault == Fault::Invalid { 1 } else { earlier.count + finding.count };
            finding =
                Finding { count, ..if earlier.operands.is_some() { earlier } else { finding } };
        }
        causes.insert(key, finding);
    }
    causes.into_values().collect()
}

impl Verdict {
    pub(super) fn cures(&self) -> BTreeMap<Subject, PassSet> {
        let mut cures = BTreeMap::<_, PassSet>::new();
        for (finding, rule) in self.findings.iter().filter_map(|it| Some((it, it.rule.as_ref()?))) {
            let passes = cures.entry(finding.subject()).or_default();
            *passes = *passes | rule.change.enabled();
        }
        cures
    }
}
