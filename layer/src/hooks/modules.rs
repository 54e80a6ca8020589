//! Shader modules.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

use super::NO_NEXT;
use crate::process::evidence;
use crate::shader::seen::{Module, Seen};
use crate::shader::{Mender, Purpose, spoil};
use crate::state::device::with_next;
use crate::vulkan::chain::Copies;

/// Points `info`, the layer's own copy, at the code that the driver should get.
unsafe fn mend(
    mender: &Mender,
    info: &mut vk::ShaderModuleCreateInfo<'_>,
    copies: &mut Copies,
    purpose: Purpose,
) -> VkResult<Seen> {
    let original = (info.p_code, info.code_size);
    let install = |code| {
        (info.p_code, info.code_size) = copies.keep_code(code);
        Ok(())
    };
    // SAFETY: valid usage.
    unsafe { mender.receive(original, None, purpose, install) }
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
        let seen = match mend(mender, &mut info, &mut copies, Purpose::Compile) {
            Ok(seen) => seen,
            Err(error) => {
                *out = vk::ShaderModule::null();
                return error;
            }
        };
        let _compiling = mender.account.compiling(seen.identity);
        let result = evidence::holding(seen.exhibit(), || next(handle, &info, allocator, out));
        mender.account.note_error(result, [&seen].into_iter());
        if result == vk::Result::SUCCESS && (seen.identity.is_some() || seen.source.is_some()) {
            mender
                .modules
                .by_handle
                .insert(*out, Arc::new(Module { seen, is_counted: false.into() }));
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
        device.mender.as_ref().map(|mender| mender.modules.by_handle.remove(module));
        next(handle, module, allocator);
    }
}

/// A module that awaits its pipeline is never compiled as it is. Its identifier could only find
/// what a run with other settings left in a cache, so the application gets one that finds nothing.
pub(crate) unsafe extern "system" fn get_module_identifier(
    handle: vk::Device,
    module: vk::ShaderModule,
    out: *mut vk::ShaderModuleIdentifierEXT<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.get_module_identifier) else {
            return;
        };
        next(handle, module, out);
        let known = device.mender.as_ref().and_then(|mender| mender.modules.by_handle.get(module));
        if known.is_some_and(|it| it.seen.awaits_pipeline) {
            spoil(&mut (*out).identifier);
        }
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
        // This call cannot fail, and only hashes the code. Compiling it will be refused.
        let seen = (device.mender.as_ref())
            .and_then(|mender| mend(mender, &mut info, &mut copies, Purpose::Query).ok());
        next(handle, &info, out);
        if seen.is_some_and(|it| it.awaits_pipeline) {
            spoil(&mut (*out).identifier);
        }
    }
}
