//! To GLSL and back, which gives a driver the shapes that it was tested with.

use super::{Pass, PassKind, Symptom};
use crate::tools::{Failure, GLSLANG, Glsl, SPIRV_CROSS, Tool, decompile};

pub(super) const PASS: Pass = Pass {
    name: "round-trip",
    cures: "compilers that mistake what glslang would not write; runs spirv-cross and glslang",
    kind: PassKind::Tool,
    symptom: Symptom::Compiler,
    settles: false,
    tool: Some(Tool { programs: &[SPIRV_CROSS, GLSLANG], rewrite }),
    ..Pass::EXACT
};

fn rewrite(code: &[u32]) -> Result<Vec<u32>, Failure> {
    Glsl::like(code)?.compile(&decompile(code)?)
}

impl Pass {
    #[doc(hidden)]
    pub const ROUND_TRIP: &Self = &PASS;
}
