//! A driver is entitled to lack these types, so no case is counted.

use super::format::{Family, Format};
use crate::case::{float_bits, float_value};
use crate::prelude::*;

pub(crate) fn all(family: &'static Family) -> Vec<Case> {
    let mut cases = Vec::new();
    for format in family.formats {
        for float in [32, 16].map(Type::float) {
            // A bfloat16 may be beyond a half's precision and range.
            if format.bits < float.bits {
                cases.push(decoding(family, format, float));
            }
            cases.push(encoding(family, format, float, false));
        }
        cases.push(match format.bits {
            8 => encoding(family, format, Type::F32, true),
            _ => dot(family, format),
        });
    }
    cases.into_iter().map(Case::uncounted).collect()
}

fn fault(format: &Format) -> &'static str {
    if format.bits == 8 { "8-bit floats" } else { "bfloat16" }
}

fn decoding(family: &'static Family, format: &'static Format, to: Type) -> Case {
    Case::new(
        fault(format),
        format!("{} to {to}", format.name),
        [format.storage()],
        [to],
        move |b, [bits]| {
            let x = from_bits(b, family, format, bits);
            [b.emit(Op::FConvert, bits.ty.of(to), &[x])]
        },
        move |[bits]| Some([float_bits(to, value_of(format, bits as u32))]),
    )
}

fn encoding(family: &'static Family, format: &'static Format, from: Type, saturate: bool) -> Case {
    Case::new(
        fault(format),
        format!("{from} to {}{}", format.name, if saturate { ", saturated" } else { "" }),
        [from],
        [format.storage()],
        move |b, [x]| {
            let small = small_type(b, family, format, x.ty.lanes);
            let converted = b.emit_id(Op::FConvert, small, &[x.id]);
            if saturate {
                let decoration = Decoration::SaturatedToLargestFloat8NormalConversionEXT;
                b.editor.decorate(converted, decoration, &[]);
            }
            [b.emit(Op::Bitcast, x.ty.of(format.storage()), &[converted])]
        },
        move |[x]| Some([bits_of(format, float_value(from, x), saturate)?]),
    )
}

/// `(x, y) . (y, x)`, on whole numbers, so that only the last rounding is inexact.
fn dot(family: &'static Family, format: &'static Format) -> Case {
    Case::new(
        fault(format),
        format!("{} dot product", format.name),
        [(); 2].map(|()| Input::within(Type::F32, 1..=255)),
        [format.storage()],
        move |b, [x, y]| {
            b.editor.require(Capability::BFloat16DotProductKHR);
            let [scalar, pair] = [1, 2].map(|lanes| small_type(b, family, format, lanes));
            [b.gather(x.ty.lanes, |b, index| {
                let vectors = [[x, y], [y, x]].map(|parts| {
                    let vector = b.gather(2, |b, i| b.lane(parts[usize::from(i)], index));
                    b.emit_id(Op::FConvert, pair, &[vector.id])
                });
                let product = b.emit_id(Op::Dot, scalar, &vectors);
                b.emit(Op::Bitcast, format.storage(), &[product])
            })]
        },
        move |inputs| {
            let [x, y] = inputs.map(|bits| float_value(Type::F32, bits));
            Some([bits_of(format, 2.0 * x * y, false)?])
        },
    )
}

fn small_type(b: &mut Builder, family: &Family, format: &Format, lanes: u8) -> Id {
    b.editor.require(family.capabilities[0]);
    b.editor.require_extension(family.extension);
    let encoding = format.encoding.map_or(0, |it| it as u32);
    let scalar = b.editor.declare(Op::TypeFloat, &[format.bits, encoding]);
    if lanes == 1 { scalar } else { b.editor.declare(Op::TypeVector, &[scalar, lanes.into()]) }
}

fn from_bits(b: &mut Builder, family: &Family, format: &Format, bits: Value) -> Id {
    let small = small_type(b, family, format, bits.ty.lanes);
    b.emit_id(Op::Bitcast, small, &[bits.id])
}

fn value_of(format: &Format, bits: u32) -> f64 {
    let code = bits & (format.sign() - 1);
    let binade = (code >> format.mantissa).saturating_sub(1);
    let magnitude = match code {
        _ if code <= format.largest => {
            f64::from(code - (binade << format.mantissa))
                * format.least()
                * 2f64.powi(binade as i32)
        }
        _ if code == format.overflow() && format.has_infinity() => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits == code { magnitude } else { -magnitude }
}

/// `None` where the result is a NaN, whose bits a driver may choose.
fn bits_of(format: &Format, value: f64, saturate: bool) -> Option<u64> {
    let steps = value.abs().min(1e60) / format.least();
    let binade = libm::ilogb(steps.max(1.0)).saturating_sub(format.mantissa as i32).max(0);
    let significand = libm::ldexp(steps, -binade).round_ties_even() as u32;
    let limit = if saturate { format.largest } else { format.overflow() };
    let code = (((binade as u32) << format.mantissa) + significand).min(limit);
    let sign = if value.is_sign_negative() { format.sign() } else { 0 };
    (!value.is_nan() && code != format.nan).then_some((sign | code).into())
}
