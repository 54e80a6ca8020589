//! Running a program under the layer, and watching it.

pub(crate) mod bundle;
pub(crate) mod child;
pub(crate) mod cure;
pub(crate) mod fixes;
pub(crate) mod hints;
pub(crate) mod inspect;
pub(crate) mod layer;
pub(crate) mod live;
pub(crate) mod load_check;
pub(crate) mod program;
pub(crate) mod report;
pub(crate) mod settings;
pub(crate) mod shaders;
pub(crate) mod state;
pub(crate) mod tapes;
pub(crate) mod vulkan;
