use crate::case::{float_bits, float_value};
use crate::prelude::*;

const HALF: Type = Type::float(16);
const DOUBLE: Type = Type::float(64);

pub(super) fn all() -> Vec<Case> {
    let emit = |b: &mut Builder, [x]: [Value; 1]| {
        b.editor.require(Capability::RoundingModeRTE);
        [b.fconvert(x, HALF)]
    };
    let (fault, name) = ("a double is rounded twice to a half", "f64 to f16".into());
    let case = Case::new(fault, name, [DOUBLE], [HALF], emit, |[x]| Some([nearest_half(x)?]));
    vec![near_ties().fold(case, |case, x| case.with_known_failure(&[x]))]
}

/// `None` where a driver may flush the result, or assume that it is finite.
fn nearest_half(bits: u64) -> Option<u64> {
    let x = Some(f64::from_bits(bits)).filter(|x| (2f64.powi(-14)..65520.0).contains(&x.abs()))?;
    let unit = f64::from_bits(bits & f64::INFINITY.to_bits()) / 1024.0;
    Some(float_bits(HALF, (x / unit).round_ties_even() * unit))
}

/// Random samples hardly ever are.
fn near_ties() -> impl Iterator<Item = u64> {
    (0..0xffff).step_by(199).flat_map(|half| {
        let tie = ((float_value(HALF, half) + float_value(HALF, half + 1)) / 2.0).to_bits();
        [-1 << 32, -1, 0, 1, 1 << 32].map(|step| tie.wrapping_add_signed(step))
    })
}
