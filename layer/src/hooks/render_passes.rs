//! Render passes, which live work needs for as long as it may rebuild a pipeline that had one.

use std::sync::Arc;

use ash::vk;

use super::NO_NEXT;
use crate::objects::RenderPass;
use crate::state::device::with_next;
use crate::vulkan::chain::array;
use crate::vulkan::recipe::Subpass;

/// The two kinds of create info have the same members, of other types.
macro_rules! create {
    ($($name:ident($info:ty);)*) => {$(
        pub(crate) unsafe extern "system" fn $name(
            handle: vk::Device,
            info: *const $info,
            allocator: *const vk::AllocationCallbacks<'_>,
            out: *mut vk::RenderPass,
        ) -> vk::Result {
            // SAFETY: valid usage, and `destroy` leaves the handle to the table.
            unsafe {
                let Some((device, next)) = with_next(handle, |next| next.$name) else {
                    return NO_NEXT;
                };
                let result = next(handle, info, device.allocator(allocator), out);
                if result == vk::Result::SUCCESS
                    && let Some(_held) = device.hold(*out, device.next.destroy_render_pass)
                {
                    let subpasses = array((*info).p_subpasses, (*info).subpass_count).iter().map(|it| {
                        let colors = array(it.p_color_attachments, it.color_attachment_count);
                        let depth = it.p_depth_stencil_attachment.as_ref();
                        Subpass {
                            has_color: colors.iter().any(|it| it.attachment != vk::ATTACHMENT_UNUSED),
                            has_depth: depth.is_some_and(|it| it.attachment != vk::ATTACHMENT_UNUSED),
                        }
                    });
                    let pass = RenderPass { subpasses: subpasses.collect(), _held };
                    device.table.render_passes.insert(*out, Arc::new(pass));
                }
                result
            }
        }
    )*};
}

create! {
    create_render_pass(vk::RenderPassCreateInfo<'_>);
    create_render_pass2(vk::RenderPassCreateInfo2<'_>);
    create_render_pass2_khr(vk::RenderPassCreateInfo2<'_>);
}

pub(crate) unsafe extern "system" fn destroy(
    handle: vk::Device,
    pass: vk::RenderPass,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.destroy_render_pass) else {
            return;
        };
        if device.table.render_passes.remove(pass).is_none() {
            next(handle, pass, device.allocator(allocator));
        }
    }
}
