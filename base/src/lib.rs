//! What vkmend's file formats share: how they name a shader and a stage, and how they are written.
//!
//! This crate is internal. Programs take these items from `vkmend_core`.

#![forbid(unsafe_code)]

mod atomic;
mod id;
mod stage;

pub use atomic::write_atomically;
pub use id::{BadShaderId, ShaderId};
pub use stage::Stage;
