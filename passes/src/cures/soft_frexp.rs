//! `soft-frexp`: Frexp and Ldexp in 32-bit integer operations alone, exact for denormals.
//!
//! Vulkan lets a driver flush denormals in both, and lavapipe's Frexp does not normalise them. The
//! code needs no capability that the module lacks: a double is worked on as two words.
//!
//! ```text
//! { %s, %e } = FrexpStruct %x   =>   normalise the bits of x;  e = exponent - bias + 1;
//!                                    s = the same bits with the exponent of 0.5
//! ```

mod cases;
mod words;

use words::Words;

use super::frexp::{EXPONENT_LIMIT, Lowering, WATCH};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "soft-frexp",
    cures: "frexp and ldexp that flush denormals, or are wrong in other ways",
    symptom: Symptom::Numbers,
    watches: WATCH,
    run: |editor| Lowering { frexp, ldexp, replaces_exponent: |_| true }.apply(editor),
    cases: cases::all,
    ..Pass::EXACT
};

/// The top word of a float: sign, exponent, and as much of the fraction as fits.
#[derive(Clone, Copy)]
struct Layout {
    exponent_bits: u32,
    top_fraction_bits: u32,
    fraction_bits: u32,
}

impl Layout {
    fn of(ty: Type) -> Self {
        let (exponent_bits, fraction_bits) = match ty.bits {
            16 => (5, 10),
            32 => (8, 23),
            _ => (11, 52),
        };
        Self { exponent_bits, top_fraction_bits: fraction_bits % 32, fraction_bits }
    }

    /// The exponent field of infinity and NaN.
    fn special_exponent(self) -> u32 {
        (1 << self.exponent_bits) - 1
    }

    fn implicit_one(self) -> u32 {
        1 << self.top_fraction_bits
    }

    fn sign(self) -> u32 {
        self.implicit_one() << self.exponent_bits
    }
}

/// A float taken apart, as if its exponent field had no lower limit.
struct Parts {
    bits: Words,
    /// In its place in the top word.
    sign: Value,
    /// Biased, and below 1 for a denormal.
    exponent: Value,
    /// Without the leading one.
    fraction: Words,
    /// Neither zero, infinity nor NaN, which both functions return as they are.
    ordinary: Value,
}

fn take_apart(b: &mut Builder, x: Value, layout: Layout) -> Parts {
    let bits = Words::of_float(b, x);
    let sign = b.and(bits.top, layout.sign());
    let magnitude = bits.with_top(b.and(bits.top, layout.sign() - 1));

    // A denormal moves up until its leading one is the exponent field's lowest bit.
    let leading = magnitude.highest_one(b);
    let shift = b.isub_from(layout.fraction_bits, leading);
    let shift = b.smax(shift, 0);
    let normal = magnitude.shl(b, shift);
    let field = b.shr(normal.top, layout.top_fraction_bits);

    let (nonzero, finite) = (b.sge(leading, 0), b.ult(field, layout.special_exponent()));
    Parts {
        bits,
        sign,
        exponent: b.isub(field, shift),
        fraction: normal.with_top(b.and(normal.top, layout.implicit_one() - 1)),
        ordinary: b.both(nonzero, finite),
    }
}

impl Parts {
    /// The float with this sign and the given magnitude, unless it was not ordinary.
    fn assemble(&self, b: &mut Builder, magnitude: Words, ty: Type) -> Value {
        let signed = magnitude.with_top(b.or(magnitude.top, self.sign));
        Words::select(b, self.ordinary, signed, self.bits).into_float(b, ty)
    }
}

fn frexp(b: &mut Builder, x: Value) -> [Value; 2] {
    let layout = Layout::of(x.ty);
    let parts = take_apart(b, x, layout);
    let of_one_half = layout.special_exponent() / 2 - 1;
    let top = b.or(parts.fraction.top, of_one_half << layout.top_fraction_bits);
    let exponent = b.isub(parts.exponent, of_one_half);
    let exponent = b.select(parts.ordinary, exponent, 0);
    [parts.assemble(b, parts.fraction.with_top(top), x.ty), b.sconvert(exponent, Type::I32)]
}

fn ldexp(b: &mut Builder, x: Value, power: Value) -> Value {
    let layout = Layout::of(x.ty);
    let parts = take_apart(b, x, layout);
    let power = b.sclamp(power, -EXPONENT_LIMIT, EXPONENT_LIMIT);
    let exponent = b.iadd(parts.exponent, power);

    // Below an exponent of 1, the significand moves down instead. Two places past its end, it is 0.
    let shift = b.isub_from(1, exponent);
    let shift = b.sclamp(shift, 0, layout.fraction_bits + 2);
    let significand = parts.fraction.with_top(b.or(parts.fraction.top, layout.implicit_one()));
    let rounded = significand.shr_to_nearest_even(b, shift);

    // The leading one, where it is still in place, adds the 1 that this field lacks.
    let field = b.isub(exponent, 1);
    let field = b.smax(field, 0);
    let field = b.shl(field, layout.top_fraction_bits);
    let finite = rounded.with_top(b.iadd(rounded.top, field));

    let overflows = b.sge(exponent, layout.special_exponent());
    let infinity = finite.constant(b, layout.special_exponent() << layout.top_fraction_bits, 0);
    let magnitude = Words::select(b, overflows, infinity, finite);
    parts.assemble(b, magnitude, x.ty)
}
