//! Shaders that assume one subgroup size, on a GPU that has several.

use crate::{Parameter, Pass, PassKind, Symptom, Syntax};

pub(super) const PASS: Pass = Pass {
    name: "subgroup-size",
    cures: "shaders that assume one subgroup size",
    kind: PassKind::Setting,
    symptom: Symptom::Garbage,
    parameter: Some(Parameter { default: 0, least: 1, most: 128, unit: "invocations" }),
    syntax: Syntax::PowerOfTwo,
    ..Pass::EXACT
};

impl Pass {
    pub const SUBGROUP_SIZE: &Self = &PASS;
}
