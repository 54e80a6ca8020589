//! To GLSL and back, which gives a driver the shapes that it was tested with.

use crate::{Pass, PassKind, Symptom};

pub(super) const PASS: Pass = Pass {
    name: "round-trip",
    cures: "compilers that mistake what glslang would not write; runs spirv-cross and glslang",
    kind: PassKind::Tool,
    symptom: Symptom::Compiler,
    settles: false,
    ..Pass::EXACT
};

impl Pass {
    pub const ROUND_TRIP: &Self = &PASS;
}
