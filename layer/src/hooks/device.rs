//! Creating and destroying a device.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;

use crate::features::code::{CodeStore, Prepared};
use crate::features::deferred::Deferred;
use crate::features::live::Live;
use crate::objects::Table;
use crate::process::guard::guard;
use crate::shader::Mender;
use crate::shader::rewriter::Rewriter;
use crate::state::device::{DEVICES, Device};
use crate::state::instance::INSTANCES;
use crate::vulkan::functions::{DeviceFunctions, functions};
use crate::vulkan::link;
use crate::vulkan::owned::Next;
use crate::vulkan::request::DeviceRequest;

pub(crate) unsafe extern "system" fn create(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::Device,
) -> vk::Result {
    functions! {
        struct Creator {
            create_device: vk::PFN_vkCreateDevice = c"vkCreateDevice",
        }
    }
    // SAFETY: valid usage, and the loader built the chain.
    unsafe {
        let tag = vk::StructureType::LOADER_DEVICE_CREATE_INFO;
        let link = link::advance::<vk::PFN_vkGetDeviceProcAddr>((*info).p_next, tag);
        let (Some(instance), Some(link)) = (INSTANCES.get(physical), link) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let find = |name: &CStr| (link.get_instance_proc_addr)(instance.handle, name.as_ptr());
        let Some(create) = Creator::load(find).create_device else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let adapter = instance.adapter(physical);
        let gpu = adapter.as_ref().map(|it| it.gpu.clone());
        let mut request = DeviceRequest::new(&*info);
        let lowering = guard(|| adapter.map(|it| it.offer.negotiate(&it.gpu, &mut request)));
        let lowering = match lowering.flatten().transpose() {
            Ok(lowering) => lowering.unwrap_or_default(),
            Err(error) => return error,
        };
        let code = guard(|| Prepared::new(gpu.as_ref()?, &mut request)).flatten();
        let rewriter =
            gpu.and_then(|gpu| guard(|| Rewriter::negotiate(gpu, lowering, &mut request)));

        let result = create(physical, request.info(), allocator, out);
        if result == vk::Result::SUCCESS {
            let handle = *out;
            let find = |name: &CStr| (link.get_proc_addr)(handle, name.as_ptr());
            let next = Next { device: handle, functions: DeviceFunctions::load(find) };
            let code = guard(|| code?.open(next)).flatten();
            let table = Arc::<Table>::default();
            let mender = rewriter.and_then(|it| {
                guard(|| Arc::new(Mender::new(it, table.clone(), next, code.is_some())))
            });
            let live = mender.clone().and_then(|it| guard(|| Live::new(it, &request))?);
            let deferred = mender.clone().and_then(|it| Deferred::new(it, &request));
            let get_proc_addr = link.get_proc_addr;
            let device = Device { get_proc_addr, next, mender, code, live, deferred, table };
            DEVICES.insert(handle, device);
        }
        result
    }
}

pub(crate) unsafe extern "system" fn destroy(
    handle: vk::Device,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    let Some(device) = (unsafe { DEVICES.remove(handle) }) else { return };
    if let Some(mender) = &device.mender {
        guard(|| mender.account.close());
    }
    guard(|| device.code.as_ref().map(CodeStore::close));
    guard(|| device.live.as_ref().map(Live::close));
    guard(|| device.deferred.as_ref().map(Deferred::close));
    guard(|| device.table.clear());
    guard(|| device.mender.as_deref().map(Mender::close));
    if let Some(destroy) = device.next.functions.destroy_device {
        // SAFETY: valid usage.
        unsafe { destroy(handle, allocator) };
    }
}
