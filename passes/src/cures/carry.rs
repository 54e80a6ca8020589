//! `carry`: lowers the instructions that return a carry or a high half, at 8, 16 and 64 bits.
//!
//! OpenCL compiled by clspv uses them for saturating arithmetic. ACO before Mesa 22.3 reports an
//! error for narrow OpIAddCarry and OpISubBorrow, yet returns success, and crashes on the narrow
//! multiplications. Every driver has the 32-bit forms, which GLSL exposes.
//!
//! ```text
//! %r = OpIAddCarry %pair %x %y   =>   sum = x + y;  %r = { sum, sum < x ? 1 : 0 }
//! ```

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "carry",
    cures: "compiler errors and crashes on carries and wide multiplies at 8, 16 and 64 bits",
    symptom: Symptom::Compiler,
    on_by_default: true,
    watches: Watch::ops(&[Op::IAddCarry, Op::ISubBorrow, Op::UMulExtended, Op::SMulExtended]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for operation in module.operations() {
        let lower = match operation.operator {
            Operator::Core(Op::IAddCarry) => add_carry,
            Operator::Core(Op::ISubBorrow) => sub_borrow,
            Operator::Core(Op::UMulExtended) => umul_extended,
            Operator::Core(Op::SMulExtended) => smul_extended,
            _ => continue,
        };
        let Some([ty, _]) = module.pair_type(operation.type_id)? else { continue };
        if ty.is_int() && ty.bits != 32 {
            // The operands have the type of the result's members.
            let [x, y] = operation.take()?.map(|id| Value { id, ty });
            editor.replace_pair(&operation, |b| lower(b, x, y))?;
        }
    }
    Ok(())
}

/// The sum, and 1 where it wrapped.
fn add_carry(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let sum = b.iadd(x, y);
    let wrapped = b.ult(sum, x);
    [sum, b.bool_to_int(wrapped, x.ty)]
}

/// The difference, and 1 where it wrapped.
fn sub_borrow(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let wrapped = b.ult(x, y);
    [b.isub(x, y), b.bool_to_int(wrapped, x.ty)]
}

fn umul_extended(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    if x.ty.bits == 64 {
        return long_multiply(b, x, y);
    }
    let widened = [x, y].map(|it| b.uconvert(it, Type::U32));
    multiply_in_32_bits(b, widened, x.ty)
}

fn smul_extended(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    if x.ty.bits < 64 {
        let widened = [x, y].map(|it| b.sconvert(it, Type::U32));
        return multiply_in_32_bits(b, widened, x.ty);
    }
    // Read as unsigned, a negative factor is 2^64 too large, which adds the other to the high half.
    let [low, mut high] = long_multiply(b, x, y);
    for (factor, other) in [(x, y), (y, x)] {
        let negative = b.sign_mask(factor);
        let excess = b.and(other, negative);
        high = b.isub(high, excess);
    }
    [low, high]
}

fn multiply_in_32_bits(b: &mut Builder, [x, y]: [Value; 2], narrow: Type) -> [Value; 2] {
    let product = b.imul(x, y);
    let high = b.shr(product, narrow.bits);
    [product, high].map(|half| b.uconvert(half, narrow))
}

/// The 128-bit unsigned product, from 32-bit digits. No partial sum overflows 64 bits.
fn long_multiply(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let digits = |b: &mut Builder, it| [b.and(it, u32::MAX), b.shr(it, 32)];
    let multiply_add = |b: &mut Builder, x, y, addend: Value| {
        let product = b.imul(x, y);
        b.iadd(product, addend)
    };
    let ([x0, x1], [y0, y1]) = (digits(b, x), digits(b, y));

    let lowest = b.imul(x0, y0);
    let [digit0, carry] = digits(b, lowest);
    let middle = multiply_add(b, x1, y0, carry);
    let [partial, first_carry] = digits(b, middle);
    let middle = multiply_add(b, x0, y1, partial);
    let second_carry = b.shr(middle, 32);
    let high = multiply_add(b, x1, y1, first_carry);

    let digit1 = b.shl(middle, 32);
    [b.or(digit1, digit0), b.iadd(high, second_carry)]
}
