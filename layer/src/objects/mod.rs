//! What the layer remembers of the application's layouts, render passes and pipelines.
//!
//! Nothing is entered unless something will ask for it, and an empty table costs no lock.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLock};

use ash::vk;
use vkmend_spirv::Binding;

use crate::process::guard;
use crate::vulkan::owned::Owned;
use crate::vulkan::recipe::Subpass;

#[derive(Default)]
pub(crate) struct Table {
    pub set_layouts: Handles<vk::DescriptorSetLayout, Arc<SetLayout>>,
    pub layouts: Handles<vk::PipelineLayout, Arc<Layout>>,
    pub samplers: Handles<vk::Sampler, Arc<Owned<vk::Sampler>>>,
    pub render_passes: Handles<vk::RenderPass, Arc<RenderPass>>,
    /// The libraries that got `no-optimization`, which what is linked from them inherits.
    pub unoptimized: Handles<vk::Pipeline, ()>,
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
