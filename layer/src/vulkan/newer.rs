//! What ash 0.38 predates, named as ash would name it. This file depends on ash alone, so that
//! other crates can include it with `#[path]`.

#![allow(dead_code, non_camel_case_types, unreachable_pub, reason = "each crate uses a part")]

use std::ffi::{CStr, c_void};

use ash::vk::{self, Bool32};

/// Declares structs that start with `sType` and `pNext`. The default is all zeros but for the tag.
macro_rules! tagged {
    ($($name:ident = $tag:literal { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            pub s_type: vk::StructureType,
            pub p_next: *mut c_void,
            $(pub $field: $type,)*
        }

        // SAFETY: the struct starts with the two members of the base structure.
        unsafe impl vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw($tag);
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: every member is a number or a raw pointer.
                Self { s_type: vk::StructureType::from_raw($tag), ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

// VK_EXT_depth_clamp_control

pub const DYNAMIC_STATE_DEPTH_CLAMP_RANGE_EXT: vk::DynamicState =
    vk::DynamicState::from_raw(1_000_582_000);
pub const DEPTH_CLAMP_MODE_USER_DEFINED_RANGE_EXT: i32 = 1;

tagged! {
    PipelineViewportDepthClampControlCreateInfoEXT = 1_000_582_001 {
        depth_clamp_mode: i32,
        p_depth_clamp_range: *const [f32; 2],
    }
}

// VK_EXT_descriptor_heap

pub const PIPELINE_CREATE_2_DESCRIPTOR_HEAP_EXT: vk::PipelineCreateFlags2KHR =
    vk::PipelineCreateFlags2KHR::from_raw(1 << 36);
pub const SHADER_CREATE_DESCRIPTOR_HEAP_EXT: vk::ShaderCreateFlagsEXT =
    vk::ShaderCreateFlagsEXT::from_raw(1 << 10);

tagged! {
    DescriptorSetAndBindingMappingEXT = 1_000_135_005 {
        descriptor_set: u32,
        first_binding: u32,
        binding_count: u32,
        resource_mask: u32,
        source: i32,
        source_data: [usize; if cfg!(target_pointer_width = "64") { 7 } else { 12 }],
    }
    ShaderDescriptorSetAndBindingMappingInfoEXT = 1_000_135_006 {
        mapping_count: u32,
        p_mappings: *const DescriptorSetAndBindingMappingEXT,
    }
}

// VK_KHR_shader_bfloat16 and VK_EXT_shader_float8

pub const KHR_SHADER_BFLOAT16_NAME: &CStr = c"VK_KHR_shader_bfloat16";
pub const EXT_SHADER_FLOAT8_NAME: &CStr = c"VK_EXT_shader_float8";
pub const COMPONENT_TYPE_BFLOAT16_KHR: vk::ComponentTypeKHR =
    vk::ComponentTypeKHR::from_raw(1_000_141_000);
pub const COMPONENT_TYPE_FLOAT8_E4M3_EXT: vk::ComponentTypeKHR =
    vk::ComponentTypeKHR::from_raw(1_000_491_002);
pub const COMPONENT_TYPE_FLOAT8_E5M2_EXT: vk::ComponentTypeKHR =
    vk::ComponentTypeKHR::from_raw(1_000_491_003);

tagged! {
    PhysicalDeviceShaderBfloat16FeaturesKHR = 1_000_141_000 {
        shader_b_float16_type: Bool32,
        shader_b_float16_dot_product: Bool32,
        shader_b_float16_cooperative_matrix: Bool32,
    }
    PhysicalDeviceShaderFloat8FeaturesEXT = 1_000_567_000 {
        shader_float8: Bool32,
        shader_float8_cooperative_matrix: Bool32,
    }
}

// VK_EXT_device_generated_commands

pub const EXT_DEVICE_GENERATED_COMMANDS_NAME: &CStr = c"VK_EXT_device_generated_commands";
pub const PIPELINE_CREATE_2_INDIRECT_BINDABLE_EXT: vk::PipelineCreateFlags2KHR =
    vk::PipelineCreateFlags2KHR::from_raw(1 << 38);
pub const SHADER_CREATE_INDIRECT_BINDABLE_EXT: vk::ShaderCreateFlagsEXT =
    vk::ShaderCreateFlagsEXT::from_raw(1 << 7);

tagged! {
    GeneratedCommandsMemoryRequirementsInfoEXT = 1_000_572_002 {
        indirect_execution_set: u64,
        indirect_commands_layout: u64,
        max_sequence_count: u32,
        max_draw_count: u32,
    }
    GeneratedCommandsInfoEXT = 1_000_572_004 {
        shader_stages: vk::ShaderStageFlags,
        indirect_execution_set: u64,
        indirect_commands_layout: u64,
        indirect_address: vk::DeviceAddress,
        indirect_address_size: vk::DeviceSize,
        preprocess_address: vk::DeviceAddress,
        preprocess_size: vk::DeviceSize,
        max_sequence_count: u32,
        sequence_count_address: vk::DeviceAddress,
        max_draw_count: u32,
    }
    GeneratedCommandsPipelineInfoEXT = 1_000_572_013 { pipeline: vk::Pipeline }
    GeneratedCommandsShaderInfoEXT = 1_000_572_014 {
        shader_count: u32,
        p_shaders: *const vk::ShaderEXT,
    }
}

pub type PFN_vkGetGeneratedCommandsMemoryRequirementsEXT = unsafe extern "system" fn(
    vk::Device,
    *const GeneratedCommandsMemoryRequirementsInfoEXT,
    *mut vk::MemoryRequirements2<'_>,
);
pub type PFN_vkCmdPreprocessGeneratedCommandsEXT = unsafe extern "system" fn(
    vk::CommandBuffer,
    *const GeneratedCommandsInfoEXT,
    vk::CommandBuffer,
);
pub type PFN_vkCmdExecuteGeneratedCommandsEXT =
    unsafe extern "system" fn(vk::CommandBuffer, Bool32, *const GeneratedCommandsInfoEXT);

// VK_KHR_pipeline_binary

pub const KHR_PIPELINE_BINARY_NAME: &CStr = c"VK_KHR_pipeline_binary";
pub const MAX_PIPELINE_BINARY_KEY_SIZE_KHR: usize = 32;
pub const PIPELINE_BINARY_MISSING_KHR: vk::Result = vk::Result::from_raw(1_000_483_000);
pub const ERROR_NOT_ENOUGH_SPACE_KHR: vk::Result = vk::Result::from_raw(-1_000_483_000);
pub const PIPELINE_CREATE_2_CAPTURE_DATA_KHR: vk::PipelineCreateFlags2KHR =
    vk::PipelineCreateFlags2KHR::from_raw(1 << 31);

#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipelineBinaryKHR(pub u64);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PipelineBinaryDataKHR {
    pub data_size: usize,
    pub p_data: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PipelineBinaryKeysAndDataKHR {
    pub binary_count: u32,
    pub p_pipeline_binary_keys: *const PipelineBinaryKeyKHR,
    pub p_pipeline_binary_data: *const PipelineBinaryDataKHR,
}

tagged! {
    PipelineBinaryCreateInfoKHR = 1_000_483_001 {
        p_keys_and_data_info: *const PipelineBinaryKeysAndDataKHR,
        pipeline: vk::Pipeline,
        p_pipeline_create_info: *const PipelineCreateInfoKHR,
    }
    PipelineBinaryInfoKHR = 1_000_483_002 {
        binary_count: u32,
        p_pipeline_binaries: *const PipelineBinaryKHR,
    }
    PipelineBinaryKeyKHR = 1_000_483_003 {
        key_size: u32,
        key: [u8; MAX_PIPELINE_BINARY_KEY_SIZE_KHR],
    }
    ReleaseCapturedPipelineDataInfoKHR = 1_000_483_005 { pipeline: vk::Pipeline }
    PipelineBinaryDataInfoKHR = 1_000_483_006 { pipeline_binary: PipelineBinaryKHR }
    PipelineCreateInfoKHR = 1_000_483_007 {}
    DevicePipelineBinaryInternalCacheControlKHR = 1_000_483_008 { disable_internal_cache: Bool32 }
    PipelineBinaryHandlesInfoKHR = 1_000_483_009 {
        pipeline_binary_count: u32,
        p_pipeline_binaries: *mut PipelineBinaryKHR,
    }
}

pub type PFN_vkCreatePipelineBinariesKHR = unsafe extern "system" fn(
    vk::Device,
    *const PipelineBinaryCreateInfoKHR,
    *const vk::AllocationCallbacks<'_>,
    *mut PipelineBinaryHandlesInfoKHR,
) -> vk::Result;
pub type PFN_vkDestroyPipelineBinaryKHR =
    unsafe extern "system" fn(vk::Device, PipelineBinaryKHR, *const vk::AllocationCallbacks<'_>);
pub type PFN_vkGetPipelineKeyKHR = unsafe extern "system" fn(
    vk::Device,
    *const PipelineCreateInfoKHR,
    *mut PipelineBinaryKeyKHR,
) -> vk::Result;
pub type PFN_vkGetPipelineBinaryDataKHR = unsafe extern "system" fn(
    vk::Device,
    *const PipelineBinaryDataInfoKHR,
    *mut PipelineBinaryKeyKHR,
    *mut usize,
    *mut c_void,
) -> vk::Result;
pub type PFN_vkReleaseCapturedPipelineDataKHR = unsafe extern "system" fn(
    vk::Device,
    *const ReleaseCapturedPipelineDataInfoKHR,
    *const vk::AllocationCallbacks<'_>,
) -> vk::Result;
