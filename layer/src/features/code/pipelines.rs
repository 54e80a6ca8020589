//! Compute and graphics pipelines, libraries and links, through the store.

use std::time::Instant;

use ash::prelude::VkResult;
use ash::vk;
use vkmend_formats::{Digest, Digester};
use vkmend_store::{Entry, Kind};

use super::job::{Call, Created, Job};
use super::libraries::{Library, Linked};
use super::{Absent, CodeStore};
use crate::process::guard::guard;
use crate::shader::batch::Batch;
use crate::vulkan::chain::fill;
use crate::vulkan::stages::PipelineInfo;

/// Passes a batch of compute or graphics pipelines down: one at a time through the store, or else whole.
///
/// # Safety
/// `call`, the batch and `out` are the valid arguments of one such call.
pub(crate) unsafe fn create<Info: PipelineInfo>(
    store: Option<&CodeStore>,
    call: Call<Info>,
    batch: &Batch<Info>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let Call { next, device, cache, allocator } = call;
    let count = batch.infos.len() as u32;
    let Some(store) = store else {
        // SAFETY: the caller's promise.
        return unsafe { next(device, cache, count, batch.infos.as_ptr(), allocator, out) };
    };
    let mut created = Vec::new();
    let mut result = vk::Result::SUCCESS;
    // SAFETY: the caller's promise.
    unsafe { fill(out, count, vk::Pipeline::null()) };
    for index in 0..batch.infos.len() {
        // SAFETY: the caller's promise.
        let mut job = unsafe { Job::new(call, batch, index, &created) };
        let pipeline = guard(|| store.create_one(&mut job)).unwrap_or_else(|| job.as_asked());
        created.push(pipeline.unwrap_or_default());
        // SAFETY: `out` has a place for each create info.
        unsafe { out.add(index).write(pipeline.unwrap_or_default()) };
        if let Err(failure) = pipeline {
            // An error outranks `VK_PIPELINE_COMPILE_REQUIRED`.
            if result.as_raw() >= 0 {
                result = failure;
            }
            if job.flags.contains(vk::PipelineCreateFlags2KHR::EARLY_RETURN_ON_FAILURE) {
                break;
            }
        }
    }
    result
}

impl CodeStore {
    fn create_one<Info: PipelineInfo>(&self, job: &mut Job<Info>) -> VkResult<vk::Pipeline> {
        let (linked, kind, key) = match self.identify(job) {
            Ok(identified) => identified,
            Err(what) => {
                self.not_covered(what);
                return job.as_asked();
            }
        };
        linked.bring_edits(job);
        let created = match kind {
            _ if let Some(what) = linked.obstacle(job) => {
                self.not_covered(what);
                job.as_asked()?.into()
            }
            Some(kind) => self.serve(job, &linked, kind, key)?,
            None => {
                // RADV would refuse a library that is in no cache, though there is nothing to compile.
                if job.is_library() {
                    job.allow_compiling();
                }
                job.as_asked()?.into()
            }
        };
        let pipeline = created.pipeline;
        if job.is_library() {
            self.libraries.insert(pipeline, Library::new(key, job, &linked, created).into());
        }
        Ok(pipeline)
    }

    /// The job's libraries, its kind if it has code of its own, and its key. Fails with what is not covered.
    fn identify<Info: PipelineInfo>(
        &self,
        job: &Job<Info>,
    ) -> Result<(Linked, Option<Kind>, Digest), &'static str> {
        job.check_covered()?;
        self.route.check_covered(job)?;
        let linked = Linked::of(job, &self.libraries)
            .ok_or("what is linked from libraries that it does not cover")?;
        let kind = linked.kind_of(job);
        let mut parts = Digester::default();
        // A fast link with no shader of its own has no key: asking for one crashes RADV.
        if let Some(kind) = kind {
            let own = self.route.key(job)?;
            if kind == Kind::Pipeline {
                return Ok((linked, Some(kind), self.driver.key(&own)));
            }
            parts.bytes(kind.to_string()).bytes(own);
        }
        // RADV's key has only those shaders of the libraries that it would compile again.
        linked.keys().for_each(|key| _ = parts.digest(key));
        Ok((linked, kind, self.driver.key(parts.finish().to_string().as_bytes())))
    }

    fn serve<Info: PipelineInfo>(
        &self,
        job: &Job<Info>,
        linked: &Linked,
        kind: Kind,
        key: Digest,
    ) -> VkResult<Created> {
        let start = Instant::now();
        match self.look_up(key, |entry: &Entry| self.route.import(job, entry)) {
            Ok(created) => {
                job.write_feedback(start.elapsed());
                Ok(created)
            }
            Err(Absent { may_record: false }) => job.as_asked().map(Created::from),
            Err(Absent { may_record: true }) => {
                let (pipeline, blobs) = self.route.compile(job)?;
                if let Some(blobs) = blobs {
                    self.record(key, kind, linked.sources_with(job), blobs);
                }
                Ok(pipeline.into())
            }
        }
    }

    /// Before the application's pipeline is destroyed.
    pub(crate) fn forget_pipeline(&self, pipeline: vk::Pipeline) {
        self.libraries.remove(pipeline);
    }
}
