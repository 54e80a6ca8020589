//! The route through `VK_KHR_pipeline_binary`.
//!
//! The key is RADV's own, the one that its caches trust: it covers the rewritten code, specialization, the layout,
//! robustness, the flags and every piece of state that the compiler reads. RADV checks nothing on import.

use std::ffi::CStr;
use std::ptr::{self, null, null_mut};

use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use vkmend_core::code::Blob;

use super::job::{Compiled, Job};
use crate::vulkan::functions::functions;
use crate::vulkan::newer::{self, PipelineBinaryCreateInfoKHR as CreateInfo, PipelineBinaryKHR};
use crate::vulkan::newer::{PipelineBinaryKeyKHR as Key, PipelineCreateInfoKHR};
use crate::vulkan::stages::PipelineInfo;

functions! {
    struct Functions {
        get_key: newer::PFN_vkGetPipelineKeyKHR = c"vkGetPipelineKeyKHR",
        create: newer::PFN_vkCreatePipelineBinariesKHR = c"vkCreatePipelineBinariesKHR",
        get_data: newer::PFN_vkGetPipelineBinaryDataKHR = c"vkGetPipelineBinaryDataKHR",
        destroy: newer::PFN_vkDestroyPipelineBinaryKHR = c"vkDestroyPipelineBinaryKHR",
        destroy_pipeline: vk::PFN_vkDestroyPipeline = c"vkDestroyPipeline",
    }
}

pub(super) struct Binaries {
    device: vk::Device,
    has_internal_cache: bool,
    get_key: newer::PFN_vkGetPipelineKeyKHR,
    create: newer::PFN_vkCreatePipelineBinariesKHR,
    get_data: newer::PFN_vkGetPipelineBinaryDataKHR,
    destroy: newer::PFN_vkDestroyPipelineBinaryKHR,
    destroy_pipeline: vk::PFN_vkDestroyPipeline,
}

impl Binaries {
    /// # Safety
    /// `device` has the feature on and outlives the route's use, and `find` gives its functions.
    pub(super) unsafe fn new(
        device: vk::Device,
        find: impl Fn(&CStr) -> vk::PFN_vkVoidFunction,
        has_internal_cache: bool,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        let next = unsafe { Functions::load(find) };
        Some(Self {
            device,
            has_internal_cache,
            get_key: next.get_key?,
            create: next.create?,
            get_data: next.get_data?,
            destroy: next.destroy?,
            destroy_pipeline: next.destroy_pipeline?,
        })
    }

    pub(super) fn global_key(&self) -> VkResult<Vec<u8>> {
        let mut key = Key::default();
        // SAFETY: null asks for the global key.
        unsafe { (self.get_key)(self.device, null(), &mut key) }.result()?;
        Ok(key_bytes(&key))
    }

    pub(super) fn key(&self, job: &Job<impl PipelineInfo>) -> VkResult<Vec<u8>> {
        let mut key = Key::default();
        // SAFETY: the job's info is valid.
        unsafe { (self.get_key)(self.device, &wrapped(job), &mut key) }.result()?;
        Ok(key_bytes(&key))
    }

    pub(super) fn import(
        &self,
        job: &Job<impl PipelineInfo>,
        blobs: &[Blob],
    ) -> VkResult<vk::Pipeline> {
        let describe = |blob: &Blob| {
            let mut key = Key { key_size: blob.key.len() as u32, ..Key::default() };
            key.key[..blob.key.len()].copy_from_slice(&blob.key);
            let p_data = blob.data.as_ptr().cast_mut().cast();
            (key, newer::PipelineBinaryDataKHR { data_size: blob.data.len(), p_data })
        };
        let (keys, data): (Vec<_>, Vec<_>) = blobs.iter().map(describe).unzip();
        let keys_and_data = newer::PipelineBinaryKeysAndDataKHR {
            binary_count: blobs.len() as u32,
            p_pipeline_binary_keys: keys.as_ptr(),
            p_pipeline_binary_data: data.as_ptr(),
        };
        let from = CreateInfo { p_keys_and_data_info: &keys_and_data, ..Default::default() };
        // SAFETY: the store vouches that the blobs are whole, and this driver's for this pipeline.
        // Binaries go with neither a cache nor the flag that forbids compiling.
        unsafe {
            let binaries = self.create(&from)?;
            let chained = newer::PipelineBinaryInfoKHR {
                binary_count: binaries.handles.len() as u32,
                p_pipeline_binaries: binaries.handles.as_ptr(),
                ..Default::default()
            };
            let flags = job.flags & !Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
            job.create(flags, vk::PipelineCache::null(), |chain| _ = chain.prepend(chained))
        }
    }

    /// Capturing bypasses every cache, the application's too. So the application's pipeline is created as asked, and
    /// a second one is captured only if the driver's internal cache does not give up the code of the first.
    pub(super) fn compile(&self, job: &Job<impl PipelineInfo>) -> Compiled {
        let pipeline = job.as_asked()?;
        Ok((pipeline, self.recall(job).or_else(|| self.capture(job))))
    }

    fn recall(&self, job: &Job<impl PipelineInfo>) -> Option<Vec<Blob>> {
        let info = wrapped(job);
        let from = CreateInfo { p_pipeline_create_info: &info, ..Default::default() };
        // SAFETY: the job's info is valid, and the application left the internal cache on.
        self.has_internal_cache.then(|| unsafe { self.export(&from) })?
    }

    fn capture(&self, job: &Job<impl PipelineInfo>) -> Option<Vec<Blob>> {
        if job.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            return None;
        }
        let flags = job.flags | newer::PIPELINE_CREATE_2_CAPTURE_DATA_KHR;
        // SAFETY: capturing goes with no cache, and the pipeline is the layer's own.
        unsafe {
            let pipeline = job.create(flags, vk::PipelineCache::null(), |_| ()).ok()?;
            let blobs = self.export(&CreateInfo { pipeline, ..Default::default() });
            (self.destroy_pipeline)(self.device, pipeline, job.call.allocator);
            blobs
        }
    }

    /// # Safety
    /// `from` is valid.
    unsafe fn export(&self, from: &CreateInfo) -> Option<Vec<Blob>> {
        // SAFETY: the caller's promise.
        let binaries = unsafe { self.create(from) }.ok()?;
        let read = |&pipeline_binary| {
            let info = newer::PipelineBinaryDataInfoKHR { pipeline_binary, ..Default::default() };
            let (mut key, mut size) = (Key::default(), 0);
            // SAFETY: the binary is alive, and the buffer has the size that the driver asked for.
            unsafe {
                (self.get_data)(self.device, &info, &mut key, &mut size, null_mut())
                    .result()
                    .ok()?;
                let mut data = vec![0; size];
                let buffer = data.as_mut_ptr().cast();
                (self.get_data)(self.device, &info, &mut key, &mut size, buffer).result().ok()?;
                Some(Blob { key: key_bytes(&key), data })
            }
        };
        binaries.handles.iter().map(read).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    }

    /// # Safety
    /// `from` is valid.
    unsafe fn create(&self, from: &CreateInfo) -> VkResult<Handles<'_>> {
        let mut out = newer::PipelineBinaryHandlesInfoKHR::default();
        // SAFETY: the caller's promise, and there is room for the count that the driver gave.
        unsafe {
            (self.create)(self.device, from, null(), &mut out).result()?;
            let handles = vec![Default::default(); out.pipeline_binary_count as usize];
            let mut owned = Handles { route: self, handles };
            out.p_pipeline_binaries = owned.handles.as_mut_ptr();
            (self.create)(self.device, from, null(), &mut out).result_with_success(owned)
        }
    }
}

/// Binaries that are destroyed on drop.
struct Handles<'a> {
    route: &'a Binaries,
    handles: Vec<PipelineBinaryKHR>,
}

impl Drop for Handles<'_> {
    fn drop(&mut self) {
        for &handle in self.handles.iter().filter(|handle| handle.0 != 0) {
            // SAFETY: the layer created it, and a pipeline does not need its binaries.
            unsafe { (self.route.destroy)(self.route.device, handle, null()) };
        }
    }
}

fn wrapped(job: &Job<impl PipelineInfo>) -> PipelineCreateInfoKHR {
    PipelineCreateInfoKHR {
        p_next: ptr::from_ref(job.info()).cast_mut().cast(),
        ..Default::default()
    }
}

fn key_bytes(key: &Key) -> Vec<u8> {
    key.key.iter().take(key.key_size as usize).copied().collect()
}
