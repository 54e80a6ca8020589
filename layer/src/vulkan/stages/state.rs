//! The fixed state of a graphics pipeline that bears on how its shaders are compiled.

use ash::vk::{
    self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Part, ShaderStageFlags as Bit,
};
use vkmend_formats::case::State;

use super::{HasStages, parts};
use crate::vulkan::chain::{array, find};

/// # Safety
/// `info` is valid.
pub(super) unsafe fn of(info: &vk::GraphicsPipelineCreateInfo<'static>) -> State {
    // SAFETY: the caller's promise, and the state is followed only where Vulkan reads it.
    unsafe {
        let dynamic = info.p_dynamic_state.as_ref().copied().unwrap_or_default();
        let is_fixed =
            |state| !array(dynamic.p_dynamic_states, dynamic.dynamic_state_count).contains(&state);
        let has = |stage| info.stages().iter().any(|it| it.stage == stage);
        let assembles = has(Bit::VERTEX)
            && parts(info).contains(Part::VERTEX_INPUT_INTERFACE)
            && is_fixed(Dynamic::PRIMITIVE_TOPOLOGY);
        let tessellates =
            has(Bit::TESSELLATION_CONTROL) && is_fixed(Dynamic::PATCH_CONTROL_POINTS_EXT);
        let has_output = info.colors(|_, _| Some(0)).is_some();
        let samples = has_output && is_fixed(Dynamic::RASTERIZATION_SAMPLES_EXT);
        let multisample = array(info.p_multisample_state, samples.into()).first();
        let rendering = find::<vk::PipelineRenderingCreateInfo>(info.p_next)
            .filter(|_| has_output && info.render_pass == vk::RenderPass::null());
        let formats = rendering
            .iter()
            .flat_map(|it| array(it.p_color_attachment_formats, it.color_attachment_count));
        State {
            attributes: info
                .attributes()
                .iter()
                .map(|it| (it.location, it.format.as_raw()))
                .collect(),
            topology: array(info.p_input_assembly_state, assembles.into())
                .first()
                .map(|it| it.topology.as_raw()),
            patch_points: array(info.p_tessellation_state, tessellates.into())
                .first()
                .map_or(0, |it| it.patch_control_points),
            samples: multisample.map_or(0, |it| it.rasterization_samples.as_raw()),
            shades_samples: multisample.is_some_and(|it| it.sample_shading_enable != vk::FALSE),
            color_formats: formats.map(|it| it.as_raw()).collect(),
        }
    }
}
