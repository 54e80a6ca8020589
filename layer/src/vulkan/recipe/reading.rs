//! What of a create info the driver reads. Vulkan lets a pointer dangle wherever it is ignored, and
//! says where only in prose.

use ash::vk::{
    self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Part, Handle,
    ShaderStageFlags as Bit, StructureType as Tag, TaggedStructure,
};

use super::Graphics;
use crate::vulkan::chain::{array, find};
use crate::vulkan::newer;
use crate::vulkan::stages::{HasStages, parts};

/// They serve only the application's own call, or give the code.
const LEFT_OUT: [Tag; 7] = [
    Tag::SHADER_MODULE_CREATE_INFO,
    Tag::PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT,
    newer::PipelineBinaryInfoKHR::STRUCTURE_TYPE,
    Tag::PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
    Tag::DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
    Tag::SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT,
    Tag::VALIDATION_FEATURES_EXT,
];

/// Which attachments a subpass uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Subpass {
    /// A bit for each location.
    pub colors: u32,
    pub has_depth: bool,
}

/// What a create info leaves to its device, its render pass and its libraries.
#[derive(Default)]
pub(crate) struct Surroundings {
    pub has_advanced_blending: bool,
    pub subpass: Option<Subpass>,
    pub linked_stages: Bit,
    pub is_linked_discarding: bool,
}

/// What a copy makes of a pointer or a handle.
#[derive(Clone, Copy)]
pub(super) enum Treatment {
    Follow,
    Null,
    /// Null, and its count is 0.
    Empty,
    /// As many zeros. The prose has it ignored, but a driver or the validation layer may look.
    Blank,
}

/// The default is for all but graphics pipelines.
#[derive(Default)]
pub(super) struct Reading {
    /// Whether the pipeline discards every primitive.
    pub discards: bool,
    /// Those whose state is read.
    parts: Part,
    dynamic: Vec<Dynamic>,
    /// With those of the libraries.
    stages: Bit,
    has_own_stages: bool,
    has_render_pass: bool,
    has_advanced_blending: bool,
    subpass: Subpass,
}

impl Reading {
    /// # Safety
    /// `info` is valid, in these surroundings.
    pub(super) unsafe fn of(info: &Graphics, around: &Surroundings) -> Result<Self, String> {
        // SAFETY: the caller's promise, and no pointer is followed that Vulkan ignores.
        unsafe {
            let given = info.p_dynamic_state.as_ref().copied().unwrap_or_default();
            let dynamic = array(given.p_dynamic_states, given.dynamic_state_count).to_vec();
            let mut parts = parts(info);
            let has_geometry = parts.contains(Part::PRE_RASTERIZATION_SHADERS);
            let rasterization = array(info.p_rasterization_state, has_geometry.into()).first();
            let discards = around.is_linked_discarding
                || rasterization.is_some_and(|it| it.rasterizer_discard_enable != vk::FALSE)
                    && !dynamic.contains(&Dynamic::RASTERIZER_DISCARD_ENABLE);
            let fragments = Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE;
            if discards {
                parts &= !fragments;
            }
            let has_render_pass = around.subpass.is_some();
            if !has_render_pass
                && !info.render_pass.is_null()
                && (has_geometry || parts.intersects(fragments))
            {
                return Err("its render pass is not known".into());
            }
            let subpass = around.subpass.unwrap_or_else(|| {
                let rendering = find::<vk::PipelineRenderingCreateInfo>(info.p_next);
                let it = rendering.copied().unwrap_or_default();
                let formats = [it.depth_attachment_format, it.stencil_attachment_format];
                // A library without the output's state cannot know of the attachments.
                let has_depth = !parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE)
                    || formats != [vk::Format::UNDEFINED; 2];
                Subpass { colors: (it.color_attachment_count > 0).into(), has_depth }
            });
            Ok(Self {
                discards,
                parts,
                dynamic,
                stages: info.stages().iter().fold(around.linked_stages, |all, it| all | it.stage),
                has_own_stages: !info.stages().is_empty(),
                has_render_pass,
                has_advanced_blending: around.has_advanced_blending,
                subpass,
            })
        }
    }

    /// Whether a struct of a chain goes into the copy.
    pub(super) fn keeps(&self, tag: Tag) -> bool {
        match tag {
            Tag::ATTACHMENT_SAMPLE_COUNT_INFO_AMD | Tag::RENDERING_ATTACHMENT_LOCATION_INFO_KHR => {
                self.renders_dynamically(Part::FRAGMENT_OUTPUT_INTERFACE)
            }
            Tag::RENDERING_INPUT_ATTACHMENT_INDEX_INFO_KHR => {
                self.renders_dynamically(Part::FRAGMENT_SHADER)
            }
            _ => !LEFT_OUT.contains(&tag),
        }
    }

    fn renders_dynamically(&self, part: Part) -> bool {
        self.parts.contains(part) && !self.has_render_pass
    }

    /// `None` where there is nothing to say: a pointer that the registry vouches for is then
    /// followed, and any other, or a handle, is more than the layer can copy.
    ///
    /// # Safety
    /// `owner` is the struct that has the member, and `tag` its type if it has one.
    #[rustfmt::skip]
    pub(super) unsafe fn treatment(&self, tag: Tag, member: &str, owner: *const u8) -> Option<Treatment> {
        use Treatment::{Blank, Empty, Follow, Null};
        macro_rules! read {
            ($type:ty, $field:ident) => {
                // SAFETY: the caller's promise, and no other struct has a member of that name.
                unsafe { (*owner.cast::<$type>()).$field }
            };
        }
        let fixed = |state| !self.dynamic.contains(&state);
        let may_be_on = |flag, state| flag != vk::FALSE || !fixed(state);
        let has_input = self.parts.contains(Part::VERTEX_INPUT_INTERFACE) && !self.stages.contains(Bit::MESH_EXT);
        let [has_geometry, has_fragments, has_output] =
            [Part::PRE_RASTERIZATION_SHADERS, Part::FRAGMENT_SHADER, Part::FRAGMENT_OUTPUT_INTERFACE].map(|it| self.parts.contains(it));

        let (is_read, otherwise) = match member {
            // Whoever keeps the copy keeps these alive, and gives it its code and its libraries.
            "layout" | "pSetLayouts" => (true, Null),
            "renderPass" if tag == Tag::GRAPHICS_PIPELINE_CREATE_INFO => (self.has_render_pass, Null),
            "module" | "pCode" | "pLibraries" | "basePipelineHandle" => (false, Null),

            "pStages" => (self.has_own_stages, Empty),
            "pVertexInputState" => (has_input && fixed(Dynamic::VERTEX_INPUT_EXT), Null),
            "pInputAssemblyState" => (has_input, Null),
            "pTessellationState" => (has_geometry && self.stages.contains(Bit::TESSELLATION_CONTROL), Null),
            "pViewportState" => (has_geometry && !self.discards, Null),
            "pRasterizationState" => (has_geometry, Null),
            "pMultisampleState" => (has_fragments || has_output, Null),
            "pDepthStencilState" => (has_fragments && self.subpass.has_depth, Null),
            "pColorBlendState" => (has_output && self.subpass.colors != 0, Null),
            "pColorAttachmentFormats" | "pColorAttachmentSamples" | "pColorAttachmentLocations" => {
                (self.renders_dynamically(Part::FRAGMENT_OUTPUT_INTERFACE), Empty)
            }

            "pViewports" => (fixed(Dynamic::VIEWPORT) && fixed(Dynamic::VIEWPORT_WITH_COUNT), Null),
            "pScissors" => (fixed(Dynamic::SCISSOR) && fixed(Dynamic::SCISSOR_WITH_COUNT), Null),
            "pViewportSwizzles" => (fixed(Dynamic::VIEWPORT_SWIZZLE_NV), Blank),
            "pExclusiveScissors" => (fixed(Dynamic::EXCLUSIVE_SCISSOR_NV), Null),
            "pShadingRatePalettes" => (fixed(Dynamic::VIEWPORT_SHADING_RATE_PALETTE_NV), Null),
            "pCustomSampleOrders" => (fixed(Dynamic::VIEWPORT_COARSE_SAMPLE_ORDER_NV), Empty),
            "pDiscardRectangles" => (has_geometry && fixed(Dynamic::DISCARD_RECTANGLE_EXT), Null),
            "pViewportWScalings" => {
                let flag = read!(vk::PipelineViewportWScalingStateCreateInfoNV, viewport_w_scaling_enable);
                (may_be_on(flag, Dynamic::VIEWPORT_W_SCALING_ENABLE_NV) && fixed(Dynamic::VIEWPORT_W_SCALING_NV), Null)
            }
            "pDepthClampRange" => {
                let mode = read!(newer::PipelineViewportDepthClampControlCreateInfoEXT, depth_clamp_mode);
                if mode != newer::DEPTH_CLAMP_MODE_USER_DEFINED_RANGE_EXT {
                    return Some(Null);
                }
                (fixed(newer::DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT), Blank)
            }
            "pSampleMask" => (fixed(Dynamic::SAMPLE_MASK_EXT), Null),
            "pSampleLocations" | "pNext" if tag == Tag::PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT => {
                let flag = read!(vk::PipelineSampleLocationsStateCreateInfoEXT, sample_locations_enable);
                (may_be_on(flag, Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT) && fixed(Dynamic::SAMPLE_LOCATIONS_EXT), Empty)
            }
            "pCoverageModulationTable" => {
                let flag = read!(vk::PipelineCoverageModulationStateCreateInfoNV, coverage_modulation_table_enable);
                (may_be_on(flag, Dynamic::COVERAGE_MODULATION_TABLE_ENABLE_NV) && fixed(Dynamic::COVERAGE_MODULATION_TABLE_NV), Empty)
            }
            "pAttachments" => {
                let plain = [Dynamic::COLOR_BLEND_ENABLE_EXT, Dynamic::COLOR_BLEND_EQUATION_EXT, Dynamic::COLOR_WRITE_MASK_EXT];
                (plain.into_iter().any(fixed) || self.has_advanced_blending && fixed(Dynamic::COLOR_BLEND_ADVANCED_EXT), Blank)
            }
            "pColorWriteEnables" => (fixed(Dynamic::COLOR_WRITE_ENABLE_EXT), Blank),
            _ => return None,
        };
        Some(if is_read { Follow } else { otherwise })
    }
}
