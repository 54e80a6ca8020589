//! The shader stages of pipeline create infos.

mod state;

use std::ffi::c_void;
use std::slice;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags2KHR as Flags};
use vkmend_formats::case::State;

use super::chain::{Chain, Copies, UnknownStruct, array, fill, find};

pub(crate) type Stage = vk::PipelineShaderStageCreateInfo<'static>;
type ChainedFlags = vk::PipelineCreateFlags2CreateInfoKHR<'static>;

/// A struct that holds stages. The methods are unsafe because they need a valid one.
pub(crate) trait HasStages: Copy {
    /// The stages that the driver will read.
    unsafe fn stages(&self) -> &[Stage];

    /// `stages` points to as many as there were.
    unsafe fn set_stages(&mut self, stages: *const Stage);

    fn chain(&mut self) -> &mut *const c_void;

    /// Those of a vertex stage that it has, unless they are dynamic or in another library.
    unsafe fn attributes(&self) -> &[vk::VertexInputAttributeDescription] {
        &[]
    }

    unsafe fn state(&self) -> State {
        State::default()
    }

    /// Whether it may rasterise, and has the fragment state but no fragment stage.
    unsafe fn lacks_fragment(&self) -> bool {
        false
    }

    /// For one that [lacks it](Self::lacks_fragment). `copies` must outlive the struct's use.
    unsafe fn add_fragment(
        &mut self,
        _: vk::ShaderModule,
        _: &mut Copies,
    ) -> Result<(), UnknownStruct> {
        Ok(())
    }

    /// A bit for each location of a fragment stage that is written to an attachment, if that is known
    /// here. `of_subpass` gives the attachments of one.
    unsafe fn colors(
        &self,
        _of_subpass: impl Fn(vk::RenderPass, u32) -> Option<u32>,
    ) -> Option<u32> {
        None
    }
}

/// The first is the lowest bit.
pub(crate) fn mask(bits: impl Iterator<Item = bool>) -> u32 {
    bits.zip(0..u32::BITS).map(|(bit, place)| u32::from(bit) << place).sum()
}

impl HasStages for vk::ComputePipelineCreateInfo<'static> {
    unsafe fn stages(&self) -> &[Stage] {
        slice::from_ref(&self.stage)
    }

    unsafe fn set_stages(&mut self, stages: *const Stage) {
        // SAFETY: there is one.
        self.stage = unsafe { *stages };
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }
}

macro_rules! has_stage_array {
    ($($type:ty),*) => {$(
        impl HasStages for $type {
            unsafe fn stages(&self) -> &[Stage] {
                // SAFETY: the struct is valid.
                unsafe { array(self.p_stages, self.stage_count) }
            }

            unsafe fn set_stages(&mut self, stages: *const Stage) {
                self.p_stages = stages;
            }

            fn chain(&mut self) -> &mut *const c_void {
                &mut self.p_next
            }
        }
    )*};
}

has_stage_array!(
    vk::RayTracingPipelineCreateInfoKHR<'static>,
    vk::RayTracingPipelineCreateInfoNV<'static>,
    vk::GraphicsShaderGroupCreateInfoNV<'static>
);

impl HasStages for vk::GraphicsPipelineCreateInfo<'static> {
    unsafe fn state(&self) -> State {
        // SAFETY: the struct is valid.
        unsafe { state::of(self) }
    }

    unsafe fn attributes(&self) -> &[vk::VertexInputAttributeDescription] {
        // SAFETY: the struct is valid, and its vertex input is followed only where Vulkan reads it.
        unsafe {
            let dynamic = self.p_dynamic_state.as_ref().copied().unwrap_or_default();
            let is_read = self.stages().iter().any(|it| it.stage == vk::ShaderStageFlags::VERTEX)
                && parts(self).contains(Part::VERTEX_INPUT_INTERFACE)
                && !array(dynamic.p_dynamic_states, dynamic.dynamic_state_count)
                    .contains(&vk::DynamicState::VERTEX_INPUT_EXT);
            let Some(input) = array(self.p_vertex_input_state, is_read.into()).first() else {
                return &[];
            };
            array(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count)
        }
    }

    unsafe fn colors(
        &self,
        of_subpass: impl Fn(vk::RenderPass, u32) -> Option<u32>,
    ) -> Option<u32> {
        // SAFETY: the struct is valid, and its state is followed only where Vulkan reads it.
        unsafe {
            let has_geometry = parts(self).contains(Part::PRE_RASTERIZATION_SHADERS);
            let rasterization = array(self.p_rasterization_state, has_geometry.into());
            if !parts(self).contains(Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE)
                || rasterization.iter().any(|it| it.rasterizer_discard_enable != vk::FALSE)
                || find::<vk::RenderingAttachmentLocationInfoKHR>(self.p_next).is_some()
            {
                return None;
            }
            let attached = if self.render_pass == vk::RenderPass::null() {
                let rendering = find::<vk::PipelineRenderingCreateInfo>(self.p_next);
                let formats = rendering
                    .iter()
                    .flat_map(|it| array(it.p_color_attachment_formats, it.color_attachment_count));
                mask(formats.map(|&it| it != vk::Format::UNDEFINED))
            } else {
                of_subpass(self.render_pass, self.subpass)?
            };
            let dynamic = self.p_dynamic_state.as_ref().copied().unwrap_or_default();
            let is_fixed = !array(dynamic.p_dynamic_states, dynamic.dynamic_state_count)
                .contains(&vk::DynamicState::COLOR_WRITE_MASK_EXT);
            let blending =
                array(self.p_color_blend_state, (attached != 0 && is_fixed).into()).iter();
            let states = blending.flat_map(|it| array(it.p_attachments, it.attachment_count));
            Some(attached & !mask(states.map(|it| it.color_write_mask.is_empty())))
        }
    }

    unsafe fn lacks_fragment(&self) -> bool {
        // SAFETY: the struct is valid, and its state is followed only where Vulkan reads it.
        unsafe {
            let dynamic = self.p_dynamic_state.as_ref().copied().unwrap_or_default();
            let is_fixed = !array(dynamic.p_dynamic_states, dynamic.dynamic_state_count)
                .contains(&vk::DynamicState::RASTERIZER_DISCARD_ENABLE);
            let has_geometry = parts(self).contains(Part::PRE_RASTERIZATION_SHADERS);
            let rasterization =
                array(self.p_rasterization_state, (has_geometry && is_fixed).into());
            parts(self).contains(Part::FRAGMENT_SHADER)
                && rasterization.iter().all(|it| it.rasterizer_discard_enable == vk::FALSE)
                && self.stages().iter().all(|it| it.stage != vk::ShaderStageFlags::FRAGMENT)
                // Its groups would have to match.
                && find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>(self.p_next).is_none()
        }
    }

    unsafe fn add_fragment(
        &mut self,
        module: vk::ShaderModule,
        copies: &mut Copies,
    ) -> Result<(), UnknownStruct> {
        let added =
            Stage::default().stage(vk::ShaderStageFlags::FRAGMENT).module(module).name(c"main");
        // SAFETY: the struct is valid, and its feedback is an output.
        unsafe {
            let mut chain = Chain::new(&mut self.p_next, copies);
            if let Some(feedback) =
                chain.edit::<vk::PipelineCreationFeedbackCreateInfo<'static>>()?
            {
                // The application has no room for another stage's, so it is told of none.
                let count = std::mem::take(&mut feedback.pipeline_stage_creation_feedback_count);
                fill(feedback.p_pipeline_stage_creation_feedbacks, count, Default::default());
            }
            let stages = [HasStages::stages(self), &[added]].concat();
            (self.p_stages, self.stage_count) = (copies.keep_slice(&stages), stages.len() as u32);
        }
        Ok(())
    }

    /// Where the pipeline has no shader state of its own, `pStages` is ignored and may dangle.
    unsafe fn stages(&self) -> &[Stage] {
        // SAFETY: the struct is valid.
        unsafe {
            let has_shaders =
                parts(self).intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER);
            if has_shaders { array(self.p_stages, self.stage_count) } else { &[] }
        }
    }

    unsafe fn set_stages(&mut self, stages: *const Stage) {
        self.p_stages = stages;
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }
}

/// The parts of a graphics pipeline whose state is in `info` itself.
///
/// # Safety
/// `info` is valid.
pub(crate) unsafe fn parts(info: &vk::GraphicsPipelineCreateInfo<'static>) -> Part {
    // SAFETY: the caller's promise.
    unsafe {
        match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
            Some(stated) => stated.flags,
            None if info.libraries().is_empty() && !info.flags().contains(Flags::LIBRARY) => {
                !Part::empty()
            }
            None => Part::empty(),
        }
    }
}

/// The members that the create infos of all pipelines share.
pub(crate) struct Shared<'a> {
    flags: &'a mut vk::PipelineCreateFlags,
    pub chain: &'a mut *const c_void,
    pub base: &'a mut vk::Pipeline,
    pub base_index: &'a mut i32,
}

/// The methods are unsafe because they need a valid struct.
pub(crate) trait PipelineInfo: HasStages {
    fn shared(&mut self) -> Shared<'_>;

    fn layout(&self) -> vk::PipelineLayout;

    /// Those that are linked into the pipeline.
    unsafe fn libraries(&self) -> &[vk::Pipeline];

    /// Those in the chain, if any, stand in for the struct's own.
    unsafe fn flags(&self) -> Flags {
        let mut info = *self;
        let Shared { flags, chain, .. } = info.shared();
        // SAFETY: the struct is valid.
        let chained = unsafe { find::<ChainedFlags>(*chain) };
        chained.map_or(Flags::from_raw(flags.as_raw().into()), |it| it.flags)
    }

    /// Chains the flags only if the application did or they need it, since older drivers lack that
    /// struct. `copies` must outlive the info's use.
    unsafe fn set_flags(&mut self, flags: Flags, copies: &mut Copies) -> Result<(), UnknownStruct> {
        let shared = self.shared();
        // SAFETY: the caller's promise.
        let mut chain = unsafe { Chain::new(shared.chain, copies) };
        *shared.flags = match (chain.remove::<ChainedFlags>()?, i32::try_from(flags.as_raw())) {
            (None, Ok(narrow)) => vk::PipelineCreateFlags::from_raw(narrow as u32),
            _ => {
                chain.prepend(ChainedFlags::default().flags(flags));
                vk::PipelineCreateFlags::empty()
            }
        };
        Ok(())
    }
}

macro_rules! pipeline_info {
    ($($type:ty: |$info:ident| $linked:expr,)*) => {$(
        impl PipelineInfo for $type {
            fn shared(&mut self) -> Shared<'_> {
                Shared {
                    flags: &mut self.flags,
                    chain: &mut self.p_next,
                    base: &mut self.base_pipeline_handle,
                    base_index: &mut self.base_pipeline_index,
                }
            }

            fn layout(&self) -> vk::PipelineLayout {
                self.layout
            }

            unsafe fn libraries(&self) -> &[vk::Pipeline] {
                let $info = self;
                // SAFETY: the struct is valid.
                unsafe {
                    let linked: Option<&vk::PipelineLibraryCreateInfoKHR> = $linked;
                    linked.map_or(&[], |it| array(it.p_libraries, it.library_count))
                }
            }
        }
    )*};
}

pipeline_info! {
    vk::ComputePipelineCreateInfo<'static>: |_info| None,
    vk::GraphicsPipelineCreateInfo<'static>: |info| find(info.p_next),
    vk::RayTracingPipelineCreateInfoKHR<'static>: |info| info.p_library_info.as_ref(),
    vk::RayTracingPipelineCreateInfoNV<'static>: |_info| None,
}
