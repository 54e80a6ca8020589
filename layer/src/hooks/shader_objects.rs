//! `VK_EXT_shader_object`.

use std::borrow::Cow;
use std::ffi::c_void;
use std::slice;
use std::time::Instant;

use ash::vk::{self, Handle};

use super::NO_NEXT;
use crate::features::live::AppHandle;
use crate::process::guard::guard;
use crate::shader::spoil;
use crate::state::device::with_next;
use crate::vulkan::chain::{array, fill};

pub(crate) unsafe extern "system" fn create(
    handle: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::ShaderEXT,
) -> vk::Result {
    // SAFETY: valid usage, and the copies outlive the call.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.create_shaders) else {
            return NO_NEXT;
        };
        let Some(mender) = &device.mender else {
            return next(handle, count, infos, allocator, out);
        };
        let mut infos = Cow::from(array(infos.cast::<vk::ShaderCreateInfoEXT<'static>>(), count));
        // Linked objects can be bound only together, and live work swaps one at a time.
        if device.live.is_some() {
            infos
                .to_mut()
                .iter_mut()
                .for_each(|it| it.flags &= !vk::ShaderCreateFlagsEXT::LINK_STAGE);
        }
        match mender.mend_objects(&infos) {
            Ok(batch) => {
                let _compiling =
                    mender.account.compiling(batch.stages.iter().map(|it| it.identity));
                let timer = device.compiles().map(|compiles| (compiles, Instant::now()));
                let result = batch.in_evidence(|| match &device.code {
                    Some(code) => code.create_objects(&batch, allocator.cast(), out),
                    None => next(handle, count, batch.infos.as_ptr(), allocator, out),
                });
                if let Some((compiles, start)) = timer {
                    let (made, time) = (array(out, count), start.elapsed());
                    guard(|| compiles.add((&batch, made), |_| &[], time));
                }
                let failed = batch.stages.iter().filter(|it| (*out.add(it.pipeline)).is_null());
                mender.account.note_error(result, failed.map(|it| &it.seen));
                if let Some(live) = &device.live {
                    guard(|| live.adopt_objects(&infos, &batch, array(out, count)));
                }
                result
            }
            Err(error) => {
                fill(out, count, vk::ShaderEXT::null());
                error
            }
        }
    }
}

pub(crate) unsafe extern "system" fn destroy(
    handle: vk::Device,
    shader: vk::ShaderEXT,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.destroy_shader) else { return };
        device.live.as_ref().map(|live| live.release(AppHandle::Object(shader)));
        let _its_code = device.code.as_ref().and_then(|code| code.forget_object(shader));
        next(handle, shader, allocator);
    }
}

pub(crate) unsafe extern "system" fn get_binary(
    handle: vk::Device,
    shader: vk::ShaderEXT,
    size: *mut usize,
    out: *mut c_void,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.get_shader_binary) else {
            return NO_NEXT;
        };
        let given =
            device.code.as_ref().and_then(|code| code.give_original(shader, &mut *size, out));
        let result = given.unwrap_or_else(|| next(handle, shader, size, out));
        // It holds an address of this run's. A driver turns it down by its header, and gets the SPIR-V.
        let is_checked = device.mender.as_ref().is_some_and(|it| it.is_checked());
        if is_checked && result == vk::Result::SUCCESS && !out.is_null() {
            spoil(slice::from_raw_parts_mut(out.cast(), vk::UUID_SIZE.min(*size)));
        }
        result
    }
}
