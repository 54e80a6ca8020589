//! `saturate-casts`: float-to-integer conversions clamp to the target's range, and NaN gives 0.
//!
//! SPIR-V leaves a value that does not fit undefined, but D3D and most GPUs saturate, and programs
//! rely on it. Lavapipe before 25.0 turns a negative float into a huge unsigned integer.
//!
//! ```text
//! %r = OpConvertFToU %uint %x   =>   %r = x >= 2^32 ? ~0 : u32(0 < x < 2^32 ? x : 0)
//! ```

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "saturate-casts",
    cures: "float-to-integer conversions that wrap when out of range, or give garbage for NaN",
    symptom: Symptom::Numbers,
    settles: false,
    watches: Watch::ops(&[Op::ConvertFToU, Op::ConvertFToS]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, ty| {
        let [x] = b.values(operation)?;
        let signed = operation.operator == Op::ConvertFToS.into();
        Ok((ty.is_int() && x.ty.is_float()).then(|| saturate(b, x, ty, signed)))
    })
}

fn saturate(b: &mut Builder, x: Value, ty: Type, signed: bool) -> Value {
    // The limits are powers of two, which a half cannot hold beyond 2^15.
    let x = b.fconvert(x, Type::float(x.ty.bits.max(32)));
    let convert = if signed { Op::ConvertFToS } else { Op::ConvertFToU };
    let largest = ty.mask() >> u32::from(signed);
    let above = (u128::from(largest) + 1) as f64;
    let least = if signed { -above } else { 0.0 };

    // Every comparison is false for NaN.
    let (over_least, under_limit) = (b.fgt(x, least), b.flt(x, above));
    let fits = b.both(over_least, under_limit);
    let safe = b.select(fits, x, 0.0);
    let mut result = b.emit(convert, ty, &[safe.id]);
    if signed {
        let too_low = b.fle(x, least);
        result = b.except(result, too_low, !largest);
    }
    let too_high = b.fge(x, above);
    b.except(result, too_high, largest)
}
