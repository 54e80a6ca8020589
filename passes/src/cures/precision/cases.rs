use crate::prelude::*;

const FAULT: &str = "relaxed results cut their operands";

pub(super) fn all() -> Vec<Case> {
    vec![
        relaxed(Op::BitCount.into(), |x| x.count_ones()),
        relaxed(Glsl::FindILsb.into(), |x| if x == 0 { !0 } else { x.trailing_zeros() }),
        relaxed(Glsl::FindUMsb.into(), |x| x.checked_ilog2().unwrap_or(!0)),
    ]
}

fn relaxed(operator: Operator, reference: fn(u32) -> u32) -> Case {
    Case::new(
        FAULT,
        format!("relaxed {operator}"),
        [Type::U32],
        [Type::I32],
        move |b, [x]| {
            let result = b.emit(operator, x.ty.of(Type::I32), &[x.id]);
            b.editor.decorate(result.id, Decoration::RelaxedPrecision, &[]);
            [result]
        },
        move |[x]| Some([reference(x as u32).into()]),
    )
}
