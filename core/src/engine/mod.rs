//! Scan, index, splice.
//!
//! A [`Module`] borrows the application's words. One fast walk finds the instructions that the
//! chosen passes watch; ids are indexed only as far as a pass asks. An [`Editor`] collects a pass's
//! edits and writes the output once, copying verbatim whatever it was not told to change.

// Reading.
mod error;
mod grammar;
mod index;
mod instruction;
mod module;
mod outline;
mod scan;
mod types;
mod watch;

// Views, each built only when a pass asks.
mod aggregates;
mod bodies;
mod capabilities;
mod dataflow;
mod decorations;
mod descriptors;
mod dominance;
mod dominated;
mod flow;
mod graph;
mod interface;
mod operands;
mod sampling;
mod uniformity;
mod workgroups;

// Writing.
mod arithmetic;
mod bounds;
mod builder;
mod control;
mod declarations;
mod editor;
mod import;
mod memory;
mod outputs;
mod settle;
mod spec_constants;
mod splice;

pub(crate) use aggregates::{Chain, Contents, Form, Pointer};
pub(crate) use bodies::{Block, Bodies, Function};
pub(crate) use bounds::Length;
pub(crate) use builder::Builder;
pub(crate) use capabilities::{AnyOf, storage_only};
pub(crate) use decorations::Annotations;
pub(crate) use descriptors::Selection;
pub(crate) use editor::{Editor, Section, Task};
pub use error::Damage;
pub(crate) use error::{Cause, Error, Result};
pub(crate) use flow::Flow;
pub(crate) use grammar::has_typed_result;
pub(crate) use graph::{ById, Graph};
pub(crate) use import::Import;
pub(crate) use instruction::{Instruction, Operation, Operator, encode, encode_string};
pub(crate) use interface::Entry;
pub(crate) use module::{Learnt, Module};
pub(crate) use sampling::{Sample, WITH_DERIVATIVES};
pub(crate) use settle::Upset;
pub(crate) use spirv::{GlslStd450Op as Glsl, Op};
pub(crate) use splice::Output;
pub(crate) use types::{Kind, Lanes, Type, Value};
pub(crate) use uniformity::Uniformity;
pub(crate) use watch::{Watch, Watchlist};
pub(crate) use workgroups::{Rank, Size, Sizes};

pub(crate) type Id = u32;

pub(crate) const HEADER_WORDS: usize = 5;
/// The largest module that is read or written: 256 MiB.
pub(crate) const MAX_WORDS: usize = 64 << 20;
/// SPIR-V's universal limit on the header's id bound.
pub(crate) const MAX_BOUND: u32 = 4_194_303;
