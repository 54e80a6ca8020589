//! What `OpSpecConstantOp` may compute, on one lane.

use crate::case::{float_bits, float_value};
use crate::prelude::*;

/// `from` is the type of the first argument. `None` where the result is undefined.
pub(super) fn evaluate(op: Op, from: Type, to: Type, arguments: &[u64]) -> Option<u64> {
    use Op::*;
    let signed = |bits| from.sign_extend(bits);
    let bits = match *arguments {
        [x] => match op {
            UConvert => x,
            SConvert => signed(x) as u64,
            SNegate => x.wrapping_neg(),
            Not | LogicalNot => !x,
            FConvert => float_bits(to, float_value(from, x)),
            QuantizeToF16 => {
                let half = half::f16::from_f64(float_value(from, x)).to_f64();
                let is_denormal = half.abs() < half::f16::MIN_POSITIVE.to_f64();
                float_bits(to, if is_denormal { 0f64.copysign(half) } else { half })
            }
            _ => return None,
        },
        [x, y] => match op {
            IAdd => x.wrapping_add(y),
            ISub => x.wrapping_sub(y),
            IMul => x.wrapping_mul(y),
            UDiv => x.checked_div(y)?,
            UMod => x.checked_rem(y)?,
            SDiv => signed(x).checked_div(signed(y))? as u64,
            SRem => signed(x).checked_rem(signed(y))? as u64,
            SMod => match signed(x).checked_rem(signed(y))? {
                rest if rest != 0 && (rest < 0) != (signed(y) < 0) => (rest + signed(y)) as u64,
                rest => rest as u64,
            },
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic
                if y >= from.bits.into() =>
            {
                return None;
            }
            ShiftLeftLogical => x << y,
            ShiftRightLogical => x >> y,
            ShiftRightArithmetic => (signed(x) >> y) as u64,
            BitwiseAnd | LogicalAnd => x & y,
            BitwiseOr | LogicalOr => x | y,
            BitwiseXor => x ^ y,
            IEqual | LogicalEqual => (x == y).into(),
            INotEqual | LogicalNotEqual => (x != y).into(),
            ULessThan => (x < y).into(),
            ULessThanEqual => (x <= y).into(),
            UGreaterThan => (x > y).into(),
            UGreaterThanEqual => (x >= y).into(),
            SLessThan => (signed(x) < signed(y)).into(),
            SLessThanEqual => (signed(x) <= signed(y)).into(),
            SGreaterThan => (signed(x) > signed(y)).into(),
            SGreaterThanEqual => (signed(x) >= signed(y)).into(),
            _ => return None,
        },
        [condition, x, y] if op == Select => [y, x][usize::from(condition != 0)],
        _ => return None,
    };
    Some(bits & to.mask())
}
