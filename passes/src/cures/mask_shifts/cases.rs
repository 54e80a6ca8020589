use crate::prelude::*;

const FAULT: &str = "shifts by the width or more";

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for op in [Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic] {
        for (bits, count) in [(32, 32), (16, 32), (64, 8)] {
            let (ty, count) = (Type::signed(bits), Type::unsigned(count));
            let reference = move |[x, y]: [u64; 2]| Some(shift(op, ty, x, y));
            let name = format!("{op:?} {ty} by {count}");
            cases.push(Case::of(FAULT, name, op, [ty, count], ty, reference).uncounted());
        }
    }
    cases
}

fn shift(op: Op, ty: Type, x: u64, count: u64) -> u64 {
    let count = count % u64::from(ty.bits);
    match op {
        Op::ShiftLeftLogical => x << count,
        Op::ShiftRightLogical => x >> count,
        _ => (ty.sign_extend(x) >> count) as u64,
    }
}
