//! Copying a struct with all that it points to.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use ash::vk::{self, DynamicState, GraphicsPipelineLibraryFlagsEXT as Part, TaggedStructure};

use crate::vulkan::chain::{Copies, array, walk};
use crate::vulkan::newer::PipelineBinaryInfoKHR;
use crate::vulkan::stages::Stage;

/// The methods are unsafe because they need valid structs. Vulkan lets a pointer dangle wherever it
/// is ignored, so none is followed without asking whether the driver would.
#[derive(Default)]
pub(super) struct Copier {
    pub copies: Copies,
    /// Of a graphics pipeline: the parts whose state is read, and which of that is dynamic.
    pub parts: Part,
    pub dynamic: Vec<DynamicState>,
    pub has_render_pass: bool,
}

impl Copier {
    pub(super) fn is_dynamic(&self, state: DynamicState) -> bool {
        self.dynamic.contains(&state)
    }

    pub(super) unsafe fn array<T: Copy>(&mut self, first: *const T, count: u32) -> *const T {
        // SAFETY: the caller's promise.
        match unsafe { array(first, count) } {
            [] => ptr::null(),
            items => self.copies.keep_slice(items),
        }
    }

    pub(super) unsafe fn array_if<T: Copy>(
        &mut self,
        is_read: bool,
        first: *const T,
        count: u32,
    ) -> *const T {
        // SAFETY: the caller's promise.
        unsafe { self.array(first, if is_read { count } else { 0 }) }
    }

    pub(super) unsafe fn name(&mut self, name: *const c_char) -> *const c_char {
        // SAFETY: the caller's promise.
        let bytes = unsafe { name.as_ref().map(|_| CStr::from_ptr(name).to_bytes_with_nul()) };
        bytes.map_or(ptr::null(), |bytes| self.copies.keep_slice(bytes).cast_const().cast())
    }

    pub(super) unsafe fn specialization<'a>(
        &mut self,
        info: *const vk::SpecializationInfo<'a>,
    ) -> *const vk::SpecializationInfo<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            let Some(mut info) = info.as_ref().copied() else { return ptr::null() };
            info.p_map_entries = self.array(info.p_map_entries, info.map_entry_count);
            info.p_data = self.array(info.p_data.cast::<u8>(), info.data_size as u32).cast();
            self.copies.keep(info)
        }
    }

    pub(super) unsafe fn stage(&mut self, stage: &Stage) -> Result<Stage, String> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Stage {
                p_next: self.chain(stage.p_next)?,
                module: vk::ShaderModule::null(),
                p_name: self.name(stage.p_name),
                p_specialization_info: self.specialization(stage.p_specialization_info),
                ..*stage
            })
        }
    }

    /// Fails on a struct that the layer cannot copy whole.
    pub(super) unsafe fn chain(&mut self, head: *const c_void) -> Result<*const c_void, String> {
        let mut copy = ptr::null_mut();
        // SAFETY: the caller's promise. Each link is the copier's own, and starts with a header.
        unsafe {
            for (tag, original) in Vec::from_iter(walk(head)).into_iter().rev() {
                if let Some(link) = self.link(tag, original)? {
                    (*link).p_next = copy;
                    copy = link;
                }
            }
        }
        Ok(copy.cast_const().cast())
    }

    /// `None` for a struct that is left out.
    #[rustfmt::skip]
    unsafe fn link(
        &mut self,
        tag: vk::StructureType,
        original: *const c_void,
    ) -> Result<Option<*mut vk::BaseOutStructure<'static>>, String> {
        macro_rules! leave_out {
            ($($type:ty),* $(,)?) => {
                if [$(<$type>::STRUCTURE_TYPE),*].contains(&tag) {
                    return Ok(None);
                }
            };
        }
        /// Copies a struct, and has `$body` copy what it points to.
        macro_rules! copy {
            ($type:ty, |$it:ident| $body:expr) => {
                if tag == <$type>::STRUCTURE_TYPE {
                    // SAFETY: the caller's promise, the tag gives the type, and the copy is ours.
                    unsafe {
                        let $it = &mut *self.copies.keep(*original.cast::<$type>());
                        $body;
                        return Ok(Some(ptr::from_mut($it).cast()));
                    }
                }
            };
            ($($type:ty),* $(,)?) => { $(copy!($type, |it| ());)* };
        }

        leave_out!(
            vk::ShaderModuleCreateInfo, vk::PipelineShaderStageModuleIdentifierCreateInfoEXT, PipelineBinaryInfoKHR,
            vk::PipelineCreationFeedbackCreateInfo, vk::DebugUtilsObjectNameInfoEXT,
            vk::ShaderModuleValidationCacheCreateInfoEXT, vk::ValidationFeaturesEXT,
        );
        copy!(
            vk::PipelineCreateFlags2CreateInfoKHR, vk::GraphicsPipelineLibraryCreateInfoEXT,
            vk::PipelineRobustnessCreateInfoEXT, vk::PipelineCompilerControlCreateInfoAMD,
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo, vk::PipelineTessellationDomainOriginStateCreateInfo,
            vk::PipelineViewportDepthClipControlCreateInfoEXT, vk::MultiviewPerViewAttributesInfoNVX,
            vk::PipelineRasterizationStateRasterizationOrderAMD, vk::PipelineRasterizationConservativeStateCreateInfoEXT,
            vk::PipelineRasterizationStateStreamCreateInfoEXT, vk::PipelineRasterizationDepthClipStateCreateInfoEXT,
            vk::PipelineRasterizationLineStateCreateInfoKHR, vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT,
            vk::DepthBiasRepresentationInfoEXT, vk::PipelineRepresentativeFragmentTestStateCreateInfoNV,
            vk::PipelineFragmentShadingRateStateCreateInfoKHR, vk::PipelineFragmentShadingRateEnumStateCreateInfoNV,
            vk::PipelineCoverageToColorStateCreateInfoNV, vk::PipelineCoverageReductionStateCreateInfoNV,
            vk::PipelineColorBlendAdvancedStateCreateInfoEXT,
        );
        copy!(vk::PipelineLibraryCreateInfoKHR, |it| it.p_libraries = ptr::null());
        copy!(vk::PipelineVertexInputDivisorStateCreateInfoKHR, |it| {
            it.p_vertex_binding_divisors = self.array(it.p_vertex_binding_divisors, it.vertex_binding_divisor_count);
        });
        copy!(vk::PipelineViewportSwizzleStateCreateInfoNV, |it| {
            let is_read = !self.is_dynamic(DynamicState::VIEWPORT_SWIZZLE_NV);
            it.p_viewport_swizzles = self.array_if(is_read, it.p_viewport_swizzles, it.viewport_count);
        });
        copy!(vk::PipelineDiscardRectangleStateCreateInfoEXT, |it| {
            let is_read = self.parts.contains(Part::PRE_RASTERIZATION_SHADERS) && !self.is_dynamic(DynamicState::DISCARD_RECTANGLE_EXT);
            it.p_discard_rectangles = self.array_if(is_read, it.p_discard_rectangles, it.discard_rectangle_count);
        });
        copy!(vk::PipelineSampleLocationsStateCreateInfoEXT, |it| {
            let may_be_on = it.sample_locations_enable != vk::FALSE || self.is_dynamic(DynamicState::SAMPLE_LOCATIONS_ENABLE_EXT);
            let is_read = may_be_on && !self.is_dynamic(DynamicState::SAMPLE_LOCATIONS_EXT);
            let info = &mut it.sample_locations_info;
            info.sample_locations_count *= u32::from(is_read);
            info.p_sample_locations = self.array(info.p_sample_locations, info.sample_locations_count);
        });
        copy!(vk::PipelineColorWriteCreateInfoEXT, |it| {
            // Drivers read it even where it is dynamic.
            it.p_color_write_enables = self.array(it.p_color_write_enables, it.attachment_count);
        });

        // These stand in for a render pass.
        let reads = |part| self.parts.contains(part) && !self.has_render_pass;
        let (reads_inputs, reads_outputs) = (reads(Part::FRAGMENT_SHADER), reads(Part::FRAGMENT_OUTPUT_INTERFACE));
        if !reads_outputs {
            leave_out!(vk::AttachmentSampleCountInfoAMD, vk::RenderingAttachmentLocationInfoKHR);
        }
        if !reads_inputs {
            leave_out!(vk::RenderingInputAttachmentIndexInfoKHR);
        }
        copy!(vk::PipelineRenderingCreateInfo, |it| {
            it.color_attachment_count *= u32::from(reads_outputs);
            it.p_color_attachment_formats = self.array(it.p_color_attachment_formats, it.color_attachment_count);
        });
        copy!(vk::AttachmentSampleCountInfoAMD, |it| {
            it.p_color_attachment_samples = self.array(it.p_color_attachment_samples, it.color_attachment_count);
        });
        copy!(vk::RenderingAttachmentLocationInfoKHR, |it| {
            it.p_color_attachment_locations = self.array(it.p_color_attachment_locations, it.color_attachment_count);
        });
        copy!(vk::RenderingInputAttachmentIndexInfoKHR, |it| {
            it.p_color_attachment_input_indices = self.array(it.p_color_attachment_input_indices, it.color_attachment_count);
            it.p_depth_input_attachment_index = self.array(it.p_depth_input_attachment_index, 1);
            it.p_stencil_input_attachment_index = self.array(it.p_stencil_input_attachment_index, 1);
        });
        Err(format!("it was made with a struct that the layer cannot copy ({tag:?})"))
    }
}
