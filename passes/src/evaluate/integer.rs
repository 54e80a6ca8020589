//! Integers and booleans, exactly, one lane at a time.

use crate::prelude::*;

pub(super) fn knows(operator: Operator) -> bool {
    use {Glsl::*, Op::*};
    match operator {
        Operator::Core(op) => {
            matches!(
                op,
                UConvert
                    | SConvert
                    | SNegate
                    | IAdd
                    | ISub
                    | IMul
                    | UDiv
                    | SDiv
                    | UMod
                    | SRem
                    | SMod
            ) || op.is_between(LogicalEqual, LogicalNot)
                || op.is_between(IEqual, SLessThanEqual)
                || op.is_between(ShiftRightLogical, BitCount)
        }
        Operator::Glsl(op) => matches!(
            op,
            SAbs | SSign
                | UMin
                | SMin
                | UMax
                | SMax
                | UClamp
                | SClamp
                | FindILsb
                | FindSMsb
                | FindUMsb
        ),
    }
}

/// `from` is the type of the first argument. `None` where the result is undefined, or no integer's.
#[inline]
pub(crate) fn evaluate(operator: Operator, from: Type, to: Type, arguments: &[u64]) -> Option<u64> {
    let bits = match operator {
        Operator::Core(op) => core(op, from, arguments)?,
        Operator::Glsl(op) => glsl(op, from, arguments)?,
    };
    Some(bits & to.mask())
}

#[inline]
fn core(op: Op, ty: Type, arguments: &[u64]) -> Option<u64> {
    use Op::*;
    let (signed, width) = (|bits| ty.sign_extend(bits), u64::from(ty.bits));
    // The mask of a field that fits.
    let field = |offset: u64, count: u64| {
        (offset.checked_add(count)? <= width).then(|| ((1_u128 << count) - 1) as u64)
    };
    Some(match *arguments {
        [x] => match op {
            UConvert => x,
            SConvert => signed(x) as u64,
            SNegate => x.wrapping_neg(),
            Not | LogicalNot => !x,
            BitReverse => x.reverse_bits() >> (64 - width),
            BitCount => x.count_ones().into(),
            _ => return None,
        },
        [x, y] => match op {
            IAdd => x.wrapping_add(y),
            ISub => x.wrapping_sub(y),
            IMul => x.wrapping_mul(y),
            UDiv => x.checked_div(y)?,
            UMod => x.checked_rem(y)?,
            SDiv | SRem | SMod if y == 0 || y == ty.mask() && x == 1 << (width - 1) => return None,
            SDiv => (signed(x) / signed(y)) as u64,
            SRem => (signed(x) % signed(y)) as u64,
            SMod => match signed(x) % signed(y) {
                rest if rest != 0 && (rest < 0) != (signed(y) < 0) => (rest + signed(y)) as u64,
                rest => rest as u64,
            },
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic if y >= width => {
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
        [x, offset, count] if matches!(op, BitFieldUExtract | BitFieldSExtract) => {
            let mask = field(offset, count)?;
            let bits = x.unbounded_shr(offset as u32) & mask;
            if op == BitFieldSExtract && bits > mask >> 1 { bits | !mask } else { bits }
        }
        [x, new, offset, count] if op == BitFieldInsert => {
            let mask = field(offset, count)?.unbounded_shl(offset as u32);
            x & !mask | new.unbounded_shl(offset as u32) & mask
        }
        _ => return None,
    })
}

fn glsl(op: Glsl, ty: Type, arguments: &[u64]) -> Option<u64> {
    use Glsl::*;
    let signed = |bits| ty.sign_extend(bits);
    let highest = |x: u64| x.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match (op, arguments) {
        (SAbs, &[x]) => signed(x).unsigned_abs(),
        (SSign, &[x]) => signed(x).signum() as u64,
        (FindILsb, &[x]) => highest(x & x.wrapping_neg()),
        (FindUMsb, &[x]) => highest(x),
        (FindSMsb, &[x]) => highest((signed(x) ^ signed(x) >> 63) as u64),
        (UMin, &[x, y]) => x.min(y),
        (UMax, &[x, y]) => x.max(y),
        (SMin, &[x, y]) => signed(x).min(signed(y)) as u64,
        (SMax, &[x, y]) => signed(x).max(signed(y)) as u64,
        (UClamp, &[x, low, high]) if low <= high => x.clamp(low, high),
        (SClamp, &[x, low, high]) if signed(low) <= signed(high) => {
            signed(x).clamp(signed(low), signed(high)) as u64
        }
        _ => return None,
    })
}

/// Whether the true result, with the arguments read as a `ty`, does not fit in one.
pub(super) fn wraps(operator: Operator, ty: Type, arguments: &[u64]) -> bool {
    let number = |index: usize| arguments.get(index).map_or(0, |&it| ty.number(it));
    let (x, y) = (number(0), number(1));
    let truth = match operator {
        Operator::Core(Op::IAdd) => Some(x + y),
        Operator::Core(Op::ISub) => Some(x - y),
        Operator::Core(Op::IMul) => x.checked_mul(y),
        Operator::Core(Op::ShiftLeftLogical) => x.checked_mul(1 << (y & 63)),
        _ => Some(-x),
    };
    truth.is_none_or(|it| ty.number(it as u64) != it)
}
