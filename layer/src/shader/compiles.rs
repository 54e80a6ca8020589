//! How long each shader's pipelines took to compile, and what the program calls it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use ash::vk::{self, Handle};
use vkmend_formats::ShaderId;
use vkmend_formats::dump::Fact;
use vkmend_formats::rules::{Shader, best_name};

use super::batch::Batch;
use super::gpu::Gpu;
use super::stalls::Stalls;
use crate::process::guard::lock;
use crate::process::settings::Settings;
use crate::process::total::Total;

pub(crate) struct Compiles {
    settings: &'static Settings,
    /// The shaders of each pipeline and shader object.
    objects: Mutex<HashMap<(vk::ObjectType, u64), Vec<ShaderId>>>,
    shaders: Mutex<HashMap<ShaderId, About>>,
    /// Only for the log.
    stalls: Option<Total<Stalls>>,
}

#[derive(Default)]
struct About {
    time: Option<Duration>,
    /// By debug utils.
    given_name: Option<String>,
    /// Once it has been asked for.
    title: Option<Option<String>>,
}

impl Compiles {
    /// `None` if nothing would show them.
    pub(super) fn new(gpu: &Gpu, has_store: bool) -> Option<Self> {
        let stalls = || Total::new(Stalls::new(gpu, has_store));
        gpu.settings.times_compiles().then(|| Self {
            settings: gpu.settings,
            objects: Mutex::default(),
            shaders: Mutex::default(),
            stalls: log::log_enabled!(log::Level::Info).then(stalls),
        })
    }

    pub(super) fn close(&self) {
        self.stalls.as_ref().inspect(|stalls| stalls.log());
    }

    /// For a shader that the application has just sent. The log will not have its code.
    pub(super) fn meet(&self, shader: &Shader) {
        if self.stalls.is_some() {
            self.title(shader);
        }
    }

    /// One call has taken `time` to make `made` from `batch`. `libraries` gives those of each.
    pub(crate) fn add<'a, H: Handle + Copy>(
        &self,
        (batch, made): (&Batch<impl Clone>, &[H]),
        libraries: impl Fn(usize) -> &'a [vk::Pipeline],
        time: Duration,
    ) {
        let made = made.iter().enumerate().filter(|(_, handle)| !handle.is_null());
        // A driver does not say which of them took the time.
        let share = time / made.clone().count().max(1) as u32;
        for (index, handle) in made {
            let linked = libraries(index).iter();
            let linked =
                linked.flat_map(|it| self.shaders_of(vk::ObjectType::PIPELINE, it.as_raw()));
            let own = batch.stages_of(index).iter().map(|stage| stage.identity.id);
            let ids = Vec::from_iter(BTreeSet::from_iter(own.chain(linked)));
            if !ids.is_empty() {
                self.add_one(&ids, share);
            }
            lock(&self.objects).insert((H::TYPE, handle.as_raw()), ids);
        }
    }

    pub(crate) fn add_one(&self, ids: &[ShaderId], time: Duration) {
        let mut shaders = lock(&self.shaders);
        for &id in ids {
            *shaders.entry(id).or_default().time.get_or_insert_default() += time;
        }
        if let Some(stalls) = &self.stalls {
            let label = |id: &ShaderId| match shaders.get(id).and_then(About::name) {
                Some(name) => format!("{id} ({})", name.escape_debug()),
                None => id.to_string(),
            };
            stalls.compiled(ids.iter().map(label), time);
        }
        drop(shaders);
        self.dump(ids.into(), Fact::Ms(time.as_micros() as f64 / 1000.0));
    }

    pub(crate) fn forget(&self, pipeline: vk::Pipeline) {
        lock(&self.objects).remove(&(vk::ObjectType::PIPELINE, pipeline.as_raw()));
    }

    pub(crate) fn presented(&self) {
        self.stalls.as_ref().inspect(|stalls| stalls.presented());
    }

    fn shaders_of(&self, kind: vk::ObjectType, handle: u64) -> Vec<ShaderId> {
        lock(&self.objects).get(&(kind, handle)).cloned().unwrap_or_default()
    }

    pub(crate) fn name_module(&self, id: ShaderId, name: &str) {
        self.name(id, name, true);
    }

    /// A shader keeps the name of its module, or of an earlier pipeline.
    pub(crate) fn name_object(&self, kind: vk::ObjectType, handle: u64, name: &str) {
        self.shaders_of(kind, handle).into_iter().for_each(|id| self.name(id, name, false));
    }

    fn name(&self, id: ShaderId, name: &str, outranks: bool) {
        let mut shaders = lock(&self.shaders);
        let about = shaders.entry(id).or_default();
        let is_news = about.given_name.as_ref().is_none_or(|known| outranks && known != name);
        if is_news && !name.is_empty() {
            about.given_name = Some(name.into());
            drop(shaders);
            self.dump(vec![id], Fact::Name(name.into()));
        }
    }

    fn dump(&self, shaders: Vec<ShaderId>, fact: Fact) {
        if let Some(dump) = &self.settings.dump {
            dump.write(|dump| dump.note(shaders, fact));
        }
    }

    pub(crate) fn time(&self, id: ShaderId) -> Option<Duration> {
        lock(&self.shaders).get(&id)?.time
    }

    pub(crate) fn title(&self, shader: &Shader) -> Option<String> {
        let is_known = lock(&self.shaders).get(&shader.id()).is_some_and(|it| it.title.is_some());
        let title = (!is_known).then(|| shader.title());
        let mut shaders = lock(&self.shaders);
        let about = shaders.entry(shader.id()).or_default();
        about.title = about.title.take().or(title);
        about.name().map(String::from)
    }
}

impl About {
    fn name(&self) -> Option<&str> {
        best_name(self.title.as_ref()?.as_deref(), self.given_name.as_deref())
    }
}
