//! SPIR-V modules: reading, viewing, building and splicing them, and reflecting their interfaces.

#![forbid(unsafe_code)]

mod engine;
pub mod reflect;

pub use engine::*;
