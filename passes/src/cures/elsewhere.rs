//! What is chosen as a pass is, but carried out elsewhere: by the layer, or by installed programs.

use crate::prelude::*;

impl Pass {
    /// To GLSL and back, which gives a driver the shapes that it was tested with.
    pub const ROUND_TRIP: &Self = &Self {
        name: "round-trip",
        cures: "compilers that mistake what glslang would not write; runs spirv-cross and glslang",
        kind: PassKind::Tool,
        symptom: Symptom::Compiler,
        settles: false,
        ..Self::EXACT
    };

    /// `spirv-opt -O`, for compilers that fail on unoptimised code.
    pub const OPTIMIZE: &Self = &Self {
        name: "optimize",
        cures: "compilers that fail on unoptimised code; runs spirv-opt",
        kind: PassKind::Tool,
        symptom: Symptom::Compiler,
        settles: false,
        ..Self::EXACT
    };

    /// Shaders that assume one subgroup size, on a GPU that has several.
    pub const SUBGROUP_SIZE: &Self = &Self {
        name: "subgroup-size",
        cures: "shaders that assume one subgroup size",
        kind: PassKind::Setting,
        symptom: Symptom::Garbage,
        parameter: Some(Parameter { default: 0, least: 1, most: 128, unit: "invocations" }),
        syntax: Syntax::PowerOfTwo,
        ..Self::EXACT
    };

    /// Asks the driver not to optimise the pipelines that a shader is in.
    pub const NO_OPTIMIZATION: &Self = &Self {
        name: "no-optimization",
        cures: "faults in the driver's optimiser",
        kind: PassKind::Setting,
        symptom: Symptom::Compiler,
        ..Self::EXACT
    };

    /// Keeps a program off a path that the driver gets wrong. The names are in
    /// [`PassSet::hidden_extensions`](crate::PassSet::hidden_extensions).
    pub const HIDE_EXTENSION: &Self = &Self {
        name: "hide-extension",
        cures: "faults that come with the use of a device extension",
        kind: PassKind::Setting,
        symptom: Symptom::Garbage,
        syntax: Syntax::Extension,
        ..Self::EXACT
    };
}
