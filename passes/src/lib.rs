//! The rewrites: cures with their cases, marks and instruments. [`mend`] applies a [`PassSet`] to a module.

#![forbid(unsafe_code)]

mod case;
pub mod check;
mod cures;
mod evaluate;
mod invocation;
mod leaves;
mod marks;
mod mend;
mod name;
mod names;
mod number;
mod outlet;
mod pass;
mod prelude;
pub mod printf;
pub mod record;
pub mod reduce;
pub mod replay;
mod set;
mod straighten;

pub use case::{Case, Effort, Mismatch, Trial};
pub use cures::empty_fragment::empty_fragment;
pub use marks::{hide, paint};
pub use mend::{Mended, mend};
pub use name::UnknownPass;
pub use number::Number;
pub use pass::{Needs, Parameter, Pass, PassKind, Symptom, Syntax};
pub use set::PassSet;
