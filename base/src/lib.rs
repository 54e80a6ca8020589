//! What vkmend's file formats share: how they name a shader and a stage, and how they are written
//! and watched.
//!
//! This crate is internal. Programs take these items from `vkmend_core`.

#![forbid(unsafe_code)]

mod atomic;
mod id;
mod stage;
mod stamp;

pub use atomic::write_atomically;
pub use id::{BadShaderId, ShaderId};
pub use stage::Stage;
pub use stamp::FileStamp;
