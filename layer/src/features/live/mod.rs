//! `VKMEND_LIVE`: changes take effect in the running program.
//!
//! ```text
//! files, clients -> session -> a wish for each shader -> queue -> rebuilt variants -> board -> binds
//! ```
//!
//! One [session] serves the process, and one [`Live`] each device.

mod board;
mod census;
mod company;
mod engine;
mod node;
mod queue;
mod recordings;
mod server;
mod session;
mod threads;
mod wish;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle, PipelineCreateFlags2KHR as Flags};
use vkmend_host::env;

use self::engine::Engine;
pub(crate) use self::node::Key;
use self::node::{Node, Stage, State, Version};
use self::session::Session;
use crate::objects::{Layout, Table};
use crate::process::guard::lock;
use crate::shader::batch::{Batch, KnownStage};
use crate::shader::rewriter::Rewriter;
use crate::vulkan::chain::array;
use crate::vulkan::newer;
use crate::vulkan::owned::Next;
use crate::vulkan::recipe::{Repeatable, Surroundings};
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::stages::PipelineInfo;

const UNSEEN: &str = "the layer has not seen all of its pipeline";

/// What the hooks tell live work, and ask of it.
pub(crate) struct Live {
    engine: Arc<Engine>,
    table: Arc<Table>,
    session: &'static Session,
}

/// What the application made an object from.
struct Origin<'a> {
    key: Key,
    stages: &'a [KnownStage],
    stage_count: usize,
    libraries: &'a [vk::Pipeline],
    layout: Option<Arc<Layout>>,
    flags: Flags,
}

impl Live {
    /// `None` unless the user wants live work.
    pub(crate) fn new(
        rewriter: Arc<Rewriter>,
        table: Arc<Table>,
        next: Next,
        request: &DeviceRequest,
    ) -> Option<Self> {
        let settings = rewriter.gpu.settings;
        let session = Session::get(settings)?;
        for name in
            [newer::EXT_DEVICE_GENERATED_COMMANDS_NAME, vk::NV_DEVICE_GENERATED_COMMANDS_NAME]
        {
            if request.has_extension(name) {
                let (variable, name) = (env::LIVE, name.to_string_lossy());
                settings.warn_once(format_args!(
                    "{variable}: generated commands do not follow a changed pipeline, and may \
                     fail with it: add hide-extension={name} to the passes"
                ));
            }
        }
        let engine = session.join(rewriter, next);
        server::start_once(session);
        Some(Self { engine, table, session })
    }

    /// Before the device is destroyed. It waits for any compile that has begun.
    pub(crate) fn close(&self) {
        self.session.leave(&self.engine);
        self.engine.close();
        self.table.clear();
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
                    key: Key::Pipeline(handle),
                    stages: batch.stages_of(index),
                    stage_count: info.stages().len(),
                    libraries: info.libraries(),
                    layout: self.table.layouts.get(info.layout()),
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
                let sets = array(info.p_set_layouts, info.set_layout_count);
                let origin = Origin {
                    key: Key::Object(handle),
                    stages: batch.stages_of(index),
                    stage_count: 1,
                    libraries: &[],
                    layout: Some(self.table.layout_of(sets).into()),
                    flags: Flags::empty(),
                };
                self.adopt(info, origin);
            }
        }
    }

    unsafe fn adopt(&self, info: &impl Repeatable, origin: Origin) {
        let Origin { key, layout, flags, .. } = origin;
        if key.raw() == 0 {
            return;
        }
        let engine = &self.engine;
        let stages = Vec::from_iter(origin.stages.iter().filter_map(|known| {
            let shader = engine.track(known.seen.source.as_ref()?, known.seen.applied);
            Some(Stage { bit: known.stage, shader, forwarded: known.identity.forwarded })
        }));
        let libraries = Vec::from_iter(
            origin.libraries.iter().filter_map(|&it| engine.node(Key::Pipeline(it))),
        );
        let (pass, subpass) = info.render_pass();
        let render_pass = self.table.render_passes.get(pass);
        let linked = libraries.iter().flat_map(|library| library.all_stages());
        let around = Surroundings {
            subpass: render_pass
                .as_ref()
                .and_then(|it| it.subpasses.get(subpass as usize).copied()),
            linked_stages: linked.fold(Default::default(), |all, stage| all | stage.bit),
            is_linked_discarding: (libraries.iter())
                .any(|library| library.recipe.as_ref().is_ok_and(|it| it.discards)),
        };
        let is_whole =
            stages.len() == origin.stage_count && libraries.len() == origin.libraries.len();
        // SAFETY: the caller's promise.
        let recipe = unsafe { info.recipe(&around) }
            .and_then(|recipe| is_whole.then_some(recipe).ok_or_else(|| UNSEEN.into()));
        let library = match key {
            // SAFETY: `release` keeps the application from destroying it, and `close` drops it.
            Key::Pipeline(handle) if flags.contains(Flags::LIBRARY) => unsafe {
                Some(engine.next.own(handle, engine.next.functions.destroy_pipeline))
            },
            _ => None,
        };
        let original = Version::of(
            &Vec::from_iter(origin.stages.iter().map(|it| (it.identity.forwarded, it.seen.tuning))),
            &Vec::from_iter(libraries.iter().map(|library| library.original.clone())),
        );
        let state =
            State { version: original.clone(), generation: 0, since: 0, is_destroyed: false };
        let node = Node {
            key,
            state: Mutex::new(state),
            library,
            recipe,
            stages,
            libraries,
            layout,
            _render_pass: render_pass,
            original,
            was_counted: false.into(),
        };
        engine.add(node.into(), !flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED));
    }

    /// The application destroys an object. Returns whether the layer will see to that.
    pub(crate) fn release(&self, key: Key) -> bool {
        self.engine.remove(key).is_some_and(|node| node.library.is_some())
    }

    #[inline]
    pub(crate) fn bind_pipeline(&self, pipeline: vk::Pipeline) -> vk::Pipeline {
        Handle::from_raw(self.engine.pipelines.bind(pipeline.as_raw()))
    }

    /// Puts in `objects` those that the driver should get.
    #[inline]
    pub(crate) fn bind_objects(
        &self,
        commands: vk::CommandBuffer,
        stages: &[vk::ShaderStageFlags],
        objects: &mut [vk::ShaderEXT],
    ) {
        if self.engine.objects.is_counting() {
            lock(&self.engine.company).note(commands, stages, objects);
        }
        for object in objects {
            *object = Handle::from_raw(self.engine.objects.bind(object.as_raw()));
        }
    }

    pub(crate) fn allocated(&self, pool: vk::CommandPool, buffers: &[vk::CommandBuffer]) {
        lock(&self.engine.recordings).allocate(pool, buffers);
    }

    pub(crate) fn freeing(&self, buffers: &[vk::CommandBuffer]) {
        lock(&self.engine.recordings).free(buffers);
    }

    pub(crate) fn destroying(&self, pool: vk::CommandPool) {
        lock(&self.engine.recordings).free_pool(pool);
    }

    pub(crate) fn begun(&self, buffer: vk::CommandBuffer) {
        lock(&self.engine.recordings).begin(buffer);
    }

    pub(crate) fn ending(&self, buffer: vk::CommandBuffer) {
        lock(&self.engine.recordings).end(buffer);
    }

    pub(crate) fn submitted(&self) {
        self.engine.submissions.fetch_add(1, Relaxed);
    }

    pub(crate) fn presented(&self) {
        self.engine.presents.fetch_add(1, Relaxed);
    }
}
