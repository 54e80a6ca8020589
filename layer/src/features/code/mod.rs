//! `VKMEND_CODE`: hands RADV finished machine code for what the store holds, and records the rest.
//!
//! On a miss a pipeline or shader object is created just as the application asked, so its flags, cache and result are the driver's
//! own business. Nothing that goes wrong with the store changes that result.

mod binaries;
mod cache;
mod identity;
mod job;
mod libraries;
mod objects;
mod pipelines;
mod route;

use std::fmt::{self, Display};
use std::fs;
use std::io::{self, ErrorKind};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use ash::prelude::VkResult;
use vkmend_formats::Digest;
use vkmend_host::env;
use vkmend_store::{Blob, Driver, Entry, Kind, Source, Store, StoreFile, Unusable};

pub(crate) use self::job::Call;
use self::libraries::Libraries;
use self::objects::Objects;
pub(crate) use self::pipelines::create;
use self::route::{Choice, Route};
use crate::process::settings::{self, Settings};
use crate::process::signals::without_write_signals;
use crate::process::total::Total;
use crate::shader::gpu::Gpu;
use crate::vulkan::owned::Next;
use crate::vulkan::request::DeviceRequest;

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
            if gpu.settings.is_instrumented() {
                return Err(
                    "shaders that are checked, or that print, serve for one run only".into()
                );
            }
            let driver = identity::driver(gpu, route::best_for(gpu))?;
            let choice = Choice::request(gpu, request)?;
            Ok(Self { store, driver, choice, settings: gpu.settings })
        });
        let warn = |why: &String| {
            gpu.settings.warn_once(format_args!("{}: {} gets SPIR-V: {why}", env::CODE, gpu.name));
        };
        prepared.inspect_err(warn).ok()
    }

    /// # Safety
    /// The device was created from the request.
    pub(crate) unsafe fn open(self, next: Next) -> Option<CodeStore> {
        let Self { store, mut driver, choice, settings } = self;
        // SAFETY: the caller's promise.
        let Some(route) = (unsafe { choice.open(next, &mut driver) }) else {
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
            build: OnceLock::new(),
            next,
            route,
            libraries: Libraries::default(),
            objects: Objects::default(),
            settings,
            is_recording,
            total: Total::new(Counts::default()),
        })
    }
}

/// One device's use of the store.
pub(crate) struct CodeStore {
    store: Store,
    driver: Driver,
    build: OnceLock<Option<String>>,
    next: Next,
    route: Route,
    libraries: Libraries,
    objects: Objects,
    settings: &'static Settings,
    is_recording: AtomicBool,
    total: Total<Counts>,
}

/// Whatever is covered, and has code of its own, is a hit, a miss or a refusal.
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

/// The store has nothing to use.
struct Absent {
    may_record: bool,
}

impl CodeStore {
    /// What `import` makes of the first entry that suits it. It answers `None` to another pipeline's with the same key.
    fn look_up<T>(
        &self,
        key: Digest,
        import: impl Fn(&Entry) -> VkResult<Option<T>>,
    ) -> Result<T, Absent> {
        let (mut counter, mut may_record) = (&self.total.misses, self.is_recording.load(Relaxed));
        for file in self.store.candidates(&self.driver, key) {
            match self.store.read(&file).map(|entry| import(&entry)) {
                Ok(Ok(Some(imported))) => {
                    let level = if file.is_edit { log::Level::Info } else { log::Level::Debug };
                    log::log!(level, "forwarded {}", file.path.display());
                    self.total.hits.fetch_add(1, Relaxed);
                    return Ok(imported);
                }
                Ok(Ok(None)) => continue,
                Ok(Err(result)) => self.skip(&file, format_args!("the driver answered {result:?}")),
                // Another process has just removed it.
                Err(Unusable::Unreadable(error)) if error.kind() == ErrorKind::NotFound => continue,
                Err(why) => {
                    self.skip(&file, &why);
                    let is_damaged = matches!(why, Unusable::Damaged(_));
                    // What is merely beyond this layer is not recorded over.
                    may_record &= is_damaged || file.is_edit || !self.route.has_one_entry_a_key();
                    if is_damaged && !file.is_edit && self.is_recording.load(Relaxed) {
                        // Its successor may have another name. If this fails, so will the write, which is reported.
                        let _ = fs::remove_file(&file.path);
                    }
                }
            }
            counter = &self.total.refusals;
        }
        counter.fetch_add(1, Relaxed);
        Err(Absent { may_record })
    }

    fn skip(&self, file: &StoreFile, why: impl Display) {
        self.settings.warn_once(format_args!("{} is skipped: {why}", file.path.display()));
    }

    fn record(&self, key: Digest, kind: Kind, sources: Vec<Source>, blobs: Vec<Blob>) {
        let mut entry = Entry::new(self.driver.clone(), key, sources, blobs);
        (entry.kind, entry.build) = (kind, self.build.get_or_init(identity::build).clone());
        match without_write_signals(|| self.store.write(&entry)) {
            Ok(()) => {
                self.total.recorded.fetch_add(1, Relaxed);
                log::debug!("recorded entry {}", entry.name().short());
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                self.settings.warn_once(format_args!("a {kind} is not recorded: {error}"));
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

    /// Before the device is destroyed.
    pub(crate) fn close(&self) {
        self.libraries.clear();
        self.total.log();
    }
}
