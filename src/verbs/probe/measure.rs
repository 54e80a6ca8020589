//! Trying every case bare and mended, and deciding which pass each cure belongs to.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

use anyhow::Result;
use vkmend_passes::{Pass, PassSet};

use super::driver::ProbedDevice;
use super::worker::{CaseShader, Finding, Verdict};
use crate::ui::progress;

/// Scalars, and the narrowest vectors: lavapipe takes time to compile each lane.
const LANES: [u8; 2] = [1, 2];

/// Each worker holds a context on the user's GPU, so many cores do not mean many workers.
const MAX_WORKERS: usize = 4;

/// How one shader fared.
pub(super) struct Measurement {
    pub pass: &'static Pass,
    pub fault: &'static str,
    pub name: String,
    /// Whether the case can make its pass needed.
    pub counted: bool,
    pub bare: Finding,
    pub mended: Finding,
    /// It also works without its pass, once the driver's other faults are mended.
    cured_by_others: bool,
    shader: CaseShader,
}

impl Measurement {
    pub(super) fn needs_its_pass(&self) -> bool {
        self.counted
            && self.bare.verdict.is_failure()
            && self.mended.verdict == Verdict::Ok
            && !self.cured_by_others
    }
}

pub(super) fn needed(measurements: &[Measurement]) -> PassSet {
    measurements.iter().filter(|one| one.needs_its_pass()).map(|one| one.pass).collect()
}

/// Every case of the `chosen` passes, in their order, with each fault's cases together.
pub(super) fn all(probed: &ProbedDevice, chosen: PassSet) -> Result<Vec<Measurement>> {
    let passes: Vec<_> = chosen.iter().map(|pass| (pass, pass.cases())).collect();
    let mut batches = Vec::new();
    for (pass, cases) in &passes {
        let shaders =
            (0..cases.len()).flat_map(|case| LANES.map(|lanes| CaseShader { case, lanes }));
        let mut shaders: Vec<_> = shaders.collect();
        shaders.sort_by_key(|shader| {
            cases.iter().position(|case| case.fault == cases[shader.case].fault)
        });
        let rows = shaders.chunk_by(|a, b| cases[a.case].fault == cases[b.case].fault);
        batches.extend(rows.map(|row| (*pass, cases, row.to_vec())));
    }

    let count = batches.iter().map(|(.., shaders)| shaders.len()).sum();
    let bar = progress::bar(format!("trying {count} shaders, bare and mended"), count);
    let measured = in_parallel(&batches, |&(pass, cases, ref shaders)| {
        let bare = probed.try_shaders(pass, shaders, None)?;
        let mended = probed.try_shaders(pass, shaders, Some(chosen & pass.into()))?;
        bar.inc(shaders.len() as u64);
        let measurement = |((&shader, bare), mended): ((&CaseShader, _), _)| {
            let case = &cases[shader.case];
            let name =
                format!("{}, {}", case.name, if shader.lanes == 1 { "scalar" } else { "vector" });
            Measurement {
                pass,
                fault: case.fault,
                name,
                counted: case.counted,
                bare,
                mended,
                cured_by_others: false,
                shader,
            }
        };
        Ok(shaders.iter().zip(bare).zip(mended).map(measurement).collect::<Vec<_>>())
    });
    let mut measurements: Vec<_> = measured?.into_iter().flatten().collect();
    untangle(probed, chosen, &mut measurements)?;
    bar.finish_and_clear();
    Ok(measurements)
}

/// Faults overlap: where division is inexact, signed remainders are wrong too. So a shader that its
/// own pass did not mend is tried again with all that the driver needs, and a pass stays needed
/// only if the other needed passes leave one of its shaders failing.
fn untangle(
    probed: &ProbedDevice,
    chosen: PassSet,
    measurements: &mut [Measurement],
) -> Result<()> {
    let mut all_needed = needed(measurements);
    for group in measurements.chunk_by_mut(|a, b| a.pass == b.pass) {
        let pass = group[0].pass;
        let others = all_needed - pass.into();
        if others.is_empty() {
            continue;
        }

        let failing: Vec<_> =
            group.iter_mut().filter(|one| one.mended.verdict.is_failure()).collect();
        let shaders: Vec<_> = failing.iter().map(|one| one.shader).collect();
        let together = probed.try_shaders(pass, &shaders, Some(chosen & (others | pass.into())))?;
        failing.into_iter().zip(together).for_each(|(one, finding)| one.mended = finding);

        for one in group.iter_mut().filter(|one| one.needs_its_pass()) {
            if probed.try_shaders(pass, &[one.shader], Some(chosen & others))?[0].verdict
                != Verdict::Ok
            {
                break;
            }
            one.cured_by_others = true;
        }
        all_needed = others | needed(group);
    }
    Ok(())
}

/// The results of `work`, in the order of `items`.
fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_WORKERS) {
            scope.spawn(|| {
                while let Some((item, result)) = next() {
                    *result = Some(work(item));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}
