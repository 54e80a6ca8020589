//! The layer's state for each device.

use std::sync::Arc;

use ash::vk;

use super::registry::Registry;
use crate::common::table::Table;
use crate::features::code::CodeStore;
use crate::features::mend::Mender;
use crate::vulkan::functions::DeviceFunctions;

pub(crate) static DEVICES: Registry<Device> = Registry::new();

pub(crate) struct Device {
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub next: DeviceFunctions,
    /// `None` while the layer is disabled.
    pub mender: Option<Mender>,
    pub code: Option<CodeStore>,
    pub table: Arc<Table>,
}

impl Device {
    pub(crate) fn needs_layouts(&self) -> bool {
        self.mender.as_ref().is_some_and(|mender| mender.rewriter.needs_layouts)
    }
}

/// A device's state, with the next layer's function that `pick` chooses.
///
/// # Safety
/// `handle` is null or alive for `'a`.
pub(crate) unsafe fn with_next<'a, F>(
    handle: vk::Device,
    pick: impl FnOnce(&DeviceFunctions) -> Option<F>,
) -> Option<(&'a Device, F)> {
    // SAFETY: the caller's promise.
    let device = unsafe { DEVICES.get(handle) }?;
    Some((device, pick(&device.next)?))
}
