//! Offers clip and cull distances on a driver that lacks them, where `clip-cull` stands in.

use ash::vk;
use vkmend_passes::Pass;

use crate::shader::gpu::Gpu;
use crate::vulkan::chain::UnknownStruct;
use crate::vulkan::request::DeviceRequest;

/// Which of the two features the layer adds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Distances {
    clip: bool,
    cull: bool,
}

impl Distances {
    /// How many Vulkan promises with the features. Without them, a driver may say 0.
    pub(crate) const LEAST: u32 = 8;

    pub(super) fn new(gpu: &Gpu) -> Self {
        let is_wanted = gpu.plan.possible().contains(Pass::CLIP_CULL);
        let own = is_wanted.then(|| gpu.physical.core_features()).flatten();
        own.map_or_else(Self::default, |own| Self {
            clip: own.shader_clip_distance == vk::FALSE,
            cull: own.shader_cull_distance == vk::FALSE,
        })
    }

    pub(super) fn are_offered(self) -> bool {
        self.clip || self.cull
    }

    pub(crate) fn show(self, features: &mut vk::PhysicalDeviceFeatures) {
        self.set(features, vk::TRUE);
    }

    pub(crate) fn show_limits(self, limits: &mut vk::PhysicalDeviceLimits) {
        if self.are_offered() {
            limits.max_clip_distances = limits.max_clip_distances.max(Self::LEAST);
            limits.max_cull_distances = limits.max_cull_distances.max(Self::LEAST);
            limits.max_combined_clip_and_cull_distances =
                limits.max_combined_clip_and_cull_distances.max(Self::LEAST);
        }
    }

    pub(super) fn take_out(self, request: &mut DeviceRequest<'_>) -> Result<(), UnknownStruct> {
        if !self.are_offered() {
            return Ok(());
        }
        request.edit_core_features(|features| self.set(features, vk::FALSE))
    }

    fn set(self, features: &mut vk::PhysicalDeviceFeatures, to: vk::Bool32) {
        if self.clip {
            features.shader_clip_distance = to;
        }
        if self.cull {
            features.shader_cull_distance = to;
        }
    }
}
