//! `accurate-trig`: Sin and Cos are within 1e-6 for any angle below 2^32.
//!
//! Vulkan asks for 2^-11 between -π and π, and for nothing beyond. Games feed these the time, or
//! make noise from their low bits, and on Intel's GPUs that shows as stutter and patterns.
//!
//! ```text
//! %r = OpExtInst %float %glsl Sin %x   =>   phase = |x| / 2π in 32-bit fixed point, which wraps
//!                                           %r = ±polynomial(phase - the nearest quarter turn)
//! ```
//!
//! The angle is reduced in integers. Pieces of π in floats would need NoContraction, or a driver
//! may add them up again, and some modules cannot have that decoration.

mod cases;

use std::f64::consts::TAU;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "accurate-trig",
    cures: "stutter and patterns from coarse sines and cosines, above all of large angles",
    watches: Watch::glsl(&[Glsl::Sin, Glsl::Cos]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

/// 2^64 / 2π, high word first.
const TURNS_PER_RADIAN: [u32; 2] = [0x28be_60db, 0x9391_054a];
const QUARTER_TURN: u32 = 1 << 30;
const TWO_TO_THE_32: f64 = (1u64 << 32) as f64;
const SIGN: u32 = 1 << 31;

/// Taylor's series, highest term first, of sin(r) / r and cos(r) in r². Up to π/4, what they leave
/// out is below 3.2e-7 and 2.5e-8.
const SINE: &[f64] = &[-1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
const COSINE: &[f64] = &[1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0];

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, ty| {
        let [x] = b.values(operation)?;
        if !ty.is_float() || ty.bits > 32 || x.ty != ty {
            return Ok(None);
        }
        let x = b.fconvert(x, Type::F32);
        let result = sine(b, x, operation.operator == Glsl::Cos.into());
        Ok(Some(b.fconvert(result, ty)))
    })
}

fn sine(b: &mut Builder, x: Value, is_cosine: bool) -> Value {
    let bits = b.bitcast(x, x.ty.of(Type::U32));
    let magnitude = b.and(bits, !SIGN);
    let capped = b.umin(magnitude, (TWO_TO_THE_32 as f32).to_bits() - 1);
    let angle = b.bitcast(capped, x.ty);
    let phase = phase(b, angle);

    // Dropping the top two bits leaves the signed distance from the nearest quarter turn.
    let rest = b.shl(phase, 2);
    let rest = b.emit(Op::ConvertSToF, x.ty, &[rest.id]);
    let rest = b.fmul(rest, TAU / 4.0 / TWO_TO_THE_32);
    // Fixed point would cost a small angle its low bits, which sin(x) / x needs.
    let is_small = b.ult(magnitude, 0.75f32.to_bits());
    let rest = b.select(is_small, angle, rest);

    let square = b.fmul(rest, rest);
    let [ratio, cosine] = [SINE, COSINE].map(|terms| polynomial(b, terms, square));
    let sine = b.fmul(ratio, rest);

    // The top two bits now count quarter turns: sin, cos, -sin, -cos.
    let quarters = b.iadd(phase, QUARTER_TURN / 2 + QUARTER_TURN * u32::from(is_cosine));
    let odd = b.and(quarters, QUARTER_TURN);
    let is_odd = b.ine(odd, 0);
    let result = b.select(is_odd, cosine, sine);
    let sign = if is_cosine { quarters } else { b.xor(quarters, bits) };
    let sign = b.and(sign, SIGN);
    let result = b.bitcast(result, bits.ty);
    let result = b.xor(result, sign);

    let is_finite = b.ult(magnitude, f32::INFINITY.to_bits());
    let result = b.select(is_finite, result, f32::NAN.to_bits());
    b.bitcast(result, x.ty)
}

/// What is left of `angle` after whole turns, in units of 2^-32 turns, and at most four of them short.
fn phase(b: &mut Builder, angle: Value) -> Value {
    let fraction = b.emit(Glsl::Fract, angle.ty, &[angle.id]);
    let fraction = b.fmul(fraction, TWO_TO_THE_32);
    let [whole, fraction] =
        [angle, fraction].map(|it| b.emit(Op::ConvertFToU, it.ty.of(Type::U32), &[it.id]));
    let [high, low] = TURNS_PER_RADIAN;
    let pieces = [b.imul(whole, high), b.umul_high(whole, low), b.umul_high(fraction, high)];
    let sum = b.iadd(pieces[0], pieces[1]);
    b.iadd(sum, pieces[2])
}

fn polynomial(b: &mut Builder, terms: &[f64], x: Value) -> Value {
    let highest = b.fmul(x, terms[0]);
    let sum = b.fadd(highest, terms[1]);
    terms[2..].iter().fold(sum, |sum, &term| {
        let product = b.fmul(sum, x);
        b.fadd(product, term)
    })
}
