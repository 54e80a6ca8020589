//! The part of vkmend that makes no Vulkan call: SPIR-V rewriting, rules and file formats.
//!
//! [`mend`] applies a [`PassSet`] to a module.

#![forbid(unsafe_code)]

pub mod dump;
pub mod env;
#[doc(hidden)]
pub mod live;
pub mod record;
#[doc(hidden)]
pub mod replacement;
pub mod rules;
#[doc(hidden)]
pub mod tools;

mod case;
mod context;
mod engine;
mod features;
mod file;
mod mend;
mod passes;
mod summary;
mod workgroup;

pub use case::{Case, Effort, Mismatch, Trial};
pub use engine::Damage;
pub use file::{ReadError, read_module};
pub use mend::{Mended, mend};
pub use passes::{Pass, PassSet, UnknownPass};
pub use summary::{EntryPoint, Summary, capabilities};
pub use vkmend_base::{BadShaderId, ShaderId, Stage, write_atomically};
#[doc(inline)]
pub use vkmend_store as code;

// Shared with the layer and the command, and not promised to anyone else.
#[doc(hidden)]
pub use {
    context::{Binding, Context, DeviceMatrices, MatrixType, Pipeline},
    features::{feature, new_features},
    mend::{mend_for, mend_offline},
    passes::{Needs, Parameter, PassKind, Polyfill, Symptom, Syntax},
    vkmend_base::FileStamp,
    workgroup::workgroup_size,
};
