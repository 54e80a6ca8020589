//! Decoding and encoding, without branches.
//!
//! Drivers may flush denormals and round sums either way, so the work is done on integers and by
//! float operations that are exact and meet no denormal.

use super::format::{Format, HALF, SINGLE};
use crate::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Rounding {
    #[default]
    NearestEven,
    TowardZero,
}

/// The 32-bit float that the bits `x` stand for.
pub(super) fn decode(b: &mut Builder, x: Value, format: &Format) -> Value {
    let single = x.ty.of(Type::F32);
    if format.is_top_of(&SINGLE) {
        let bits = pad(b, x, &SINGLE);
        return b.bitcast(bits, single);
    }
    let bits = b.uconvert(x, Type::U32);
    let code = b.and(bits, format.sign() - 1);
    let aligned = b.shl(code, SINGLE.mantissa - format.mantissa);
    let rebiased = b.iadd(aligned, (SINGLE.bias - format.bias) << SINGLE.mantissa);
    let as_normal = b.bitcast(rebiased, single);

    // A denormal has twice that scale and no leading one. For any other code, this is no less.
    let least_normal = format.least() as f32 * (1 << format.mantissa) as f32;
    let [two, offset] = [2.0, -least_normal].map(|it| b.constant(single, it.to_bits().into()));
    let as_denormal = b.emit(Glsl::Fma, single, &[as_normal.id, two.id, offset.id]);
    let finite = b.fmin(as_normal, as_denormal);
    let finite = b.as_unsigned(finite);

    let special = match format.has_infinity() {
        // With a full exponent, the mantissa tells NaN from infinity.
        true => b.or(rebiased, SINGLE.overflow()),
        false => b.constant(bits.ty, SINGLE.nan.into()),
    };
    let is_special = b.uge(code, format.overflow());
    let magnitude = b.select(is_special, special, finite);

    let sign = b.shl(bits, SINGLE.bits - format.bits);
    let sign = b.and(sign, SINGLE.sign());
    let signed = b.or(magnitude, sign);
    b.bitcast(signed, single)
}

/// The bits of `wide` whose upper part is `x`, in a 32-bit lane.
pub(super) fn pad(b: &mut Builder, x: Value, wide: &Format) -> Value {
    let bits = b.uconvert(x, Type::U32);
    b.shl(bits, wide.bits - x.ty.bits)
}

/// The half in the low bits of each lane, as a 32-bit float. Needs no 16-bit arithmetic.
pub(super) fn unpack_half(b: &mut Builder, bits: Value) -> Value {
    b.gather(bits.ty.lanes, |b, index| {
        let lane = b.lane(bits, index);
        let pair = b.emit(Glsl::UnpackHalf2x16, Type::F32.with_lanes(2), &[lane.id]);
        b.lane(pair, 0)
    })
}

/// Rounds the bits of a `from` to those of a `to`, both in 32-bit lanes. Unless `to` is the top of
/// `from`, `from` is [`SINGLE`].
pub(super) fn encode(
    b: &mut Builder,
    bits: Value,
    [from, to]: [&Format; 2],
    rounding: Rounding,
    saturate: bool,
) -> Value {
    let magnitude = b.and(bits, from.sign() - 1);
    let dropped = from.mantissa - to.mantissa;
    let rebias = (from.bias - to.bias) << from.mantissa;
    // A carry out of the mantissa lands in the exponent, where it belongs.
    let raised = match rounding {
        Rounding::TowardZero => b.isub(magnitude, rebias),
        Rounding::NearestEven => {
            let kept = b.shr(magnitude, dropped);
            let odd = b.and(kept, 1);
            let tie_broken = b.iadd(magnitude, odd);
            b.iadd(tie_broken, under_half(dropped).wrapping_sub(rebias))
        }
    };
    let mut code = b.shr(raised, dropped);

    if !to.is_top_of(from) {
        let value = b.bitcast(magnitude, bits.ty.of(Type::F32));
        let denormal = count_steps(b, value, to, rounding);
        let is_denormal = b.ult(magnitude, rebias + (1 << from.mantissa));
        code = b.except(code, is_denormal, denormal);
    }

    // IEEE 754 never rounds toward zero into an infinity. SPV_EXT_float8 makes no such exception.
    let stays_finite = rounding == Rounding::TowardZero && *to == HALF;
    let limit = if saturate || stays_finite { to.largest } else { to.overflow() };
    code = b.umin(code, limit);
    if stays_finite {
        let is_infinite = b.ieq(magnitude, from.overflow());
        code = b.except(code, is_infinite, to.overflow());
    }
    if saturate || to.has_infinity() {
        let is_nan = b.uge(magnitude, from.overflow() + 1);
        code = b.except(code, is_nan, to.nan);
    }

    let sign = b.shr(bits, from.bits - to.bits);
    let sign = b.and(sign, to.sign());
    b.or(code, sign)
}

/// The largest number of `bits` bits that rounds down.
fn under_half(bits: u32) -> u32 {
    (1 << (bits - 1)) - 1
}

/// The code of a positive `value` that is denormal in `format`.
fn count_steps(b: &mut Builder, value: Value, format: &Format, rounding: Rounding) -> Value {
    let mut steps = b.fmul(value, format.least().recip());
    if rounding == Rounding::NearestEven {
        steps = b.emit(Glsl::RoundEven, steps.ty, &[steps.id]);
    }
    b.emit(Op::ConvertFToU, value.ty.of(Type::U32), &[steps.id])
}

/// The bits of the double `x` as a 32-bit float.
///
/// With no `rounding`, an inexact result is made odd. It then lies on the same side of every tie of
/// a narrower format as `x` does, so that rounding it further is as good as rounding once.
pub(super) fn narrow_double(b: &mut Builder, x: Value, rounding: Option<Rounding>) -> Value {
    // The high word has 11 bits of exponent and 20 of mantissa.
    const REBIAS: u32 = (1023 - SINGLE.bias) << 20;
    const INFINITY: u32 = 0x7ff << 20;
    const DROPPED: u32 = 52 - SINGLE.mantissa;

    let [low, high] = b.split_words(x);
    let magnitude = b.and(high, SINGLE.sign() - 1);
    let rebiased = b.isub(magnitude, REBIAS);
    let (upper, lower) = (b.shl(rebiased, 32 - DROPPED), b.shr(low, DROPPED));
    let (truncated, rest) = (b.or(upper, lower), b.and(low, (1 << DROPPED) - 1));
    let mut code = match rounding {
        None => with_sticky_bit(b, truncated, rest),
        Some(Rounding::TowardZero) => truncated,
        Some(Rounding::NearestEven) => {
            let odd = b.and(truncated, 1);
            let tie_broken = b.iadd(rest, odd);
            let raised = b.iadd(tie_broken, under_half(DROPPED));
            let carry = b.shr(raised, DROPPED);
            b.iadd(truncated, carry)
        }
    };

    let value = b.emit(Glsl::FAbs, x.ty, &[x.id]);
    let denormal = count_steps(b, value, &SINGLE, rounding.unwrap_or(Rounding::TowardZero));
    let is_denormal = b.ult(magnitude, REBIAS + (1 << 20));
    code = b.except(code, is_denormal, denormal);

    let stays_finite = rounding == Some(Rounding::TowardZero);
    let whole = with_sticky_bit(b, magnitude, low);
    for (from, result) in [
        (REBIAS + (0xff << 20), if stays_finite { SINGLE.largest } else { SINGLE.overflow() }),
        (INFINITY, SINGLE.overflow()),
        (INFINITY + 1, SINGLE.nan),
    ] {
        let reached = b.uge(whole, from);
        code = b.except(code, reached, result);
    }
    let sign = b.and(high, SINGLE.sign());
    b.or(code, sign)
}

/// `x`, made odd unless `rest` is zero.
fn with_sticky_bit(b: &mut Builder, x: Value, rest: Value) -> Value {
    let sticky = b.umin(rest, 1);
    b.or(x, sticky)
}

/// The 32-bit float `x` as a double, even if it is denormal.
pub(super) fn widen_single(b: &mut Builder, x: Value) -> Value {
    let double = x.ty.of(Type::float(64));
    let bits = b.bitcast(x, x.ty.of(Type::U32));
    let code = b.and(bits, SINGLE.sign() - 1);
    let sign = b.sign_mask(bits);
    let steps = b.negate_where(code, sign);
    let steps = b.emit(Op::ConvertSToF, double, &[steps.id]);
    let denormal = b.fmul(steps, SINGLE.least());
    // Zero wraps round, and keeps its sign through the driver's conversion.
    let below = b.isub(code, 1);
    let is_denormal = b.ult(below, (1 << SINGLE.mantissa) - 1);
    let normal = b.fconvert(x, double);
    b.select(is_denormal, denormal, normal)
}
