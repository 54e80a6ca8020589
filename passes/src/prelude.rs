//! What nearly every cure and case is written with.

pub(crate) use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, LoopControl, Scope, StorageClass,
};
pub(crate) use vkmend_spirv::*;

pub(crate) use crate::case::{Case, Input};
pub(crate) use crate::pass::{Needs, Parameter, Pass, PassKind, Symptom, Syntax};
