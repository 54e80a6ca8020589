//! Command buffers and queues. These are hooked only for live work, binds for a check too, and presents for the log.

use std::ptr;

use ash::vk;

use super::NO_NEXT;
use crate::features::live::Live;
use crate::process::guard::guard;
use crate::state::device::with_next;
use crate::vulkan::chain::array;
use crate::vulkan::functions::DeviceFunctions;

/// The next layer's function, and the live work of the device that `handle` belongs to.
///
/// # Safety
/// `handle` is alive for `'a`.
#[inline]
pub(super) unsafe fn with_live<'a, F>(
    handle: impl vk::Handle,
    pick: impl FnOnce(&DeviceFunctions) -> Option<F>,
) -> Option<(Option<&'a Live>, F)> {
    // SAFETY: the caller's promise.
    unsafe { with_next(handle, pick) }.map(|(device, next)| (device.live.as_ref(), next))
}

pub(crate) unsafe extern "system" fn bind_pipeline(
    commands: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    // SAFETY: valid usage. A variant lives for as long as a command buffer can hold it.
    unsafe {
        let Some((device, next)) = with_next(commands, |next| next.bind_pipeline) else { return };
        let given = match (&device.live, &device.deferred) {
            (Some(live), _) => live.bind_pipeline(commands, point, pipeline),
            (_, Some(deferred)) => deferred.bind(pipeline),
            _ => pipeline,
        };
        next(commands, point, given);
    }
}

pub(crate) unsafe extern "system" fn bind_shaders(
    commands: vk::CommandBuffer,
    count: u32,
    stages: *const vk::ShaderStageFlags,
    shaders: *const vk::ShaderEXT,
) {
    // No stage may be named twice, and each has a bit.
    let mut room = [vk::ShaderEXT::null(); u32::BITS as usize];
    // SAFETY: as in `bind_pipeline`.
    unsafe {
        let Some((live, next)) = with_live(commands, |next| next.bind_shaders) else { return };
        let (Some(live), Some(swapped)) = (live, room.get_mut(..count as usize)) else {
            return next(commands, count, stages, shaders);
        };
        // Null stands for as many null handles.
        swapped.iter_mut().zip(array(shaders, count)).for_each(|(to, from)| *to = *from);
        live.bind_objects(commands, array(stages, count), swapped);
        next(commands, count, stages, if shaders.is_null() { ptr::null() } else { room.as_ptr() });
    }
}

pub(crate) unsafe extern "system" fn allocate(
    handle: vk::Device,
    info: *const vk::CommandBufferAllocateInfo<'_>,
    out: *mut vk::CommandBuffer,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((live, next)) = with_live(handle, |next| next.allocate_commands) else {
            return NO_NEXT;
        };
        let result = next(handle, info, out);
        if let (Some(live), vk::Result::SUCCESS) = (live, result) {
            live.allocated((*info).command_pool, array(out, (*info).command_buffer_count));
        }
        result
    }
}

pub(crate) unsafe extern "system" fn free(
    handle: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((live, next)) = with_live(handle, |next| next.free_commands) else { return };
        live.inspect(|live| live.freeing(array(buffers, count)));
        next(handle, pool, count, buffers);
    }
}

pub(crate) unsafe extern "system" fn destroy_pool(
    handle: vk::Device,
    pool: vk::CommandPool,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((live, next)) = with_live(handle, |next| next.destroy_pool) else { return };
        live.inspect(|live| live.destroying(pool));
        next(handle, pool, allocator);
    }
}

pub(crate) unsafe extern "system" fn begin(
    commands: vk::CommandBuffer,
    info: *const vk::CommandBufferBeginInfo<'_>,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((live, next)) = with_live(commands, |next| next.begin_commands) else {
            return NO_NEXT;
        };
        let result = next(commands, info);
        live.inspect(|live| live.begun(commands));
        result
    }
}

pub(crate) unsafe extern "system" fn end(commands: vk::CommandBuffer) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((live, next)) = with_live(commands, |next| next.end_commands) else {
            return NO_NEXT;
        };
        live.inspect(|live| live.ending(commands));
        next(commands)
    }
}

/// Defines hooks that only count a queue's calls.
macro_rules! counted {
    ($($name:ident($($argument:ident: $type:ty),*) => $count:ident;)*) => {$(
        pub(crate) unsafe extern "system" fn $name(queue: vk::Queue, $($argument: $type),*) -> vk::Result {
            // SAFETY: valid usage.
            unsafe {
                let Some((live, next)) = with_live(queue, |next| next.$name) else { return NO_NEXT };
                live.inspect(|live| live.$count());
                next(queue, $($argument),*)
            }
        }
    )*};
}

counted! {
    submit(count: u32, infos: *const vk::SubmitInfo<'_>, fence: vk::Fence) => submitted;
    submit2(count: u32, infos: *const vk::SubmitInfo2<'_>, fence: vk::Fence) => submitted;
    submit2_khr(count: u32, infos: *const vk::SubmitInfo2<'_>, fence: vk::Fence) => submitted;
}

pub(crate) unsafe extern "system" fn present(
    queue: vk::Queue,
    info: *const vk::PresentInfoKHR<'_>,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(queue, |next| next.present) else { return NO_NEXT };
        device.live.as_ref().inspect(|live| live.presented());
        guard(|| device.compiles().inspect(|compiles| compiles.presented()));
        next(queue, info)
    }
}
