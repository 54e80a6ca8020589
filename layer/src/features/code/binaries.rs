//! The route through `VK_KHR_pipeline_binary`.
//!
//! The key is RADV's own, the one that its caches trust: it covers the rewritten code, specialization, the layout,
//! robustness, the flags and every piece of state that the compiler reads. RADV checks nothing on import.

use std::ptr::{self, null, null_mut};

use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use vkmend_store::Blob;

use super::job::Job;
use crate::vulkan::newer::{
    self, PipelineBinaryCreateInfoKHR as CreateInfo, PipelineBinaryKHR,
    PipelineBinaryKeyKHR as Key, PipelineCreateInfoKHR,
};
use crate::vulkan::owned::{Next, Owned};
use crate::vulkan::stages::PipelineInfo;

/// A compute shader that does nothing.
#[rustfmt::skip]
const EMPTY_SHADER: [u32; 35] = [
    0x0723_0203, 0x1_0000, 0, 5, 0, 0x2_0011, 1, 0x3_000e, 0, 1, 0x5_000f, 5, 1, 0x6e69_616d, 0, 0x6_0010, 1, 17,
    1, 1, 1, 0x2_0013, 2, 0x3_0021, 3, 2, 0x5_0036, 2, 1, 0, 3, 0x2_00f8, 4, 0x1_00fd, 0x1_0038,
];

pub(super) struct Binaries {
    next: Next,
    has_internal_cache: bool,
    get_key: newer::PFN_vkGetPipelineKeyKHR,
    create: newer::PFN_vkCreatePipelineBinariesKHR,
    get_data: newer::PFN_vkGetPipelineBinaryDataKHR,
    destroy: newer::PFN_vkDestroyPipelineBinaryKHR,
    destroy_pipeline: vk::PFN_vkDestroyPipeline,
}

impl Binaries {
    /// # Safety
    /// The device has the feature on and outlives the route's use.
    pub(super) unsafe fn new(next: Next, has_internal_cache: bool) -> Option<Self> {
        Some(Self {
            next,
            has_internal_cache,
            get_key: next.functions.get_pipeline_key?,
            create: next.functions.create_pipeline_binaries?,
            get_data: next.functions.get_binary_data?,
            destroy: next.functions.destroy_binary?,
            destroy_pipeline: next.functions.destroy_pipeline?,
        })
    }

    pub(super) fn global_key(&self) -> VkResult<Vec<u8>> {
        // SAFETY: null asks for the global key.
        unsafe { self.ask_key(null()) }
    }

    pub(super) fn key(&self, job: &Job<impl PipelineInfo>) -> VkResult<Vec<u8>> {
        // SAFETY: the job's info is valid.
        unsafe {
            let mut key = self.ask_key(&wrapped(job.info()))?;
            // RADV never caches a fast link, and leaves the layout out of its key. A heap has none.
            if job.links_fast() && job.info().layout() != vk::PipelineLayout::null() {
                key.extend(self.key_of_layout(job.info().layout())?);
            }
            Ok(key)
        }
    }

    /// Only the driver knows all that a layout holds, such as what its immutable samplers come to.
    ///
    /// # Safety
    /// `layout` is this device's.
    unsafe fn key_of_layout(&self, layout: vk::PipelineLayout) -> VkResult<Vec<u8>> {
        let module = self.next.module(&EMPTY_SHADER)?;
        let stage = vk::PipelineShaderStageCreateInfo::default().name(c"main");
        let stage = stage.stage(vk::ShaderStageFlags::COMPUTE).module(module.handle);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        // SAFETY: the caller's promise.
        unsafe { self.ask_key(&wrapped(&info)) }
    }

    /// # Safety
    /// These make a valid pipeline layout.
    pub(super) unsafe fn key_of_sets(
        &self,
        sets: &[vk::DescriptorSetLayout],
        ranges: &[vk::PushConstantRange],
    ) -> VkResult<Vec<u8>> {
        let Next { device, functions } = self.next;
        let create = functions.create_layout.ok_or(vk::Result::ERROR_UNKNOWN)?;
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets);
        let mut handle = vk::PipelineLayout::null();
        // SAFETY: the caller's promise, and the new handle has no other owner.
        unsafe {
            create(device, &info.push_constant_ranges(ranges), null(), &mut handle).result()?;
            self.key_of_layout(self.next.own(handle, functions.destroy_layout).handle)
        }
    }

    /// # Safety
    /// `info` is null or valid.
    unsafe fn ask_key(&self, info: *const PipelineCreateInfoKHR) -> VkResult<Vec<u8>> {
        let mut key = Key::default();
        // SAFETY: the caller's promise.
        unsafe { (self.get_key)(self.next.device, info, &mut key) }.result()?;
        Ok(key_bytes(&key))
    }

    /// As [`Self::import`], but the pipeline is the layer's to keep.
    pub(super) fn import_own(
        &self,
        job: &Job<impl PipelineInfo>,
        blobs: &[Blob],
    ) -> VkResult<Owned<vk::Pipeline>> {
        let pipeline = self.import(&job.for_the_layer(), blobs)?;
        // SAFETY: the application never sees it, and the store is closed before the device goes.
        Ok(unsafe { self.next.own(pipeline, Some(self.destroy_pipeline)) })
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
            let handles = Vec::from_iter(binaries.iter().map(|binary| binary.handle));
            let chained = newer::PipelineBinaryInfoKHR {
                binary_count: handles.len() as u32,
                p_pipeline_binaries: handles.as_ptr(),
                ..Default::default()
            };
            let flags = job.flags & !Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
            job.create(flags, vk::PipelineCache::null(), |chain| _ = chain.prepend(chained))
        }
    }

    /// The code of a job that has just been created. Capturing bypasses every cache, the application's too, so that
    /// is left to a second pipeline, if the driver's internal cache does not give up the code of the first.
    pub(super) fn code_of(&self, job: &Job<impl PipelineInfo>) -> Option<Vec<Blob>> {
        self.recall(job).or_else(|| self.capture(job))
    }

    fn recall(&self, job: &Job<impl PipelineInfo>) -> Option<Vec<Blob>> {
        let info = wrapped(job.info());
        let from = CreateInfo { p_pipeline_create_info: &info, ..Default::default() };
        // SAFETY: the job's info is valid, and the application left the internal cache on.
        (self.has_internal_cache && !job.links_fast()).then(|| unsafe { self.export(&from) })?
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
            (self.destroy_pipeline)(self.next.device, pipeline, job.call.allocator);
            blobs
        }
    }

    /// # Safety
    /// `from` is valid.
    unsafe fn export(&self, from: &CreateInfo) -> Option<Vec<Blob>> {
        // SAFETY: the caller's promise.
        let binaries = unsafe { self.create(from) }.ok().filter(|all| !all.is_empty())?;
        let (device, get_data) = (self.next.device, self.get_data);
        let read = |pipeline_binary| {
            let info = newer::PipelineBinaryDataInfoKHR { pipeline_binary, ..Default::default() };
            let (mut key, mut size) = (Key::default(), 0);
            // SAFETY: the binary is alive, and the buffer has the size that the driver asked for.
            unsafe {
                get_data(device, &info, &mut key, &mut size, null_mut()).result().ok()?;
                let mut data = vec![0; size];
                get_data(device, &info, &mut key, &mut size, data.as_mut_ptr().cast())
                    .result()
                    .ok()?;
                Some(Blob { key: key_bytes(&key), data })
            }
        };
        binaries.iter().map(|binary| binary.handle).map(read).collect()
    }

    /// # Safety
    /// `from` is valid.
    unsafe fn create(&self, from: &CreateInfo) -> VkResult<Vec<Owned<PipelineBinaryKHR>>> {
        let mut out = newer::PipelineBinaryHandlesInfoKHR::default();
        // SAFETY: the caller's promise, and there is room for the count that the driver gave.
        unsafe {
            (self.create)(self.next.device, from, null(), &mut out).result()?;
            let mut handles = vec![Default::default(); out.pipeline_binary_count as usize];
            out.p_pipeline_binaries = handles.as_mut_ptr();
            let result = (self.create)(self.next.device, from, null(), &mut out);
            // Even a failure may have made some. A pipeline does not need its binaries.
            let made = handles.into_iter().filter(|handle| handle.0 != 0);
            result
                .result_with_success(made.map(|it| self.next.own(it, Some(self.destroy))).collect())
        }
    }
}

fn wrapped(info: &impl PipelineInfo) -> PipelineCreateInfoKHR {
    PipelineCreateInfoKHR { p_next: ptr::from_ref(info).cast_mut().cast(), ..Default::default() }
}

fn key_bytes(key: &Key) -> Vec<u8> {
    key.key.iter().take(key.key_size as usize).copied().collect()
}
