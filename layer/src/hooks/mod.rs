//! One thin function for each Vulkan call that the layer stands in for.

pub(crate) mod commands;
pub(crate) mod device;
pub(crate) mod generated;
pub(crate) mod instance;
pub(crate) mod kept;
pub(crate) mod modules;
pub(crate) mod names;
pub(crate) mod offers;
pub(crate) mod pipelines;
pub(crate) mod saved;
pub(crate) mod shader_objects;

use ash::vk;

/// The answer to a call that valid usage rules out: the device is unknown, or lacks the function.
const NO_NEXT: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;
