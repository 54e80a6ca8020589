//! Multiplies matrices of bfloat16 as halves, with no product rounded.
//!
//! A half has the bits for a bfloat16's significand, but only 30 of its 254 exponents. So a factor
//! is split into nine *bands* of exponents, each a matrix of normal halves and zeros, and each pair
//! of bands is multiplied and scaled back. Empty bands are skipped: every magnitude from 2⁻²² to 2⁸
//! is in one band, so as a rule there is one product.
//!
//! A tenth band, used only if a factor has an infinity or a NaN, has those and the signs of the
//! rest. Its product is scaled until nothing finite is left.

use spirv::GroupOperation;

use super::elements::{HALF, Matrix};
use crate::prelude::*;

const WIDTH: u32 = 30;
/// Added to a biased exponent, so that one band is centred on the usual magnitudes.
const SHIFT: u32 = 15;
const NOT_FINITE: u32 = 9;

/// Adds a function of the two factors and the addend. Only 32 bits have the range for its sums, so
/// a result of halves is rounded at the end.
pub(super) fn multiply_add(editor: &mut Editor, types: [Matrix; 4]) -> Result<Id> {
    let [left, right, addend, result] = types;
    let (module, sum) = (editor.module, result.with(editor, Type::F32, result.usage));
    let convert = |b: &mut Builder, x, from: Matrix, to: Matrix| {
        if from.id == to.id { x } else { b.emit_id(Op::FConvert, to.id, &[x]) }
    };
    let can_vote = module.minor_version() >= 3
        && module.literal(sum.shape[0])? == Some(Scope::Subgroup as u64);
    Ok(editor.add_function(result.id, &[left.id, right.id, addend.id], |b, arguments| {
        let total = b.variable(sum.id);
        let start = convert(b, arguments[2], addend, sum);
        b.store(total, start);
        let [in_left, in_right] = [(left, 0), (right, 1)].map(|(matrix, i)| match can_vote {
            true => bands_in(b, matrix, arguments[i]),
            false => b.constant(Type::U32, (2 << NOT_FINITE) - 1),
        });
        let odd_in_right = b.and(in_right, 1 << NOT_FINITE);
        let (in_left, finite_in_right) =
            (b.or(in_left, odd_in_right), b.xor(in_right, odd_in_right));
        each_band(b, in_left, |b, i| {
            let x = band_of(b, left, arguments[0], i);
            let is_odd = b.ieq(i, NOT_FINITE);
            let odd = b.constant(Type::U32, 1 << NOT_FINITE);
            let partners = b.select(is_odd, odd, finite_in_right);
            each_band(b, partners, |b, j| {
                let y = band_of(b, right, arguments[1], j);
                let zero = b.constant(Type::F32, 0);
                let zeros = b.editor.declare(Op::ConstantComposite, &[sum.id, zero.id]);
                let mut product = b.emit_id(Op::CooperativeMatrixMulAddKHR, sum.id, &[x, y, zeros]);
                let root = root_of_scale(b, [i, j], is_odd);
                for _ in 0..2 {
                    product = b.emit_id(Op::MatrixTimesScalar, sum.id, &[product, root.id]);
                    b.editor.decorate(product, Decoration::NoContraction, &[]);
                }
                let before = b.load(total);
                let after = b.emit_id(Op::FAdd, sum.id, &[before, product]);
                b.store(total, after);
            });
        });
        let total = b.load(total);
        convert(b, total, sum, result)
    }))
}

/// Band `i` is worth its halves times 2^(30i - 128). A product's scale is beyond a float, but its
/// root is not, or else is so small that the least normal float does as well.
fn root_of_scale(b: &mut Builder, [i, j]: [Value; 2], is_odd: Value) -> Value {
    let both = b.iadd(i, j);
    let exponent = b.imul(both, WIDTH / 2);
    let biased = b.isub(exponent, 1);
    let biased = b.smax(biased, 1);
    let least = b.constant(Type::U32, 1);
    let biased = b.select(is_odd, least, biased);
    let bits = b.shl(biased, 23);
    b.bitcast(bits, Type::F32)
}

fn each_band(b: &mut Builder, mask: Value, body: impl FnOnce(&mut Builder, Value)) {
    let (first, last) = (b.find_lsb(mask), b.find_umsb(mask));
    let (end, one) = (b.iadd(last, 1), b.constant(Type::U32, 1));
    b.loop_([first, end, one], LoopControl::DONT_UNROLL, |b, band| {
        let rest = b.shr(mask, band);
        let bit = b.and(rest, 1);
        let is_present = b.ine(bit, 0);
        b.if_(is_present, |b| body(b, band));
    });
}

/// A bfloat16, taken apart.
struct Parts {
    sign: Value,
    significand: Value,
    is_zero: Value,
    is_finite: Value,
    /// For a finite one,
    band: Value,
    /// and its exponent within that.
    place: Value,
}

impl Parts {
    fn of(b: &mut Builder, element: Id) -> Self {
        let bits = b.emit(Op::Bitcast, Type::unsigned(16), &[element]);
        let bits = b.uconvert(bits, Type::U32);
        let (sign, code) = (b.and(bits, 0x8000), b.and(bits, 0x7fff));
        // A denormal has the exponent 1, and no leading one.
        let exponent = b.shr(code, 7);
        let exponent = b.smax(exponent, 1);
        let above = b.isub(exponent, 1);
        let above = b.shl(above, 7);
        let shifted = b.iadd(exponent, SHIFT);
        // Division by 30, for numbers up to 270.
        let scaled = b.imul(shifted, (1 << 16) / WIDTH + 1);
        let band = b.shr(scaled, 16);
        let start = b.imul(band, WIDTH);
        Self {
            sign,
            significand: b.isub(code, above),
            is_zero: b.ieq(code, 0),
            is_finite: b.ult(code, 0x7f80),
            band,
            place: b.isub(shifted, start),
        }
    }
}

/// A bit for each band that has an element of `x`, in any invocation.
fn bands_in(b: &mut Builder, matrix: Matrix, x: Id) -> Value {
    let uint = b.editor.type_id(Type::U32);
    let function = b.editor.add_function(uint, &[matrix.id], |b, x| {
        let (variable, mask) = (b.variable(matrix.id), b.variable(uint));
        let [none, one] = [0, 1].map(|it| b.constant(Type::U32, it));
        b.store(variable, x[0]);
        b.store(mask, none.id);
        matrix.each_element(b, &[variable], |b, elements| {
            let element = b.load(elements[0]);
            let parts = Parts::of(b, element);
            let band = b.select(parts.is_finite, parts.band, NOT_FINITE);
            let bit = b.shl(one, band);
            let bit = b.select(parts.is_zero, none, bit);
            let before = b.load_value(mask, Type::U32);
            let after = b.or(before, bit);
            b.store(mask, after.id);
        });
        b.load(mask)
    });
    let own = b.emit(Op::FunctionCall, Type::U32, &[function, x]);
    b.editor.require(Capability::GroupNonUniformArithmetic);
    let scope = b.constant(Type::U32, Scope::Subgroup as u64);
    let operands = [scope.id, GroupOperation::Reduce as u32, own.id];
    b.emit(Op::GroupNonUniformBitwiseOr, Type::U32, &operands)
}

/// The halves of one band, and zeros for the other elements.
fn band_of(b: &mut Builder, matrix: Matrix, x: Id, band: Value) -> Id {
    matrix.map(b, &[x], &[band], |b, arguments| {
        let (parts, wanted) = (Parts::of(b, arguments[0]), Value { id: arguments[1], ..band });
        // The significand times 2^(place - 21), which is a normal half: so, a float's bits moved.
        let single = b.emit(Op::ConvertUToF, Type::F32, &[parts.significand.id]);
        let bits = b.bitcast(single, Type::U32);
        let bits = b.shr(bits, 13);
        let exponent = b.isub(parts.place, 21 + 127 - 15);
        let exponent = b.shl(exponent, 10);
        let scaled = b.iadd(bits, exponent);
        let is_in_band = b.ieq(parts.band, wanted);
        let is_in_band = b.both(is_in_band, parts.is_finite);
        let member = b.select(is_in_band, scaled, 0);

        let is_infinite = b.ieq(parts.significand, 0x80);
        let [one, infinity, zero] = [0x3c00, 0x7c00, 0].map(|it| b.constant(Type::U32, it));
        let odd = b.select(is_infinite, infinity, 0x7e00);
        let odd = b.select(parts.is_finite, one, odd);

        let wants_odd = b.ieq(wanted, NOT_FINITE);
        let code = b.select(wants_odd, odd, member);
        let code = b.select(parts.is_zero, zero, code);
        let bits = b.or(code, parts.sign);
        let bits = b.uconvert(bits, Type::unsigned(16));
        b.bitcast(bits, HALF).id
    })
}
