//! Applies passes and settings within what one device has turned on.

use std::sync::Arc;

use spirv::Capability;
use vkmend_formats::rules::Shader;
use vkmend_host::check::Check;
use vkmend_host::replacement::Replacement;
use vkmend_mend::{Experiment, Failure, Fit, Instrument, Lowering, Outcome, ShaderRequest, Site};
use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::reflect::FOR_EDITS;
use vkmend_spirv::{Context, Peer, Pipeline};

use super::checker::Checker;
use super::gpu::Gpu;
use super::replace::{self, Judge, Place};
use super::seen::Tuning;
use super::subgroups::SizeControl;
use crate::vulkan::enabled::Enabled;
use crate::vulkan::needs::Need;
use crate::vulkan::request::DeviceRequest;

pub(crate) struct Rewriter {
    pub gpu: Arc<Gpu>,
    pub lowering: Lowering,
    pub enabled: Enabled,
    /// Without what only passes and live work turn on, so that an edit holds at any later start.
    for_edits: Enabled,
    pub(super) checker: Checker,
    /// Whether any shader may get a pass or a setting that looks at its pipeline,
    pub needs_pipelines: bool,
    /// at the pipeline's other stages,
    pub needs_stages: bool,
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
        let may_replace = is_live || gpu.settings.replacements.is_some();
        let possible = if is_live { PassSet::EVERY } else { gpu.plan.possible() };
        let mut capabilities = Vec::new();
        for &capability in if may_replace { FOR_EDITS } else { &[] } {
            let is_on =
                Need::of(capability).is_some_and(|it| it.request(&gpu.physical, request).is_ok());
            capabilities.extend(is_on.then_some(capability));
        }
        let for_edits = Enabled::new(&gpu.physical, request);
        for pass in possible.iter() {
            for &capability in pass.needs.capabilities {
                let Some(need) = Need::of(capability) else { continue };
                match need.request(&gpu.physical, request) {
                    Ok(()) => capabilities.push(capability),
                    Err(why) => log::info!("{}: {pass} may have to decline: {why}", gpu.name),
                }
            }
        }
        let size_control = match possible.contains(Pass::SUBGROUP_SIZE) {
            true => SizeControl::request(&gpu.physical, request),
            false => Err("its feature is not on".into()),
        };
        let checker = Checker::negotiate(&gpu, request);
        let needs_layouts = may_replace
            || gpu.settings.check.is_some()
            || gpu.settings.describes_pipelines()
            || possible.iter().any(|pass| pass.needs.layout);
        let needs_pipelines = needs_layouts
            || gpu.settings.marks.is_some()
            || Tuning::is_among(possible)
            || possible.iter().any(|pass| pass.needs.pipeline);
        let enabled = Enabled::new(&gpu.physical, request);
        Self {
            gpu,
            lowering,
            enabled,
            for_edits,
            checker,
            needs_pipelines,
            needs_stages: possible.iter().any(|pass| pass.needs.stages),
            needs_layouts,
            capabilities,
            size_control,
        }
    }

    /// The one for the whole run.
    pub(crate) fn experiment(&self) -> Experiment {
        let instrument = self.gpu.settings.check.as_ref().map(Instrument::Check);
        Experiment { instrument, ..Experiment::default() }
    }

    /// Takes a shader along the path, and accounts for nothing.
    pub(crate) fn rewrite(
        &self,
        shader: &Shader,
        request: &ShaderRequest,
        place: Option<Place>,
    ) -> Result<Outcome, Failure> {
        let (capabilities, matrices) = (&self.capabilities[..], self.lowering.matrices.as_ref());
        let fits =
            &|replacement: &_| self.check(shader, (replacement, &request.replacements), place);
        let limits = &self.gpu.physical.properties.limits;
        let output_components = [
            limits.max_vertex_output_components,
            limits.max_tessellation_evaluation_output_components,
            limits.max_geometry_output_components,
        ];
        let mend = |pipeline: Option<Pipeline>, stages: &[Peer]| {
            let context = Context {
                pipeline,
                capabilities,
                matrices,
                output_components,
                stages,
                lacks_distances: self.lowering.lacks_distances,
                has_unrestricted_depth: self.enabled.has_unrestricted_depth(),
                forbids_device_scope: self.enabled.forbids_device_scope(),
                ..Context::default()
            };
            let instrument = &|check, code: &_| {
                self.checker.instrument(
                    (&self.gpu, &self.enabled),
                    check,
                    (shader, code),
                    pipeline.zip(place),
                )
            };
            let let_print = &|code: &_| {
                let warn = |why| {
                    self.gpu
                        .settings
                        .warn_once(format_args!("shader {} cannot print: {why}", shader.label()))
                };
                self.checker.let_print(&self.gpu, shader, code).map_err(warn).ok()?
            };
            let site =
                Site { context, lowering: Some(&self.lowering), fits, instrument, let_print };
            vkmend_mend::mend(shader.code(), request, &site)
        };
        let Some(place) = place.filter(|_| self.needs_pipelines) else { return mend(None, &[]) };
        let among = |stages: &[Peer]| place.usage.with_pipeline(|it| mend(Some(it), stages));
        let passes = self.lowering.passes(request.with_experiment());
        match request.replacements.is_empty() && passes.iter().any(|it| it.needs.stages) {
            true => place.with_stages(shader.code(), among),
            false => among(&[]),
        }
    }

    /// Tells `check` why the driver gets `shader` unchecked.
    pub(crate) fn leave_out(&self, check: &'static Check, shader: &Shader, why: &str) {
        self.checker.leave_out(&self.gpu, check, shader, why);
    }

    pub(crate) fn check(
        &self,
        shader: &Shader,
        among: (&Replacement, &[Arc<Replacement>]),
        place: Option<Place>,
    ) -> Result<Fit, String> {
        let judge =
            Judge { enabled: &self.for_edits, limits: &self.gpu.physical.properties.limits };
        replace::check(judge, shader, among, place)
    }

    /// The settings among `passes` for a stage that runs `code` in place of `shader`.
    pub(super) fn tuning(
        &self,
        shader: &Shader,
        code: &[u32],
        passes: PassSet,
        Place { usage, lacks_fragment, .. }: Place,
        warn: impl Fn(String),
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
            chosen.map_err(&warn).ok()
        });
        let setting = Pass::NO_OPTIMIZATION;
        if passes.contains(setting) && usage.is_object {
            warn(format!("{setting} is skipped: shader objects have no such flag"));
        }
        Tuning {
            subgroups,
            is_unoptimized: passes.contains(setting) && !usage.is_object,
            adds_fragment: lacks_fragment && passes.contains(Pass::EMPTY_FRAGMENT),
        }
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
