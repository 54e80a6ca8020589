use vkmend_spirv::{Builder, Op, Type, Value};

use crate::case::{Case, Input};

const FAULT: &str = "integer division by zero, or that overflows";

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for op in [Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod] {
        let of = if matches!(op, Op::UDiv | Op::UMod) { Type::unsigned } else { Type::signed };
        cases.push(case(op, of(32)));
    }
    cases.extend([case(Op::SDiv, Type::signed(8)), case(Op::UMod, Type::unsigned(64))]);
    cases
}

/// Other divisors are the business of `idiv` and `remainder`.
fn case(op: Op, ty: Type) -> Case {
    let is_signed = ty != ty.as_unsigned();
    let inputs = [ty.into(), Input::within(ty, -i64::from(is_signed)..=1)];
    let emit = move |b: &mut Builder, [x, y]: [Value; 2]| [b.emit(op, x.ty, &[x.id, y.id])];
    let reference = move |[x, y]: [u64; 2]| match (op, ty.number(y)) {
        (_, 0) => Some([u64::MAX]),
        (Op::UDiv | Op::SDiv, y) => Some([(ty.number(x) / y) as u64]),
        // Without `remainder`, a driver may read -1 as unsigned. The overflow never reaches it.
        (_, -1) => (x == 1 << (ty.bits - 1)).then_some([0]),
        _ => (ty.number(x) >= 0).then_some([0]),
    };
    Case::new(FAULT, format!("{op:?} {ty} by 0 or 1"), inputs, [ty], emit, reference).uncounted()
}
