//! `no-contraction`: float arithmetic is done as written, neither fused nor rearranged.
//!
//! A driver may fuse `a * b + c` in one shader and not in the next, or cancel `(a + b) - a`. That
//! opens cracks between meshes, and undoes compensated sums and rounding tricks.
//!
//! ```text
//! %r = OpFAdd %float %x %y   =>   OpDecorate %r NoContraction
//!                                 %r = OpFAdd %float %x %y
//! ```
//!
//! SPV_KHR_float_controls2 forbids that decoration beside its fast-math flags, so where a module
//! has those, the flags that allow the same things are cleared instead.

mod cases;

use rustc_hash::FxHashSet;
use spirv::{Decoration, ExecutionMode, FPFastMathMode as Flags};

use super::{Pass, Symptom};
use crate::engine::{Editor, Glsl, Id, Op, Operator, Result, Watch};

pub(super) const PASS: Pass = Pass {
    name: "no-contraction",
    cures: "cracks and drift where a driver fuses or rearranges float arithmetic",
    symptom: Symptom::Geometry,
    watches: Watch { ops: WATCHED, glsl: &[Glsl::Fma], decorations: &[Decoration::FPFastMathMode] },
    run,
    cases: cases::all,
    ..Pass::EXACT
};

/// One that holds flags, and the arithmetic.
const WATCHED: &[Op] = {
    use Op::*;
    &[
        ExecutionModeId,
        FNegate,
        FAdd,
        FSub,
        FMul,
        FDiv,
        FRem,
        FMod,
        VectorTimesScalar,
        MatrixTimesScalar,
        VectorTimesMatrix,
        MatrixTimesVector,
        MatrixTimesMatrix,
        OuterProduct,
        Dot,
    ]
};
const ARITHMETIC: &[Op] = WATCHED.split_at(1).1;

/// What Vulkan assumes of an instruction that lacks NoContraction.
const LIBERTIES: u32 = Flags::ALLOW_CONTRACT.bits()
    | Flags::ALLOW_REASSOC.bits()
    | Flags::ALLOW_RECIP.bits()
    | Flags::ALLOW_TRANSFORM.bits();

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let with_defaults = clear_flags(editor)?;
    let (decoration, operands): (_, &[u32]) = if with_defaults.is_empty() {
        (Decoration::NoContraction, &[])
    } else if module.entries()?.iter().all(|entry| with_defaults.contains(&entry.function)) {
        return Ok(());
    } else {
        // An entry point with defaults may share a function with one that has none.
        (Decoration::FPFastMathMode, &[Flags::NONE.bits()])
    };

    let mut settled = module.decorated_with(Decoration::NoContraction);
    settled.extend(module.decorated_with(Decoration::FPFastMathMode));
    for operation in module.operations() {
        let arithmetic = match operation.operator {
            Operator::Core(op) => ARITHMETIC.contains(&op),
            Operator::Glsl(op) => op == Glsl::Fma,
        };
        if arithmetic && !settled.contains(&operation.result) {
            editor.decorate(operation.result, decoration, operands);
            editor.count_site()?;
        }
    }
    Ok(())
}

/// Takes the liberties out of all fast-math flags. Returns the entry points that have defaults.
fn clear_flags(editor: &mut Editor) -> Result<FxHashSet<Id>> {
    const MODE: u32 = Decoration::FPFastMathMode as u32;
    const DEFAULT: u32 = ExecutionMode::FPFastMathDefault as u32;
    let module = editor.module;
    let mut with_defaults = FxHashSet::default();
    for instruction in module.preamble() {
        match (instruction.op(), instruction.operands()) {
            (Some(op @ Op::Decorate), &[id, MODE, flags]) if flags & LIBERTIES != 0 => {
                let operands = [id, MODE, flags & !LIBERTIES];
                editor.substitute(instruction, |b| b.instruction(op, &operands));
                editor.count_site()?;
            }
            (Some(op @ Op::ExecutionModeId), &[function, DEFAULT, target, flags]) => {
                with_defaults.insert(function);
                let flags = module.int(flags)?;
                let bits = module.constant(flags)?.map_or(LIBERTIES, |[bits, ..]| bits as u32);
                if bits & LIBERTIES != 0 {
                    editor.substitute(instruction, |b| {
                        let strict = b.constant(flags.ty, (bits & !LIBERTIES).into());
                        b.instruction(op, &[function, DEFAULT, target, strict.id]);
                    });
                    editor.count_site()?;
                }
            }
            _ => {}
        }
    }
    Ok(with_defaults)
}
