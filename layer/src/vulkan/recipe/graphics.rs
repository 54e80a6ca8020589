//! Which of a graphics pipeline's state the driver reads.

use std::ptr;

use ash::vk::{
    self, DynamicState, GraphicsPipelineLibraryFlagsEXT as Part, Handle, ShaderStageFlags as Bit,
};

use super::Graphics;
use super::copier::Copier;
use crate::vulkan::chain::{array, find};
use crate::vulkan::stages::{HasStages, parts};

/// Which attachments a subpass uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Subpass {
    pub has_color: bool,
    pub has_depth: bool,
}

/// What a create info leaves to its render pass and its libraries.
#[derive(Default)]
pub(crate) struct Surroundings {
    pub subpass: Option<Subpass>,
    pub linked_stages: Bit,
    pub is_linked_discarding: bool,
}

impl Copier {
    /// The copy, and whether the pipeline discards every primitive.
    pub(super) unsafe fn graphics(
        &mut self,
        original: &Graphics,
        around: &Surroundings,
    ) -> Result<(Graphics, bool), String> {
        let mut info = *original;
        /// Copies one of the structs of state if it is read, and has `$body` copy what it points to.
        macro_rules! state {
            ($field:ident if $is_read:expr $(, |$it:ident| $body:block)?) => {
                info.$field = match $is_read.then(|| info.$field.as_ref()).flatten() {
                    None => ptr::null(),
                    Some(state) => {
                        let copy = &mut *self.copies.keep(*state);
                        copy.p_next = self.chain(copy.p_next)?;
                        $(let $it = &mut *copy; $body)?
                        copy
                    }
                }
            };
        }
        // SAFETY: the caller's promise, and no pointer is followed that Vulkan ignores.
        unsafe {
            state!(p_dynamic_state if true, |it| {
                self.dynamic = array(it.p_dynamic_states, it.dynamic_state_count).into();
                it.p_dynamic_states = self.array(it.p_dynamic_states, it.dynamic_state_count);
            });
            let stages: Result<Vec<_>, _> =
                original.stages().iter().map(|it| self.stage(it)).collect();
            let stages = stages?;
            let used = stages.iter().fold(around.linked_stages, |used, it| used | it.stage);
            info.stage_count = stages.len() as u32;
            info.p_stages = self.array(stages.as_ptr(), info.stage_count);

            self.parts = parts(original);
            let has_input =
                self.parts.contains(Part::VERTEX_INPUT_INTERFACE) && !used.contains(Bit::MESH_EXT);
            state!(p_input_assembly_state if has_input);
            let is_fixed = has_input && !self.is_dynamic(DynamicState::VERTEX_INPUT_EXT);
            state!(p_vertex_input_state if is_fixed, |it| {
                it.p_vertex_binding_descriptions = self
                    .array(it.p_vertex_binding_descriptions, it.vertex_binding_description_count);
                it.p_vertex_attribute_descriptions = self
                    .array(it.p_vertex_attribute_descriptions, it.vertex_attribute_description_count);
            });

            let has_geometry = self.parts.contains(Part::PRE_RASTERIZATION_SHADERS);
            state!(p_rasterization_state if has_geometry);
            state!(p_tessellation_state if has_geometry && used.contains(Bit::TESSELLATION_CONTROL));
            let rasterization = info.p_rasterization_state.as_ref();
            let discards = around.is_linked_discarding
                || rasterization.is_some_and(|it| it.rasterizer_discard_enable != vk::FALSE)
                    && !self.is_dynamic(DynamicState::RASTERIZER_DISCARD_ENABLE);
            state!(p_viewport_state if has_geometry && !discards, |it| {
                let [viewports, scissors] = [
                    [DynamicState::VIEWPORT, DynamicState::VIEWPORT_WITH_COUNT],
                    [DynamicState::SCISSOR, DynamicState::SCISSOR_WITH_COUNT],
                ]
                .map(|ways| !ways.iter().any(|&way| self.is_dynamic(way)));
                it.p_viewports = self.array_if(viewports, it.p_viewports, it.viewport_count);
                it.p_scissors = self.array_if(scissors, it.p_scissors, it.scissor_count);
            });

            if discards {
                self.parts &= !(Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE);
            }
            let has_fragments = self.parts.contains(Part::FRAGMENT_SHADER);
            let has_output = self.parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE);
            self.has_render_pass = around.subpass.is_some();
            if !self.has_render_pass && !info.render_pass.is_null() {
                if has_geometry || has_fragments || has_output {
                    return Err("its render pass is not known".into());
                }
                info.render_pass = vk::RenderPass::null();
            }
            let subpass = around.subpass.unwrap_or_else(|| {
                let rendering = find::<vk::PipelineRenderingCreateInfo>(info.p_next);
                let it = rendering.copied().unwrap_or_default();
                let formats = [it.depth_attachment_format, it.stencil_attachment_format];
                // A library without the output's state cannot know of the attachments.
                let has_depth = !has_output || formats != [vk::Format::UNDEFINED; 2];
                Subpass { has_color: it.color_attachment_count > 0, has_depth }
            });
            state!(p_multisample_state if has_fragments || has_output, |it| {
                let words = 1 + u32::from(it.rasterization_samples == vk::SampleCountFlags::TYPE_64);
                let is_read = !self.is_dynamic(DynamicState::SAMPLE_MASK_EXT);
                it.p_sample_mask = self.array_if(is_read, it.p_sample_mask, words);
            });
            state!(p_depth_stencil_state if has_fragments && subpass.has_depth);
            state!(p_color_blend_state if has_output && subpass.has_color, |it| {
                let all = [
                    DynamicState::COLOR_BLEND_ENABLE_EXT,
                    DynamicState::COLOR_BLEND_EQUATION_EXT,
                    DynamicState::COLOR_WRITE_MASK_EXT,
                ];
                let is_read = !all.iter().all(|&state| self.is_dynamic(state));
                it.p_attachments = self.array_if(is_read, it.p_attachments, it.attachment_count);
            });
            info.p_next = self.chain(info.p_next)?;
            Ok((info, discards))
        }
    }
}
