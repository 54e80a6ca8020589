use crate::case::{float_bits, float_value};
use crate::prelude::*;

const TOLERANCE: f64 = 1e-6;
const STEPS: f64 = (1 << 18) as f64;

pub(super) fn all() -> Vec<Case> {
    vec![case(Glsl::Sin, f64::sin), case(Glsl::Cos, f64::cos)]
}

/// Results are compared exactly, so the shader says in which step its value lies. An angle is tried
/// only if every value within the tolerance lies in the same step.
fn case(op: Glsl, function: fn(f64) -> f64) -> Case {
    let emit = move |b: &mut Builder, [x]: [Value; 1]| {
        let value = b.emit(op, x.ty, &[x.id]);
        let steps = b.fmul(value, STEPS);
        [b.floor(steps)]
    };
    let reference = move |[x]: [u64; 1]| {
        let x = Some(float_value(Type::F32, x)).filter(|x| x.abs() < 2f64.powi(32))?;
        let [low, high] = [-TOLERANCE, TOLERANCE].map(|it| ((function(x) + it) * STEPS).floor());
        (low == high).then(|| [float_bits(Type::F32, low)])
    };
    let (fault, name) = ("sines and cosines over 1e-6 off", format!("{op:?} f32"));
    Case::new(fault, name, [Type::F32], [Type::F32], emit, reference).uncounted()
}
