//! `VK_EXT_shader_object`.

use ash::vk;

use super::NO_NEXT;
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
        match mender.mend_objects(array(infos.cast(), count)) {
            Ok(batch) => {
                let _compiling = mender.compiling(batch.stages.iter().map(|it| it.identity));
                next(handle, count, batch.infos.as_ptr(), allocator, out)
            }
            Err(error) => {
                fill(out, count, vk::ShaderEXT::null());
                error
            }
        }
    }
}
