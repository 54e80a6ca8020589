//! Scan, index, splice.
//!
//! A [`Module`] borrows the application's words. One fast walk finds the instructions that the
//! chosen passes watch; ids are indexed only as far as a pass asks. An [`Editor`] collects a pass's
//! edits and writes the output once, copying verbatim whatever it was not told to change.

// Reading.
mod context;
mod error;
mod grammar;
mod index;
mod instruction;
mod module;
mod outline;
mod scan;
mod stage;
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
mod library;
mod operands;
mod sampling;
mod uniformity;
mod verify;
mod workgroups;

// Writing.
mod arithmetic;
mod bounds;
mod builder;
mod control;
mod declarations;
mod edit;
mod editor;
mod import;
mod memory;
mod order;
mod outputs;
mod relocate;
mod retype;
mod settle;
mod spec_constants;
mod splice;

pub use aggregates::{Chain, Contents, Form, Pointer};
pub use bodies::{Block, Bodies, Function};
pub use bounds::Length;
pub use builder::{Builder, Operand};
pub use capabilities::{AnyOf, capabilities, capability_numbers};
pub use context::{
    Binding, Context, DeviceMatrices, Mapping, MatrixType, Peer, Pipeline, Validator,
};
pub use decorations::Annotations;
pub use descriptors::Selection;
pub use edit::Upset;
pub use editor::{Editor, Section, Task};
pub use error::{Cause, Damage, Error, Result};
pub use flow::Flow;
pub use grammar::Op;
pub use graph::{ById, Graph};
pub use import::Import;
pub use instruction::{Instruction, Operation, Operator, encode, encode_string};
pub use interface::Entry;
pub use library::{Parameter, Polyfill, Routine};
pub use module::{Learnt, Module};
pub use retype::Retyping;
pub use sampling::{Sample, WITH_DERIVATIVES};
pub use spirv::GlslStd450Op as Glsl;
pub use splice::Output;
pub use stage::Stage;
pub use types::{Kind, Lanes, Type, Value};
pub use uniformity::Uniformity;
pub use verify::verify;
pub use watch::{Watch, Watchlist};
pub use workgroups::{Rank, Size, Sizes};

pub type Id = u32;

pub const HEADER_WORDS: usize = 5;
/// The largest module that is read or written: 256 MiB.
pub const MAX_WORDS: usize = 64 << 20;
/// SPIR-V's universal limit on the header's id bound.
pub const MAX_BOUND: u32 = 4_194_303;
