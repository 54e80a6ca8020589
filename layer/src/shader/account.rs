//! Accounts for a device's shaders: in the dump, the crash record, the log and its totals.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk;
use vkmend_formats::Changes;
use vkmend_formats::case::StageUse;
use vkmend_formats::live::Problem;
use vkmend_formats::record::{Compiling, Event};
use vkmend_formats::rules::Shader;
use vkmend_host::record::Detail;
use vkmend_mend::{Outcome, ShaderRequest};
use vkmend_passes::PassSet;

use super::compiles::Compiles;
use super::gpu::Gpu;
use super::kept::KeptFixes;
use super::seen::{Identity, Seen};
use crate::process::evidence;
use crate::process::guard::lock;
use crate::process::total::Total;

/// Why a shader is mended.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// For an identifier or a key. It is neither counted nor dumped.
    Query,
    /// The application has just sent it.
    Compile,
    /// A module that awaited its pipeline, and whether the total has it as changed already.
    Again(&'a AtomicBool),
    Rebuild(&'a Rebuild<'a>),
}

/// What live work asks for one stage of a pipeline.
pub(crate) struct Rebuild<'a> {
    pub request: &'a ShaderRequest,
    /// Whether the total has the shader as changed already.
    pub is_counted: &'a AtomicBool,
    /// The [fingerprint](Seen::fingerprint) with which the stage was last accounted for.
    pub latest: &'a AtomicU64,
    /// Takes the warnings, since a client waits for them.
    pub problems: &'a RefCell<Vec<Problem>>,
}

pub(crate) struct Account {
    gpu: Arc<Gpu>,
    pub(super) tally: Total<Tally>,
    pub compiles: Option<Compiles>,
    kept: KeptFixes,
}

impl Account {
    pub(super) fn open(gpu: &Arc<Gpu>, usual: PassSet, has_store: bool) -> Self {
        log::info!("{} ({}): passes {usual}", gpu.name, gpu.target.driver);
        if let Some(record) = gpu.settings.record() {
            record.write(|record| record.writer.device(&gpu.target));
            if record.inner.writer.detail() == Detail::EveryShader {
                let sizes = Event::SubgroupSizes(gpu.physical.subgroup_sizes());
                record.write(|record| record.writer.append(&sizes));
            }
        }
        let compiles = Compiles::new(gpu, has_store);
        let tally = Total::new(Tally { gpu: gpu.name.clone(), ..Tally::default() });
        Self { gpu: gpu.clone(), tally, compiles, kept: KeptFixes::new(gpu.settings) }
    }

    pub(crate) fn close(&self) {
        self.compiles.as_ref().inspect(|compiles| compiles.close());
        self.tally.log();
    }

    pub(super) fn count(&self, shader: &Shader, purpose: Purpose) {
        if let Purpose::Compile = purpose {
            if self.tally.seen.get() == 0 {
                self.gpu.settings.note_plan_in_use(&self.gpu.plan);
            }
            self.tally.seen.add(shader);
        }
    }

    /// Once it is known what is asked for the shader.
    pub(super) fn meet(&self, shader: &Shader, purpose: Purpose, request: &ShaderRequest) {
        if let Purpose::Compile = purpose {
            self.kept.meet(shader);
            self.compiles.as_ref().inspect(|compiles| compiles.meet(shader));
        }
        self.kept.note_matches(&request.kept);
    }

    /// Notes the kept fixes that have made the shader what the driver gets.
    pub(super) fn credit(
        &self,
        shader: &Shader,
        purpose: Purpose,
        request: &ShaderRequest,
        seen: &Seen,
    ) {
        if !matches!(purpose, Purpose::Query) && !seen.awaits_pipeline {
            self.kept.note_effects(shader, &request.kept, seen);
        }
    }

    /// Before the driver sees the shader, which may be the last thing that it does. Returns whether
    /// the driver is to compile this, and the account lacked it.
    pub(super) fn write_down(
        &self,
        shader: &Shader,
        purpose: Purpose,
        outcome: &Outcome,
        seen: &mut Seen,
    ) -> bool {
        let is_news = match purpose {
            Purpose::Query => return false,
            Purpose::Compile | Purpose::Again(_) => !seen.awaits_pipeline,
            Purpose::Rebuild(it) => {
                it.latest.swap(seen.fingerprint(), Relaxed) != seen.fingerprint()
            }
        };
        self.store(shader, Some(outcome).filter(|_| is_news));
        if let (Some(record), Some(identity)) = (self.gpu.settings.record(), &mut seen.identity)
            && seen.is_changed
        {
            let mut changes = outcome.changes();
            changes.passes.extend(seen.tuning.settings().iter().map(|it| outcome.chosen.spell(it)));
            record.write(|record| {
                record.writer.changed(shader.id(), changes).map(|alias| identity.in_record = alias)
            });
        }
        if self.gpu.settings.describes_pipelines() {
            self.exhibit(shader, outcome, seen);
        }
        is_news
    }

    fn exhibit(&self, shader: &Shader, outcome: &Outcome, seen: &mut Seen) {
        let code = outcome.code.as_deref().unwrap_or(shader.code());
        let module = StageUse {
            shader: shader.id(),
            changes: outcome.changes(),
            ..StageUse::plain(0, code, "")
        };
        [(module.shader, shader.code()), (module.sent, code)].into_iter().for_each(evidence::save);
        seen.sent = Some((module.sent, module.changes.clone()).into());
        self.gpu
            .settings
            .record()
            .inspect(|it| it.write(|it| it.writer.append(&Event::Module(module))));
    }

    fn store(&self, shader: &Shader, compiled: Option<&Outcome>) {
        if let Some(dump) = &self.gpu.settings.dump {
            let changes = compiled.map_or_else(Changes::default, Outcome::changes);
            dump.write(|dump| {
                dump.add(shader, compiled.and_then(|it| it.code.as_deref()), changes)
            });
        }
        // Asked first, since getting ready to write takes four system calls.
        let record = self.gpu.settings.record();
        if let Some(record) = record.filter(|it| it.inner.writer.detail() == Detail::EveryShader) {
            record.write(|record| record.writer.shader(shader.id()));
        }
    }

    /// Says what stood aside and what was done.
    pub(super) fn log(
        &self,
        shader: &Shader,
        purpose: Purpose,
        outcome: &Outcome,
        seen: &Seen,
        is_news: bool,
    ) {
        for refusal in &outcome.refusals {
            self.warn(shader, purpose, refusal.clone(), false);
        }
        // A module that waits is not what the driver compiles.
        for (pass, why) in outcome.skipped.iter().filter(|_| !seen.awaits_pipeline) {
            let text = format!("shader {}: {pass} was skipped: {why}", shader.label());
            match matches!(purpose, Purpose::Rebuild(_)) || vkmend_host::tools::is_news(pass) {
                true => self.shortfall(shader, purpose, text),
                false => log::info!("{text}"),
            }
        }
        if let Some((instrument, Err(why))) =
            outcome.instrument.as_ref().filter(|_| !seen.awaits_pipeline)
        {
            let text =
                format!("shader {} cannot be {}: {why}", shader.id(), instrument.participle());
            self.shortfall(shader, purpose, text);
        }
        if !(is_news && seen.is_changed) {
            return;
        }
        let is_counted = match purpose {
            Purpose::Again(is_counted) | Purpose::Rebuild(&Rebuild { is_counted, .. }) => {
                is_counted.swap(true, Relaxed)
            }
            _ => false,
        };
        let is_first = !is_counted && self.tally.changed.add(shader);
        if is_first || matches!(purpose, Purpose::Rebuild(_)) || shader.source_name().is_none() {
            log::info!("shader {}: {}", shader.label(), steps(outcome, seen).join(", "));
        }
    }

    /// Warns of a part of the request that was not done, though the rest was.
    pub(super) fn shortfall(&self, shader: &Shader, purpose: Purpose, text: String) {
        self.warn(shader, purpose, text, true);
    }

    pub(super) fn refuse<T>(&self, shader: &Shader, purpose: Purpose, why: String) -> VkResult<T> {
        if !matches!(purpose, Purpose::Query) {
            self.store(shader, None);
        }
        let fate = if let Purpose::Rebuild(_) = purpose { "stays as it was" } else { "is refused" };
        self.warn(shader, purpose, format!("shader {} {fate}: {why}", shader.label()), false);
        Err(vk::Result::ERROR_UNKNOWN)
    }

    fn warn(&self, shader: &Shader, purpose: Purpose, text: String, is_partial: bool) {
        match purpose {
            Purpose::Rebuild(Rebuild { problems, .. }) => {
                problems.borrow_mut().push(Problem { shader: Some(shader.id()), text, is_partial });
            }
            _ => self.gpu.settings.warn_once(text),
        }
    }

    /// Notes in the crash record, if there is one, that the driver answered `shaders` with an error.
    pub(crate) fn note_error<'a>(
        &self,
        result: vk::Result,
        shaders: impl Iterator<Item = &'a Seen> + Clone,
    ) {
        if let Some(record) = self.gpu.settings.record().filter(|_| result.as_raw() < 0) {
            shaders.clone().filter_map(Seen::exhibit).for_each(evidence::save);
            let shaders = shaders.filter_map(|it| Some(it.identity?.in_record)).collect();
            record.write(|record| record.writer.refused(shaders, result.as_raw()));
        }
    }

    /// Enters `shaders` in the crash record, if there is one, until the result is dropped.
    pub(crate) fn compiling(
        &self,
        shaders: impl IntoIterator<Item = Identity>,
    ) -> Option<Compiling<'static>> {
        self.gpu.settings.compiling(shaders.into_iter().map(|shader| shader.in_record))
    }
}

fn steps(outcome: &Outcome, seen: &Seen) -> Vec<String> {
    let Changes { passes, replaced, instrumented } = outcome.changes();
    let passes = passes.iter().zip(&outcome.applied).map(|(pass, &(_, sites))| {
        format!("{pass} ({sites} site{})", if sites == 1 { "" } else { "s" })
    });
    let settings = seen.tuning.settings();
    let settings = settings.iter().map(|it| outcome.chosen.spell(it));
    let replaced = replaced.then(|| "replaced".into());
    replaced.into_iter().chain(passes).chain(instrumented).chain(settings).collect()
}

/// A translator sends each Direct3D shader many times, in several variants. It counts as one.
#[derive(Default)]
pub(super) struct Tally {
    gpu: String,
    seen: Count,
    pub changed: Count,
}

#[derive(Default)]
pub(super) struct Count {
    number: AtomicUsize,
    names: Mutex<HashSet<String>>,
}

impl Count {
    /// Returns whether the shader counted.
    fn add(&self, shader: &Shader) -> bool {
        let name = log::log_enabled!(log::Level::Info).then(|| shader.source_name()).flatten();
        let is_new = name.is_none_or(|name| lock(&self.names).insert(name.into()));
        self.number.fetch_add(is_new.into(), Relaxed);
        is_new
    }

    pub(super) fn get(&self) -> usize {
        self.number.load(Relaxed)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (changed, seen) = (self.changed.get(), self.seen.get());
        write!(f, "{}: changed {changed} of {seen} shaders in total", self.gpu)
    }
}
