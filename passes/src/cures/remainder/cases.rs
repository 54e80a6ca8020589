use crate::prelude::*;

const FAULT: &str = "signed remainder of negative operands";

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for op in [Op::SRem, Op::SMod] {
        cases.extend([8, 16, 32, 64].map(|bits| by_variable(FAULT, op, Type::signed(bits))));
        for (bits, divisors) in [
            (32, [768; 4]),
            (32, [256, 1, 2, 1 << 30]),
            (32, [-7, 5, -256, i32::MIN.into()]),
            (32, [-256, -1, -2, i32::MIN.into()]),
            (8, [7, 1, 127, 64]),
            (16, [-16, 3, i16::MIN.into(), 1000]),
            (64, [1_000_000_007, 3, 1 << 40, i64::MAX]),
        ] {
            cases.push(by_constant(FAULT, op, Type::signed(bits), divisors));
        }
    }
    cases
}

/// Any of SPIR-V's five integer divisions.
pub(crate) fn by_variable(fault: &'static str, op: Op, ty: Type) -> Case {
    Case::of(fault, format!("{op:?} {ty}"), op, [ty; 2], ty, move |[x, y]| divide(op, ty, x, y))
}

/// A scalar is divided by the first of `divisors`, and a vector by as many as it has lanes.
pub(crate) fn by_constant(fault: &'static str, op: Op, ty: Type, divisors: [i64; 4]) -> Case {
    let lanes = divisors.map(|y| y as u64 & ty.mask());
    Case::by_lane(
        fault,
        format!("{op:?} {ty} by {}", divisors[0]),
        [ty],
        [ty],
        move |b, [x]| {
            let y = b.constant_lanes(x.ty, lanes);
            [b.emit(op, x.ty, &[x.id, y.id])]
        },
        move |lane, [x]| Some([divide(op, ty, x, lanes[usize::from(lane)])?]),
    )
}

fn divide(op: Op, ty: Type, x: u64, y: u64) -> Option<u64> {
    let (x, y) = (ty.number(x), ty.number(y));
    // Division by zero, and a quotient that overflows, are undefined.
    let quotient = x.checked_div(y).filter(|&quotient| ty.number(quotient as u64) == quotient)?;
    let result = match op {
        Op::UDiv | Op::SDiv => quotient,
        Op::SMod => (x % y + y) % y,
        _ => x % y,
    };
    Some(result as u64)
}
