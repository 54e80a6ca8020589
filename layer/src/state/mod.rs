//! What the layer keeps for each instance and device: the next layer's functions, and the features.

pub(crate) mod device;
pub(crate) mod instance;
mod registry;
