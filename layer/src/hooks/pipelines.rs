//! Creating and destroying pipelines.

use std::borrow::Cow;
use std::time::Instant;

use ash::vk::{self, Handle};

use super::NO_NEXT;
use crate::features::code;
use crate::features::live::AppHandle;
use crate::process::guard::guard;
use crate::shader::batch::Batch;
use crate::shader::{Mender, Purpose};
use crate::state::device::{Device, with_next};
use crate::vulkan::chain::{array, fill};
use crate::vulkan::functions::DeviceFunctions;
use crate::vulkan::recipe::Repeatable;
use crate::vulkan::stages::PipelineInfo;

/// Mends the stages, and has `compile` pass them on while they stand in the crash record.
unsafe fn create<Info: PipelineInfo + Repeatable, Next>(
    handle: vk::Device,
    pick: impl FnOnce(&DeviceFunctions) -> Option<Next>,
    (infos, count): (*const Info, u32),
    out: *mut vk::Pipeline,
    compile: impl FnOnce(&Device, Next, &Batch<Info>) -> vk::Result,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, pick) else { return NO_NEXT };
        let infos = array(infos, count);
        let Some(mender) = &device.mender else { return compile(device, next, &infos.into()) };
        let plan = guard(|| Some(device.deferred.as_ref()?.plan(infos))).flatten();
        let plan = plan.unwrap_or_default();
        match mender.mend_batch(infos, Purpose::Compile, !plan.is_empty()) {
            Ok(batch) => {
                let shaders = batch.stages.iter().map(|stage| stage.identity);
                let _compiling = mender.account.compiling(shaders);
                let timer = device.compiles().map(|compiles| (compiles, Instant::now()));
                let result = batch.in_evidence(|| compile(device, next, &batch));
                // The handles of a deferred call are yet to come.
                if let Some((compiles, start)) =
                    timer.filter(|_| result != vk::Result::OPERATION_DEFERRED_KHR)
                {
                    let (made, time) = (array(out, count), start.elapsed());
                    guard(|| compiles.add((&batch, made), |index| infos[index].libraries(), time));
                }
                note_errors(mender, &batch, result, array(out, count));
                let unoptimized = batch.unoptimized.iter().map(|&index| *out.add(index));
                for library in unoptimized.filter(|library| !library.is_null()) {
                    device.table.unoptimized.insert(library, ());
                }
                if let Some(live) = &device.live {
                    guard(|| live.adopt_pipelines(infos, &batch, array(out, count)));
                }
                device.deferred.as_ref().inspect(|it| it.adopt(array(out, count), plan));
                result
            }
            Err(error) => {
                fill(out, count, vk::Pipeline::null());
                error
            }
        }
    }
}

/// # Safety
/// The batch's infos are valid.
unsafe fn note_errors<Info: PipelineInfo>(
    mender: &Mender,
    batch: &Batch<Info>,
    result: vk::Result,
    made: &[vk::Pipeline],
) {
    for index in (0..made.len()).filter(|&index| result.as_raw() < 0 && made[index].is_null()) {
        mender.account.note_error(result, batch.stages_of(index).iter().map(|it| &it.seen));
        // SAFETY: the caller's promise.
        let flags = unsafe { batch.infos[index].flags() };
        // The driver has not looked at the later ones.
        if flags.contains(vk::PipelineCreateFlags2KHR::EARLY_RETURN_ON_FAILURE) {
            break;
        }
    }
}

/// Defines the hook for a kind of pipeline that the code store can hold.
macro_rules! storable {
    ($($name:ident: $info:ident),*) => {$(
        pub(crate) unsafe extern "system" fn $name(
            handle: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const vk::$info<'_>,
            allocator: *const vk::AllocationCallbacks<'_>,
            out: *mut vk::Pipeline,
        ) -> vk::Result {
            let infos = (infos.cast::<vk::$info<'static>>(), count);
            // SAFETY: valid usage.
            unsafe {
                create(handle, |next| next.$name, infos, out, |device, next, batch| {
                    let allocator = device.allocator(allocator).cast();
                    let cache = device.mender.as_ref().map_or(cache, |mender| mender.cache(cache));
                    let call = code::Call { next, device: handle, cache, allocator };
                    code::create(device.code.as_ref(), call, batch, out)
                })
            }
        }
    )*};
}

storable!(create_compute: ComputePipelineCreateInfo, create_graphics: GraphicsPipelineCreateInfo);

pub(crate) unsafe extern "system" fn create_ray_tracing_nv(
    handle: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoNV<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let infos = (infos.cast::<vk::RayTracingPipelineCreateInfoNV<'static>>(), count);
    let pick = |next: &DeviceFunctions| next.create_ray_tracing_nv;
    // SAFETY: valid usage.
    unsafe {
        create(handle, pick, infos, out, |device, next, batch| {
            device.code.as_ref().inspect(|code| code.not_covered("ray tracing"));
            next(handle, cache, count, batch.infos.as_ptr(), device.allocator(allocator), out)
        })
    }
}

pub(crate) unsafe extern "system" fn create_ray_tracing(
    handle: vk::Device,
    deferred: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let infos = (infos.cast::<vk::RayTracingPipelineCreateInfoKHR<'static>>(), count);
    let pick = |next: &DeviceFunctions| next.create_ray_tracing;
    let at_once = vk::DeferredOperationKHR::null();
    // SAFETY: valid usage.
    unsafe {
        create(handle, pick, infos, out, |device, next, batch| {
            device.code.as_ref().inspect(|code| code.not_covered("ray tracing"));
            let call = |how| {
                next(
                    handle,
                    how,
                    cache,
                    count,
                    batch.infos.as_ptr(),
                    device.allocator(allocator),
                    out,
                )
            };
            let may_defer = matches!(batch.infos, Cow::Borrowed(_)) && !device.remakes();
            if deferred == at_once || may_defer {
                return call(deferred);
            }
            // A deferred operation would read the copies after this call has freed them, and the
            // handles may be needed at once.
            match call(at_once) {
                vk::Result::SUCCESS => vk::Result::OPERATION_NOT_DEFERRED_KHR,
                other => other,
            }
        })
    }
}

pub(crate) unsafe extern "system" fn destroy(
    handle: vk::Device,
    pipeline: vk::Pipeline,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.destroy_pipeline) else { return };
        device.table.unoptimized.remove(pipeline);
        device.compiles().inspect(|compiles| compiles.forget(pipeline));
        device.code.as_ref().inspect(|code| code.forget_pipeline(pipeline));
        device.deferred.as_ref().inspect(|deferred| deferred.release(pipeline));
        if !device.live.as_ref().is_some_and(|live| live.release(AppHandle::Pipeline(pipeline))) {
            next(handle, pipeline, device.allocator(allocator));
        }
    }
}
