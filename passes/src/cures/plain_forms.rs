//! `plain-forms`: rare ways to say something become the common one.
//!
//! A compiler is tested on what front ends usually emit. LLPC has miscompiled Modf through a pointer,
//! AMD's Windows driver a bit cast of 16 bits to two bytes, and NVIDIA's a coordinate with lanes to spare.
//!
//! ```text
//! %f = Modf %x %pointer                 =>   { %f, whole } = ModfStruct x;  *pointer = whole
//! %r = OpBitcast %two_bytes %short      =>   %r = { byte(short), byte(short >> 8) }
//! %t = OpImageFetch %vec4 %2d %xyzw     =>   %t = OpImageFetch %vec4 %2d xyzw.xy
//! ```

mod bitcast;
mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "plain-forms",
    cures: "wrong values from rare forms: results through a pointer, odd bit casts, long coordinates",
    symptom: Symptom::Compiler,
    watches: Watch::glsl(&[Glsl::Modf, Glsl::Frexp]).and_ops({
        use Op::*;
        &[
            Bitcast,
            ImageSampleImplicitLod,
            ImageSampleExplicitLod,
            ImageSampleDrefImplicitLod,
            ImageSampleDrefExplicitLod,
            ImageSampleProjImplicitLod,
            ImageSampleProjExplicitLod,
            ImageSampleProjDrefImplicitLod,
            ImageSampleProjDrefExplicitLod,
            ImageFetch,
            ImageGather,
            ImageDrefGather,
            ImageRead,
            ImageWrite,
            ImageQueryLod,
            ImageSparseSampleImplicitLod,
            ImageSparseSampleExplicitLod,
            ImageSparseSampleDrefImplicitLod,
            ImageSparseSampleDrefExplicitLod,
            ImageSparseFetch,
            ImageSparseGather,
            ImageSparseDrefGather,
            ImageSparseRead,
        ]
    }),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for instruction in module.watched() {
        match module.operation(instruction).filter(|it| PASS.watches.has(it.operator)) {
            Some(operation) => match operation.operator {
                Operator::Glsl(Glsl::Modf) => return_both(editor, &operation, Glsl::ModfStruct),
                Operator::Glsl(_) => return_both(editor, &operation, Glsl::FrexpStruct),
                Operator::Core(Op::Bitcast) => bitcast::keep_lanes(editor, &operation),
                Operator::Core(_) => trim_coordinate(editor, instruction, 2),
            },
            None if instruction.is(Op::ImageWrite) => trim_coordinate(editor, instruction, 0),
            None => Ok(()),
        }?;
    }
    Ok(())
}

fn return_both(editor: &mut Editor, operation: &Operation, struct_form: Glsl) -> Result<()> {
    let (module, [x, pointer]) = (editor.module, operation.take()?);
    let Some(pointer) = module.pointer(pointer)? else { return Ok(()) };
    let types = module.simple_type(operation.type_id)?.zip(module.simple_type(pointer.pointee)?);
    let Some(types) = types else { return Ok(()) };
    editor.replace(operation, |b| {
        let [returned, stored] = b.emit_pair(struct_form, types.into(), &[x]);
        b.store(pointer, stored.id);
        returned
    })
}

/// The image is the operand at `place`, and the coordinate the next.
fn trim_coordinate(editor: &mut Editor, instruction: Instruction, place: usize) -> Result<()> {
    use Op::*;
    let module = editor.module;
    let Some(&[image, coordinate]) = instruction.operands().get(place..place + 2) else {
        return Ok(());
    };
    let Some((image, coordinate)) = module.image(image)?.zip(module.simple_value(coordinate)?)
    else {
        return Ok(());
    };
    let has_one_more = match instruction.op() {
        Some(op) if op.is_between(ImageSampleProjImplicitLod, ImageSampleProjDrefExplicitLod) => {
            true
        }
        Some(ImageQueryLod) => false,
        // A cube's face and layer are one number to these.
        Some(ImageRead | ImageWrite | ImageSparseRead) => image.is_arrayed && image.dimensions < 3,
        _ => image.is_arrayed,
    };
    let lanes = image.dimensions + u8::from(has_one_more);
    if coordinate.ty.lanes <= lanes {
        return Ok(());
    }
    editor.rewrite(instruction, |b| {
        let mut operands = instruction.operands().to_vec();
        operands[place + 1] = b.gather(lanes, |b, lane| b.lane(coordinate, lane)).id;
        b.like(instruction, &operands);
    })
}
