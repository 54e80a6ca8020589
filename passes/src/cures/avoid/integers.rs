//! Other ways to compute integers and booleans, and to compare and choose.

use crate::prelude::*;

/// `None`, with nothing emitted, if there is none.
pub(super) fn rewrite(
    b: &mut Builder,
    operator: Operator,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    match (operator, operands) {
        (Operator::Core(op), &[x, y]) if let Some(other) = mirrored(op) => {
            Some(b.emit(other, ty, &[y.id, x.id]))
        }
        (Operator::Core(op), &[x, y]) if let Some(other) = opposite(op) => {
            let untrue = b.emit(other, ty, &[x.id, y.id]);
            Some(b.not(untrue))
        }
        (Operator::Core(Op::Select), &[condition, x, y]) => Some(b.gather(ty.lanes, |b, lane| {
            let [condition, x, y] = [condition, x, y].map(|it| b.lane(it, lane));
            let before = b.split();
            let inside = b.if_(condition, |b| b.split());
            b.emit(Op::Phi, x.ty, &[x.id, inside, y.id, before])
        })),
        (Operator::Core(op), _) if !ty.is_float() => core(b, op, ty, operands),
        (Operator::Glsl(op), _) if ty.is_int() => glsl(b, op, ty, operands),
        _ => None,
    }
}

/// The comparison that says the same with its operands swapped.
fn mirrored(op: Op) -> Option<Op> {
    use Op::*;
    other_of(
        op,
        &[
            [ULessThan, UGreaterThan],
            [ULessThanEqual, UGreaterThanEqual],
            [SLessThan, SGreaterThan],
            [SLessThanEqual, SGreaterThanEqual],
            [FOrdLessThan, FOrdGreaterThan],
            [FOrdLessThanEqual, FOrdGreaterThanEqual],
            [FUnordLessThan, FUnordGreaterThan],
            [FUnordLessThanEqual, FUnordGreaterThanEqual],
        ],
    )
}

fn opposite(op: Op) -> Option<Op> {
    use Op::*;
    other_of(
        op,
        &[
            [IEqual, INotEqual],
            [LogicalEqual, LogicalNotEqual],
            [FOrdEqual, FUnordNotEqual],
            [FUnordEqual, FOrdNotEqual],
        ],
    )
}

fn other_of(op: Op, pairs: &[[Op; 2]]) -> Option<Op> {
    pairs.iter().find(|it| it.contains(&op)).map(|&[x, y]| if x == op { y } else { x })
}

fn core(b: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    use Op::*;
    let two = |b: &mut Builder, ops: [Op; 3], x: Value, y: Value| {
        let [first, second] = [ops[0], ops[1]].map(|op| b.emit(op, ty, &[x.id, y.id]).id);
        b.emit(ops[2], ty, &[first, second])
    };
    let complement = |b: &mut Builder, x: Value| b.emit(Not, x.ty, &[x.id]);
    Some(match (op, operands) {
        (IAdd, &[x, y]) => {
            let negated = b.ineg(y);
            b.isub(x, negated)
        }
        (ISub, &[x, y]) => {
            let negated = b.ineg(y);
            b.iadd(x, negated)
        }
        (SNegate, &[x]) => {
            let flipped = complement(b, x);
            b.iadd(flipped, 1)
        }
        (Not, &[x]) => b.isub_from(-1, x),
        (IMul, &[x, y]) => {
            let [x, y] = [x, y].map(|it| b.as_unsigned(it));
            b.emit_pair(UMulExtended, [x.ty; 2], &[x.id, y.id])[0]
        }
        (UMod | SRem, &[x, y]) => {
            let quotient = b.emit(if op == UMod { UDiv } else { SDiv }, ty, &[x.id, y.id]);
            let product = b.imul(quotient, y);
            b.isub(x, product)
        }
        (BitwiseAnd, &[x, y]) => two(b, [BitwiseOr, BitwiseXor, ISub], x, y),
        (BitwiseOr, &[x, y]) => two(b, [BitwiseXor, BitwiseAnd, IAdd], x, y),
        (BitwiseXor, &[x, y]) => two(b, [BitwiseOr, BitwiseAnd, ISub], x, y),
        (LogicalAnd | LogicalOr, &[x, y]) => {
            let (x, y) = (b.not(x), b.not(y));
            let untrue = if op == LogicalAnd { b.either(x, y) } else { b.both(x, y) };
            b.not(untrue)
        }
        (LogicalNot, &[x]) => {
            let no = b.constant(ty, 0);
            b.emit(LogicalEqual, ty, &[x.id, no.id])
        }
        (ShiftLeftLogical, &[x, count]) => {
            let (top, rest) = (b.constant(ty, 1 << (ty.bits - 1)), b.isub_from(ty.bits - 1, count));
            let factor = b.shr(top, rest);
            b.imul(x, factor)
        }
        (ShiftRightLogical, &[x, count]) => {
            let (one, x) = (b.constant(ty.as_unsigned(), 1), b.as_unsigned(x));
            let divisor = b.shl(one, count);
            b.emit(UDiv, x.ty, &[x.id, divisor.id])
        }
        (ShiftRightArithmetic, &[x, count]) => {
            let (is_negative, ones) = (b.slt(x, 0), b.constant(x.ty, u64::MAX));
            let sign = b.select(is_negative, ones, 0);
            let positive = b.xor(x, sign);
            let shifted = b.shr(positive, count);
            b.xor(shifted, sign)
        }
        (BitFieldUExtract | BitFieldSExtract, &[x, offset, count]) => {
            let [offset, count] = [offset, count].map(|it| field_number(b, it, ty));
            let (spare, is_empty) = (b.isub_from(ty.bits, count), b.ieq(count, 0));
            let above = b.isub(spare, offset);
            let raised = b.shl(x, above);
            let field =
                if op == BitFieldUExtract { b.shr(raised, spare) } else { b.sar(raised, spare) };
            b.except(field, is_empty, 0)
        }
        (BitFieldInsert, &[x, field, offset, count]) => {
            let [offset, count] = [offset, count].map(|it| field_number(b, it, ty));
            let (ones, spare) = (b.constant(ty, u64::MAX), b.isub_from(ty.bits, count));
            let (low, is_empty) = (b.shr(ones, spare), b.ieq(count, 0));
            let (mask, raised) = (b.shl(low, offset), b.shl(field, offset));
            let differences = b.xor(x, raised);
            let changes = b.and(differences, mask);
            let changed = b.xor(x, changes);
            b.except(changed, is_empty, x)
        }
        (BitReverse | BitCount, &[x]) => {
            let mut value = x;
            for width in (0..x.ty.bits.ilog2()).map(|it| 1 << it) {
                let mask = u64::MAX / ((1 << width) + 1);
                let lowered = b.shr(value, width);
                let (low, high) = (b.and(value, mask), b.and(lowered, mask));
                let low = if op == BitReverse { b.shl(low, width) } else { low };
                value = b.iadd(low, high);
            }
            b.uconvert(value, ty)
        }
        _ => return None,
    })
}

fn field_number(b: &mut Builder, number: Value, ty: Type) -> Value {
    let number = b.uconvert(number, ty.scalar());
    b.splat(number, ty.lanes)
}

fn glsl(b: &mut Builder, op: Glsl, ty: Type, operands: &[Value]) -> Option<Value> {
    use Glsl::*;
    Some(match (op, operands) {
        (UMin | UMax | SMin | SMax, &[x, y]) => {
            let is_less = if matches!(op, UMin | UMax) { b.ult(x, y) } else { b.slt(x, y) };
            if matches!(op, UMin | SMin) {
                b.select(is_less, x, y)
            } else {
                b.select(is_less, y, x)
            }
        }
        (UClamp | SClamp, &[x, low, high]) => {
            let [max, min] = if op == UClamp { [UMax, UMin] } else { [SMax, SMin] };
            let raised = glsl(b, max, ty, &[x, low])?;
            glsl(b, min, ty, &[raised, high])?
        }
        (SAbs, &[x]) => {
            let sign = b.sign_mask(x);
            b.negate_where(x, sign)
        }
        (SSign, &[x]) => {
            let (sign, is_some) = (b.sign_mask(x), b.ine(x, 0));
            let odd = b.or(sign, 1);
            b.select(is_some, odd, 0)
        }
        (FindILsb, &[x]) => {
            let (less, others) = (b.isub(x, 1), b.emit(Op::Not, x.ty, &[x.id]));
            let (below, is_zero) = (b.and(less, others), b.ieq(x, 0));
            let count = b.bit_count(below);
            let place = b.except(count, is_zero, -1);
            b.sconvert(place, ty)
        }
        (FindUMsb | FindSMsb, &[x]) => {
            let sign = if op == FindSMsb { b.sign_mask(x) } else { b.constant(x.ty, 0) };
            let mut smeared = b.xor(x, sign);
            for width in (0..x.ty.bits.ilog2()).map(|it| 1 << it) {
                let lowered = b.shr(smeared, width);
                smeared = b.or(smeared, lowered);
            }
            let count = b.bit_count(smeared);
            let place = b.isub(count, 1);
            b.sconvert(place, ty)
        }
        _ => return None,
    })
}
