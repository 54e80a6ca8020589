//! A shader's way from the application to the driver.

pub(crate) mod batch;
pub(crate) mod gpu;
pub(crate) mod lowering;
pub(crate) mod mend;
pub(crate) mod rewriter;
mod subgroups;
