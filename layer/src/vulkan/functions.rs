//! The next layer's functions.

use ash::vk;

use super::newer;

/// Defines a struct of the next layer's functions, each `None` where that layer has none.
///
/// An instance's must be loaded while it is being created: later, the loader's end of the chain
/// answers with the top layer's functions.
macro_rules! functions {
    ($(#[$doc:meta])* $vis:vis struct $table:ident { $($field:ident: $type:ty = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        $vis struct $table {
            $(pub $field: Option<$type>,)*
        }

        impl $table {
            /// # Safety
            /// `find` returns the function of that name, or none.
            $vis unsafe fn load(find: impl Fn(&std::ffi::CStr) -> ash::vk::PFN_vkVoidFunction) -> Self {
                use std::mem::transmute;
                Self {
                    // SAFETY: the type goes with the name.
                    $($field: unsafe { transmute::<ash::vk::PFN_vkVoidFunction, Option<$type>>(find($name)) },)*
                }
            }
        }
    };
}
pub(crate) use functions;

functions! {
    pub(crate) struct InstanceFunctions {
        destroy_instance: vk::PFN_vkDestroyInstance = c"vkDestroyInstance",
        enumerate_extensions: vk::PFN_vkEnumerateDeviceExtensionProperties = c"vkEnumerateDeviceExtensionProperties",
        get_properties: vk::PFN_vkGetPhysicalDeviceProperties = c"vkGetPhysicalDeviceProperties",
        get_properties2: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2",
        get_properties2_khr: vk::PFN_vkGetPhysicalDeviceProperties2 = c"vkGetPhysicalDeviceProperties2KHR",
        get_memory: vk::PFN_vkGetPhysicalDeviceMemoryProperties = c"vkGetPhysicalDeviceMemoryProperties",
        get_features: vk::PFN_vkGetPhysicalDeviceFeatures = c"vkGetPhysicalDeviceFeatures",
        get_features2: vk::PFN_vkGetPhysicalDeviceFeatures2 = c"vkGetPhysicalDeviceFeatures2",
        get_features2_khr: vk::PFN_vkGetPhysicalDeviceFeatures2 = c"vkGetPhysicalDeviceFeatures2KHR",
        get_matrices: vk::PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR = c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR",
    }
}

functions! {
    pub(crate) struct DeviceFunctions {
        destroy_device: vk::PFN_vkDestroyDevice = c"vkDestroyDevice",
        create_module: vk::PFN_vkCreateShaderModule = c"vkCreateShaderModule",
        destroy_module: vk::PFN_vkDestroyShaderModule = c"vkDestroyShaderModule",
        get_identifier: vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT = c"vkGetShaderModuleCreateInfoIdentifierEXT",
        get_module_identifier: vk::PFN_vkGetShaderModuleIdentifierEXT = c"vkGetShaderModuleIdentifierEXT",
        create_set_layout: vk::PFN_vkCreateDescriptorSetLayout = c"vkCreateDescriptorSetLayout",
        destroy_set_layout: vk::PFN_vkDestroyDescriptorSetLayout = c"vkDestroyDescriptorSetLayout",
        create_layout: vk::PFN_vkCreatePipelineLayout = c"vkCreatePipelineLayout",
        destroy_layout: vk::PFN_vkDestroyPipelineLayout = c"vkDestroyPipelineLayout",
        destroy_pipeline: vk::PFN_vkDestroyPipeline = c"vkDestroyPipeline",
        create_shaders: vk::PFN_vkCreateShadersEXT = c"vkCreateShadersEXT",
        create_compute: vk::PFN_vkCreateComputePipelines = c"vkCreateComputePipelines",
        create_graphics: vk::PFN_vkCreateGraphicsPipelines = c"vkCreateGraphicsPipelines",
        create_ray_tracing: vk::PFN_vkCreateRayTracingPipelinesKHR = c"vkCreateRayTracingPipelinesKHR",
        create_ray_tracing_nv: vk::PFN_vkCreateRayTracingPipelinesNV = c"vkCreateRayTracingPipelinesNV",
        get_pipeline_key: newer::PFN_vkGetPipelineKeyKHR = c"vkGetPipelineKeyKHR",
        create_pipeline_binaries: newer::PFN_vkCreatePipelineBinariesKHR = c"vkCreatePipelineBinariesKHR",
        get_binary_data: newer::PFN_vkGetPipelineBinaryDataKHR = c"vkGetPipelineBinaryDataKHR",
        destroy_binary: newer::PFN_vkDestroyPipelineBinaryKHR = c"vkDestroyPipelineBinaryKHR",
        create_cache: vk::PFN_vkCreatePipelineCache = c"vkCreatePipelineCache",
        get_cache_data: vk::PFN_vkGetPipelineCacheData = c"vkGetPipelineCacheData",
        destroy_cache: vk::PFN_vkDestroyPipelineCache = c"vkDestroyPipelineCache",
        destroy_shader: vk::PFN_vkDestroyShaderEXT = c"vkDestroyShaderEXT",
        get_shader_binary: vk::PFN_vkGetShaderBinaryDataEXT = c"vkGetShaderBinaryDataEXT",
        create_conversion: vk::PFN_vkCreateSamplerYcbcrConversion = c"vkCreateSamplerYcbcrConversion",
        create_conversion_khr: vk::PFN_vkCreateSamplerYcbcrConversion = c"vkCreateSamplerYcbcrConversionKHR",
        destroy_conversion: vk::PFN_vkDestroySamplerYcbcrConversion = c"vkDestroySamplerYcbcrConversion",
        destroy_conversion_khr: vk::PFN_vkDestroySamplerYcbcrConversion = c"vkDestroySamplerYcbcrConversionKHR",
        create_buffer: vk::PFN_vkCreateBuffer = c"vkCreateBuffer",
        destroy_buffer: vk::PFN_vkDestroyBuffer = c"vkDestroyBuffer",
        get_buffer_needs: vk::PFN_vkGetBufferMemoryRequirements = c"vkGetBufferMemoryRequirements",
        allocate_memory: vk::PFN_vkAllocateMemory = c"vkAllocateMemory",
        free_memory: vk::PFN_vkFreeMemory = c"vkFreeMemory",
        bind_memory: vk::PFN_vkBindBufferMemory = c"vkBindBufferMemory",
        map_memory: vk::PFN_vkMapMemory = c"vkMapMemory",
        get_address: vk::PFN_vkGetBufferDeviceAddress = c"vkGetBufferDeviceAddress",
        get_address_khr: vk::PFN_vkGetBufferDeviceAddress = c"vkGetBufferDeviceAddressKHR",
        create_sampler: vk::PFN_vkCreateSampler = c"vkCreateSampler",
        destroy_sampler: vk::PFN_vkDestroySampler = c"vkDestroySampler",
        create_render_pass: vk::PFN_vkCreateRenderPass = c"vkCreateRenderPass",
        create_render_pass2: vk::PFN_vkCreateRenderPass2 = c"vkCreateRenderPass2",
        create_render_pass2_khr: vk::PFN_vkCreateRenderPass2 = c"vkCreateRenderPass2KHR",
        destroy_render_pass: vk::PFN_vkDestroyRenderPass = c"vkDestroyRenderPass",
        allocate_commands: vk::PFN_vkAllocateCommandBuffers = c"vkAllocateCommandBuffers",
        free_commands: vk::PFN_vkFreeCommandBuffers = c"vkFreeCommandBuffers",
        destroy_pool: vk::PFN_vkDestroyCommandPool = c"vkDestroyCommandPool",
        begin_commands: vk::PFN_vkBeginCommandBuffer = c"vkBeginCommandBuffer",
        end_commands: vk::PFN_vkEndCommandBuffer = c"vkEndCommandBuffer",
        bind_pipeline: vk::PFN_vkCmdBindPipeline = c"vkCmdBindPipeline",
        bind_shaders: vk::PFN_vkCmdBindShadersEXT = c"vkCmdBindShadersEXT",
        get_generated_room: newer::PFN_vkGetGeneratedCommandsMemoryRequirementsEXT = c"vkGetGeneratedCommandsMemoryRequirementsEXT",
        preprocess_generated: newer::PFN_vkCmdPreprocessGeneratedCommandsEXT = c"vkCmdPreprocessGeneratedCommandsEXT",
        execute_generated: newer::PFN_vkCmdExecuteGeneratedCommandsEXT = c"vkCmdExecuteGeneratedCommandsEXT",
        execute_generated_nv: vk::PFN_vkCmdExecuteGeneratedCommandsNV = c"vkCmdExecuteGeneratedCommandsNV",
        submit: vk::PFN_vkQueueSubmit = c"vkQueueSubmit",
        submit2: vk::PFN_vkQueueSubmit2 = c"vkQueueSubmit2",
        submit2_khr: vk::PFN_vkQueueSubmit2 = c"vkQueueSubmit2KHR",
        set_name: vk::PFN_vkSetDebugUtilsObjectNameEXT = c"vkSetDebugUtilsObjectNameEXT",
        present: vk::PFN_vkQueuePresentKHR = c"vkQueuePresentKHR",
    }
}
