//! The operands for which an operation's result is undefined.

use vkmend_spirv::{Builder, Glsl, Kind, Module, Op, Operation, Operator, Type, Value};

use super::tags;

/// Where the result is undefined, lane by lane or for all of it. `None` if it never is.
///
/// A zero that gives an infinity, as in `log(0)`, is left to the rule for infinities: shaders take
/// powers as `exp2(y * log2(x))`, and the infinity is gone again.
pub(super) fn is_outside(
    b: &mut Builder,
    operator: Operator,
    result: Type,
    operands: &[Value],
) -> Option<Value> {
    match operator {
        Operator::Core(op) => core(b, op, result, operands),
        Operator::Glsl(op) => glsl(b, op, operands),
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

/// Whether it is a `smoothstep` whose edges are not constants in the right order.
pub(super) fn may_cross_edges(module: &Module, operation: &Operation) -> bool {
    let edge = |index: usize| module.simple_value(*operation.arguments.get(index)?).ok()?;
    operation.operator == Glsl::SmoothStep.into()
        && edge(0).zip(edge(1)).is_none_or(|(low, high)| !are_in_order(module, low, high))
}

fn are_in_order(module: &Module, low: Value, high: Value) -> bool {
    let lanes = |x: Value| {
        let bits = module.constant(x).ok()?.filter(|_| x.ty.scalar() == Type::F32)?;
        Some(bits.map(|it| f32::from_bits(it as u32)))
    };
    lanes(low).zip(lanes(high)).is_some_and(|(low, high)| (0..4).all(|it| low[it] < high[it]))
}

/// Whether a NaN is all that can be wrong with its operands.
pub(super) fn minds_only_nan(module: &Module, operator: Operator, operands: &[Value]) -> bool {
    match (operator, operands) {
        (Operator::Glsl(Glsl::FClamp), &[_, low, high]) => are_in_order(module, low, high),
        _ => [Glsl::FMin.into(), Glsl::FMax.into()].contains(&operator),
    }
}

pub(super) fn every_lane(b: &Builder, x: Value, holds: impl Fn(u64) -> bool) -> bool {
    b.editor
        .module
        .constant(x)
        .is_ok_and(|lanes| lanes.is_some_and(|lanes| lanes.into_iter().all(holds)))
}

fn core(b: &mut Builder, op: Op, result: Type, operands: &[Value]) -> Option<Value> {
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
        (FMod | FRem, &[_, y]) if !every_lane(b, y, |it| it << (65 - y.ty.bits) != 0) => {
            b.feq(y, 0.0)
        }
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
            // A half cannot hold the limits of an integer.
            let (x, is_signed) = (b.fconvert(x, Type::float(x.ty.bits.max(32))), op == ConvertFToS);
            let end = 2_f64.powi(result.bits as i32 - i32::from(is_signed));
            let (whole, is_nan) = (b.emit(Glsl::Trunc, x.ty, &[x.id]), tags::is_nan(b, x));
            let (is_low, is_high) =
                (b.flt(whole, if is_signed { -end } else { 0.0 }), b.fge(whole, end));
            let is_outside = b.either(is_low, is_high);
            b.either(is_outside, is_nan)
        }
        _ => return None,
    })
}

fn glsl(b: &mut Builder, op: Glsl, operands: &[Value]) -> Option<Value> {
    use Glsl::*;
    let any_nan = |b: &mut Builder| {
        let doubtful = Vec::from_iter(operands.iter().filter(|&&it| !every_lane(b, it, |_| true)));
        let tests = Vec::from_iter(doubtful.into_iter().map(|&it| tags::is_nan(b, it)));
        tests.into_iter().reduce(|x, y| b.either(x, y))
    };
    Some(match (op, operands) {
        (Sqrt | InverseSqrt | Log | Log2 | Acosh, &[x]) => {
            b.flt(x, if op == Acosh { 1.0 } else { 0.0 })
        }
        (Asin | Acos | Atanh, &[x]) => {
            let size = b.emit(FAbs, x.ty, &[x.id]);
            if op == Atanh { b.fge(size, 1.0) } else { b.fgt(size, 1.0) }
        }
        (Pow, &[x, y]) => {
            let (is_negative, is_zero, is_no_root) = (b.flt(x, 0.0), b.feq(x, 0.0), b.fle(y, 0.0));
            let is_pole = b.both(is_zero, is_no_root);
            b.either(is_negative, is_pole)
        }
        (Atan2, &[y, x]) => {
            let (y, x) = (b.feq(y, 0.0), b.feq(x, 0.0));
            b.both(y, x)
        }
        (Normalize, &[x]) => {
            let is_zero = b.feq(x, 0.0);
            tags::across(b, is_zero, |b, x, y| b.both(x, y))
        }
        (SmoothStep, &[low, high, _]) if !are_in_order(b.editor.module, low, high) => {
            b.fge(low, high)
        }
        (FMin | FMax, _) => any_nan(b)?,
        (FClamp | NClamp, &[_, low, high]) => {
            let is_crossed = b.fgt(low, high);
            let is_nan = if op == FClamp { any_nan(b) } else { None };
            is_nan.map_or(is_crossed, |is_nan| b.either(is_crossed, is_nan))
        }
        (SClamp, &[_, low, high]) if low.ty.kind != Kind::Float => b.slt(high, low),
        (UClamp, &[_, low, high]) => b.ult(high, low),
        _ => return None,
    })
}
