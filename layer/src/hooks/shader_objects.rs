//! `VK_EXT_shader_object`.

use std::borrow::Cow;

use ash::vk;

use super::NO_NEXT;
use crate::common::guard::guard;
use crate::features::live::Key;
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
        device.code.as_ref().inspect(|code| code.not_covered("shader objects"));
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
                let _compiling = mender.compiling(batch.stages.iter().map(|it| it.identity));
                let result = next(handle, count, batch.infos.as_ptr(), allocator, out);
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
        device.live.as_ref().map(|live| live.release(Key::Object(shader)));
        next(handle, shader, allocator);
    }
}
