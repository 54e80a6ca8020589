//! The route through a private `VkPipelineCache` that holds one pipeline, for a Mesa without pipeline binaries, and for
//! libraries that an optimised link will need.
//!
//! RADV finds a pipeline in a cache by its own hash, so the key here only has to narrow the search. It leaves out the
//! layout and the state, which RADV's hash tells apart.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use vkmend_formats::Digester;
use vkmend_store::Blob;

use super::job::{Compiled, Job};
use crate::vulkan::chain::array;
use crate::vulkan::owned::{Next, Owned};
use crate::vulkan::stages::PipelineInfo;

const FOUND_IN_CACHE: vk::PipelineCreationFeedbackFlags =
    vk::PipelineCreationFeedbackFlags::APPLICATION_PIPELINE_CACHE_HIT;

pub(super) struct PrivateCache {
    next: Next,
    create: vk::PFN_vkCreatePipelineCache,
    get_data: vk::PFN_vkGetPipelineCacheData,
    destroy: vk::PFN_vkDestroyPipelineCache,
    destroy_pipeline: vk::PFN_vkDestroyPipeline,
}

impl PrivateCache {
    /// # Safety
    /// The device has cache control and feedback on, and outlives the route's use.
    pub(super) unsafe fn new(next: Next) -> Option<Self> {
        Some(Self {
            next,
            create: next.functions.create_cache?,
            get_data: next.functions.get_cache_data?,
            destroy: next.functions.destroy_cache?,
            destroy_pipeline: next.functions.destroy_pipeline?,
        })
    }

    /// `None` if the layer has not seen the code of every stage.
    pub(super) fn key(job: &Job<impl PipelineInfo>) -> Option<Vec<u8>> {
        let mut stages: Vec<_> = job.stages().collect();
        stages.sort_by_key(|(info, _)| info.stage);
        let mut key = Digester::default();
        for (info, identity) in stages {
            key.number(info.stage.as_raw()).digest(identity?.forwarded?);
            // SAFETY: the job's stages are valid.
            unsafe {
                key.bytes(CStr::from_ptr(info.p_name).to_bytes());
                let Some(constants) = info.p_specialization_info.as_ref() else { continue };
                let data = array(constants.p_data.cast::<u8>(), constants.data_size as u32);
                for entry in array(constants.p_map_entries, constants.map_entry_count) {
                    let rest = data.get(entry.offset as usize..).unwrap_or_default();
                    key.number(entry.constant_id).bytes(rest.get(..entry.size).unwrap_or_default());
                }
            }
        }
        Some(key.finish().to_string().into())
    }

    pub(super) fn import(
        &self,
        job: &Job<impl PipelineInfo>,
        blobs: &[Blob],
    ) -> VkResult<Option<vk::Pipeline>> {
        let [blob] = blobs else { return Ok(None) };
        let cache = self.cache(&blob.data)?;
        let flags = job.flags | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
        let mut whole = vk::PipelineCreationFeedback::default();
        // RADV would add the stages of the libraries.
        let count = if job.libraries().is_empty() { job.stages().count() } else { 0 };
        let mut stages = vec![whole; count];
        let feedback = vk::PipelineCreationFeedbackCreateInfo::default()
            .pipeline_creation_feedback(&mut whole)
            .pipeline_stage_creation_feedbacks(&mut stages);
        // SAFETY: the cache is this device's, and the layer turned cache control and feedback on.
        match unsafe { job.create(flags, cache.handle, |chain| _ = chain.prepend(feedback)) } {
            Ok(pipeline) if whole.flags.contains(FOUND_IN_CACHE) => Ok(Some(pipeline)),
            // It came from Mesa's disk cache, but the store may have its own code in a later entry.
            Ok(pipeline) => {
                // SAFETY: the application has not seen the pipeline.
                unsafe { (self.destroy_pipeline)(self.next.device, pipeline, job.call.allocator) };
                Ok(None)
            }
            Err(vk::Result::PIPELINE_COMPILE_REQUIRED) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// An application with a cache of its own costs a second pipeline. Merging the private cache into that would be
    /// cheaper, but races with the application's other threads.
    pub(super) fn compile(&self, job: &Job<impl PipelineInfo>) -> Compiled {
        let Ok(cache) = self.cache(&[]) else { return Ok((job.as_asked()?, None)) };
        // In later Mesas that is more than the header.
        let empty_size = self.data(&cache).map_or(usize::MAX, |data| data.len());
        // SAFETY: the cache is this device's, and the second pipeline is the layer's own.
        let pipeline = unsafe {
            if job.call.cache == vk::PipelineCache::null() {
                job.as_asked_in(cache.handle)?
            } else {
                let pipeline = job.as_asked()?;
                if let Ok(second) = job.create(job.flags, cache.handle, |_| ()) {
                    (self.destroy_pipeline)(self.next.device, second, job.call.allocator);
                }
                pipeline
            }
        };
        let data = self.data(&cache).ok().filter(|data| data.len() > empty_size);
        Ok((pipeline, data.map(|data| vec![Blob { key: Vec::new(), data }])))
    }

    fn cache(&self, data: &[u8]) -> VkResult<Owned<vk::PipelineCache>> {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        let mut handle = vk::PipelineCache::null();
        // SAFETY: the data is empty, or the store vouches that this driver wrote it. The new handle
        // has no other owner, and a pipeline does not need its cache.
        unsafe {
            (self.create)(self.next.device, &info, null(), &mut handle).result()?;
            Ok(self.next.own(handle, Some(self.destroy)))
        }
    }

    fn data(&self, cache: &Owned<vk::PipelineCache>) -> VkResult<Vec<u8>> {
        let (device, get_data, mut size) = (self.next.device, self.get_data, 0);
        // SAFETY: the cache is alive, and the buffer has the size that the driver asked for.
        unsafe {
            get_data(device, cache.handle, &mut size, null_mut()).result()?;
            let mut data = vec![0; size];
            get_data(device, cache.handle, &mut size, data.as_mut_ptr().cast()).result()?;
            data.truncate(size);
            Ok(data)
        }
    }
}
