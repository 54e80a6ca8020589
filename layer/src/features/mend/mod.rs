//! A shader's trip: rules choose the passes, then the replacement, the passes, and the dump.

mod stages;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::slice;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock};

use ash::prelude::VkResult;
use ash::vk;
use vkmend_core::code::Digest;
use vkmend_core::record::Compiling;
use vkmend_core::rules::Shader;
use vkmend_core::{Mended, mend};

use crate::common::batch::Identity;
use crate::common::gpu::Gpu;
use crate::common::guard::catch;
use crate::common::lowering::Lowering;
use crate::vulkan::chain::UnknownStruct;

/// Why the application sent the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Compile,
    /// For an identifier or a key. The code is mended alike, but not counted, logged or dumped.
    Query,
}

/// Why a trip ended early.
enum Setback {
    Unmended(String),
    /// The shader has a type that only the layer offers, and that would crash the driver.
    Unlowered(String),
}

/// Mends one device's shaders.
pub(crate) struct Mender {
    pub gpu: Arc<Gpu>,
    /// Whether anything needs each shader's [`Identity`]. Otherwise no code is hashed.
    pub identifies: bool,
    lowering: Lowering,
    has_code_store: bool,
    modules: RwLock<HashMap<vk::ShaderModule, Identity>>,
    seen: AtomicUsize,
    changed: AtomicUsize,
}

impl Mender {
    pub(crate) fn new(gpu: Arc<Gpu>, lowering: Lowering, has_code_store: bool) -> Self {
        let passes = lowering.passes(gpu.plan.usual());
        log::info!("{} ({}): passes {passes}", gpu.name, gpu.target.driver);
        if let Some(record) = &gpu.settings.record {
            record.write(|record| record.writer.device(&gpu.target));
        }
        let identifies = has_code_store || gpu.settings.record.is_some();
        Self {
            gpu,
            identifies,
            lowering,
            has_code_store,
            modules: RwLock::default(),
            seen: 0.into(),
            changed: 0.into(),
        }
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
        install: impl FnOnce(Vec<u32>) -> Result<(), UnknownStruct>,
    ) -> VkResult<Option<Identity>> {
        let untouched = |why| {
            self.warn(format_args!("a shader of {size} bytes is forwarded untouched: {why}"));
            Ok(None)
        };
        if code.is_null() {
            return untouched("it has no code");
        }
        // SAFETY: the caller's promise.
        let bytes = unsafe { slice::from_raw_parts(code.cast::<u8>(), size) };
        // Drivers forgive an embedded byte array that is not aligned.
        let words: Cow<[u32]> = bytemuck::try_cast_slice(bytes)
            .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::from);
        let shader = Shader::new(&words);
        if !size.is_multiple_of(4) {
            return match self.lowering.objection(&words) {
                Some(objection) => {
                    self.refuse(&shader, format_args!("{objection}, and is not whole words"))
                }
                None => untouched("that is not whole words"),
            };
        }

        if purpose == Purpose::Compile && self.seen.fetch_add(1, Relaxed) == 0 {
            self.gpu.settings.note_plan_in_use(&self.gpu.plan);
        }
        let digest =
            |code: &[u32]| self.has_code_store.then(|| Digest::of(bytemuck::cast_slice(code)));
        let mut installed = None;
        let install = |code: Vec<u32>| {
            let digest = digest(&code);
            install(code).map(|()| installed = digest)
        };
        let trip = catch(|| self.trip(&shader, purpose, install));
        match trip.unwrap_or_else(|bug| Err(Setback::Unmended(bug))) {
            Ok(()) => {}
            Err(Setback::Unmended(why)) => self.give_up(&shader, &why)?,
            Err(Setback::Unlowered(why)) => self.refuse(&shader, why)?,
        }
        let forwarded = installed.or_else(|| digest(&words));
        Ok(self.identifies.then(|| Identity { id: shader.id(), forwarded }))
    }

    fn trip(
        &self,
        shader: &Shader,
        purpose: Purpose,
        install: impl FnOnce(Vec<u32>) -> Result<(), UnknownStruct>,
    ) -> Result<(), Setback> {
        let passes = self.lowering.passes(self.gpu.plan.passes(shader));
        let replacement = self.replacement(shader);
        let source = replacement.as_deref().unwrap_or(shader.code());
        // Caught here as well, so that the shader that shows a bug is dumped.
        let mended = catch(|| mend(source, passes).map_err(|damage| damage.to_string())).flatten();
        if purpose == Purpose::Compile {
            self.write_down(shader, mended.as_ref().unwrap_or(&Mended::default()));
        }
        let Mended { code, applied, skipped, .. } = mended.map_err(Setback::Unmended)?;
        for (pass, why) in skipped {
            if self.lowering.depends_on(pass) {
                return Err(Setback::Unlowered(format!("{pass} cannot lower it: {why}")));
            }
            self.warn(format_args!("shader {}: {} was skipped: {why}", shader.id(), pass.name));
        }

        if let Some(objection) = self.lowering.objection(code.as_deref().unwrap_or(source)) {
            return Err(Setback::Unlowered(objection));
        }

        let replaced = replacement.is_some();
        let Some(code) = code.or(replacement) else { return Ok(()) };
        install(code).map_err(|unknown| Setback::Unmended(unknown.to_string()))?;
        if purpose == Purpose::Compile {
            self.changed.fetch_add(1, Relaxed);
            log::info!("shader {}: {}", shader.id(), {
                let sites = applied.iter().map(|&(pass, sites)| {
                    format!("{} ({sites} site{})", pass.name, if sites == 1 { "" } else { "s" })
                });
                let steps: Vec<_> =
                    replaced.then(|| "replaced".into()).into_iter().chain(sites).collect();
                steps.join(", ")
            });
        }
        Ok(())
    }

    fn refuse<T>(&self, shader: &Shader, why: impl Display) -> VkResult<T> {
        self.warn(format_args!("shader {} is refused: {why}", shader.id()));
        Err(vk::Result::ERROR_UNKNOWN)
    }

    /// The driver gets the application's own code, if it can take that.
    fn give_up(&self, shader: &Shader, why: &str) -> VkResult<()> {
        if let Some(objection) = self.lowering.objection(shader.code()) {
            return self.refuse(shader, format_args!("{objection}, and cannot be lowered: {why}"));
        }
        self.warn(format_args!("shader {} is forwarded untouched: {why}", shader.id()));
        Ok(())
    }

    fn replacement(&self, shader: &Shader) -> Option<Vec<u32>> {
        let found = self.gpu.settings.replacements.as_ref()?.find(shader);
        found.inspect_err(|refusal| self.warn(refusal)).ok()?
    }

    /// Before the driver sees the shader, which may be the last thing that it does.
    fn write_down(&self, shader: &Shader, mended: &Mended) {
        if let Some(dump) = &self.gpu.settings.dump {
            dump.write(|dump| dump.add(shader, mended));
        }
        if let Some(record) = &self.gpu.settings.record {
            record.write(|record| record.writer.shader(shader.id()));
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.gpu.settings.warn_once(message);
    }

    /// Enters `shaders` in the crash record, if there is one, until the result is dropped.
    pub(crate) fn compiling(
        &self,
        shaders: impl IntoIterator<Item = Identity>,
    ) -> Option<Compiling<'static>> {
        let record = &self.gpu.settings.record.as_ref()?.inner;
        let ids: Vec<_> = shaders.into_iter().map(|shader| shader.id).collect();
        Some(record.slots.enter(&ids))
    }

    pub(crate) fn remember(&self, module: vk::ShaderModule, identity: Identity) {
        self.modules.write().unwrap_or_else(PoisonError::into_inner).insert(module, identity);
    }

    pub(crate) fn recall(&self, module: vk::ShaderModule) -> Option<Identity> {
        let modules = self.identifies.then(|| self.modules.read())?;
        modules.unwrap_or_else(PoisonError::into_inner).get(&module).copied()
    }

    pub(crate) fn forget(&self, module: vk::ShaderModule) {
        if self.identifies {
            self.modules.write().unwrap_or_else(PoisonError::into_inner).remove(&module);
        }
    }

    pub(crate) fn log_total(&self) {
        let (changed, seen) = (self.changed.load(Relaxed), self.seen.load(Relaxed));
        log::info!("{}: changed {changed} of {seen} shaders in total", self.gpu.name);
    }
}

#[cfg(test)]
mod tests {
    use vkmend_core::{Pass, ShaderId};

    use super::*;
    use crate::common::guard::lock;
    use crate::common::settings::Settings;

    #[test]
    fn a_panic_costs_one_warning_and_the_next_shader_is_mended() {
        let settings: &Settings = Box::leak(Box::default());
        let gpu = Gpu::new(Default::default(), "", "", settings);
        let mender = Mender::new(Arc::new(gpu), Lowering::default(), false);
        let code = Pass::named("carry").unwrap().cases()[0].shader(1, 3);
        let send = |install: fn(Vec<u32>) -> _| {
            // SAFETY: the size is the code's.
            unsafe { mender.mend((code.as_ptr(), 4 * code.len()), Purpose::Compile, install) }
                .unwrap();
            mender.changed.load(Relaxed)
        };
        assert_eq!([send(|_| panic!()), send(|_| panic!()), send(|_| Ok(()))], [0, 0, 1]);
        let warnings = Vec::from_iter(lock(&settings.warned).clone());
        let expected =
            format!("shader {} is forwarded untouched: a bug in vkmend", ShaderId::of(&code));
        assert!(matches!(&warnings[..], [one] if one.starts_with(&expected)), "{warnings:?}");
    }
}
