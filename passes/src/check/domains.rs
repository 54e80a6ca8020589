//! The operands for which an operation's result is undefined.

use vkmend_spirv::{Builder, Glsl, Kind, Op, Operation, Operator, Type, Value};

use super::spans::Spans;
use super::tags;

/// Where the result is undefined, lane by lane or for all of it. `None` if it never is.
///
/// A zero that gives an infinity, as in `log(0)`, is left to the rule for infinities: shaders take
/// powers as `exp2(y * log2(x))`, and the infinity is gone again.
pub(super) fn is_outside(
    b: &mut Builder,
    spans: &Spans,
    operator: Operator,
    result: Type,
    operands: &[Value],
) -> Option<Value> {
    match operator {
        Operator::Core(op) => core(b, spans, op, result, operands),
        Operator::Glsl(op) => glsl(b, spans, op, operands),
    }
}

/// Whether it reads its integer operands as signed, whatever their types say.
pub(super) fn is_signed(operator: Operator) -> bool {
    [Op::SDiv.into(), Op::SRem.into(), Op::SMod.into(), Glsl::SClamp.into()].contains(&operator)
}

/// Whether it makes no NaN and no infinity of operands that are inside its domain.
pub(super) fn has_only_its_domain(operator: Operator) -> bool {
    [Glsl::Sqrt, Glsl::Asin, Glsl::Acos].map(Into::into).contains(&operator)
}

pub(super) fn has_pole_at_zero(operator: Operator) -> bool {
    [Glsl::Log, Glsl::Log2, Glsl::InverseSqrt].map(Into::into).contains(&operator)
}

/// Whether it is a `smoothstep` whose edges may be in the wrong order.
pub(super) fn may_cross_edges(spans: &Spans, operation: &Operation) -> bool {
    operation.operator == Glsl::SmoothStep.into()
        && !matches!(operation.arguments, &[low, high, _] if spans.of(low).high < spans.of(high).low)
}

/// Whether a NaN is all that can be wrong with its operands.
pub(super) fn minds_only_nan(spans: &Spans, operator: Operator, operands: &[Value]) -> bool {
    match (operator, operands) {
        (Operator::Glsl(Glsl::FClamp), &[_, low, high]) => {
            spans.of(low.id).high <= spans.of(high.id).low
        }
        _ => [Glsl::FMin.into(), Glsl::FMax.into()].contains(&operator),
    }
}

pub(super) fn every_lane(b: &Builder, x: Value, holds: impl Fn(u64) -> bool) -> bool {
    b.editor
        .module
        .constant(x)
        .is_ok_and(|lanes| lanes.is_some_and(|lanes| lanes.into_iter().all(holds)))
}

fn core(b: &mut Builder, spans: &Spans, op: Op, result: Type, operands: &[Value]) -> Option<Value> {
    use Op::*;
    Some(match (op, operands) {
        (UDiv | UMod | SDiv | SRem | SMod, &[x, y]) => {
            if every_lane(b, y, |it| it != 0 && it != y.ty.mask()) {
                return None;
            }
            let by_zero = b.ieq(y, 0);
            if matches!(op, UDiv | UMod) {
                return Some(by_zero);
            }
            let (is_least, by_minus_one) = (b.ieq(x, 1_u64 << (x.ty.bits - 1)), b.ieq(y, -1));
            let overflows = b.both(is_least, by_minus_one);
            b.either(by_zero, overflows)
        }
        (FMod | FRem, &[_, y]) if spans.of(y.id).least() == 0.0 => b.feq(y, 0.0),
        (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, &[x, count]) => {
            let greatest = b.editor.module.greatest(count).ok()?;
            greatest.is_none_or(|it| it >= x.ty.bits.into()).then(|| b.uge(count, x.ty.bits))?
        }
        (BitFieldInsert | BitFieldSExtract | BitFieldUExtract, &[x, .., offset, count]) => {
            let [offset, count] = [offset, count].map(|it| {
                let narrow = b.umin(it, 127);
                b.uconvert(narrow, Type::U32)
            });
            let end = b.iadd(offset, count);
            b.uge(end, x.ty.bits + 1)
        }
        (ConvertFToU | ConvertFToS, &[x]) => {
            let (span, is_signed) = (spans.of(x.id), op == ConvertFToS);
            let end = 2_f64.powi(result.bits as i32 - i32::from(is_signed));
            // A half cannot hold the limits of an integer.
            let x = b.fconvert(x, Type::float(x.ty.bits.max(32)));
            let precision = if x.ty.bits == 32 { f32::EPSILON.into() } else { f64::EPSILON };
            let below = if is_signed { -end - (end * precision).max(1.0) } else { -1.0 };
            let tests = [
                (span.low <= below).then(|| b.fle(x, below)),
                (span.high >= end).then(|| b.fge(x, end)),
                span.may_be_nan.then(|| tags::is_nan(b, x)),
            ];
            any_of(b, tests)?
        }
        _ => return None,
    })
}

fn any_of(b: &mut Builder, tests: impl IntoIterator<Item = Option<Value>>) -> Option<Value> {
    tests.into_iter().flatten().reduce(|x, y| b.either(x, y))
}

fn glsl(b: &mut Builder, spans: &Spans, op: Glsl, operands: &[Value]) -> Option<Value> {
    use Glsl::*;
    let span = |x: Value| spans.of(x.id);
    let any_nan = |b: &mut Builder| {
        let tests = operands.iter().map(|&it| span(it).may_be_nan.then(|| tags::is_nan(b, it)));
        let tests = Vec::from_iter(tests);
        any_of(b, tests)
    };
    Some(match (op, operands) {
        (Sqrt | InverseSqrt | Log | Log2, &[x]) if span(x).low < 0.0 => b.flt(x, 0.0),
        (Acosh, &[x]) => b.flt(x, 1.0),
        (Asin | Acos | Atanh, &[x]) if op == Atanh || span(x).size() > 1.0 => {
            let size = b.emit(FAbs, x.ty, &[x.id]);
            if op == Atanh { b.fge(size, 1.0) } else { b.fgt(size, 1.0) }
        }
        (Pow, &[x, y]) => {
            let is_negative = (span(x).low < 0.0).then(|| b.flt(x, 0.0));
            let is_pole = (span(x).low <= 0.0 && span(y).low <= 0.0).then(|| {
                let (is_zero, is_no_root) = (b.feq(x, 0.0), b.fle(y, 0.0));
                b.both(is_zero, is_no_root)
            });
            any_of(b, [is_negative, is_pole])?
        }
        (Atan2, &[y, x]) => {
            let (y, x) = (b.feq(y, 0.0), b.feq(x, 0.0));
            b.both(y, x)
        }
        (Normalize, &[x]) => {
            let x = b.fconvert(x, Type::float(x.ty.bits.max(32)));
            let square = if x.ty.lanes > 1 { Op::Dot } else { Op::FMul };
            let square = b.emit(square, x.ty.scalar(), &[x.id, x.id]);
            b.flt(
                square,
                if x.ty.bits == 32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE },
            )
        }
        (SmoothStep, &[low, high, _]) if span(low).high >= span(high).low => b.fge(low, high),
        (FMin | FMax, _) => any_nan(b)?,
        (FClamp | NClamp, &[_, low, high]) => {
            let is_crossed = (span(low).high > span(high).low).then(|| b.fgt(low, high));
            let is_nan = if op == FClamp { any_nan(b) } else { None };
            any_of(b, [is_crossed, is_nan])?
        }
        (SClamp, &[_, low, high]) if low.ty.kind != Kind::Float => b.slt(high, low),
        (UClamp, &[_, low, high]) => b.ult(high, low),
        _ => return None,
    })
}
