//! Shader modules.

use ash::prelude::VkResult;
use ash::vk;

use super::NO_NEXT;
use crate::common::batch::Identity;
use crate::features::mend::{Mender, Purpose};
use crate::state::device::with_next;
use crate::vulkan::chain::Copies;

/// Points `info`, the layer's own copy, at the code that the driver should get.
unsafe fn mend(
    mender: &Mender,
    info: &mut vk::ShaderModuleCreateInfo<'_>,
    copies: &mut Copies,
    purpose: Purpose,
) -> VkResult<Option<Identity>> {
    let original = (info.p_code, info.code_size);
    let install = |code| {
        (info.p_code, info.code_size) = copies.keep_code(code);
        Ok(())
    };
    // SAFETY: valid usage.
    unsafe { mender.mend(original, purpose, install) }
}

pub(crate) unsafe extern "system" fn create(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: valid usage, and the copies outlive the call.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.create_module) else {
            return NO_NEXT;
        };
        let Some(mender) = &device.mender else { return next(handle, info, allocator, out) };
        let (mut info, mut copies) = (*info, Copies::default());
        let identity = match mend(mender, &mut info, &mut copies, Purpose::Compile) {
            Ok(identity) => identity,
            Err(error) => {
                *out = vk::ShaderModule::null();
                return error;
            }
        };
        let _compiling = mender.compiling(identity);
        let result = next(handle, &info, allocator, out);
        if let (vk::Result::SUCCESS, Some(identity)) = (result, identity) {
            mender.remember(*out, identity);
        }
        result
    }
}

pub(crate) unsafe extern "system" fn destroy(
    handle: vk::Device,
    module: vk::ShaderModule,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.destroy_module) else { return };
        // First, since another thread may be given the handle as soon as it is free.
        if let Some(mender) = &device.mender {
            mender.forget(module);
        }
        next(handle, module, allocator);
    }
}

pub(crate) unsafe extern "system" fn get_identifier(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    out: *mut vk::ShaderModuleIdentifierEXT<'_>,
) {
    // SAFETY: valid usage, and the copies outlive the call.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.get_identifier) else { return };
        let (mut info, mut copies) = (*info, Copies::default());
        if let Some(mender) = &device.mender {
            // This call cannot fail, and only hashes the code. Compiling it will be refused.
            let _ = mend(mender, &mut info, &mut copies, Purpose::Query);
        }
        next(handle, &info, out);
    }
}
