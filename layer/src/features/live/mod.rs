//! `VKMEND_LIVE`: changes take effect in the running program.
//!
//! ```text
//! files, clients -> session -> a request for each shader -> queue -> rebuilt variants -> binds
//! ```
//!
//! One [session] serves the process, and one [`Live`] each device.

mod binds;
mod listing;
mod pipeline;
mod queue;
mod rebuilder;
mod server;
mod session;
mod shader;
mod swaps;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use vkmend_host::env;

pub(crate) use self::pipeline::AppHandle;
use self::pipeline::{LivePipeline, LiveStage, Swap, Variant, Version};
use self::rebuilder::Rebuilder;
use self::session::Session;
use crate::commands::Recordings;
use crate::objects::Layout;
use crate::process::guard::lock;
use crate::shader::Mender;
use crate::shader::batch::{Batch, KnownStage};
use crate::shader::mould::Mould;
use crate::vulkan::recipe::Repeatable;
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::stages::PipelineInfo;

const UNSEEN: &str = "the layer has not seen all of its pipeline";

/// What the hooks tell live work, and ask of it.
pub(crate) struct Live {
    rebuilder: Arc<Rebuilder>,
    session: &'static Session,
    /// Generated commands name what is bound, so on such a device binds are noted,
    has_generated_commands: bool,
    /// from the first that got a variant.
    has_bound_variant: AtomicBool,
}

/// What the application made an object from.
struct Origin<'a> {
    key: AppHandle,
    stages: &'a [KnownStage],
    stage_count: usize,
    libraries: &'a [vk::Pipeline],
    layout: Option<Arc<Layout>>,
    flags: Flags,
}

impl Live {
    /// `None` unless the user wants live work.
    pub(crate) fn new(mender: Arc<Mender>, request: &DeviceRequest) -> Option<Self> {
        let settings = mender.rewriter.gpu.settings;
        let session = Session::get(settings)?;
        let has_generated_commands = request.has_generated_commands();
        let rebuilder = session.join(mender);
        server::start_once(session);
        Some(Self { rebuilder, session, has_generated_commands, has_bound_variant: false.into() })
    }

    /// Whether the device is from before a fork. Our threads are not here, and may have left the
    /// rebuilder half changed and locked.
    fn is_inherited(&self) -> bool {
        self.session.settings.birth.is_inherited()
    }

    /// `None`, with a warning, for an inherited device.
    fn rebuilder(&self) -> Option<&Arc<Rebuilder>> {
        if self.is_inherited() {
            let why = "changes and commands do not reach a device that was made before a fork";
            self.session.settings.own().warn_once(format_args!("{}: {why}", env::LIVE));
            return None;
        }
        Some(&self.rebuilder)
    }

    fn note(&self, event: impl FnOnce(&mut Recordings<Arc<Variant>>)) {
        if !self.is_inherited() {
            event(&mut lock(&self.rebuilder.recordings));
        }
    }

    /// Before the device is destroyed. It waits for any compile that has begun.
    pub(crate) fn close(&self) {
        if !self.is_inherited() {
            self.session.leave(&self.rebuilder);
            self.rebuilder.close();
        }
    }

    /// # Safety
    /// `infos` are the application's, from which `batch` and then `made` have just been made.
    pub(crate) unsafe fn adopt_pipelines<Info: PipelineInfo + Repeatable>(
        &self,
        infos: &[Info],
        batch: &Batch<Info>,
        made: &[vk::Pipeline],
    ) {
        for (index, (info, &handle)) in infos.iter().zip(made).enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                let origin = Origin {
                    key: AppHandle::Pipeline(handle),
                    stages: batch.stages_of(index),
                    stage_count: info.stages().len(),
                    libraries: info.libraries(),
                    layout: self.rebuilder.mender.table.layout_of_pipeline(info),
                    flags: info.flags(),
                };
                self.adopt(info, origin);
            }
        }
    }

    /// # Safety
    /// As for [`Self::adopt_pipelines`].
    pub(crate) unsafe fn adopt_objects(
        &self,
        infos: &[vk::ShaderCreateInfoEXT<'static>],
        batch: &Batch<vk::ShaderCreateInfoEXT<'static>>,
        made: &[vk::ShaderEXT],
    ) {
        for (index, (info, &handle)) in infos.iter().zip(made).enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                let origin = Origin {
                    key: AppHandle::Object(handle),
                    stages: batch.stages_of(index),
                    stage_count: 1,
                    libraries: &[],
                    layout: Some(self.rebuilder.mender.table.layout_of_object(info)),
                    flags: Flags::empty(),
                };
                self.adopt(info, origin);
            }
        }
    }

    unsafe fn adopt(&self, info: &impl Repeatable, origin: Origin) {
        let Origin { key, layout, flags, .. } = origin;
        let Some(rebuilder) = self.rebuilder().filter(|_| key.raw() != 0) else { return };
        let stages = Vec::from_iter(origin.stages.iter().filter_map(|known| {
            let shader = rebuilder.track(&known.seen)?;
            let (forwarded, latest) = (known.identity.forwarded, known.seen.fingerprint().into());
            Some(LiveStage { bit: known.stage, shader, forwarded, latest })
        }));
        let libraries = Vec::from_iter(
            origin.libraries.iter().filter_map(|&it| rebuilder.pipeline(AppHandle::Pipeline(it))),
        );
        let linked = libraries.iter().flat_map(|library| library.all_stages());
        let linked = (
            linked.fold(Default::default(), |all, stage| all | stage.bit),
            libraries.iter().any(|it| it.mould.as_ref().is_ok_and(|it| it.recipe.discards)),
        );
        let is_whole =
            stages.len() == origin.stage_count && libraries.len() == origin.libraries.len();
        // SAFETY: the caller's promise.
        let mould = unsafe { Mould::of(&rebuilder.mender, info, layout, linked) }
            .and_then(|mould| is_whole.then_some(mould).ok_or_else(|| UNSEEN.into()));
        let library = match key {
            // SAFETY: `release` keeps the application from destroying it, and `close` drops it.
            AppHandle::Pipeline(handle) if flags.contains(Flags::LIBRARY) => unsafe {
                let next = &rebuilder.mender.next;
                Some(next.own(handle, next.functions.destroy_pipeline))
            },
            _ => None,
        };
        let original = Version::of(
            origin.stages.iter().map(|it| &it.seen),
            &Vec::from_iter(libraries.iter().map(|library| library.original.clone())),
        );
        let state =
            Swap { version: original.clone(), generation: 0, since: 0, is_destroyed: false };
        let pipeline = LivePipeline {
            key,
            state: Mutex::new(state),
            library,
            mould,
            stages,
            libraries,
            original,
            was_counted: false.into(),
        };
        rebuilder.add(pipeline.into(), !flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED));
    }

    /// The application destroys an object. Returns whether the layer will see to that.
    pub(crate) fn release(&self, key: AppHandle) -> bool {
        if self.is_inherited() {
            // The driver may use the handle again.
            self.rebuilder.swaps_of(key).remove(key.raw());
            return false;
        }
        self.rebuilder.remove(key).is_some_and(|pipeline| pipeline.library.is_some())
    }

    pub(crate) fn allocated(&self, pool: vk::CommandPool, buffers: &[vk::CommandBuffer]) {
        self.note(|it| it.allocate(pool, buffers));
    }

    pub(crate) fn freeing(&self, buffers: &[vk::CommandBuffer]) {
        self.note(|it| it.free(buffers));
    }

    pub(crate) fn destroying(&self, pool: vk::CommandPool) {
        self.note(|it| it.free_pool(pool));
    }

    pub(crate) fn begun(&self, buffer: vk::CommandBuffer) {
        self.note(|it| it.begin(buffer));
    }

    pub(crate) fn ending(&self, buffer: vk::CommandBuffer) {
        self.note(|it| it.end(buffer));
    }

    pub(crate) fn submitted(&self) {
        self.rebuilder().inspect(|it| _ = it.submissions.fetch_add(1, Relaxed));
    }

    pub(crate) fn presented(&self) {
        self.rebuilder.presents.fetch_add(1, Relaxed);
    }
}
