//! Scan, index, splice.
//!
//! A [`Module`] borrows the application's words. One fast walk finds the instructions that the
//! chosen passes watch; ids are indexed only as far as a pass asks. An [`Editor`] collects a pass's
//! edits and writes the output once, copying verbatim whatever it was not told to change.

mod arithmetic;
mod builder;
mod declarations;
mod editor;
mod error;
mod grammar;
mod graph;
mod index;
mod instruction;
mod interface;
mod module;
mod scan;
mod types;
mod watch;

pub(crate) use builder::Builder;
pub(crate) use editor::{Editor, Section, Task};
pub use error::Damage;
pub(crate) use error::{Cause, Error, Result};
pub(crate) use graph::Graph;
pub(crate) use instruction::{Instruction, Operation, Operator, encode, encode_string};
pub(crate) use interface::Entry;
pub(crate) use module::Module;
pub(crate) use spirv::{GlslStd450Op as Glsl, Op};
pub(crate) use types::{Kind, Lanes, Type, Value};
pub(crate) use watch::{Watch, Watchlist};

pub(crate) type Id = u32;

pub(crate) const HEADER_WORDS: usize = 5;
/// The largest module that is read or written: 256 MiB.
pub(crate) const MAX_WORDS: usize = 64 << 20;
/// SPIR-V's universal limit on the header's id bound.
pub(crate) const MAX_BOUND: u32 = 4_194_303;
