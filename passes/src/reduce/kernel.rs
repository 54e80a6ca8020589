//! One recorded invocation of any stage, as a compute shader that needs nothing but a buffer.

use super::excise::{excise, statements};
use super::words::Words;
use super::{Brief, Known, Specimen, mended, tidy::tidy};
use crate::cures::cap_loops::cap_each;
use crate::evaluate::evaluates;
use crate::prelude::*;
use crate::record::Layout;
use crate::record::tape::Recording;

/// What came from outside is loaded from set 0, binding 0, and what left is stored there.
pub fn kernel(code: &[u32], layout: &Layout, recording: &Recording) -> Result<Specimen> {
    let constants = layout.specialization();
    let pipeline = Pipeline { constants: &constants, ..Pipeline::default() };
    let module = Module::new(code)?;
    let code = module.edited(|editor| make_compute(editor, layout.entry))?.unwrap_or_default();

    let module = Module::new(&code)?;
    let mut outside = Vec::new();
    for instruction in statements(&module)? {
        outside.extend((!evaluates(&module, instruction)?).then_some(instruction.offset));
    }
    let brief = Brief { known: Known::of(layout, recording), ..Brief::default() };
    let whole = Specimen { code: code.clone(), inputs: vec![0] };
    let Specimen { mut code, inputs } =
        excise(&whole, &outside, module.bound(), &brief)?.unwrap_or(whole);
    code = tidy(&code, &[], false)?;

    // An image or a pointer that is passed to a function keeps its variable alive.
    let module = Module::new(&code)?;
    let is_opaque = |it: &Instruction| {
        it.is(Op::TypeImage) || it.is(Op::TypeSampler) || it.is(Op::TypeAccelerationStructureKHR)
    };
    if module.declarations().any(|it| is_opaque(&it)) {
        code = mended(&code, "inline", pipeline).unwrap_or(code);
    }
    code = mended(&code, "specialize", pipeline).unwrap_or(code);
    Ok(Specimen { code: tidy(&code, &[], false)?, inputs })
}

fn make_compute(editor: &mut Editor, function: Id) -> Result<()> {
    use ExecutionMode::*;
    let module = editor.module;
    let mut entries = module.entries()?;
    entries.sort_by_key(|it| it.function != function);
    let Some((own, others)) = entries.split_first() else { return Ok(()) };
    let head = [spirv::ExecutionModel::GLCompute as u32, function];
    let operands = [&head[..], &encode_string("main"), own.interface].concat();
    editor.substitute(own.instruction, |b| {
        b.instruction(Op::EntryPoint, &operands);
        b.instruction(Op::ExecutionMode, &[function, LocalSize as u32, 1, 1, 1]);
    });
    others.iter().for_each(|it| editor.remove(it.instruction));
    for mode in module.modes() {
        let is_of_floats = matches!(
            mode.which,
            Some(
                DenormPreserve
                    | DenormFlushToZero
                    | SignedZeroInfNanPreserve
                    | RoundingModeRTE
                    | RoundingModeRTZ
                    | FPFastMathDefault
            )
        );
        if mode.function != function || !is_of_floats {
            editor.remove(mode.instruction);
        }
    }
    // A shader may only have stored its narrow numbers, but here they are made from words.
    for declaration in module.declarations().filter(|it| it.is(Op::TypeInt) || it.is(Op::TypeFloat))
    {
        let ty = module.simple_type(declaration.take::<1>()?[0])?;
        ty.and_then(Type::needs).inspect(|any| editor.require(any[0]));
    }
    let sizes = module.built_ins(BuiltIn::WorkgroupSize);
    editor.undecorate(|id, which| {
        which == Some(Decoration::Binding)
            || which == Some(Decoration::BuiltIn) && sizes.contains(&(id, None))
    });
    let bodies = module.bodies()?;
    for block in &bodies.blocks {
        let last = module.at(block.terminator);
        if last.is_kill() || last.is(Op::EmitMeshTasksEXT) {
            editor.substitute(last, |b| b.return_anything(&bodies.functions[block.function]))?;
        }
    }
    editor.count_site()
}

/// A kernel whose loops end after `most` turns between them, if any might not end by itself.
/// Running this first keeps a spoilt loop from hanging the GPU.
pub fn fused(code: &[u32], most: u32) -> Result<Option<Vec<u32>>> {
    let module = Module::new(code)?;
    let flow = Flow::of(&module)?;
    let mut has_fuse = false;
    let code = module.edited(|editor| {
        let words = Words::open(editor, 0, &[])?;
        cap_each(editor, &flow, |_, _| {
            has_fuse = true;
            Ok(Some(|b: &mut Builder| {
                let first = b.constant(Type::U32, 0);
                let place = words.at(b, first);
                let before = b.load_value(place, Type::U32);
                let turns = b.iadd(before, 1);
                b.store(place, turns.id);
                b.ult(turns, most)
            }))
        })
    })?;
    Ok(code.filter(|_| has_fuse))
}

/// How many turns a [fused] kernel made, by what it left in the buffer.
pub fn turns(words: &[u32]) -> u32 {
    words.first().copied().unwrap_or_default()
}
