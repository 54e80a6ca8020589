//! The names that a program gives its modules, pipelines and shader objects.

use ash::vk::{self, Handle};

use super::NO_NEXT;
use crate::process::guard::guard;
use crate::state::device::with_next;

pub(crate) unsafe extern "system" fn set(
    handle: vk::Device,
    info: *const vk::DebugUtilsObjectNameInfoEXT<'_>,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.set_name) else { return NO_NEXT };
        guard(|| {
            let (mender, compiles, info) =
                (device.mender.as_ref()?, device.compiles()?, info.as_ref()?);
            let name = info.object_name_as_c_str()?.to_string_lossy();
            if info.object_type == vk::ObjectType::SHADER_MODULE {
                let module = mender.modules.by_handle.get(Handle::from_raw(info.object_handle))?;
                compiles.name_module(module.seen.identity?.id, &name);
            } else {
                compiles.name_object(info.object_type, info.object_handle, &name);
            }
            Some(())
        });
        next(handle, info)
    }
}
