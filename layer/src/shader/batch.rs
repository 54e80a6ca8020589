//! What mending hands on: the create infos for the driver, and which shaders they hold.

use std::borrow::Cow;

use ash::vk;

use super::seen::{Identity, Seen};
use crate::process::evidence;
use crate::vulkan::chain::Copies;
use crate::vulkan::owned::Owned;

/// A stage of a batch whose code the layer has seen.
#[derive(Clone)]
pub(crate) struct KnownStage {
    /// The index of its create info.
    pub pipeline: usize,
    pub stage: vk::ShaderStageFlags,
    pub identity: Identity,
    pub seen: Seen,
}

/// The create infos of one call, as the driver should get them.
pub(crate) struct Batch<'a, Info: Clone> {
    /// Borrowed from the application if nothing changed.
    pub infos: Cow<'a, [Info]>,
    /// In order. Empty unless something asks for shaders' identities.
    pub stages: Vec<KnownStage>,
    /// The indices of the libraries that got `no-optimization`.
    pub unoptimized: Vec<usize>,
    /// What `infos` point to.
    pub copies: Copies,
    pub modules: Vec<Owned<vk::ShaderModule>>,
}

impl<Info: Clone> Batch<'_, Info> {
    /// Runs `compile`, with the batch's code at hand for the crash record.
    pub(crate) fn in_evidence<T>(&self, compile: impl FnOnce() -> T) -> T {
        evidence::holding(self.stages.iter().filter_map(|it| it.seen.exhibit()), compile)
    }

    /// Those of one create info.
    pub(crate) fn stages_of(&self, index: usize) -> &[KnownStage] {
        let [start, end] =
            [index, index + 1].map(|at| self.stages.partition_point(|stage| stage.pipeline < at));
        &self.stages[start..end]
    }
}

impl<'a, Info: Clone> From<&'a [Info]> for Batch<'a, Info> {
    fn from(untouched: &'a [Info]) -> Self {
        let (stages, unoptimized, copies, modules) = Default::default();
        Self { infos: untouched.into(), stages, unoptimized, copies, modules }
    }
}
