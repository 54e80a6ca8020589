//! What the layer remembers of the application's layouts, render passes and pipelines.
//!
//! Nothing is entered unless something will ask for it, and an empty table costs no lock.

mod handles;

use std::sync::Arc;

use ash::vk;
use vkmend_spirv::Binding;

pub(crate) use self::handles::{Handles, Kept, KeptHandles};
use crate::vulkan::chain::array;
use crate::vulkan::newer;
use crate::vulkan::recipe::Subpass;
use crate::vulkan::stages::PipelineInfo;
use crate::vulkan::usage::Resources;

pub(crate) type Layout = Kept<vk::PipelineLayout, Resources>;
pub(crate) type RenderPass = Kept<vk::RenderPass, Vec<Subpass>>;

impl RenderPass {
    pub(crate) fn colors(&self, subpass: u32) -> Option<u32> {
        Some(self.about.get(subpass as usize)?.colors)
    }
}

#[derive(Default)]
pub(crate) struct Table {
    /// Their bindings, as if each were set 0.
    pub set_layouts: KeptHandles<vk::DescriptorSetLayout, Vec<Binding>>,
    pub layouts: KeptHandles<vk::PipelineLayout, Resources>,
    pub samplers: KeptHandles<vk::Sampler, ()>,
    pub conversions: KeptHandles<vk::SamplerYcbcrConversion, ()>,
    pub render_passes: KeptHandles<vk::RenderPass, Vec<Subpass>>,
    /// The libraries that got `no-optimization`, which what is linked from them inherits.
    pub unoptimized: Handles<vk::Pipeline, ()>,
}

impl Table {
    /// Destroys what is held to make pipelines again.
    pub(crate) fn clear(&self) {
        self.layouts.clear();
        self.set_layouts.clear();
        self.samplers.clear();
        self.conversions.clear();
        self.render_passes.clear();
    }

    /// # Safety
    /// `info` is valid.
    pub(crate) unsafe fn layout_of_pipeline(
        &self,
        info: &impl PipelineInfo,
    ) -> Option<Arc<Layout>> {
        // SAFETY: the caller's promise.
        let is_heap =
            || unsafe { info.flags() }.contains(newer::PIPELINE_CREATE_2_DESCRIPTOR_HEAP_EXT);
        self.layouts.get(info.layout()).or_else(|| is_heap().then(heap))
    }

    /// # Safety
    /// `info` is valid.
    pub(crate) unsafe fn layout_of_object(&self, info: &vk::ShaderCreateInfoEXT) -> Arc<Layout> {
        if info.flags.contains(newer::SHADER_CREATE_DESCRIPTOR_HEAP_EXT) {
            return heap();
        }
        // SAFETY: the caller's promise.
        unsafe {
            let sets = array(info.p_set_layouts, info.set_layout_count);
            self.layout_of(sets, array(info.p_push_constant_ranges, info.push_constant_range_count))
                .into()
        }
    }

    /// Libraries may leave a set null.
    pub(crate) fn layout_of(
        &self,
        sets: &[vk::DescriptorSetLayout],
        ranges: &[vk::PushConstantRange],
    ) -> Layout {
        let mut layout =
            Layout::new(Resources { push_constants: ranges.into(), ..Resources::default() });
        for (set, handle) in (0..).zip(sets) {
            let Some(known) = self.set_layouts.get(*handle) else { continue };
            layout.about.bindings.extend(known.about.iter().map(|&it| Binding { set, ..it }));
            layout = layout.made_from([known]);
        }
        layout
    }
}

/// What stands for a layout on a descriptor heap.
fn heap() -> Arc<Layout> {
    Layout::new(Resources { is_heap: true, ..Resources::default() }).into()
}
