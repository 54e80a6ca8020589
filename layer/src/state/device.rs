//! The layer's state for each device.

use std::ptr;
use std::sync::Arc;

use ash::vk;

use super::registry::Registry;
use crate::features::code::CodeStore;
use crate::features::deferred::Deferred;
use crate::features::live::Live;
use crate::objects::Table;
use crate::shader::Mender;
use crate::shader::compiles::Compiles;
use crate::vulkan::functions::DeviceFunctions;
use crate::vulkan::owned::Next;

pub(crate) static DEVICES: Registry<Device> = Registry::new();

pub(crate) struct Device {
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub next: Next,
    /// `None` while the layer is disabled.
    pub mender: Option<Arc<Mender>>,
    pub code: Option<CodeStore>,
    pub live: Option<Live>,
    pub deferred: Option<Deferred>,
    pub table: Arc<Table>,
}

impl Device {
    pub(crate) fn needs_layouts(&self) -> bool {
        self.mender.as_ref().is_some_and(|mender| mender.rewriter.needs_layouts)
    }

    pub(crate) fn compiles(&self) -> Option<&Compiles> {
        self.mender.as_ref()?.account.compiles.as_ref()
    }

    /// Whether the layer may make one of the application's pipelines again.
    pub(crate) fn remakes(&self) -> bool {
        self.live.is_some() || self.deferred.is_some()
    }

    /// For an object that may be kept for that. It is then destroyed later and on another thread,
    /// where the application's callbacks may not be called.
    pub(crate) fn allocator<'a>(
        &self,
        given: *const vk::AllocationCallbacks<'a>,
    ) -> *const vk::AllocationCallbacks<'a> {
        if self.remakes() { ptr::null() } else { given }
    }
}

/// A device's state, with the next layer's function that `pick` chooses.
///
/// # Safety
/// `handle` is null, or a device, queue or command buffer that is alive for `'a`.
#[inline]
pub(crate) unsafe fn with_next<'a, F>(
    handle: impl vk::Handle,
    pick: impl FnOnce(&DeviceFunctions) -> Option<F>,
) -> Option<(&'a Device, F)> {
    // SAFETY: the caller's promise.
    let device = unsafe { DEVICES.get(handle) }?;
    Some((device, pick(&device.next.functions)?))
}
