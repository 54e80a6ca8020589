//! The choice between the two ways into RADV.

use std::ffi::CStr;

use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use vkmend_formats::Digester;
use vkmend_spirv::reflect::features::Feature;
use vkmend_store::{Driver, Entry};

use super::binaries::Binaries;
use super::cache::PrivateCache;
use super::job::{Compiled, Created, Job};
use crate::shader::gpu::Gpu;
use crate::vulkan::chain::UnknownStruct;
use crate::vulkan::newer;
use crate::vulkan::owned::Next;
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::stages::PipelineInfo;

/// What `VK_KHR_pipeline_binary` depends on beyond Vulkan 1.1, each with the version that took it in.
const DEPENDENCIES: [(&CStr, u32); 4] = [
    (khr::create_renderpass2::NAME, vk::API_VERSION_1_2),
    (khr::depth_stencil_resolve::NAME, vk::API_VERSION_1_2),
    (khr::dynamic_rendering::NAME, vk::API_VERSION_1_3),
    (khr::maintenance5::NAME, vk::make_api_version(0, 1, 4, 0)),
];

/// To try an entry without compiling, and to learn whether it was used.
const CACHE_EXTENSIONS: [&CStr; 2] =
    [ext::pipeline_creation_cache_control::NAME, ext::pipeline_creation_feedback::NAME];

pub(super) fn best_for(gpu: &Gpu) -> vkmend_store::Route {
    let has_binaries = gpu.physical.has_extension(newer::KHR_PIPELINE_BINARY_NAME);
    if has_binaries { vkmend_store::Route::Binaries } else { vkmend_store::Route::Cache }
}

/// A route whose device is still to be created.
pub(super) enum Choice {
    Binaries { has_internal_cache: bool, has_libraries: bool },
    Cache,
}

impl Choice {
    /// Asks for what the route needs. None of that changes the code that RADV makes.
    pub(super) fn request(gpu: &Gpu, request: &mut DeviceRequest<'_>) -> Result<Self, String> {
        let choice = if best_for(gpu) == vkmend_store::Route::Binaries {
            Self::request_binaries(gpu, request)
        } else if CACHE_EXTENSIONS.iter().all(|name| gpu.physical.has_extension(name)) {
            request_cache_control(request).map(|()| Self::Cache)
        } else {
            return Err("it has neither pipeline binaries nor cache control".into());
        };
        choice.map_err(|unknown| unknown.to_string())
    }

    fn request_binaries(gpu: &Gpu, request: &mut DeviceRequest<'_>) -> Result<Self, UnknownStruct> {
        let version = gpu.physical.version();
        for (name, _) in DEPENDENCIES.iter().filter(|(_, core)| version < *core) {
            request.add_extension(name);
        }
        request.add_extension(newer::KHR_PIPELINE_BINARY_NAME);
        let chain = request.chain();
        let control = chain.find::<newer::DevicePipelineBinaryInternalCacheControlKHR>();
        let has_internal_cache = control.is_none_or(|it| it.disable_internal_cache == vk::FALSE);
        request.enable(Feature::PIPELINE_BINARIES)?;
        let has_libraries = request.has_extension(ext::graphics_pipeline_library::NAME);
        if has_libraries {
            request_cache_control(request)?;
        }
        Ok(Self::Binaries { has_internal_cache, has_libraries })
    }

    /// Also binds `driver` to the device's global key, where there is one.
    ///
    /// # Safety
    /// The device was created from the request.
    pub(super) unsafe fn open(self, next: Next, driver: &mut Driver) -> Option<Route> {
        match self {
            Self::Binaries { has_internal_cache, has_libraries } => {
                // SAFETY: the caller's promise.
                let binaries = unsafe { Binaries::new(next, has_internal_cache) }?;
                let global_key = binaries.global_key().ok()?;
                driver.fingerprint =
                    Digester::default().digest(driver.fingerprint).bytes(global_key).finish();
                // SAFETY: the caller's promise.
                let cache = has_libraries.then(|| unsafe { PrivateCache::new(next) });
                Some(Route::Binaries(binaries.into(), cache.flatten()))
            }
            // SAFETY: the caller's promise.
            Self::Cache => unsafe { PrivateCache::new(next) }.map(Route::Cache),
        }
    }
}

fn request_cache_control(request: &mut DeviceRequest<'_>) -> Result<(), UnknownStruct> {
    CACHE_EXTENSIONS.iter().for_each(|name| request.add_extension(name));
    request.enable(Feature::PIPELINE_CREATION_CACHE_CONTROL)
}

pub(super) enum Route {
    /// The cache is for the libraries that retain link-time information.
    Binaries(Box<Binaries>, Option<PrivateCache>),
    Cache(PrivateCache),
}

impl Route {
    pub(super) fn binaries(&self) -> Option<&Binaries> {
        match self {
            Self::Binaries(route, _) => Some(route),
            Self::Cache(_) => None,
        }
    }

    pub(super) fn has_one_entry_a_key(&self) -> bool {
        self.binaries().is_some()
    }

    /// Fails with the kind of pipeline, if this route cannot take that.
    pub(super) fn check_covered(&self, job: &Job<impl PipelineInfo>) -> Result<(), &'static str> {
        let takes_libraries = matches!(self, Self::Binaries(_, Some(_)));
        let is_whole = !job.is_library() && job.libraries().is_empty();
        if is_whole || takes_libraries { Ok(()) } else { Err("pipeline libraries on this Mesa") }
    }

    /// The pipeline's part of the store's key, or the kind of pipeline that has none.
    pub(super) fn key(&self, job: &Job<impl PipelineInfo>) -> Result<Vec<u8>, &'static str> {
        match self {
            Self::Binaries(route, _) => {
                route.key(job).map_err(|_| "pipelines that RADV has no key for")
            }
            Self::Cache(_) => {
                PrivateCache::key(job).ok_or("stages given by identifier on this Mesa")
            }
        }
    }

    /// Creates the pipeline without compiling. `None` means that the entry is another pipeline's with the same key.
    pub(super) fn import(
        &self,
        job: &Job<impl PipelineInfo>,
        entry: &Entry,
    ) -> VkResult<Option<Created>> {
        let is_edited = entry.is_edited();
        let created = |pipeline| Created { pipeline, is_edited, stand_in: None };
        match self {
            Self::Binaries(route, Some(cache)) if job.retains() => {
                let (binaries, data) = entry.blobs.split_at(entry.blobs.len().saturating_sub(1));
                let stand_in = is_edited.then(|| route.import_own(job, binaries)).transpose()?;
                Ok(cache.import(job, data)?.map(|it| Created { stand_in, ..it.into() }))
            }
            Self::Binaries(route, _) => Ok(Some(created(route.import(job, &entry.blobs)?))),
            Self::Cache(route) => Ok(route.import(job, &entry.blobs)?.map(created)),
        }
    }

    pub(super) fn compile(&self, job: &Job<impl PipelineInfo>) -> Compiled {
        match self {
            Self::Binaries(route, Some(cache)) if job.retains() => {
                let (pipeline, data) = cache.compile(job)?;
                Ok((pipeline, data.and_then(|data| Some([route.code_of(job)?, data].concat()))))
            }
            Self::Binaries(route, _) => Ok((job.as_asked()?, route.code_of(job))),
            Self::Cache(route) => route.compile(job),
        }
    }
}
