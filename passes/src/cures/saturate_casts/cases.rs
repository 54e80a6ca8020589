use crate::case::float_value;
use crate::prelude::*;

const NEGATIVE: &str = "negative float to unsigned";
const BEYOND: &str = "float to integer: too large, or NaN";

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for from in [16, 32, 64].map(Type::float) {
        cases.push(case(NEGATIVE, from, Type::U32, |x| (-1e9..1e9).contains(&x)));
    }
    for (from, to) in
        [(32, 8), (32, 16), (32, 32), (32, 64), (16, 16), (16, 32), (64, 32), (64, 64)]
    {
        for to in [Type::unsigned(to), Type::signed(to)] {
            cases.push(case(BEYOND, Type::float(from), to, |_| true));
        }
    }
    cases
}

fn case(fault: &'static str, from: Type, to: Type, tried: fn(f64) -> bool) -> Case {
    let (op, least, largest) = match to == to.as_unsigned() {
        true => (Op::ConvertFToU, 0, (1 << to.bits) - 1),
        false => (Op::ConvertFToS, -1 << (to.bits - 1), (1 << (to.bits - 1)) - 1),
    };
    let name = format!("{from} to {to}{}", if fault == NEGATIVE { ", below 10^9" } else { "" });
    Case::of(fault, name, op, [from], to, move |[x]| {
        let x = Some(float_value(from, x)).filter(|&x| tried(x))?;
        Some((x as i128).clamp(least, largest) as u64)
    })
}
