//! `bitops`: bit counts, reversals, fields and searches at 8, 16 and 64 bits.
//!
//! Vulkan allows the core instructions at these widths only with maintenance9, and GLSL.std.450
//! specifies its searches for 32 bits alone, but front ends emit them all. Lavapipe computes them
//! wrongly or crashes, and ACO rejects a narrow FindSMsb. Narrow operands are widened to 32 bits,
//! and 64-bit ones are split or shifted.
//!
//! ```text
//! %r = OpBitReverse %uchar %x   =>   %r = u8(reverse(u32(x)) >> 24)
//! ```

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "bitops",
    cures: "wrong values and crashes in bit counts, fields and searches at 8, 16 and 64 bits",
    symptom: Symptom::Numbers,
    on_by_default: true,
    watches: Watch::glsl(&[Glsl::FindILsb, Glsl::FindUMsb, Glsl::FindSMsb]).and_ops(&[
        Op::BitCount,
        Op::BitReverse,
        Op::BitFieldInsert,
        Op::BitFieldSExtract,
        Op::BitFieldUExtract,
    ]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    use Operator::{Core, Glsl as Extended};
    for operation in editor.module.operations() {
        match operation.operator {
            Core(Op::BitCount) => unary(editor, &operation, count),
            Core(Op::BitReverse) => unary(editor, &operation, reverse),
            Extended(Glsl::FindILsb) => unary(editor, &operation, lowest_one),
            Extended(Glsl::FindUMsb) => unary(editor, &operation, highest_one),
            Extended(Glsl::FindSMsb) => unary(editor, &operation, highest_unlike_sign),
            Core(Op::BitFieldUExtract | Op::BitFieldSExtract) => field(editor, &operation, extract),
            Core(Op::BitFieldInsert) => field(editor, &operation, insert),
            _ => continue,
        }?;
    }
    Ok(())
}

fn unary(
    editor: &mut Editor,
    operation: &Operation,
    lower: fn(&mut Builder, Value) -> Value,
) -> Result<()> {
    let Some(ty) = editor.module.simple_type(operation.type_id)? else { return Ok(()) };
    // The operand's width may differ from the result's.
    let [x] = operation.take()?;
    let x = editor.module.int(x)?;
    if ty.bits == 32 && x.ty.bits == 32 {
        return Ok(());
    }
    editor.replace(operation, |b| {
        let result = lower(b, x);
        b.sconvert(result, ty)
    })
}

/// What is done with a bit field, and where that lies, in 32-bit scalars.
#[derive(Clone, Copy)]
struct Field {
    operator: Operator,
    offset: Value,
    count: Value,
}

fn field<const N: usize>(
    editor: &mut Editor,
    operation: &Operation,
    lower: fn(&mut Builder, [Value; N], Field) -> Value,
) -> Result<()> {
    let module = editor.module;
    let Some(ty) = module.simple_type(operation.type_id)?.filter(|ty| ty.bits != 32) else {
        return Ok(());
    };
    let values = operation.take::<N>()?.map(|id| Value { id, ty });
    let [offset, count] =
        Operation { arguments: &operation.arguments[N..], ..*operation }.take()?;
    let place = [module.int(offset)?, module.int(count)?];
    editor.replace(operation, |b| {
        let [offset, count] = place.map(|it| b.uconvert(it, Type::U32));
        let result = lower(b, values, Field { operator: operation.operator, offset, count });
        b.uconvert(result, ty)
    })
}

fn halves(b: &mut Builder, x: Value) -> [Value; 2] {
    let high = b.shr(x, 32);
    [x, high].map(|half| b.uconvert(half, Type::U32))
}

fn count(b: &mut Builder, x: Value) -> Value {
    if x.ty.bits == 64 {
        let [low, high] = halves(b, x).map(|half| b.bit_count(half));
        return b.iadd(low, high);
    }
    let word = b.uconvert(x, Type::U32);
    b.bit_count(word)
}

fn reverse(b: &mut Builder, x: Value) -> Value {
    if x.ty.bits == 64 {
        let [low, high] = halves(b, x).map(|half| b.bit_reverse(half));
        return b.join_words([high, low], x.ty);
    }
    let word = b.uconvert(x, Type::U32);
    let reversed = b.bit_reverse(word);
    b.shr(reversed, 32 - x.ty.bits)
}

fn lowest_one(b: &mut Builder, x: Value) -> Value {
    if x.ty.bits == 64 {
        let [low, high] = halves(b, x).map(|half| b.find_lsb(half));
        // Adds 32 to a position, and leaves -1, for none, as it is.
        let high = b.or(high, 32);
        return b.umin(low, high);
    }
    let word = b.uconvert(x, Type::U32);
    b.find_lsb(word)
}

fn highest_one(b: &mut Builder, x: Value) -> Value {
    if x.ty.bits == 64 {
        let [low, high] = halves(b, x).map(|half| b.find_umsb(half));
        let high = b.or(high, 32);
        return b.smax(low, high);
    }
    let word = b.uconvert(x, Type::U32);
    b.find_umsb(word)
}

fn highest_unlike_sign(b: &mut Builder, x: Value) -> Value {
    if x.ty.bits == 64 {
        let sign = b.sign_mask(x);
        let unlike = b.xor(x, sign);
        return highest_one(b, unlike);
    }
    let word = b.sconvert(x, Type::U32);
    b.find_smsb(word)
}

fn insert(b: &mut Builder, [base, bits]: [Value; 2], field: Field) -> Value {
    if base.ty.bits < 64 {
        return in_32_bits(b, [base, bits], field);
    }
    let lanes = base.ty.lanes;
    let all = b.constant(base.ty.scalar(), u64::MAX);
    let unused = b.isub_from(64, field.count);
    let ones = b.shr(all, unused);
    let mask = b.shl(ones, field.offset);
    let [mask, offset] = [mask, field.offset].map(|it| b.splat(it, lanes));

    let placed = b.shl(bits, offset);
    let changes = b.xor(base, placed);
    let changes = b.and(changes, mask);
    let changes = zero_if_empty(b, changes, field);
    b.xor(base, changes)
}

fn in_32_bits<const N: usize>(b: &mut Builder, values: [Value; N], field: Field) -> Value {
    let words = values.map(|it| b.uconvert(it, Type::U32));
    let arguments = [&words.map(|it| it.id)[..], &[field.offset.id, field.count.id]].concat();
    b.emit(field.operator, words[0].ty, &arguments)
}

/// In 64 bits, it shifts the field to the top and then down.
fn extract(b: &mut Builder, [base]: [Value; 1], field: Field) -> Value {
    if base.ty.bits < 64 {
        return in_32_bits(b, [base], field);
    }
    let down = b.isub_from(64, field.count);
    let up = b.isub(down, field.offset);
    let [up, down] = [up, down].map(|it| b.splat(it, base.ty.lanes));
    let at_top = b.shl(base, up);
    let is_signed = field.operator == Op::BitFieldSExtract.into();
    let bits = if is_signed { b.sar(at_top, down) } else { b.shr(at_top, down) };
    zero_if_empty(b, bits, field)
}

/// An empty field asks for shifts by 64, whose result is undefined.
fn zero_if_empty(b: &mut Builder, bits: Value, field: Field) -> Value {
    let present = b.ine(field.count, 0);
    b.select(present, bits, 0)
}
