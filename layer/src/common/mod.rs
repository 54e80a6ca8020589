//! What the features share: the user's settings, the log, the GPU, and what one hands to another.

pub(crate) mod batch;
pub(crate) mod gpu;
pub(crate) mod guard;
mod logging;
pub(crate) mod lowering;
pub(crate) mod record;
pub(crate) mod replace;
pub(crate) mod rewriter;
pub(crate) mod settings;
mod subgroups;
pub(crate) mod table;
pub(crate) mod total;
pub(crate) mod undisturbed;
pub(crate) mod watch;
