//! What mending hands on: the create infos for the driver, and which shaders they hold.

use std::borrow::Cow;

use ash::vk;
use vkmend_core::ShaderId;
use vkmend_core::code::Digest;

use crate::vulkan::chain::Copies;

/// What is remembered of a shader for the crash record and the code store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    /// Of the application's own code.
    pub id: ShaderId,
    /// Of the code that the driver got, on a device that has a code store.
    pub forwarded: Option<Digest>,
}

/// A stage of a batch whose code the layer has seen.
#[derive(Clone, Copy)]
pub(crate) struct KnownStage {
    /// The index of its create info.
    pub pipeline: usize,
    pub stage: vk::ShaderStageFlags,
    pub identity: Identity,
}

/// The create infos of one call, as the driver should get them.
pub(crate) struct Batch<'a, Info: Clone> {
    /// Borrowed from the application if nothing changed.
    pub infos: Cow<'a, [Info]>,
    /// In order. Empty unless the device has a crash record or a code store.
    pub stages: Vec<KnownStage>,
    /// What `infos` point to.
    pub _copies: Copies,
}

impl<'a, Info: Clone> From<&'a [Info]> for Batch<'a, Info> {
    fn from(untouched: &'a [Info]) -> Self {
        Self { infos: untouched.into(), stages: Vec::new(), _copies: Copies::default() }
    }
}
