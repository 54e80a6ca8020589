//! Applies passes and settings within what one device has turned on.

use std::sync::Arc;

use spirv::Capability;
use vkmend_formats::rules::Shader;
use vkmend_host::tools::mend_for;
use vkmend_passes::{Mended, Pass, PassSet};
use vkmend_spirv::{Context, Polyfill};

use crate::process::guard::catch;
use crate::shader::gpu::Gpu;
use crate::shader::lowering::Lowering;
use crate::shader::subgroups::SizeControl;
use crate::vulkan::needs::Need;
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::usage::{Subgroups, Usage};

/// What glslang declares for narrow types in memory, even where a translator's module did not.
const FOR_EDITS: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
];

/// What the settings that change no SPIR-V make of one stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tuning {
    pub subgroups: Option<Subgroups>,
    pub is_unoptimized: bool,
}

impl Tuning {
    pub(crate) fn is_among(passes: PassSet) -> bool {
        passes.contains(Pass::SUBGROUP_SIZE) || passes.contains(Pass::NO_OPTIMIZATION)
    }

    /// Those that made it.
    pub(crate) fn settings(self) -> PassSet {
        let unoptimized = self.is_unoptimized.then_some(Pass::NO_OPTIMIZATION);
        self.subgroups.map(|_| Pass::SUBGROUP_SIZE).into_iter().chain(unoptimized).collect()
    }
}

pub(crate) struct Rewriter {
    pub gpu: Arc<Gpu>,
    pub lowering: Lowering,
    /// Whether any shader may get a pass or a setting that looks at its pipeline,
    pub needs_pipelines: bool,
    /// and at its layout.
    pub needs_layouts: bool,
    /// Those whose features the layer has turned on.
    capabilities: Vec<Capability>,
    size_control: Result<SizeControl, String>,
}

impl Rewriter {
    /// Adds to `request` the features of every pass that a shader may get. With live work, that is any.
    pub(crate) fn negotiate(
        gpu: Arc<Gpu>,
        lowering: Lowering,
        request: &mut DeviceRequest<'_>,
    ) -> Self {
        let is_live = gpu.settings.live.is_some();
        let possible = if is_live { PassSet::EVERY } else { gpu.plan.possible() };
        let mut capabilities = Vec::new();
        for pass in possible.iter() {
            for &capability in pass.needs.capabilities {
                let Some(need) = Need::of(capability) else { continue };
                match need.request(&gpu.physical, request) {
                    Ok(()) => capabilities.push(capability),
                    Err(why) => log::info!("{}: {pass} may have to decline: {why}", gpu.name),
                }
            }
        }
        for &capability in if is_live { FOR_EDITS } else { &[] } {
            let is_on =
                Need::of(capability).is_some_and(|it| it.request(&gpu.physical, request).is_ok());
            capabilities.extend(is_on.then_some(capability));
        }
        let size_control = match possible.contains(Pass::SUBGROUP_SIZE) {
            true => SizeControl::request(&gpu.physical, request),
            false => Err("its feature is not on".into()),
        };
        let needs_layouts = is_live
            || gpu.settings.replacements.is_some()
            || possible.iter().any(|pass| pass.needs.layout);
        let needs_pipelines = needs_layouts
            || Tuning::is_among(possible)
            || possible.iter().any(|pass| pass.needs.pipeline);
        Self { gpu, lowering, needs_pipelines, needs_layouts, capabilities, size_control }
    }

    pub(crate) fn allows(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Fails on damage, and on a panic.
    pub(crate) fn rewrite(
        &self,
        code: &[u32],
        (passes, polyfill): (PassSet, Option<&Polyfill>),
        usage: Option<&Usage>,
    ) -> Result<Mended, String> {
        let (capabilities, matrices) = (&self.capabilities[..], self.lowering.matrices.as_ref());
        let context = Context { pipeline: None, capabilities, polyfill, matrices };
        let mended = catch(|| match usage.filter(|_| self.needs_pipelines) {
            Some(usage) => usage.with_pipeline(|pipeline| {
                mend_for(code, passes, &Context { pipeline: Some(pipeline), ..context })
            }),
            None => mend_for(code, passes, &context),
        });
        mended?.map_err(|damage| damage.to_string())
    }

    /// The settings among `passes` for a stage that runs `code` in place of `shader`.
    pub(crate) fn tuning(
        &self,
        shader: &Shader,
        code: &[u32],
        passes: PassSet,
        usage: &Usage,
    ) -> Tuning {
        if !self.needs_pipelines {
            return Tuning::default();
        }
        let subgroups = passes.value(Pass::SUBGROUP_SIZE).and_then(|size| {
            let (id, setting) = (shader.label(), passes.spell(Pass::SUBGROUP_SIZE));
            if let Some(own) = usage.required_subgroup_size() {
                log::info!("shader {id}: the program's own subgroup size of {own} is kept");
                return None;
            }
            let control = self.size_control.as_ref().map_err(String::clone);
            let chosen = match control.and_then(|it| it.allows(size, usage.stage).map(|()| it)) {
                Ok(control) => (control.fit(size, code, usage))
                    .map_err(|why| format!("shader {id}: {setting} was skipped: {why}")),
                Err(why) => Err(format!("{}: {setting} is skipped: {why}", self.gpu.name)),
            };
            chosen.inspect_err(|warning| self.gpu.settings.warn_once(warning)).ok()
        });
        let setting = Pass::NO_OPTIMIZATION;
        if passes.contains(setting) && usage.is_object {
            let warning = format_args!("{setting} is skipped: shader objects have no such flag");
            self.gpu.settings.warn_once(warning);
        }
        Tuning { subgroups, is_unoptimized: passes.contains(setting) && !usage.is_object }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layer_can_turn_on_whatever_a_pass_needs() {
        for pass in PassSet::EVERY.iter() {
            for &capability in pass.needs.capabilities {
                assert!(Need::of(capability).is_some(), "{pass} needs {capability:?}");
            }
        }
    }
}
