//! `VKMEND_CODE`: hands RADV finished machine code for the pipelines that the store holds, and records the others.
//!
//! On a miss the pipeline is created just as the application asked, so its flags, cache and result are the driver's
//! own business. Nothing that goes wrong with the store changes that result.

mod binaries;
mod cache;
mod identity;
mod job;
mod route;

use std::ffi::CStr;
use std::fmt::{self, Display};
use std::fs;
use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Instant;

use ash::prelude::VkResult;
use ash::vk;
use vkmend_core::code::{Digest, Driver, Entry, Store, StoreFile, Unusable};
use vkmend_core::env;

pub(crate) use self::job::Call;
use self::job::Job;
use self::route::{Choice, Route};
use crate::common::batch::Batch;
use crate::common::gpu::Gpu;
use crate::common::guard::guard;
use crate::common::settings::{self, Settings};
use crate::common::total::Total;
use crate::common::undisturbed::harmlessly;
use crate::vulkan::chain::fill;
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::stages::PipelineInfo;

/// Pipeline binaries need Vulkan 1.1, so an instance that asks for less is given that. It takes nothing away.
pub(crate) const OLDEST_API_VERSION: u32 = vk::API_VERSION_1_1;

pub(crate) fn is_wanted() -> bool {
    env::path(env::CODE).is_some()
}

/// A store whose device is still to be created.
pub(crate) struct Prepared {
    store: Store,
    driver: Driver,
    choice: Choice,
    settings: &'static Settings,
}

impl Prepared {
    /// If the user gave a store and the device can use it, adds what that takes to the request.
    pub(crate) fn new(gpu: &Gpu, request: &mut DeviceRequest<'_>) -> Option<Self> {
        let store = Store::new(settings::folder(env::CODE)?);
        let prepared = request.attempt(|request| {
            let card = identity::Card::of(gpu)?;
            let choice = Choice::request(gpu, request)?;
            Ok(Self { store, driver: card.driver(choice.route()), choice, settings: gpu.settings })
        });
        let warn = |why: &String| {
            gpu.settings.warn_once(format_args!("{}: {} gets SPIR-V: {why}", env::CODE, gpu.name));
        };
        prepared.inspect_err(warn).ok()
    }

    /// # Safety
    /// `device` was created from the request, and `find` gives the next layer's functions for it.
    pub(crate) unsafe fn open(
        self,
        device: vk::Device,
        find: impl Fn(&CStr) -> vk::PFN_vkVoidFunction,
    ) -> Option<CodeStore> {
        let Self { store, mut driver, choice, settings } = self;
        // SAFETY: the caller's promise.
        let Some(route) = (unsafe { choice.open(device, find, &mut driver) }) else {
            log::warn!("{}: the driver lacks a function that it promised", env::CODE);
            return None;
        };
        // Asked here, because root's writes would succeed.
        let is_read_only = fs::metadata(store.root()).is_ok_and(|it| it.permissions().readonly());
        log::info!(
            "code store {}{}: {}, {} ({}), by {}",
            store.root().display(),
            if is_read_only { " (read-only)" } else { "" },
            driver.info,
            driver.chip,
            driver.origin,
            driver.route,
        );
        let is_recording = (!is_read_only).into();
        Some(CodeStore {
            store,
            driver,
            route,
            settings,
            is_recording,
            total: Total::new(Counts::default()),
        })
    }
}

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
    // SAFETY: the caller's promise.
    unsafe {
        match store {
            Some(store) => store.create_each(call, batch, out),
            None => next(device, cache, count, batch.infos.as_ptr(), allocator, out),
        }
    }
}

/// One device's use of the store.
pub(crate) struct CodeStore {
    store: Store,
    driver: Driver,
    route: Route,
    settings: &'static Settings,
    is_recording: AtomicBool,
    total: Total<Counts>,
}

/// Each covered pipeline is a hit, a miss or a refusal.
#[derive(Default)]
struct Counts {
    hits: AtomicUsize,
    misses: AtomicUsize,
    refusals: AtomicUsize,
    recorded: AtomicUsize,
}

impl Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { hits, misses, refusals, recorded } = self;
        let [hits, misses, refusals, recorded] =
            [hits, misses, refusals, recorded].map(|count| count.load(Relaxed));
        write!(
            f,
            "code store: {hits} hits, {misses} misses, {refusals} refusals, {recorded} recorded"
        )
    }
}

enum Lookup {
    Hit(vk::Pipeline),
    Miss,
    /// The store had something, but nothing to use. What is merely beyond this layer is not recorded over.
    Refusal {
        may_record: bool,
    },
}

impl CodeStore {
    /// # Safety
    /// As for [`create`].
    unsafe fn create_each<Info: PipelineInfo>(
        &self,
        call: Call<Info>,
        batch: &Batch<Info>,
        out: *mut vk::Pipeline,
    ) -> vk::Result {
        let mut created = Vec::new();
        let mut result = vk::Result::SUCCESS;
        // SAFETY: the caller's promise.
        unsafe { fill(out, batch.infos.len() as u32, vk::Pipeline::null()) };
        for index in 0..batch.infos.len() {
            // SAFETY: the caller's promise.
            let job = unsafe { Job::new(call, batch, index, &created) };
            let pipeline = guard(|| self.create_one(&job)).unwrap_or_else(|| job.as_asked());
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

    fn create_one<Info: PipelineInfo>(&self, job: &Job<Info>) -> VkResult<vk::Pipeline> {
        let start = Instant::now();
        let key = match job.check_covered().and_then(|()| self.route.key(job)) {
            Ok(pipeline_key) => self.driver.key(&pipeline_key),
            Err(what) => {
                self.not_covered(what);
                return job.as_asked();
            }
        };
        let (counter, may_record) = match self.look_up(job, key) {
            Lookup::Hit(pipeline) => {
                self.total.hits.fetch_add(1, Relaxed);
                job.write_feedback(start.elapsed());
                return Ok(pipeline);
            }
            Lookup::Miss => (&self.total.misses, true),
            Lookup::Refusal { may_record } => (&self.total.refusals, may_record),
        };
        counter.fetch_add(1, Relaxed);
        if !may_record || !self.is_recording.load(Relaxed) {
            return job.as_asked();
        }
        let (pipeline, blobs) = self.route.compile(job)?;
        if let Some(blobs) = blobs {
            self.record(&Entry::new(self.driver.clone(), key, job.sources(), blobs));
        }
        Ok(pipeline)
    }

    fn look_up<Info: PipelineInfo>(&self, job: &Job<Info>, key: Digest) -> Lookup {
        let (mut refused, mut may_record) = (false, true);
        for file in self.store.candidates(&self.driver, key) {
            match self.store.read(&file).map(|entry| self.route.import(job, &entry.blobs)) {
                Ok(Ok(Some(pipeline))) => {
                    let level = if file.is_edit { log::Level::Info } else { log::Level::Debug };
                    log::log!(level, "forwarded {}", file.path.display());
                    return Lookup::Hit(pipeline);
                }
                Ok(Ok(None)) => continue,
                Ok(Err(result)) => self.skip(&file, format_args!("the driver answered {result:?}")),
                // Another process has just removed it.
                Err(Unusable::Unreadable(error)) if error.kind() == ErrorKind::NotFound => continue,
                Err(why) => {
                    self.skip(&file, &why);
                    let is_damaged = matches!(why, Unusable::Damaged(_));
                    may_record &= is_damaged || file.is_edit || !self.route.has_one_entry_a_key();
                    if is_damaged && !file.is_edit && self.is_recording.load(Relaxed) {
                        // Its successor may have another name. If this fails, so will the write, which is reported.
                        let _ = fs::remove_file(&file.path);
                    }
                }
            }
            refused = true;
        }
        if refused { Lookup::Refusal { may_record } } else { Lookup::Miss }
    }

    fn skip(&self, file: &StoreFile, why: impl Display) {
        self.settings.warn_once(format_args!("{} is skipped: {why}", file.path.display()));
    }

    fn record(&self, entry: &Entry) {
        match harmlessly(|| self.store.write(entry)) {
            Ok(()) => {
                self.total.recorded.fetch_add(1, Relaxed);
                log::debug!("recorded entry {}", entry.name().short());
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                self.settings.warn_once(format_args!("a pipeline is not recorded: {error}"));
            }
            Err(error) => self.stop_recording(&error),
        }
    }

    fn stop_recording(&self, error: &io::Error) {
        if self.is_recording.swap(false, Relaxed) {
            let level = match error.kind() {
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => log::Level::Info,
                _ => log::Level::Warn,
            };
            let root = self.store.root().display();
            log::log!(level, "{}: nothing more is recorded in {root}: {error}", env::CODE);
        }
    }

    /// Says, once for each kind, that the driver gets `what` as SPIR-V.
    pub(crate) fn not_covered(&self, what: &str) {
        self.settings.warn_once(format_args!("{} does not cover {what}", env::CODE));
    }

    pub(crate) fn log_total(&self) {
        self.total.log();
    }
}
