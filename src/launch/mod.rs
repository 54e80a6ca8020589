//! Running a program under the layer, and watching it.

pub(crate) mod adapter;
pub(crate) mod bundle;
pub(crate) mod child;
pub(crate) mod layer;
pub(crate) mod live;
pub(crate) mod process_tree;
pub(crate) mod replacements;
pub(crate) mod report;
pub(crate) mod settings;
pub(crate) mod signal;
pub(crate) mod stored_path;
pub(crate) mod tools;
pub(crate) mod witness;
