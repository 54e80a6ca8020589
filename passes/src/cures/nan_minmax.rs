//! `nan-minmax`: minimum, maximum and clamp prefer the number to the NaN.
//!
//! D3D promises that, and shaders use `max(x, 0)` or `saturate(x)` to get rid of a NaN. With
//! GLSL's instructions the result is undefined, and one NaN blurred by bloom blackens the screen.
//!
//! ```text
//! %r = OpExtInst %float %glsl FMax %x %y   =>   %r = OpExtInst %float %glsl NMax %x %y
//! ```

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "nan-minmax",
    cures: "NaNs that survive min, max and clamp, where D3D would give the other operand",
    symptom: Symptom::Colours,
    watches: Watch::glsl(&[Glsl::FMin, Glsl::FMax, Glsl::FClamp]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    for operation in editor.module.operations() {
        let aware = match operation.operator {
            Operator::Glsl(Glsl::FMin) => Glsl::NMin,
            Operator::Glsl(Glsl::FMax) => Glsl::NMax,
            Operator::Glsl(Glsl::FClamp) => Glsl::NClamp,
            _ => continue,
        };
        let head = operation.instruction.take::<3>()?;
        let operands = [&head[..], &[aware as u32], operation.arguments].concat();
        editor.rewrite(operation.instruction, |b| b.instruction(Op::ExtInst, &operands))?;
    }
    Ok(())
}
