//! `clamp-domains`: operands are brought into the domain of their operation, so no NaN is born.
//!
//! A dot product that should be 0 comes out a little below, and its root is a black pixel. Here it
//! is the 0 that the author meant.
//!
//! ```text
//! %r = OpExtInst %float %glsl Sqrt %x   =>   %r = sqrt(x < 0 ? 0 : x)
//! %q = OpFDiv %float %x %y              =>   %q = x / (x == 0 && y == 0 ? 1 : y)
//! ```
//!
//! It is lossy, since programs that ask for IEEE's rules do count on `log(0)` and on `0 / 0`.

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "clamp-domains",
    cures: "black and white spots from the root, power or logarithm of a negative number, and the like",
    kind: PassKind::Lossy,
    symptom: Symptom::Colours,
    settles: false,
    watches: WATCHED,
    run,
    ..Pass::EXACT
};

#[rustfmt::skip]
const WATCHED: Watch = {
    use Glsl::*;
    Watch::glsl(&[Sqrt, InverseSqrt, Log, Log2, Pow, Asin, Acos, Acosh, Atanh, Atan2, Normalize, SmoothStep, FClamp, NClamp, SClamp, UClamp])
        .and_ops(&[Op::FDiv, Op::FMod, Op::FRem])
};

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, ty| {
        let operands = operation.arguments.iter().map(|&id| b.editor.module.simple_value(id));
        let Some(operands) = operands.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
        Ok(clamped(b, operation.operator, ty, &operands))
    })
}

fn clamped(b: &mut Builder, operator: Operator, ty: Type, operands: &[Value]) -> Option<Value> {
    use {Glsl::*, Operator::Core};
    let again = |b: &mut Builder, operands: &[Value]| {
        b.emit(operator, ty, &Vec::from_iter(operands.iter().map(|it| it.id)))
    };
    // The least normal number, and the greatest below 1.
    let (tiny, nearly_one) = match ty.bits {
        16 => (2_f64.powi(-14), 1.0 - 2_f64.powi(-11)),
        32 => (f32::MIN_POSITIVE.into(), 1_f32.next_down().into()),
        _ => (f64::MIN_POSITIVE, 1_f64.next_down()),
    };
    let operands = match (operator, operands) {
        (Operator::Glsl(op), &[x]) => vec![match op {
            Sqrt => at_least(b, x, 0.0),
            InverseSqrt | Log | Log2 => at_least(b, x, tiny),
            Acosh => at_least(b, x, 1.0),
            Asin | Acos | Atanh => {
                let limit = if op == Atanh { nearly_one } else { 1.0 };
                let raised = at_least(b, x, -limit);
                let is_above = b.fgt(raised, limit);
                b.except(raised, is_above, limit)
            }
            _ => {
                // The square of a short vector is lost in a half.
                let wide = b.fconvert(x, Type::float(x.ty.bits.max(32)));
                let product = if x.ty.lanes == 1 { Op::FMul } else { Op::Dot };
                let square = b.emit(product, wide.ty.scalar(), &[wide.id, wide.id]);
                let is_zero = b.flt(square, f64::from(f32::MIN_POSITIVE));
                let safe = b.except(x, is_zero, 1.0);
                let unit = again(b, &[safe]);
                return Some(b.except(unit, is_zero, 0.0));
            }
        }],
        (Operator::Glsl(Pow), &[x, y]) => {
            let (base, has_pole) = (at_least(b, x, 0.0), b.fle(y, 0.0));
            let raised = at_least(b, x, tiny);
            vec![b.select(has_pole, raised, base), y]
        }
        (Operator::Glsl(Atan2) | Core(Op::FDiv), &[x, y])
            if !is_nonzero(b, x) && !is_nonzero(b, y) =>
        {
            let (x_is_zero, y_is_zero) = (b.feq(x, 0.0), b.feq(y, 0.0));
            let are_zero = b.both(x_is_zero, y_is_zero);
            vec![x, b.except(y, are_zero, 1.0)]
        }
        (Core(Op::FMod | Op::FRem), &[x, y]) if !is_nonzero(b, y) => {
            let is_zero = b.feq(y, 0.0);
            vec![b.except(x, is_zero, 0.0), b.except(y, is_zero, 1.0)]
        }
        (Operator::Glsl(SmoothStep), &[low, high, x]) => {
            // Crossed edges give the falling curve, as the usual formula does, and equal ones a step.
            let (width, offset) = (b.fsub(high, low), b.fsub(x, low));
            let (is_step, is_before) = (b.feq(width, 0.0), b.flt(x, low));
            let width = b.except(width, is_step, 1.0);
            let (share, [zero, one]) = (b.fdiv(offset, width), [0.0, 1.0].map(|it| it.like(b, ty)));
            let step = b.select(is_before, zero, one);
            vec![zero, one, b.select(is_step, step, share)]
        }
        (Operator::Glsl(op), &[x, low, high]) if !are_in_order(b, low, high) => {
            // The upper limit wins, as in `min(max(x, low), high)`.
            let is_crossed = match op {
                SClamp => b.slt(high, low),
                UClamp => b.ult(high, low),
                _ => b.flt(high, low),
            };
            vec![x, b.select(is_crossed, high, low), high]
        }
        _ => return None,
    };
    Some(again(b, &operands))
}

/// A NaN stays one: it was born elsewhere.
fn at_least(b: &mut Builder, x: Value, least: f64) -> Value {
    let is_below = b.flt(x, least);
    b.except(x, is_below, least)
}

/// Constants without a sign compare as their bits do, whatever their type.
fn are_in_order(b: &Builder, low: Value, high: Value) -> bool {
    let [lows, highs] = [low, high].map(|it| b.editor.module.constant(it).ok().flatten());
    let is_sound =
        |(low_bits, high_bits)| low_bits <= high_bits && high_bits <= high.ty.mask() >> 1;
    lows.zip(highs).is_some_and(|(lows, highs)| lows.into_iter().zip(highs).all(is_sound))
}

fn is_nonzero(b: &Builder, x: Value) -> bool {
    let lanes = b.editor.module.constant(x).ok().flatten();
    lanes.is_some_and(|lanes| lanes.into_iter().all(|it| it & x.ty.mask() >> 1 != 0))
}
