//! Vulkan itself: chains, newer structs, function tables and copies of create infos.

pub(crate) mod buffer;
pub(crate) mod chain;
pub(crate) mod enabled;
pub(crate) mod functions;
pub(crate) mod link;
pub(crate) mod needs;
pub(crate) mod newer;
pub(crate) mod owned;
pub(crate) mod physical;
pub(crate) mod recipe;
pub(crate) mod request;
mod shapes;
pub(crate) mod stages;
pub(crate) mod usage;
