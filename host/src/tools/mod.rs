//! The installed SPIR-V tools, which are run in child processes and never linked.
//!
//! The command uses them on users' source files. The passes of kind
//! [`Tool`](vkmend_passes::PassKind::Tool) use them in the layer too, which is why they are here.

mod outside;
mod program;
mod service;
mod source;

pub use outside::{is_news, mend_for, versions};
pub use program::Failure;
pub use service::{read_polyfill, serve};
pub use source::{Glsl, assemble, assemble_file, decompile, disassemble, glsl_stage, read_source};
