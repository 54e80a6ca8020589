//! The installed SPIR-V tools, which are run in child processes and never linked.
//!
//! The command uses them on users' source files. The passes of kind
//! [`Tool`](vkmend_passes::PassKind::Tool) use them in the layer too, which is why they are here.

mod cache;
mod client;
mod outside;
mod program;
mod service;
mod source;
mod text;
mod validator;

pub use outside::{is_news, mend_for, versions};
pub use program::Failure;
pub use service::{read_polyfill, serve};
pub use source::{
    Glsl, assemble, decompile, decompile_with_lines, disassemble, disassemble_with_offsets,
    glsl_stage,
};
pub(crate) use source::{translate, undefined_name};
pub use text::{Language, Source, read_source};
pub use validator::{first_fault, validate};
