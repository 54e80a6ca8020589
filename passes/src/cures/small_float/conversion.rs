//! The route from each type to each other: by way of a 32-bit float, unless that would lose something.

use super::arithmetic::{Rounding, decode, encode, narrow_double, pad, unpack_half, widen_single};
use super::format::{Format, HALF, SINGLE};
use crate::prelude::*;

/// The type of a lane or a matrix element, on one side of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Small(&'static Format),
    Plain(Type),
    /// A float of another family, left to the driver or to a later pass. All fit in 32 bits exactly.
    Foreign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Conversion {
    /// The instruction that is replaced, which says whether an integer is signed.
    pub(super) op: Op,
    pub(super) from: Scalar,
    pub(super) to: Scalar,
    pub(super) rounding: Rounding,
    pub(super) saturate: bool,
    /// Without the Float16 capability, a half can only be loaded, stored and converted.
    pub(super) has_float16: bool,
}

const F16: Type = Type::float(16);
const F64: Type = Type::float(64);

impl Conversion {
    /// The same, with the instruction that its two types imply.
    pub(super) fn by_types(self) -> Self {
        let op = match (self.from, self.to) {
            (Scalar::Plain(Type { kind: Kind::Signed, .. }), _) => Op::ConvertSToF,
            (Scalar::Plain(Type { kind: Kind::Unsigned, .. }), _) => Op::ConvertUToF,
            (_, Scalar::Plain(Type { kind: Kind::Signed, .. })) => Op::ConvertFToS,
            (_, Scalar::Plain(Type { kind: Kind::Unsigned, .. })) => Op::ConvertFToU,
            _ => Op::FConvert,
        };
        Self { op, ..self }
    }

    /// Converts `x`. For a [`Scalar::Foreign`] result, this stops at the 32-bit float.
    pub(super) fn build(&self, b: &mut Builder, x: Id, lanes: u8) -> Value {
        use Scalar::*;
        let typed = |ty: Type| Value { id: x, ty: ty.with_lanes(lanes) };
        let single = Type::F32.with_lanes(lanes);
        let x = match (self.from, self.to) {
            (Small(from), Plain(F16)) => return self.decode_half(b, typed(from.storage()), from),
            (Plain(F16), Small(to)) if to.is_top_of(&HALF) && self.has_float16 => {
                let bits = b.half_to_bits(typed(F16));
                return self.encode(b, bits, [&HALF, to]);
            }
            (Plain(F64), Small(to)) => {
                // SPV_KHR_bfloat16 prescribes two roundings.
                let rounding = to.is_top_of(&SINGLE).then_some(self.rounding);
                narrow_double(b, typed(F64), rounding)
            }
            // The driver's own conversion may flush the denormals that only this format can hold.
            (Plain(F16), Small(to)) if to.is_top_of(&SINGLE) && self.has_float16 => {
                let bits = b.half_to_bits(typed(F16));
                decode(b, bits, &HALF)
            }
            (Small(from), _) => decode(b, typed(from.storage()), from),
            (Plain(Type::F32), _) => typed(Type::F32),
            // An integer that this rounds is far beyond the range of 8 bits.
            (Plain(_) | Foreign, _) => b.emit(self.op, single, &[x]),
        };
        match (self.from, self.to) {
            (_, Small(to)) => {
                let bits = b.bitcast(x, single.of(Type::U32));
                self.encode(b, bits, [&SINGLE, to])
            }
            (_, Plain(Type::F32) | Foreign) => x,
            (Small(from), Plain(F64)) if from.is_top_of(&SINGLE) => widen_single(b, x),
            (_, Plain(to)) => b.emit(self.op, single.of(to), &[x.id]),
        }
    }

    fn encode(&self, b: &mut Builder, bits: Value, [from, to]: [&Format; 2]) -> Value {
        let encoded = encode(b, bits, [from, to], self.rounding, self.saturate);
        b.uconvert(encoded, to.storage())
    }

    /// Vulkan demands that 8-bit denormals reach a half, and a bfloat16 must be rounded.
    fn decode_half(&self, b: &mut Builder, x: Value, from: &Format) -> Value {
        let bits = if from.is_top_of(&HALF) {
            pad(b, x, &HALF)
        } else if from.is_top_of(&SINGLE) {
            let single = pad(b, x, &SINGLE);
            encode(b, single, [&SINGLE, &HALF], self.rounding, false)
        } else {
            // Every such value is a normal half.
            let single = decode(b, x, from);
            return b.fconvert(single, F16);
        };
        if self.has_float16 {
            return b.half_from_bits(bits);
        }
        let single = unpack_half(b, bits);
        b.fconvert(single, F16)
    }
}

/// The dot product in 32 bits, rounded once.
pub(super) fn dot(b: &mut Builder, vectors: [Value; 2], format: &Format) -> Value {
    let [x, y] = vectors.map(|vector| decode(b, vector, format));
    let product = b.emit(Op::Dot, Type::F32, &[x.id, y.id]);
    let bits = b.bitcast(product, Type::U32);
    let encoded = encode(b, bits, [&SINGLE, format], Rounding::NearestEven, false);
    b.uconvert(encoded, format.storage())
}
