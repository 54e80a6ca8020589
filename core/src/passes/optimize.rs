//! `spirv-opt -O`, for compilers that fail on unoptimised code.

use super::{Pass, PassKind, Symptom};
use crate::tools::{Failure, SPIRV_OPT, Tool};

pub(super) const PASS: Pass = Pass {
    name: "optimize",
    cures: "compilers that fail on unoptimised code; runs spirv-opt",
    kind: PassKind::Tool,
    symptom: Symptom::Compiler,
    settles: false,
    tool: Some(Tool { programs: &[SPIRV_OPT], rewrite }),
    ..Pass::EXACT
};

fn rewrite(code: &[u32]) -> Result<Vec<u32>, Failure> {
    const KEEP: [&str; 3] =
        ["--preserve-bindings", "--preserve-spec-constants", "--preserve-interface"];
    // It validates its input, and cannot know which layouts the device allows.
    let arguments = KEEP.into_iter().chain(["--skip-block-layout", "-O"]);
    SPIRV_OPT.module(arguments, bytemuck::cast_slice(code))
}
