//! The least that makes a layer. It serves one instance and one device at a time, which is all that
//! the tests make.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::Mutex;

use ash::vk;

use crate::{Fault, has};

static INSTANCE: Mutex<Option<(vk::Instance, vk::PFN_vkGetInstanceProcAddr)>> = Mutex::new(None);
static GET_FEATURES: Mutex<Option<vk::PFN_vkGetPhysicalDeviceFeatures2>> = Mutex::new(None);
static GET_CORE_FEATURES: Mutex<Option<vk::PFN_vkGetPhysicalDeviceFeatures>> = Mutex::new(None);
static DEVICE: Mutex<Option<vk::PFN_vkGetDeviceProcAddr>> = Mutex::new(None);

/// `VkLayerInstanceLink` and `VkLayerDeviceLink`. Only a device's has this last member.
#[repr(C)]
#[derive(Clone, Copy)]
struct Link {
    next: *mut Link,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// The start of `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LinkInfo {
    structure: vk::StructureType,
    next: *mut LinkInfo,
    function: u32,
    link: *mut Link,
}

/// Takes this layer's link out of the loader's chain.
unsafe fn take_link(chain: *const c_void, structure: vk::StructureType) -> Link {
    let mut info = chain.cast::<LinkInfo>().cast_mut();
    // SAFETY: the loader always chains a link, which layers are meant to advance.
    unsafe {
        while (*info).structure != structure || (*info).function != 0 {
            info = (*info).next;
        }
        let link = *(*info).link;
        (*info).link = link.next;
        link
    }
}

fn erased(function: *const ()) -> vk::PFN_vkVoidFunction {
    // SAFETY: callers pass functions, and the loader casts each back by its name.
    unsafe { transmute(function) }
}

#[unsafe(export_name = "imitation_GetInstanceProcAddr")]
unsafe extern "system" fn instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a C string, and an instance that the next layer knows.
    unsafe {
        match CStr::from_ptr(name).to_bytes() {
            b"vkGetInstanceProcAddr" => erased(instance_function as _),
            b"vkCreateInstance" => erased(create_instance as _),
            b"vkCreateDevice" => erased(create_device as _),
            b"vkGetPhysicalDeviceFeatures" => erased(get_core_features as _),
            b"vkGetPhysicalDeviceFeatures2" => erased(get_features as _),
            _ => { *INSTANCE.lock().unwrap() }?.1(instance, name),
        }
    }
}

#[unsafe(export_name = "imitation_GetDeviceProcAddr")]
unsafe extern "system" fn device_function(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a C string, and a device that the next layer knows.
    unsafe {
        match CStr::from_ptr(name).to_bytes() {
            b"vkGetDeviceProcAddr" => erased(device_function as _),
            b"vkCreateGraphicsPipelines" => erased(create_graphics_pipelines as _),
            b"vkCreateShaderModule" => erased(create_shader_module as _),
            _ => { *DEVICE.lock().unwrap() }?(device, name),
        }
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the arguments are the loader's, passed on to the function of this name.
    unsafe {
        let next = take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO)
            .get_instance_proc_addr;
        let create: vk::PFN_vkCreateInstance =
            transmute(next(vk::Instance::null(), c"vkCreateInstance".as_ptr()));
        let result = create(info, allocator, instance);
        *INSTANCE.lock().unwrap() = Some((*instance, next));
        // Asked now, since later the loader answers with the top layer's function.
        let get_features = next(*instance, c"vkGetPhysicalDeviceFeatures2".as_ptr());
        *GET_FEATURES.lock().unwrap() = transmute::<
            vk::PFN_vkVoidFunction,
            Option<vk::PFN_vkGetPhysicalDeviceFeatures2>,
        >(get_features);
        let get_features = next(*instance, c"vkGetPhysicalDeviceFeatures".as_ptr());
        *GET_CORE_FEATURES.lock().unwrap() = transmute::<
            vk::PFN_vkVoidFunction,
            Option<vk::PFN_vkGetPhysicalDeviceFeatures>,
        >(get_features);
        result
    }
}

unsafe extern "system" fn get_features(
    physical: vk::PhysicalDevice,
    features: *mut vk::PhysicalDeviceFeatures2,
) {
    let next = GET_FEATURES.lock().unwrap().expect("the tests use Vulkan 1.1 or later");
    // SAFETY: the arguments are the loader's, passed on to the function of this name.
    unsafe {
        next(physical, features);
        hide(&mut (*features).features);
    }
}

unsafe extern "system" fn get_core_features(
    physical: vk::PhysicalDevice,
    features: *mut vk::PhysicalDeviceFeatures,
) {
    let next = GET_CORE_FEATURES.lock().unwrap().expect("every driver has it");
    // SAFETY: the arguments are the loader's, passed on to the function of this name.
    unsafe {
        next(physical, features);
        hide(&mut *features);
    }
}

fn hide(features: &mut vk::PhysicalDeviceFeatures) {
    if has(Fault::NoInt16) {
        features.shader_int16 = vk::FALSE;
    }
    if has(Fault::NoDistances) {
        (features.shader_clip_distance, features.shader_cull_distance) = (vk::FALSE, vk::FALSE);
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    let (instance, _) = INSTANCE.lock().unwrap().expect("an instance comes before a device");
    // SAFETY: the arguments are the loader's, passed on to the function of this name.
    unsafe {
        let asked = (*info).p_enabled_features.as_ref().copied().unwrap_or_default();
        if has(Fault::NoDistances) && asked.shader_clip_distance | asked.shader_cull_distance != 0 {
            return vk::Result::ERROR_FEATURE_NOT_PRESENT;
        }
        let link = take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        *DEVICE.lock().unwrap() = link.get_device_proc_addr;
        let create: vk::PFN_vkCreateDevice =
            transmute((link.get_instance_proc_addr)(instance, c"vkCreateDevice".as_ptr()));
        create(physical, info, allocator, device)
    }
}

unsafe extern "system" fn create_shader_module(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    module: *mut vk::ShaderModule,
) -> vk::Result {
    let next = DEVICE.lock().unwrap().expect("a device comes before a module");
    // SAFETY: the arguments are the application's, passed on to the function of this name with
    // other code.
    unsafe {
        let code = crate::spoil(std::slice::from_raw_parts((*info).p_code, (*info).code_size / 4));
        let Some(code) = code else { return vk::Result::ERROR_UNKNOWN };
        let create: vk::PFN_vkCreateShaderModule =
            transmute(next(device, c"vkCreateShaderModule".as_ptr()));
        create(device, &(*info).code(&code), allocator, module)
    }
}

unsafe extern "system" fn create_graphics_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    let next = DEVICE.lock().unwrap().expect("a device comes before a pipeline");
    // SAFETY: the arguments are the application's, which creates one whole pipeline at a time.
    unsafe {
        let stages = std::slice::from_raw_parts((*infos).p_stages, (*infos).stage_count as usize);
        if has(Fault::NeedsFragmentStage)
            && stages.iter().all(|it| it.stage != vk::ShaderStageFlags::FRAGMENT)
        {
            *pipelines = vk::Pipeline::null();
            return vk::Result::ERROR_UNKNOWN;
        }
        let create: vk::PFN_vkCreateGraphicsPipelines =
            transmute(next(device, c"vkCreateGraphicsPipelines".as_ptr()));
        create(device, cache, count, infos, allocator, pipelines)
    }
}
