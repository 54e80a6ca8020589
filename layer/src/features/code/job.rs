//! One pipeline of an application's call, and the variations of it that the routes send down.

use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use vkmend_store::{Blob, Source};

use crate::shader::batch::{Batch, KnownStage};
use crate::shader::seen::Identity;
use crate::vulkan::chain::{Chain, Copies, UnknownStruct, fill, find};
use crate::vulkan::newer::{PIPELINE_CREATE_2_CAPTURE_DATA_KHR, PipelineBinaryInfoKHR};
use crate::vulkan::owned::Owned;
use crate::vulkan::stages::PipelineInfo;
use crate::vulkan::usage::stage_of;

type Feedback = vk::PipelineCreationFeedbackCreateInfo<'static>;

/// The application's pipeline, and its code if that could be had.
pub(super) type Compiled = VkResult<(vk::Pipeline, Option<Vec<Blob>>)>;

pub(super) struct Created {
    pub pipeline: vk::Pipeline,
    pub is_edited: bool,
    /// A user's edit that `pipeline` itself could not take.
    pub stand_in: Option<Owned<vk::Pipeline>>,
}

impl From<vk::Pipeline> for Created {
    fn from(pipeline: vk::Pipeline) -> Self {
        Self { pipeline, is_edited: false, stand_in: None }
    }
}

pub(super) fn source(stage: vk::ShaderStageFlags, identity: Option<Identity>) -> Source {
    Source { stage: stage_of(stage), id: identity.map(|identity| identity.id) }
}

/// What all pipelines of a call share.
#[derive(Clone, Copy)]
pub(crate) struct Call<Info> {
    pub next: unsafe extern "system" fn(
        vk::Device,
        vk::PipelineCache,
        u32,
        *const Info,
        *const vk::AllocationCallbacks<'_>,
        *mut vk::Pipeline,
    ) -> vk::Result,
    pub device: vk::Device,
    pub cache: vk::PipelineCache,
    pub allocator: *const vk::AllocationCallbacks<'static>,
}

/// A job holds valid arguments for as long as it lives, which is what makes its methods safe.
pub(super) struct Job<'a, Info> {
    pub call: Call<Info>,
    pub flags: Flags,
    info: Info,
    chain: *const c_void,
    known: &'a [KnownStage],
    copies: Copies,
}

impl<'a, Info: PipelineInfo> Job<'a, Info> {
    /// # Safety
    /// `call` and `batch` are valid while the job lives. `earlier` are the batch's pipelines ahead of `index`.
    pub(super) unsafe fn new(
        call: Call<Info>,
        batch: &'a Batch<Info>,
        index: usize,
        earlier: &[vk::Pipeline],
    ) -> Self {
        let (mut info, mut copies) = (batch.infos[index], Copies::default());
        // SAFETY: the caller's promise.
        let mut flags = unsafe { info.flags() };
        let shared = info.shared();
        // Alone in its call, a derivative must name its base by handle.
        if flags.contains(Flags::DERIVATIVE)
            && let Some(&base) = earlier.get(*shared.base_index as usize)
        {
            (*shared.base, *shared.base_index) = (base, -1);
            // Where the base failed, there is nothing to derive from.
            if base == vk::Pipeline::null() {
                flags &= !Flags::DERIVATIVE;
                // SAFETY: the caller's promise, and the job keeps the copies.
                // Behind an unknown struct the flag stays, which is harmless: RADV ignores it.
                _ = unsafe { info.set_flags(flags, &mut copies) };
            }
        }
        let chain = *info.shared().chain;
        Self { call, flags, info, chain, known: batch.stages_of(index), copies }
    }

    pub(super) fn info(&self) -> &Info {
        &self.info
    }

    fn find<T: vk::TaggedStructure>(&self) -> Option<&T> {
        // SAFETY: the job's chain is valid.
        unsafe { find(self.chain) }
    }

    /// Fails with the kind of pipeline, if that must go to the driver as it is.
    pub(super) fn check_covered(&self) -> Result<(), &'static str> {
        let imports = self.find::<PipelineBinaryInfoKHR>().is_some_and(|it| it.binary_count > 0);
        if imports || self.flags.contains(PIPELINE_CREATE_2_CAPTURE_DATA_KHR) {
            Err("the application's own pipeline binaries")
        } else if self.flags.contains(Flags::CAPTURE_INTERNAL_REPRESENTATIONS) {
            Err("pipelines that capture the compiler's listings")
        } else if self.variation(self.flags, &mut Copies::default()).is_err() {
            Err("pipelines whose pNext chain has a struct newer than this layer")
        } else {
            Ok(())
        }
    }

    pub(super) fn is_library(&self) -> bool {
        self.flags.contains(Flags::LIBRARY)
    }

    /// Whether it is a library that keeps what an optimised link needs.
    pub(super) fn retains(&self) -> bool {
        self.flags.contains(Flags::LIBRARY | Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT)
    }

    pub(super) fn optimizes(&self) -> bool {
        self.flags.contains(Flags::LINK_TIME_OPTIMIZATION_EXT)
    }

    /// To RADV, even an empty list of libraries makes a link.
    pub(super) fn links_fast(&self) -> bool {
        !self.optimizes() && self.find::<vk::PipelineLibraryCreateInfoKHR>().is_some()
    }

    pub(super) fn libraries(&self) -> &[vk::Pipeline] {
        // SAFETY: the job's info is valid.
        unsafe { self.info.libraries() }
    }

    /// Behind an unknown struct, the application's own libraries stay.
    ///
    /// # Safety
    /// Each was created like the one whose place it takes, and outlives the job.
    pub(super) unsafe fn link_instead(&mut self, libraries: &[vk::Pipeline]) {
        let kept = self.copies.keep_slice(libraries);
        // SAFETY: the job's info is valid, and the job keeps the copies.
        let mut chain = unsafe { Chain::new(self.info.shared().chain, &mut self.copies) };
        if let Ok(Some(linked)) = chain.edit::<vk::PipelineLibraryCreateInfoKHR>() {
            linked.p_libraries = kept;
        }
    }

    pub(super) fn allow_compiling(&mut self) {
        if self.flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            self.flags &= !Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
            // SAFETY: the job's info is valid, and the job keeps the copies.
            _ = unsafe { self.info.set_flags(self.flags, &mut self.copies) };
        }
    }

    /// The same job, for a pipeline that the layer keeps, and so destroys without the application's callbacks.
    pub(super) fn for_the_layer(&self) -> Job<'_, Info> {
        let call = Call { allocator: ptr::null(), ..self.call };
        Job { call, copies: Copies::default(), ..*self }
    }

    /// Each stage, with what the layer knows of its code.
    pub(super) fn stages(
        &self,
    ) -> impl Iterator<Item = (&vk::PipelineShaderStageCreateInfo<'static>, Option<Identity>)> {
        // SAFETY: the job's info is valid.
        unsafe { self.info.stages() }.iter().map(|stage| {
            let known = self.known.iter().find(|known| known.stage == stage.stage);
            (stage, known.map(|known| known.identity))
        })
    }

    pub(super) fn sources(&self) -> Vec<Source> {
        self.stages().map(|(info, identity)| source(info.stage, identity)).collect()
    }

    pub(super) fn as_asked(&self) -> VkResult<vk::Pipeline> {
        // SAFETY: the application's own cache.
        unsafe { self.as_asked_in(self.call.cache) }
    }

    /// # Safety
    /// `cache` is null or this device's.
    pub(super) unsafe fn as_asked_in(&self, cache: vk::PipelineCache) -> VkResult<vk::Pipeline> {
        // SAFETY: the caller's promise.
        unsafe { self.send(&self.info, cache) }
    }

    /// Creates the pipeline on the layer's terms, and leaves the application's feedback alone.
    ///
    /// # Safety
    /// Vulkan allows `flags`, `cache` and what `extend` chains, together and on this device.
    pub(super) unsafe fn create(
        &self,
        flags: Flags,
        cache: vk::PipelineCache,
        extend: impl FnOnce(&mut Chain<'_>),
    ) -> VkResult<vk::Pipeline> {
        let mut copies = Copies::default();
        let mut info = self.variation(flags, &mut copies).map_err(|_| vk::Result::ERROR_UNKNOWN)?;
        // SAFETY: the caller's promise, and the copies outlive the call.
        unsafe {
            extend(&mut Chain::new(info.shared().chain, &mut copies));
            self.send(&info, cache)
        }
    }

    /// The info with other flags, and with neither feedback nor binaries. It points into `copies`.
    fn variation(&self, flags: Flags, copies: &mut Copies) -> Result<Info, UnknownStruct> {
        let mut info = self.info;
        // SAFETY: the job's info is valid.
        unsafe {
            let mut chain = Chain::new(info.shared().chain, copies);
            chain.remove::<Feedback>()?;
            chain.remove::<PipelineBinaryInfoKHR>()?;
            info.set_flags(flags, copies)?;
        }
        Ok(info)
    }

    /// # Safety
    /// `info` and `cache` are valid, together and on this device.
    unsafe fn send(&self, info: &Info, cache: vk::PipelineCache) -> VkResult<vk::Pipeline> {
        let Call { next, device, allocator, .. } = self.call;
        let mut pipeline = vk::Pipeline::null();
        // SAFETY: the caller's promise.
        unsafe { next(device, cache, 1, info, allocator, &mut pipeline) }
            .result_with_success(pipeline)
    }

    /// For a hit. RADV writes no feedback for binaries, and would pass the private cache off as the application's.
    pub(super) fn write_feedback(&self, took: Duration) {
        let Some(wanted) = self.find::<Feedback>() else { return };
        let whole = vk::PipelineCreationFeedback {
            flags: vk::PipelineCreationFeedbackFlags::VALID,
            duration: took.as_nanos() as u64,
        };
        let (stages, count) = (
            wanted.p_pipeline_stage_creation_feedbacks,
            wanted.pipeline_stage_creation_feedback_count,
        );
        // SAFETY: the application gave these to be filled in.
        unsafe {
            fill(wanted.p_pipeline_creation_feedback, 1, whole);
            fill(stages, count, vk::PipelineCreationFeedback::default());
        }
    }
}
