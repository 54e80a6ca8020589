//! `idiv`: exact 32-bit division that uses no integer division.
//!
//! Turnip, v3dv and panvk before Mesa 22.3 divide through a float reciprocal and correct it too
//! little, so some quotients of operands above 2^23 are wildly wrong.
//!
//! ```text
//! %q = OpUDiv %uint %x %y    =>   z ~ 2^32 / y;  q = mulhi(x, z);  q += (x - q*y >= y), twice
//! %q = OpUDiv %uint %x %_10  =>   %q = mulhi(x, 0xcccccccd) >> 3
//! ```
//!
//! OpSpecConstantOp is folded on the CPU, and stays.

mod cases;
mod magic;

use magic::{Signed, Unsigned};

use super::remainder::{Divider, Divisor, magnitude, subtract_product};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "idiv",
    cures: "inexact 32-bit integer division",
    symptom: Symptom::Numbers,
    watches: Watch::ops(&[Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

const EXACT: Divider = Divider { umod, sdiv };

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, ty| {
        if ty.bits != 32 {
            return Ok(None);
        }
        let [x, y] = operation.take()?;
        let (x, y) = (b.editor.module.int(x)?, Divisor::of(b.editor, y)?);
        Ok(Some(match operation.operator {
            Operator::Core(Op::UDiv) => udiv(b, x, y),
            Operator::Core(Op::UMod) => umod(b, x, y),
            Operator::Core(Op::SDiv) => sdiv(b, x, y),
            Operator::Core(Op::SRem) => EXACT.srem(b, x, y),
            _ => EXACT.smod(b, x, y),
        }))
    })
}

fn udiv(b: &mut Builder, x: Value, y: Divisor) -> Value {
    if let Some(quotient) = by_constant(b, x, y, udiv_by) {
        return quotient;
    }
    let (mut quotient, remainder) = estimate(b, x, y.value);
    for remainder in [remainder, reduce(b, remainder, y.value)] {
        let short = b.uge(remainder, y.value);
        let next = b.iadd(quotient, 1);
        quotient = b.select(short, next, quotient);
    }
    quotient
}

fn umod(b: &mut Builder, x: Value, y: Divisor) -> Value {
    if let Some(remainder) = by_constant(b, x, y, umod_by) {
        return remainder;
    }
    let (_, remainder) = estimate(b, x, y.value);
    let remainder = reduce(b, remainder, y.value);
    reduce(b, remainder, y.value)
}

fn sdiv(b: &mut Builder, x: Value, y: Divisor) -> Value {
    if let Some(quotient) = by_constant(b, x, y, sdiv_by) {
        return quotient;
    }
    let (dividend, divisor) = (magnitude(b, x), y.magnitude(b));
    let quotient = udiv(b, dividend, divisor);
    let signs = b.xor(x, y.value);
    let negative = b.sign_mask(signs);
    b.negate_where(quotient, negative)
}

/// A quotient that is at most two short, and the remainder that it leaves.
fn estimate(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    // 2^32, less 8 parts in 2^23. The estimate of 2^32 / y must never be high, and the reciprocal
    // may be by 3 parts, the conversion and the product by one each.
    const SCALE: f64 = 4_294_963_200.0;
    let float = y.ty.of(Type::F32);
    let (one, divisor) =
        (b.constant(float, 1f32.to_bits().into()), b.emit(Op::ConvertUToF, float, &[y.id]));
    let reciprocal = b.fdiv(one, divisor);
    let scaled = b.fmul(reciprocal, SCALE);
    let inverse = b.emit(Op::ConvertFToU, y.ty, &[scaled.id]);

    // One Newton step squares the relative error, which leaves the inverse less than 2 short.
    let negated = b.ineg(y);
    let shortfall = b.imul(negated, inverse);
    let correction = b.umul_high(inverse, shortfall);
    let inverse = b.iadd(inverse, correction);

    let quotient = b.umul_high(x, inverse);
    (quotient, subtract_product(b, x, quotient, y))
}

/// Takes `y` off a remainder that is too large. Where it is not, the difference wraps to more.
fn reduce(b: &mut Builder, remainder: Value, y: Value) -> Value {
    let less = b.isub(remainder, y);
    b.umin(remainder, less)
}

/// Applies `divide` if `y` is a constant without a zero: lane by lane if its lanes differ.
fn by_constant(
    b: &mut Builder,
    x: Value,
    y: Divisor,
    divide: fn(&mut Builder, Value, u32) -> Value,
) -> Option<Value> {
    let lanes = y.constant.map(|it| it.map(|y| y as u32)).filter(|it| !it.contains(&0))?;
    if lanes == [lanes[0]; 4] {
        return Some(divide(b, x, lanes[0]));
    }
    Some(b.gather(x.ty.lanes, |b, index| {
        let lane = b.lane(x, index);
        divide(b, lane, lanes[usize::from(index)])
    }))
}

fn udiv_by(b: &mut Builder, mut x: Value, y: u32) -> Value {
    if y.is_power_of_two() {
        return b.shr(x, y.ilog2());
    }
    let Unsigned { pre_shift, increment, multiplier, post_shift } = Unsigned::new(y);
    if pre_shift != 0 {
        x = b.shr(x, pre_shift);
    }
    if increment {
        let room = b.umin(x, u32::MAX - 1);
        x = b.iadd(room, 1);
    }
    let high = b.umul_high(x, multiplier);
    b.shr(high, post_shift)
}

fn umod_by(b: &mut Builder, x: Value, y: u32) -> Value {
    if y.is_power_of_two() {
        return b.and(x, y - 1);
    }
    let (quotient, y) = (udiv_by(b, x, y), b.constant(x.ty, y.into()));
    subtract_product(b, x, quotient, y)
}

fn sdiv_by(b: &mut Builder, x: Value, y: u32) -> Value {
    let magnitude = y.cast_signed().unsigned_abs();
    let negative = b.sign_mask(x);
    let quotient = if magnitude.is_power_of_two() {
        // A shift rounds down, and division towards zero.
        let bias = b.and(negative, magnitude - 1);
        let biased = b.iadd(x, bias);
        b.sar(biased, magnitude.ilog2())
    } else {
        let Signed { multiplier, shift } = Signed::new(magnitude);
        let factor = b.constant(x.ty, multiplier.into());
        let [_, mut high] = b.emit_pair(Op::SMulExtended, [x.ty; 2], &[x.id, factor.id]);
        if multiplier.cast_signed() < 0 {
            // The multiplication read it as 2^32 less than it is.
            high = b.iadd(high, x);
        }
        let floor = b.sar(high, shift);
        b.isub(floor, negative)
    };
    if y.cast_signed() < 0 { b.ineg(quotient) } else { quotient }
}
