//! `empty-fragment`: a pipeline that rasterises with no fragment stage gets one that does nothing.
//!
//! RADV has drawn depth-only mesh pipelines wrongly without one. The layer adds the stage.

use spirv::{AddressingModel, ExecutionModel, MemoryModel};

use crate::prelude::*;

impl Pass {
    pub const EMPTY_FRAGMENT: &Self = &Self {
        name: "empty-fragment",
        cures: "wrong depths and shadows from pipelines with no fragment shader",
        kind: PassKind::Setting,
        symptom: Symptom::Geometry,
        ..Self::EXACT
    };
}

/// A fragment shader of SPIR-V 1.0 whose `main` only returns.
pub fn empty_fragment() -> Vec<u32> {
    let [void, signature, main, label, bound] = [1, 2, 3, 4, 5];
    let entry = [&[ExecutionModel::Fragment as u32, main], &encode_string("main")[..]].concat();
    let instructions: [(Op, &[u32]); _] = [
        (Op::Capability, &[Capability::Shader as u32]),
        (Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]),
        (Op::EntryPoint, &entry),
        (Op::ExecutionMode, &[main, ExecutionMode::OriginUpperLeft as u32]),
        (Op::TypeVoid, &[void]),
        (Op::TypeFunction, &[signature, void]),
        (Op::Function, &[void, main, 0, signature]),
        (Op::Label, &[label]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    let mut code = vec![spirv::MAGIC_NUMBER, 0x1_0000, 0, bound, 0];
    instructions.iter().for_each(|&(op, operands)| _ = encode(&mut code, op, &[operands]));
    code
}
