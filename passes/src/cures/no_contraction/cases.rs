use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    vec![
        case(
            "multiply and add are fused",
            "x * y - x",
            |b, x, y| {
                let product = b.fmul(x, y);
                b.fsub(product, x)
            },
            |x, y| x * y - x,
        ),
        case(
            "float sums are rearranged",
            "(x + y) - x",
            |b, x, y| {
                let sum = b.emit(Op::FAdd, x.ty, &[x.id, y.id]);
                b.fsub(sum, x)
            },
            |x, y| (x + y) - x,
        ),
    ]
}

fn case(
    fault: &'static str,
    name: &str,
    emit: fn(&mut Builder, Value, Value) -> Value,
    reference: fn(f32, f32) -> f32,
) -> Case {
    let case = Case::new(
        fault,
        name.into(),
        [Type::F32; 2],
        [Type::F32],
        move |b, [x, y]| [emit(b, x, y)],
        move |bits| {
            // Nothing overflows or becomes denormal, and the sign of a zero is never asked.
            let [x, y] = bits.map(|it| f32::from_bits(it as u32));
            let moderate = [x, y].iter().all(|it| (1e-9..1e9).contains(&it.abs()));
            let result = reference(x, y);
            (moderate && result.is_normal()).then_some([result.to_bits().into()])
        },
    );
    case.uncounted()
}
