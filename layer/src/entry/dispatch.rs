//! Which functions are hooked. For every other one the caller gets the next layer's own pointer.

use std::ffi::{CStr, c_char};

use ash::vk;

use crate::features::code;
use crate::hooks::{
    commands, device, generated, instance, kept, modules, names, offers, pipelines, saved,
    shader_objects,
};
use crate::process::settings::Settings;
use crate::state::device::DEVICES;
use crate::state::instance::INSTANCES;
use crate::vulkan::newer;

/// Defines a function that finds a hook by name. Each hook is checked against its Vulkan type.
macro_rules! hooks {
    ($(#[$doc:meta])* fn $table:ident { $($name:literal => $hook:path as $type:ty,)* }) => {
        $(#[$doc])*
        fn $table(name: &CStr) -> vk::PFN_vkVoidFunction {
            $(if name == $name {
                // SAFETY: the caller casts the pointer back to the type that goes with the name.
                return Some(unsafe { std::mem::transmute::<$type, unsafe extern "system" fn()>($hook) });
            })*
            None
        }
    };
}

hooks! {
    /// Answered even with no instance, as some layers ask for `vkCreateDevice`.
    fn global {
        c"vkGetInstanceProcAddr" => get_instance_proc_addr as vk::PFN_vkGetInstanceProcAddr,
        c"vkCreateInstance" => instance::create as vk::PFN_vkCreateInstance,
        c"vkCreateDevice" => device::create as vk::PFN_vkCreateDevice,
    }
}

hooks! {
    /// Like the next table, needed even while the layer is disabled.
    fn instance_upkeep {
        c"vkDestroyInstance" => instance::destroy as vk::PFN_vkDestroyInstance,
    }
}

hooks! {
    fn device_upkeep {
        c"vkGetDeviceProcAddr" => get_device_proc_addr as vk::PFN_vkGetDeviceProcAddr,
        c"vkDestroyDevice" => device::destroy as vk::PFN_vkDestroyDevice,
    }
}

hooks! {
    fn physical_device_hook {
        c"vkEnumerateDeviceExtensionProperties" => offers::enumerate_extensions as vk::PFN_vkEnumerateDeviceExtensionProperties,
        c"vkGetPhysicalDeviceFeatures" => offers::get_core_features as vk::PFN_vkGetPhysicalDeviceFeatures,
        c"vkGetPhysicalDeviceProperties" => offers::get_core_properties as vk::PFN_vkGetPhysicalDeviceProperties,
        c"vkGetPhysicalDeviceFeatures2" => offers::get_features as vk::PFN_vkGetPhysicalDeviceFeatures2,
        c"vkGetPhysicalDeviceFeatures2KHR" => offers::get_features_khr as vk::PFN_vkGetPhysicalDeviceFeatures2,
        c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR" => offers::get_matrices as vk::PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR,
        c"vkGetPhysicalDeviceProperties2" => saved::get_properties as vk::PFN_vkGetPhysicalDeviceProperties2,
        c"vkGetPhysicalDeviceProperties2KHR" => saved::get_properties_khr as vk::PFN_vkGetPhysicalDeviceProperties2,
    }
}

hooks! {
    fn device_hook {
        c"vkCreateShaderModule" => modules::create as vk::PFN_vkCreateShaderModule,
        c"vkDestroyShaderModule" => modules::destroy as vk::PFN_vkDestroyShaderModule,
        c"vkGetShaderModuleCreateInfoIdentifierEXT" => modules::get_identifier as vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT,
        c"vkGetShaderModuleIdentifierEXT" => modules::get_module_identifier as vk::PFN_vkGetShaderModuleIdentifierEXT,
        c"vkCreateDescriptorSetLayout" => kept::create_set_layout as vk::PFN_vkCreateDescriptorSetLayout,
        c"vkDestroyDescriptorSetLayout" => kept::destroy_set_layout as vk::PFN_vkDestroyDescriptorSetLayout,
        c"vkCreatePipelineLayout" => kept::create_layout as vk::PFN_vkCreatePipelineLayout,
        c"vkDestroyPipelineLayout" => kept::destroy_layout as vk::PFN_vkDestroyPipelineLayout,
        c"vkDestroyPipeline" => pipelines::destroy as vk::PFN_vkDestroyPipeline,
        c"vkCreateShadersEXT" => shader_objects::create as vk::PFN_vkCreateShadersEXT,
        c"vkCreateComputePipelines" => pipelines::create_compute as vk::PFN_vkCreateComputePipelines,
        c"vkCreateGraphicsPipelines" => pipelines::create_graphics as vk::PFN_vkCreateGraphicsPipelines,
        c"vkCreateRayTracingPipelinesKHR" => pipelines::create_ray_tracing as vk::PFN_vkCreateRayTracingPipelinesKHR,
        c"vkCreateRayTracingPipelinesNV" => pipelines::create_ray_tracing_nv as vk::PFN_vkCreateRayTracingPipelinesNV,
        c"vkGetPipelineKeyKHR" => saved::get_pipeline_key as newer::PFN_vkGetPipelineKeyKHR,
        c"vkCreatePipelineBinariesKHR" => saved::create_pipeline_binaries as newer::PFN_vkCreatePipelineBinariesKHR,
    }
}

hooks! {
    /// Only for live work.
    fn live_hook {
        c"vkDestroyShaderEXT" => shader_objects::destroy as vk::PFN_vkDestroyShaderEXT,
        c"vkAllocateCommandBuffers" => commands::allocate as vk::PFN_vkAllocateCommandBuffers,
        c"vkFreeCommandBuffers" => commands::free as vk::PFN_vkFreeCommandBuffers,
        c"vkDestroyCommandPool" => commands::destroy_pool as vk::PFN_vkDestroyCommandPool,
        c"vkBeginCommandBuffer" => commands::begin as vk::PFN_vkBeginCommandBuffer,
        c"vkEndCommandBuffer" => commands::end as vk::PFN_vkEndCommandBuffer,
        c"vkCmdBindShadersEXT" => commands::bind_shaders as vk::PFN_vkCmdBindShadersEXT,
        c"vkGetGeneratedCommandsMemoryRequirementsEXT" => generated::get_room as newer::PFN_vkGetGeneratedCommandsMemoryRequirementsEXT,
        c"vkCmdPreprocessGeneratedCommandsEXT" => generated::preprocess as newer::PFN_vkCmdPreprocessGeneratedCommandsEXT,
        c"vkCmdExecuteGeneratedCommandsEXT" => generated::execute as newer::PFN_vkCmdExecuteGeneratedCommandsEXT,
        c"vkCmdExecuteGeneratedCommandsNV" => generated::execute_nv as vk::PFN_vkCmdExecuteGeneratedCommandsNV,
        c"vkQueueSubmit" => commands::submit as vk::PFN_vkQueueSubmit,
        c"vkQueueSubmit2" => commands::submit2 as vk::PFN_vkQueueSubmit2,
        c"vkQueueSubmit2KHR" => commands::submit2_khr as vk::PFN_vkQueueSubmit2,
    }
}

hooks! {
    /// Only if pipelines may be made again.
    fn remaking_hook {
        c"vkCreateSamplerYcbcrConversion" => kept::create_conversion as vk::PFN_vkCreateSamplerYcbcrConversion,
        c"vkCreateSamplerYcbcrConversionKHR" => kept::create_conversion_khr as vk::PFN_vkCreateSamplerYcbcrConversion,
        c"vkDestroySamplerYcbcrConversion" => kept::destroy_conversion as vk::PFN_vkDestroySamplerYcbcrConversion,
        c"vkDestroySamplerYcbcrConversionKHR" => kept::destroy_conversion_khr as vk::PFN_vkDestroySamplerYcbcrConversion,
        c"vkCreateSampler" => kept::create_sampler as vk::PFN_vkCreateSampler,
        c"vkDestroySampler" => kept::destroy_sampler as vk::PFN_vkDestroySampler,
        c"vkCmdBindPipeline" => commands::bind_pipeline as vk::PFN_vkCmdBindPipeline,
    }
}

hooks! {
    /// Only while compiles are timed, as they are for live work.
    fn timing_hook {
        c"vkSetDebugUtilsObjectNameEXT" => names::set as vk::PFN_vkSetDebugUtilsObjectNameEXT,
        c"vkQueuePresentKHR" => commands::present as vk::PFN_vkQueuePresentKHR,
    }
}

hooks! {
    /// Only for live work, and for a check.
    fn render_pass_hook {
        c"vkCreateRenderPass" => kept::create_render_pass as vk::PFN_vkCreateRenderPass,
        c"vkCreateRenderPass2" => kept::create_render_pass2 as vk::PFN_vkCreateRenderPass2,
        c"vkCreateRenderPass2KHR" => kept::create_render_pass2_khr as vk::PFN_vkCreateRenderPass2,
        c"vkDestroyRenderPass" => kept::destroy_render_pass as vk::PFN_vkDestroyRenderPass,
    }
}

hooks! {
    /// Only for the code store, and for a check.
    fn code_hook {
        c"vkDestroyShaderEXT" => shader_objects::destroy as vk::PFN_vkDestroyShaderEXT,
        c"vkGetShaderBinaryDataEXT" => shader_objects::get_binary as vk::PFN_vkGetShaderBinaryDataEXT,
    }
}

fn optional_hook(settings: &Settings, has_store: bool, name: &CStr) -> vk::PFN_vkVoidFunction {
    let (is_live, is_checked) = (settings.live.is_some(), settings.is_instrumented());
    (live_hook(name).filter(|_| is_live))
        .or_else(|| remaking_hook(name).filter(|_| is_live || settings.may_defer()))
        .or_else(|| render_pass_hook(name).filter(|_| is_live || is_checked))
        .or_else(|| timing_hook(name).filter(|_| settings.times_compiles()))
        .or_else(|| code_hook(name).filter(|_| has_store || is_checked))
}

/// The hook stands in only for a function that the next layer has.
fn choose(hook: vk::PFN_vkVoidFunction, next: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    next.and(hook).or(next)
}

pub(crate) unsafe extern "system" fn get_instance_proc_addr(
    handle: vk::Instance,
    p_name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage.
    unsafe {
        let name = CStr::from_ptr(p_name);
        global(name).or_else(|| {
            let instance = INSTANCES.get(handle)?;
            let hook = instance.settings.and(physical_device_hook(name).or(device_hook(name)));
            let hook = hook.or_else(|| optional_hook(instance.settings?, code::is_wanted(), name));
            let hook = hook.or(instance_upkeep(name)).or(device_upkeep(name));
            choose(hook, (instance.link.get_instance_proc_addr)(handle, p_name))
        })
    }
}

/// The loader's way to physical-device functions that are newer than itself.
pub(crate) unsafe extern "system" fn get_physical_device_proc_addr(
    handle: vk::Instance,
    p_name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage.
    unsafe {
        let instance = INSTANCES.get(handle)?;
        let hook = instance.settings.and(physical_device_hook(CStr::from_ptr(p_name)));
        choose(hook, instance.link.get_proc_addr?(handle, p_name))
    }
}

pub(crate) unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    p_name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: valid usage.
    unsafe {
        let (device, name) = (DEVICES.get(handle)?, CStr::from_ptr(p_name));
        let hook = device.mender.as_ref().and(device_hook(name)).or(device_upkeep(name));
        let settings = device.mender.as_ref().map(|it| it.rewriter.gpu.settings);
        let hook = hook.or_else(|| optional_hook(settings?, device.code.is_some(), name));
        choose(hook, (device.get_proc_addr)(handle, p_name))
    }
}
