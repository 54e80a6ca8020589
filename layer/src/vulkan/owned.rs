//! Objects that are the layer's to destroy.

use std::ptr;

use ash::prelude::VkResult;
use ash::vk;

use super::functions::DeviceFunctions;

pub(crate) type Destroy<H> =
    unsafe extern "system" fn(vk::Device, H, *const vk::AllocationCallbacks<'_>);

/// A handle that is destroyed on drop. It was made with no allocation callbacks.
pub(crate) struct Owned<H: Copy> {
    pub handle: H,
    device: vk::Device,
    destroy: Option<Destroy<H>>,
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy {
            // SAFETY: the promise made to `Next::own`.
            unsafe { destroy(self.device, self.handle, ptr::null()) };
        }
    }
}

/// A device as the next layer shows it. It is used only while the device lives.
#[derive(Clone, Copy, Default)]
pub(crate) struct Next {
    pub device: vk::Device,
    pub functions: DeviceFunctions,
}

impl Next {
    /// # Safety
    /// Nothing else destroys `handle`, and the result is dropped before the device is destroyed.
    pub(crate) unsafe fn own<H: Copy>(&self, handle: H, destroy: Option<Destroy<H>>) -> Owned<H> {
        Owned { handle, device: self.device, destroy }
    }

    /// A module for the length of one call.
    pub(crate) fn module(&self, code: &[u32]) -> VkResult<Owned<vk::ShaderModule>> {
        let create = self.functions.create_module.ok_or(vk::Result::ERROR_UNKNOWN)?;
        let (info, mut module) = (vk::ShaderModuleCreateInfo::default().code(code), <_>::default());
        // SAFETY: the info borrows the code, and the new handle has no other owner.
        unsafe {
            create(self.device, &info, ptr::null(), &mut module).result()?;
            Ok(self.own(module, self.functions.destroy_module))
        }
    }
}
