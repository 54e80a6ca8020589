//! Creating and destroying an instance.

use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use ash::{khr, vk};

use crate::features::code;
use crate::process::guard::guard;
use crate::process::settings::Settings;
use crate::state::instance::{INSTANCES, Instance};
use crate::vulkan::chain::array;
use crate::vulkan::functions::{InstanceFunctions, functions};
use crate::vulkan::link::{self, GetPhysicalDeviceProcAddr};
use crate::vulkan::request::names;

pub(crate) unsafe extern "system" fn create(
    info: *const vk::InstanceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::Instance,
) -> vk::Result {
    functions! {
        struct Global {
            create_instance: vk::PFN_vkCreateInstance = c"vkCreateInstance",
        }
    }
    // SAFETY: valid usage, and the loader built the chain.
    unsafe {
        let mut info = *info;
        let tag = vk::StructureType::LOADER_INSTANCE_CREATE_INFO;
        let Some(link) = link::advance(info.p_next, tag) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let find = |handle, name: &CStr| (link.get_instance_proc_addr)(handle, name.as_ptr());
        let Some(create) = Global::load(|name| find(vk::Instance::null(), name)).create_instance
        else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let settings = guard(Settings::get).flatten();
        let application = info.p_application_info.as_ref().copied().unwrap_or_default();

        // Rules name drivers, and under Vulkan 1.0 only this extension can ask for a driver's name.
        // The loader emulates it for a driver that lacks it.
        let (first, count) = (info.pp_enabled_extension_names, info.enabled_extension_count);
        let properties2 = khr::get_physical_device_properties2::NAME;
        let extensions;
        if settings.is_some()
            && application.api_version < vk::API_VERSION_1_1
            && !names(first, count).any(|name| name == properties2)
        {
            extensions = [array(first, count), &[properties2.as_ptr()]].concat();
            info = info.enabled_extension_names(&extensions);
        }

        // Pipeline binaries, device addresses and many edits need Vulkan 1.1, which takes nothing away.
        let raised = application.api_version(vk::API_VERSION_1_1);
        let is_raised = application.api_version < raised.api_version
            && settings
                .is_some_and(|it| it.may_check() || it.replacements.is_some() || code::is_wanted());
        if is_raised {
            info = info.application_info(&raised);
        }

        let result = create(&info, allocator, out);
        if result == vk::Result::SUCCESS {
            let handle = *out;
            // A loader older than a physical-device function gives it only by the second way.
            let newer: Option<GetPhysicalDeviceProcAddr> = link.get_proc_addr;
            let find_newer = |name: &CStr| newer?(handle, name.as_ptr());
            let instance = Instance {
                handle,
                link,
                next: InstanceFunctions::load(|name| {
                    find(handle, name).or_else(|| find_newer(name))
                }),
                settings,
                api_version: application.api_version.max(match is_raised {
                    true => raised.api_version,
                    false => vk::API_VERSION_1_0,
                }),
                application: text(application.p_application_name),
                engine: text(application.p_engine_name),
                adapters: Mutex::default(),
            };
            INSTANCES.insert(handle, instance);
        }
        result
    }
}

pub(crate) unsafe extern "system" fn destroy(
    handle: vk::Instance,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        if let Some(destroy) = INSTANCES.remove(handle).and_then(|it| it.next.destroy_instance) {
            destroy(handle, allocator);
        }
    }
}

/// # Safety
/// `string` is null or a C string.
unsafe fn text(string: *const c_char) -> String {
    if string.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into()
}
