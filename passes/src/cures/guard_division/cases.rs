use crate::prelude::*;

const FAULT: &str = "integer division by zero, or that overflows";

pub(super) fn all() -> Vec<Case> {
    let unsigned = [Op::UDiv, Op::UMod].map(|op| case(op, Type::U32));
    let signed = [Op::SDiv, Op::SRem, Op::SMod].map(|op| case(op, Type::I32));
    let others = [case(Op::SDiv, Type::signed(8)), case(Op::UMod, Type::unsigned(64))];
    unsigned.into_iter().chain(signed).chain(others).collect()
}

/// Other divisors are the business of `idiv` and `remainder`.
fn case(op: Op, ty: Type) -> Case {
    let is_signed = ty != ty.as_unsigned();
    let inputs = [ty.into(), Input::within(ty, -i64::from(is_signed)..=1)];
    let reference = move |[x, y]: [u64; 2]| match (op, ty.number(y)) {
        (_, 0) => Some(u64::MAX),
        (Op::UDiv | Op::SDiv, y) => Some((ty.number(x) / y) as u64),
        // Without `remainder`, a driver may read -1 as unsigned. The overflow never reaches it.
        (_, -1) => (x == 1 << (ty.bits - 1)).then_some(0),
        _ => (ty.number(x) >= 0).then_some(0),
    };
    Case::of(FAULT, format!("{op:?} {ty} by 0 or 1"), op, inputs, ty, reference).uncounted()
}
