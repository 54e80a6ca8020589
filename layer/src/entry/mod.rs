//! Where the loader enters: its layer interface, version 2, as `vk_layer.h` declares it.

mod dispatch;
mod unwind;

use std::ffi::c_void;

use ash::vk;

use crate::process::guard;
use crate::vulkan::link::GetPhysicalDeviceProcAddr;

const INTERFACE_VERSION: u32 = 2;
const NEGOTIATE_INTERFACE_STRUCT: u32 = 1;

#[repr(C)]
struct Negotiation {
    s_type: u32,
    p_next: *mut c_void,
    version: u32,
    get_instance_proc_addr: Option<vk::PFN_vkGetInstanceProcAddr>,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
    get_physical_device_proc_addr: Option<GetPhysicalDeviceProcAddr>,
}

/// The library's only export.
#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
unsafe extern "system" fn negotiate(offer: *mut Negotiation) -> vk::Result {
    // SAFETY: the loader passes its own struct, to be filled in.
    let Some(offer) = (unsafe { offer.as_mut() }) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    if offer.s_type != NEGOTIATE_INTERFACE_STRUCT || offer.version < INTERFACE_VERSION {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    guard::take_over_panics();
    offer.version = INTERFACE_VERSION;
    offer.get_instance_proc_addr = Some(dispatch::get_instance_proc_addr);
    offer.get_device_proc_addr = Some(dispatch::get_device_proc_addr);
    offer.get_physical_device_proc_addr = Some(dispatch::get_physical_device_proc_addr);
    vk::Result::SUCCESS
}
