//! `VK_EXT_shader_object`.

use std::borrow::Cow;

use ash::vk;

use super::NO_NEXT;
use crate::features::mend::Purpose;
use crate::state::device::with_next;
use crate::vulkan::chain::{Copies, array, fill};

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
        let originals = array(infos, count);
        let (mut infos, mut copies, mut shaders) =
            (Cow::from(originals), Copies::default(), vec![]);
        for (index, info) in originals.iter().enumerate() {
            if info.code_type != vk::ShaderCodeTypeEXT::SPIRV {
                continue;
            }
            let install = |code| {
                let (info, (code, size)) = (&mut infos.to_mut()[index], copies.keep_code(code));
                (info.p_code, info.code_size) = (code.cast(), size);
                Ok(())
            };
            match mender.mend((info.p_code.cast(), info.code_size), Purpose::Compile, install) {
                Ok(identity) => shaders.extend(identity),
                Err(error) => {
                    fill(out, count, vk::ShaderEXT::null());
                    return error;
                }
            }
        }
        let _compiling = mender.compiling(shaders);
        next(handle, count, infos.as_ptr(), allocator, out)
    }
}
