//! Child processes, signals, and what `/proc` shows of both.

pub mod frames;
pub mod interrupt;
mod job;
mod relay;
mod signals;
mod task;
mod tree;

pub use job::{Exit, Job, Scope, Turn};
pub use signals::Signals;
pub use task::Task;
pub use tree::ProcessTree;
