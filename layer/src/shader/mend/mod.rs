//! A shader's trip: rules choose the passes, then the replacement, the passes, and the dump.
//!
//! It has two stops. A module is mended when it is created. If a pass or a setting has to know the
//! pipeline, the module's code is kept, and makes the whole trip again for each stage that uses it.

mod stages;
mod tally;

use std::borrow::Cow;
use std::fmt::Display;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ash::prelude::VkResult;
use ash::vk;
use vkmend_formats::Digest;
use vkmend_formats::record::Compiling;
use vkmend_formats::rules::Shader;
use vkmend_passes::{Mended, PassKind};

pub(crate) use self::stages::spoil;
use self::tally::Tally;
use crate::objects::{Identity, Seen, Table};
use crate::process::guard::catch;
use crate::process::replace::Choice;
use crate::process::settings::Settings;
use crate::process::signals::Undisturbed;
use crate::process::total::Total;
use crate::shader::rewriter::{Rewriter, Tuning};
use crate::vulkan::chain::UnknownStruct;
use crate::vulkan::owned::Next;
use crate::vulkan::usage::Usage;

/// Why the application sent the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Compile,
    /// For an identifier or a key. The code is mended alike, but not counted, logged or dumped.
    Query,
}

/// Where the code is on its way.
#[derive(Clone, Copy)]
pub(crate) enum Stop<'a> {
    Module,
    /// In a stage's chain, or in a shader object: both stops at once.
    Inline(&'a Usage<'a>),
    /// A module that awaited its pipeline, and whether the total has it as changed already.
    Second(&'a Usage<'a>, &'a AtomicBool),
}

impl<'a> Stop<'a> {
    fn usage(self) -> Option<&'a Usage<'a>> {
        match self {
            Self::Module => None,
            Self::Inline(usage) | Self::Second(usage, _) => Some(usage),
        }
    }
}

/// Why a trip ended early.
enum Setback {
    Unmended(String),
    /// The shader has a type that only the layer offers, and that would crash the driver.
    Unlowered(String),
}

/// Mends one device's shaders.
pub(crate) struct Mender {
    pub rewriter: Arc<Rewriter>,
    table: Arc<Table>,
    next: Next,
    has_code_store: bool,
    tally: Total<Tally>,
}

impl Mender {
    pub(crate) fn new(
        rewriter: Arc<Rewriter>,
        table: Arc<Table>,
        next: Next,
        has_code_store: bool,
    ) -> Self {
        let gpu = &rewriter.gpu;
        let passes = rewriter.lowering.passes(gpu.plan.usual());
        log::info!("{} ({}): passes {passes}", gpu.name, gpu.target.driver);
        if let Some(record) = &gpu.settings.record {
            record.write(|record| record.writer.device(&gpu.target));
        }
        let tally = Total::new(Tally { gpu: gpu.name.clone(), ..Tally::default() });
        Self { rewriter, table, next, has_code_store, tally }
    }

    fn settings(&self) -> &'static Settings {
        self.rewriter.gpu.settings
    }

    /// The one function for all SPIR-V. If the driver should get other code, `install` is given it.
    /// An error means that the hook must fail without calling the driver.
    ///
    /// # Safety
    /// `code` is null or points to `size` bytes.
    pub(crate) unsafe fn mend(
        &self,
        (code, size): (*const u32, usize),
        purpose: Purpose,
        stop: Stop,
        install: impl FnOnce(Vec<u32>) -> Result<(), UnknownStruct>,
    ) -> VkResult<Seen> {
        let untouched = |why| {
            self.warn(format_args!("a shader of {size} bytes is forwarded untouched: {why}"));
            Ok(Seen::default())
        };
        if code.is_null() {
            return untouched("it has no code");
        }
        // SAFETY: the caller's promise.
        let bytes = unsafe { slice::from_raw_parts(code.cast::<u8>(), size) };
        // Drivers forgive an embedded byte array that is not aligned.
        let words: Cow<[u32]> = bytemuck::try_cast_slice(bytes)
            .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::from);
        if !size.is_multiple_of(4) {
            return match self.rewriter.lowering.objection(&words) {
                Some(objection) => self.refuse(
                    &Shader::new(&words),
                    format_args!("{objection}, and is not whole words"),
                ),
                None => untouched("that is not whole words"),
            };
        }
        if purpose == Purpose::Compile {
            if self.tally.seen.get() == 0 {
                self.settings().note_plan_in_use(&self.rewriter.gpu.plan);
            }
            self.tally.seen.add(&Shader::new(&words));
        }
        self.mend_words(&words, purpose, stop, install)
    }

    fn mend_words(
        &self,
        words: &[u32],
        purpose: Purpose,
        stop: Stop,
        install: impl FnOnce(Vec<u32>) -> Result<(), UnknownStruct>,
    ) -> VkResult<Seen> {
        let (shader, mut seen) = (Shader::new(words), Seen::default());
        let is_live = self.settings().live.is_some();
        let needs_digest = self.has_code_store || is_live;
        let digest = |code: &[u32]| needs_digest.then(|| Digest::of(bytemuck::cast_slice(code)));
        let mut installed = None;
        let install = |code: Vec<u32>| {
            let digest = digest(&code);
            install(code).map(|()| installed = digest)
        };
        let trip = catch(|| self.trip(&shader, purpose, stop, &mut seen, install));
        match trip.unwrap_or_else(|bug| Err(Setback::Unmended(bug))) {
            Ok(()) => {}
            Err(Setback::Unmended(why)) => self.give_up(&shader, &why)?,
            Err(Setback::Unlowered(why)) => self.refuse(&shader, why)?,
        }
        // Otherwise no code is hashed.
        if needs_digest || self.settings().record.is_some() {
            let forwarded = installed.or_else(|| digest(words));
            seen.identity = Some(Identity { id: shader.id(), forwarded });
        }
        if (seen.awaits_pipeline || is_live) && purpose == Purpose::Compile {
            seen.source = Some(self.table.source(&shader));
        }
        Ok(seen)
    }

    fn trip(
        &self,
        shader: &Shader,
        purpose: Purpose,
        stop: Stop,
        seen: &mut Seen,
        install: impl FnOnce(Vec<u32>) -> Result<(), UnknownStruct>,
    ) -> Result<(), Setback> {
        let Rewriter { gpu, lowering, needs_pipelines, .. } = &*self.rewriter;
        let passes = lowering.passes(gpu.plan.passes(shader));
        // A thread that is ended inside `malloc` leaves its lock held. But a tool may take minutes.
        let is_brief = passes.iter().all(|pass| pass.kind != PassKind::Tool);
        let _undisturbed = is_brief.then(Undisturbed::begin);
        let (replacement, awaits_layout) = match self.replacement(shader, stop.usage()) {
            Choice::Replacement(code) => (Some(code), false),
            other => (None, matches!(other, Choice::AwaitsLayout)),
        };
        let source = replacement.as_deref().unwrap_or(shader.code());
        let mended = self.rewriter.rewrite(source, (passes, gpu.plan.polyfill()), stop.usage());
        seen.awaits_pipeline = *needs_pipelines
            && stop.usage().is_none()
            && (awaits_layout
                || Tuning::is_among(passes)
                || mended.as_ref().is_ok_and(|it| it.awaits_pipeline));
        // The dump and the log tell of what is compiled, which a module that waits is not.
        let is_final = !seen.awaits_pipeline;
        if purpose == Purpose::Compile {
            let compiled = mended.as_ref().ok().filter(|_| is_final);
            self.write_down(shader, compiled.unwrap_or(&Mended::default()));
        }
        let Mended { code, applied, skipped, .. } = mended.map_err(Setback::Unmended)?;
        for (pass, why) in skipped {
            if lowering.depends_on(pass) {
                return Err(Setback::Unlowered(format!("{pass} cannot lower it: {why}")));
            } else if is_final && vkmend_host::tools::is_news(pass) {
                self.warn(format_args!("shader {}: {pass} was skipped: {why}", shader.label()));
            } else if is_final {
                log::info!("shader {}: {pass} was skipped: {why}", shader.label());
            }
        }

        let compiled = code.as_deref().unwrap_or(source);
        if let Some(objection) = lowering.objection(compiled) {
            return Err(Setback::Unlowered(objection));
        }
        if let Some(usage) = stop.usage() {
            seen.tuning = self.rewriter.tuning(shader, compiled, passes, usage);
        }

        if gpu.settings.live.is_some() {
            let applied = applied.iter().map(|&(pass, _)| pass).collect();
            seen.applied = passes & (seen.tuning.settings() | applied);
        }

        let is_replaced = replacement.is_some();
        match code.or(replacement) {
            Some(code) => install(code).map_err(|it| Setback::Unmended(it.to_string()))?,
            None if seen.tuning == Tuning::default() => return Ok(()),
            None => {}
        }
        if purpose == Purpose::Compile && is_final {
            let is_counted =
                matches!(stop, Stop::Second(_, counted) if counted.swap(true, Relaxed));
            let is_new = !is_counted && self.tally.changed.add(shader);
            if !is_new && shader.source_name().is_some() {
                return Ok(());
            }
            log::info!("shader {}: {}", shader.label(), {
                let sites = applied.iter().map(|&(pass, sites)| {
                    let plural = if sites == 1 { "" } else { "s" };
                    format!("{} ({sites} site{plural})", passes.spell(pass))
                });
                let steps = (is_replaced.then(|| "replaced".into()).into_iter().chain(sites))
                    .chain(seen.tuning.settings().iter().map(|it| passes.spell(it)));
                Vec::from_iter(steps).join(", ")
            });
        }
        Ok(())
    }

    fn refuse<T>(&self, shader: &Shader, why: impl Display) -> VkResult<T> {
        self.warn(format_args!("shader {} is refused: {why}", shader.label()));
        Err(vk::Result::ERROR_UNKNOWN)
    }

    /// The driver gets the application's own code, if it can take that.
    fn give_up(&self, shader: &Shader, why: &str) -> VkResult<()> {
        if let Some(objection) = self.rewriter.lowering.objection(shader.code()) {
            return self.refuse(shader, format_args!("{objection}, and cannot be lowered: {why}"));
        }
        self.warn(format_args!("shader {} is forwarded untouched: {why}", shader.label()));
        Ok(())
    }

    fn replacement(&self, shader: &Shader, usage: Option<&Usage>) -> Choice {
        let Some(replacements) = &self.settings().replacements else { return Choice::Original };
        // What was saved since the start is for live work to check and to swap in.
        if self.settings().live.is_some() && !replacements.is_as_listed(shader) {
            return Choice::Original;
        }
        let choice = replacements.choose(shader, usage);
        choice.inspect_err(|refusal| self.warn(refusal)).unwrap_or(Choice::Original)
    }

    /// Before the driver sees the shader, which may be the last thing that it does.
    fn write_down(&self, shader: &Shader, mended: &Mended) {
        if let Some(dump) = &self.settings().dump {
            dump.write(|dump| dump.add(shader, mended));
        }
        if let Some(record) = &self.settings().record {
            record.write(|record| record.writer.shader(shader.id()));
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.settings().warn_once(message);
    }

    /// Enters `shaders` in the crash record, if there is one, until the result is dropped.
    pub(crate) fn compiling(
        &self,
        shaders: impl IntoIterator<Item = Identity>,
    ) -> Option<Compiling<'static>> {
        self.settings().compiling(shaders.into_iter().map(|shader| shader.id))
    }

    pub(crate) fn log_total(&self) {
        self.tally.log();
    }
}

#[cfg(test)]
mod tests {
    use vkmend_formats::ShaderId;
    use vkmend_passes::Pass;

    use super::*;
    use crate::process::guard::lock;
    use crate::shader::gpu::Gpu;
    use crate::vulkan::request::DeviceRequest;

    #[test]
    fn a_panic_costs_one_warning_and_the_next_shader_is_mended() {
        let settings: &Settings = Box::leak(Box::default());
        let gpu = Gpu::new(Default::default(), "", "", settings);
        // SAFETY: the default info is valid.
        let mut request = unsafe { DeviceRequest::new(&Default::default()) };
        let rewriter = Rewriter::negotiate(gpu.into(), Default::default(), &mut request);
        let mender = Mender::new(rewriter.into(), Arc::default(), Next::default(), false);
        let code = Pass::named("carry").unwrap().cases()[0].shader(1, 3);
        let send = |install: fn(Vec<u32>) -> _| {
            mender.mend_words(&code, Purpose::Compile, Stop::Module, install).unwrap();
            mender.tally.changed.get()
        };
        assert_eq!([send(|_| panic!()), send(|_| panic!()), send(|_| Ok(()))], [0, 0, 1]);
        let warnings = Vec::from_iter(lock(&settings.warned).clone());
        let expected =
            format!("shader {} is forwarded untouched: a bug in vkmend", ShaderId::of(&code));
        assert!(matches!(&warnings[..], [one] if one.starts_with(&expected)), "{warnings:?}");
    }
}
