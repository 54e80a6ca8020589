use crate::prelude::*;

const FAULT: &str = "min, max and clamp keep a NaN";

pub(super) fn all() -> Vec<Case> {
    vec![
        case("FMin(x, y)", |b, x, y| b.fmin(x, y), f32::min),
        case("FMin(y, x)", |b, x, y| b.fmin(y, x), f32::min),
        case("FMax(x, y)", |b, x, y| b.fmax(x, y), f32::max),
        case("FMax(y, x)", |b, x, y| b.fmax(y, x), f32::max),
        case(
            "FClamp(x, y, 100)",
            |b, x, y| {
                let high = b.constant(x.ty, 100f32.to_bits().into());
                b.emit(Glsl::FClamp, x.ty, &[x.id, y.id, high.id])
            },
            |x, y| if x.is_nan() { y } else { x.clamp(y, 100.0) },
        ),
        // A compiler that assumes numbers takes this for a clamp, which gives 0.
        case(
            "FMax(FMin(x, 1), 0)",
            |b, x, _| {
                let capped = b.fmin(x, 1.0);
                b.fmax(capped, 0.0)
            },
            |x, _| if x.is_nan() { 1.0 } else { x.clamp(0.0, 1.0) },
        ),
    ]
}

/// `x` is any normal float or a quiet NaN, and `y` a small number.
fn case(
    name: &str,
    emit: fn(&mut Builder, Value, Value) -> Value,
    reference: fn(f32, f32) -> f32,
) -> Case {
    let nan = f32::NAN.to_bits().into();
    let case = Case::new(
        FAULT,
        name.into(),
        [Type::F32.into(), Input::within(Type::F32, 1..=9)],
        [Type::F32],
        move |b, [x, y]| [emit(b, x, y)],
        move |bits| {
            let [x, y] = bits.map(|it| f32::from_bits(it as u32));
            (x.is_normal() || bits[0] == nan).then(|| [reference(x, y).to_bits().into()])
        },
    );
    case.with_known_failure(&[nan, 2f32.to_bits().into()]).uncounted()
}
