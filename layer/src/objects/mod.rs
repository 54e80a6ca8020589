//! What the layer remembers of the application's modules, layouts, render passes and pipelines.
//!
//! Nothing is entered unless something will ask for it, and an empty table costs no lock.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, RwLock, Weak};

use ash::vk;
use vkmend_formats::rules::Shader;
use vkmend_formats::{Digest, ShaderId};
use vkmend_passes::PassSet;
use vkmend_spirv::Binding;

use crate::process::guard::{self, lock};
use crate::shader::rewriter::Tuning;
use crate::vulkan::owned::Owned;
use crate::vulkan::recipe::Subpass;

#[derive(Default)]
pub(crate) struct Table {
    pub modules: Handles<vk::ShaderModule, Arc<Module>>,
    pub set_layouts: Handles<vk::DescriptorSetLayout, Arc<SetLayout>>,
    pub layouts: Handles<vk::PipelineLayout, Arc<Layout>>,
    pub samplers: Handles<vk::Sampler, Arc<Owned<vk::Sampler>>>,
    pub render_passes: Handles<vk::RenderPass, Arc<RenderPass>>,
    /// The libraries that got `no-optimization`, which what is linked from them inherits.
    pub unoptimized: Handles<vk::Pipeline, ()>,
    sources: Mutex<HashMap<ShaderId, Weak<Source>>>,
}

/// The application's own code, held once however often it was sent.
pub(crate) struct Source {
    pub id: ShaderId,
    pub code: Box<[u32]>,
}

/// What is remembered of a shader for the crash record, the code store and live work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    /// Of the application's own code.
    pub id: ShaderId,
    /// Of the code that the driver got, for the code store and live work.
    pub forwarded: Option<Digest>,
}

/// What a shader's trip leaves.
#[derive(Clone, Default)]
pub(crate) struct Seen {
    /// Only if something asks for it.
    pub identity: Option<Identity>,
    /// Only if it will be needed again.
    pub source: Option<Arc<Source>>,
    /// The trip is to be made again for each pipeline.
    pub awaits_pipeline: bool,
    pub tuning: Tuning,
    /// For live work, the passes and settings that changed it.
    pub applied: PassSet,
}

pub(crate) struct Module {
    pub seen: Seen,
    /// Whether a pipeline has got other code for it, and the total says so.
    pub is_counted: AtomicBool,
}

pub(crate) struct SetLayout {
    /// As if it were set 0.
    pub bindings: Vec<Binding>,
    /// For live work, the object lives as long as its entry. So with the next two.
    pub held: Option<Owned<vk::DescriptorSetLayout>>,
    pub _samplers: Vec<Arc<Owned<vk::Sampler>>>,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub bindings: Vec<Binding>,
    pub held: Option<Owned<vk::PipelineLayout>>,
    pub sets: Vec<Arc<SetLayout>>,
}

pub(crate) struct RenderPass {
    pub subpasses: Vec<Subpass>,
    pub _held: Owned<vk::RenderPass>,
}

impl Table {
    pub(crate) fn source(&self, shader: &Shader) -> Arc<Source> {
        let (id, mut sources) = (shader.id(), lock(&self.sources));
        let known = sources.get(&id).and_then(Weak::upgrade);
        known.filter(|it| *it.code == *shader.code()).unwrap_or_else(|| {
            if sources.len() == sources.capacity() {
                sources.retain(|_, source| source.strong_count() > 0);
                // Room for as many again, so that sweeps stay rare.
                let alive = sources.len();
                sources.reserve(alive);
            }
            let source = Arc::new(Source { id, code: shader.code().into() });
            sources.insert(id, Arc::downgrade(&source));
            source
        })
    }

    /// The layout that these sets make. Libraries may leave a set null.
    pub(crate) fn layout_of(&self, sets: &[vk::DescriptorSetLayout]) -> Layout {
        let mut layout = Layout::default();
        for (set, handle) in (0..).zip(sets) {
            let Some(known) = self.set_layouts.get(*handle) else { continue };
            layout.bindings.extend(known.bindings.iter().map(|&it| Binding { set, ..it }));
            layout.sets.push(known);
        }
        layout
    }

    /// Destroys what is held for live work.
    pub(crate) fn clear(&self) {
        drop((self.layouts.take(), self.set_layouts.take(), self.samplers.take()));
        drop(self.render_passes.take());
    }
}

/// A map from the application's handles. An entry must go before its object does, since another
/// thread may be given the handle as soon as it is free.
pub(crate) struct Handles<H, T> {
    /// Vulkan has the application order an object's creation before its uses.
    was_used: AtomicBool,
    map: RwLock<HashMap<H, T>>,
}

impl<H, T> Default for Handles<H, T> {
    fn default() -> Self {
        Self { was_used: false.into(), map: RwLock::default() }
    }
}

impl<H: Hash + Eq, T: Clone> Handles<H, T> {
    pub(crate) fn insert(&self, handle: H, value: T) {
        self.was_used.store(true, Relaxed);
        guard::write(&self.map).insert(handle, value);
    }

    pub(crate) fn get(&self, handle: H) -> Option<T> {
        self.was_used.load(Relaxed).then(|| guard::read(&self.map))?.get(&handle).cloned()
    }

    pub(crate) fn take(&self) -> HashMap<H, T> {
        std::mem::take(&mut *guard::write(&self.map))
    }

    pub(crate) fn remove(&self, handle: H) -> Option<T> {
        self.was_used.load(Relaxed).then(|| guard::write(&self.map))?.remove(&handle)
    }
}
