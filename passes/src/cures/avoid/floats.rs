//! Other ways to compute floats. Most are those by which Vulkan defines the precision.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use crate::prelude::*;

/// `None`, with nothing emitted, if there is none.
pub(super) fn rewrite(
    b: &mut Builder,
    operator: Operator,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    match operator {
        _ if !ty.is_float() => None,
        Operator::Core(op) => core(b, op, ty, operands),
        Operator::Glsl(op) => glsl(b, op, ty, operands),
    }
}

fn apply(b: &mut Builder, operator: impl Into<Operator>, x: Value) -> Value {
    b.emit(operator, x.ty, &[x.id])
}

fn number(b: &mut Builder, ty: Type, value: f64) -> Value {
    value.like(b, ty)
}

fn core(b: &mut Builder, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    use Op::*;
    Some(match (op, operands) {
        (FNegate, &[x]) => b.fmul(x, -1.0),
        (FAdd | FSub, &[x, y]) => {
            let negated = apply(b, FNegate, y);
            if op == FAdd { b.fsub(x, negated) } else { b.fadd(x, negated) }
        }
        (FMul, &[x, y]) => {
            let nothing = number(b, ty, -0.0);
            b.emit(Glsl::Fma, ty, &[x.id, y.id, nothing.id])
        }
        // A step of Newton's makes up for the two roots, except at 0 and at infinity.
        (FDiv, &[x, y]) => {
            let (size, one) = (apply(b, Glsl::FAbs, y), number(b, ty, 1.0));
            let root = apply(b, Glsl::InverseSqrt, size);
            let rough = b.fmul(root, root);
            let product = b.fmul(rough, size);
            let lack = b.fsub(one, product);
            let (step, is_near) = (b.fmul(rough, lack), b.flt(product, 2.0));
            let finer = b.fadd(rough, step);
            let (inverse, is_negative) = (b.select(is_near, finer, rough), b.flt(y, 0.0));
            let quotient = b.fmul(x, inverse);
            let negated = apply(b, FNegate, quotient);
            b.select(is_negative, negated, quotient)
        }
        (FMod | FRem, &[x, y]) => {
            let quotient = b.fdiv(x, y);
            let whole = apply(b, if op == FMod { Glsl::Floor } else { Glsl::Trunc }, quotient);
            let product = b.fmul(y, whole);
            b.fsub(x, product)
        }
        (VectorTimesScalar, &[x, factor]) => {
            let factors = b.splat(factor, ty.lanes);
            b.fmul(x, factors)
        }
        (Dot, &[x, y]) => {
            let products = b.fmul(x, y);
            let lanes = Vec::from_iter((0..x.ty.lanes).map(|it| b.lane(products, it)));
            lanes.into_iter().reduce(|sum, it| b.fadd(sum, it))?
        }
        _ => return None,
    })
}

fn glsl(b: &mut Builder, op: Glsl, ty: Type, operands: &[Value]) -> Option<Value> {
    use Glsl::*;
    Some(match (op, operands) {
        (FAbs, &[x]) => {
            let (is_positive, zero) = (b.fgt(x, 0.0), number(b, ty, 0.0));
            let negated = b.fsub(zero, x);
            b.select(is_positive, x, negated)
        }
        (FSign, &[x]) => {
            let (is_positive, is_negative) = (b.fgt(x, 0.0), b.flt(x, 0.0));
            let raised = b.except(x, is_positive, 1.0);
            b.except(raised, is_negative, -1.0)
        }
        (FMin | NMin | FMax | NMax, &[x, y]) => {
            let wins = if matches!(op, FMin | NMin) { b.flt(y, x) } else { b.flt(x, y) };
            let is_nan = b.emit(Op::IsNan, wins.ty, &[x.id]);
            let takes_other = b.either(wins, is_nan);
            b.select(takes_other, y, x)
        }
        (FClamp | NClamp, &[x, low, high]) => {
            let raised = glsl(b, NMax, ty, &[x, low])?;
            glsl(b, NMin, ty, &[raised, high])?
        }
        (Floor | Ceil, &[x]) => {
            let whole = apply(b, Trunc, x);
            let is_past = if op == Floor { b.fgt(whole, x) } else { b.flt(whole, x) };
            let next = b.fadd(whole, if op == Floor { -1.0 } else { 1.0 });
            b.select(is_past, next, whole)
        }
        (Trunc, &[x]) => {
            let (is_negative, up, down) = (b.flt(x, 0.0), apply(b, Ceil, x), b.floor(x));
            b.select(is_negative, up, down)
        }
        (Round | RoundEven, &[x]) => {
            let down = b.floor(x);
            let (rest, half, up) = (b.fsub(x, down), b.fmul(down, 0.5), b.fadd(down, 1.0));
            let whole_half = b.floor(half);
            let (is_odd, is_tie, is_over) =
                (b.fgt(half, whole_half), b.feq(rest, 0.5), b.fgt(rest, 0.5));
            let evens = b.both(is_tie, is_odd);
            let rises = b.either(is_over, evens);
            b.select(rises, up, down)
        }
        (Fract, &[x]) => {
            let whole = b.floor(x);
            b.fsub(x, whole)
        }
        (Fma, &[x, y, z]) => {
            let product = b.fmul(x, y);
            b.fadd(product, z)
        }
        (FMix, &[x, y, share]) => {
            let one = number(b, ty, 1.0);
            let rest = b.fsub(one, share);
            let (first, second) = (b.fmul(x, rest), b.fmul(y, share));
            b.fadd(first, second)
        }
        (Step, &[edge, x]) => {
            let (is_below, one) = (b.flt(x, edge), number(b, ty, 1.0));
            b.except(one, is_below, 0.0)
        }
        (SmoothStep, &[low, high, x]) => {
            let (way, width) = (b.fsub(x, low), b.fsub(high, low));
            let share = b.fdiv(way, width);
            let raised = b.fmax(share, 0.0);
            let t = b.fmin(raised, 1.0);
            let (square, falling) = (b.fmul(t, t), b.fmul(t, -2.0));
            let factor = b.fadd(falling, 3.0);
            b.fmul(square, factor)
        }
        (Sqrt | InverseSqrt, &[x]) => {
            let (other, one) =
                (apply(b, if op == Sqrt { InverseSqrt } else { Sqrt }, x), number(b, ty, 1.0));
            b.fdiv(one, other)
        }
        (Exp | Exp2, &[x]) => {
            let scaled = b.fmul(x, if op == Exp { LOG2_E } else { LN_2 });
            apply(b, if op == Exp { Exp2 } else { Exp }, scaled)
        }
        (Log | Log2, &[x]) => {
            let other = apply(b, if op == Log { Log2 } else { Log }, x);
            b.fmul(other, if op == Log { LN_2 } else { LOG2_E })
        }
        (Pow, &[x, y]) => {
            let logarithm = apply(b, Log2, x);
            let scaled = b.fmul(logarithm, y);
            b.exp2(scaled)
        }
        // Each stays within pi of zero, where Vulkan promises something.
        (Sin, &[x]) => {
            let size = apply(b, FAbs, x);
            let shifted = b.fsub(size, FRAC_PI_2);
            let (wave, sign) = (apply(b, Cos, shifted), apply(b, FSign, x));
            b.fmul(wave, sign)
        }
        (Cos, &[x]) => {
            let (size, quarter) = (apply(b, FAbs, x), number(b, ty, FRAC_PI_2));
            let shifted = b.fsub(quarter, size);
            apply(b, Sin, shifted)
        }
        (Tan, &[x]) => {
            let (sine, cosine) = (apply(b, Sin, x), apply(b, Cos, x));
            b.fdiv(sine, cosine)
        }
        (Radians, &[x]) => b.fmul(x, PI / 180.0),
        (Degrees, &[x]) => b.fmul(x, 180.0 / PI),
        (Length, &[x]) => {
            let square = core(b, Op::Dot, ty, &[x, x])?;
            apply(b, Sqrt, square)
        }
        (Distance, &[x, y]) => {
            let difference = b.fsub(x, y);
            glsl(b, Length, ty, &[difference])?
        }
        (Normalize, &[x]) => {
            let length = glsl(b, Length, ty.scalar(), &[x])?;
            let lengths = b.splat(length, ty.lanes);
            b.fdiv(x, lengths)
        }
        _ => return None,
    })
}
