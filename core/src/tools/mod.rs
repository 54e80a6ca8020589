//! The installed SPIR-V tools, which are run in child processes and never linked.
//!
//! The command uses them on users' source files. The passes of kind
//! [`Tool`](crate::PassKind::Tool) use them in the layer too, which is why they are here.

mod host;
mod interface;
mod outside;
mod program;
mod source;

pub use host::serve;
pub use outside::{is_news, mend_for, versions};
pub use program::Failure;
pub use source::{Glsl, assemble, assemble_file, decompile, disassemble, glsl_stage, read_source};

pub(crate) use host::compile_polyfill;
pub(crate) use outside::Tool;
pub(crate) use program::{GLSLANG, SPIRV_CROSS, SPIRV_OPT};
