//! `spirv-opt -O`, for compilers that fail on unoptimised code.

use crate::{Pass, PassKind, Symptom};

pub(super) const PASS: Pass = Pass {
    name: "optimize",
    cures: "compilers that fail on unoptimised code; runs spirv-opt",
    kind: PassKind::Tool,
    symptom: Symptom::Compiler,
    settles: false,
    ..Pass::EXACT
};

impl Pass {
    pub const OPTIMIZE: &Self = &PASS;
}
