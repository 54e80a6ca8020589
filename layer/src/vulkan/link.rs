//! The links by which the loader joins one layer to the next, as `vk_layer.h` declares them.

use std::ffi::{c_char, c_void};

use ash::vk;

use super::chain;

pub(crate) type GetPhysicalDeviceProcAddr =
    unsafe extern "system" fn(vk::Instance, *const c_char) -> vk::PFN_vkVoidFunction;

const LAYER_LINK_INFO: u32 = 0;

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`.
#[repr(C)]
struct Links<F> {
    rest: *mut Self,
    first: Link<F>,
}

/// One layer's way to the next.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Link<F> {
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// Looks up physical-device functions in an instance's link, device functions in a device's.
    pub get_proc_addr: F,
}

/// `VkLayerDeviceCreateInfo`, and the start of `VkLayerInstanceCreateInfo`.
#[repr(C)]
struct LinkInfo<F> {
    s_type: vk::StructureType,
    p_next: *const c_void,
    function: u32,
    links: *mut Links<F>,
}

const _: () =
    assert!(size_of::<LinkInfo<vk::PFN_vkGetDeviceProcAddr>>() == chain::DEVICE_LINK_SIZE);

/// Takes this layer's link from a create info's chain, and leaves the next layer's in its place.
///
/// # Safety
/// `head` is the chain that the loader built, and `F` suits `tag`.
pub(crate) unsafe fn advance<F: Copy>(
    head: *const c_void,
    tag: vk::StructureType,
) -> Option<Link<F>> {
    // SAFETY: structs with this tag are the loader's, and layers are meant to write to them.
    unsafe {
        let info = chain::walk(head)
            .filter(|(found, _)| *found == tag)
            .map(|(_, info)| info.cast::<LinkInfo<F>>())
            .find(|&info| (*info).function == LAYER_LINK_INFO)?;
        let links = (*info).links.as_ref()?;
        (*info).links = links.rest;
        Some(links.first)
    }
}
