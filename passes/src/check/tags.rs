//! The word that runs beside each scalar: where its trouble was born, and of what class it is.
//!
//! Worse is greater, so tags merge by their maximum. An infinity or a NaN is trouble only while the
//! value is one: `1 / inf` is a fine number. A spoilt value stays so, whatever it looks like.

use vkmend_spirv::{Builder, Glsl, Op, Type, Value};

/// Site 0 is nobody: an infinity from memory, or a constant, is meant.
pub(super) const SITE: u32 = 0xffff;
/// Arithmetic has touched it. Otherwise a NaN may be an integer that travels as a float.
pub(super) const COMPUTED: u32 = 1 << 16;
pub(super) const BLAMED: u32 = 1 << 17;
/// The classes are the top bits of a float, so that one comparison tells whether trouble is born.
/// This and all below it are clean.
pub(super) const FINITE: u32 = 0x7f40_0000;
pub(super) const INFINITE: u32 = 0x7f80_0000;
/// Spoilt, but an ordinary number on every driver, as `smoothstep` gives for crossed edges. Shaders
/// do that on purpose, so it must not hide a NaN.
pub(super) const DOUBTFUL: u32 = 0x7fa0_0000;
pub(super) const NAN: u32 = 0x7fc0_0000;
pub(super) const SPOILT: u32 = 0x8000_0000;
/// In memory that nothing has written. The load takes the blame.
pub(super) const UNWRITTEN: u32 = 0xffe0_0000;
pub(super) const HUNG: u32 = 0xfff0_0000;

/// The least tag that is a finding when it escapes.
pub(super) const BAD: u32 = INFINITE | BLAMED;

pub(super) fn of_type(ty: Type) -> Type {
    ty.of(Type::U32)
}

pub(super) fn merge(b: &mut Builder, x: Option<Value>, y: Option<Value>) -> Option<Value> {
    let (Some(x), Some(y)) = (x, y) else { return x.or(y) };
    let lanes = x.ty.lanes.max(y.ty.lanes);
    let (x, y) = (b.splat(x, lanes), b.splat(y, lanes));
    Some(b.umax(x, y))
}

/// The lanes of `x`, joined by `join`.
pub(super) fn across(
    b: &mut Builder,
    x: Value,
    join: fn(&mut Builder, Value, Value) -> Value,
) -> Value {
    let first = b.lane(x, 0);
    (1..x.ty.lanes).fold(first, |so_far, index| {
        let lane = b.lane(x, index);
        join(b, so_far, lane)
    })
}

pub(super) fn worst(b: &mut Builder, tag: Value) -> Value {
    across(b, tag, |b, x, y| b.umax(x, y))
}

pub(super) fn any(b: &mut Builder, condition: Value) -> Value {
    across(b, condition, |b, x, y| b.either(x, y))
}

/// `tag` where `condition` holds, and none elsewhere.
pub(super) fn when(b: &mut Builder, condition: Value, tag: u32) -> Value {
    let tag = b.constant(of_type(condition.ty), tag.into());
    b.select(condition, tag, 0)
}

/// Drops what is less than `least`.
pub(super) fn at_least(b: &mut Builder, tag: Value, least: u32) -> Value {
    let stays = b.uge(tag, least);
    b.select(stays, tag, 0)
}

/// For a value that is made from one with this tag, and does not show it.
pub(super) fn spoil(b: &mut Builder, tag: Value, least: u32) -> Value {
    let (stays, spoilt) = (b.uge(tag, least), b.or(tag, SPOILT));
    b.select(stays, spoilt, 0)
}

pub(super) fn is_doubtful(b: &mut Builder, tag: Value) -> Value {
    let class = b.and(tag, SPOILT | NAN | DOUBTFUL);
    b.ieq(class, DOUBTFUL)
}

/// The bits of `x` as a 32-bit float, or for a double those of a float of its class. A compiler may
/// fold `isnan` away.
fn bits(b: &mut Builder, x: Value) -> Value {
    if x.ty.bits < 64 {
        let wide = b.fconvert(x, Type::F32);
        return b.as_unsigned(wide);
    }
    let [low, high] = b.split_words(x);
    let (size, sticky) = (b.and(high, !SPOILT), b.umin(low, 1));
    let size = b.or(size, sticky);
    let (is_infinite, is_nan) = (b.ieq(size, 0x7ff0_0000), b.uge(size, 0x7ff0_0001));
    let infinite = when(b, is_infinite, INFINITE);
    b.except(infinite, is_nan, NAN)
}

/// A clean tag for a finite value, a meant one for an infinity, and a greater number for a NaN.
pub(super) fn magnitude(b: &mut Builder, x: Value) -> Value {
    let bits = bits(b, x);
    b.and(bits, !SPOILT)
}

pub(super) fn is_nan(b: &mut Builder, x: Value) -> Value {
    let magnitude = magnitude(b, x);
    b.ugt(magnitude, INFINITE)
}

/// The class of a result of arithmetic, whose NaNs are all quiet.
pub(super) fn class(b: &mut Builder, x: Value) -> Value {
    let bits = bits(b, x);
    b.and(bits, NAN)
}

/// Whether `operator` gives an infinity or a NaN whenever it is given one, lane by lane.
pub(super) fn keeps_trouble(operator: vkmend_spirv::Operator) -> bool {
    use {Glsl::*, Op::*};
    let core = [FAdd, FSub, FMul, FNegate, FConvert, Dot, VectorTimesScalar, MatrixTimesVector]
        .map(Into::into);
    let glsl =
        [Fma, Distance, FAbs, Floor, Ceil, Trunc, Round, RoundEven, Sqrt, Length].map(Into::into);
    core.contains(&operator) || glsl.contains(&operator)
}

pub(super) fn drops_nan(operator: vkmend_spirv::Operator) -> bool {
    [Glsl::NMin, Glsl::NMax, Glsl::NClamp].map(Into::into).contains(&operator)
}

pub(super) fn is_sum_or_product(operator: vkmend_spirv::Operator) -> bool {
    use Op::*;
    [FAdd, FSub, FMul, Dot, VectorTimesScalar].map(Into::into).contains(&operator)
        || [Glsl::Fma, Glsl::FMix, Glsl::Cross].map(Into::into).contains(&operator)
}
