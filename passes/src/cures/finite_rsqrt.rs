//! `finite-rsqrt`: InverseSqrt and Normalize of zero stay finite.
//!
//! A shader that normalizes a zero vector multiplies 0 by infinity, and the NaN is a black pixel.
//!
//! ```text
//! %r = OpExtInst %float %glsl InverseSqrt %x   =>   %r = inversesqrt(|x| < tiny ? tiny : x)
//! %n = OpExtInst %vec3 %glsl Normalize %v      =>   %n = dot(v, v) < tiny ? 0 : normalize(v)
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "finite-rsqrt",
    cures: "black spots from normalizing a zero vector",
    kind: PassKind::Lossy,
    symptom: Symptom::Colours,
    settles: false,
    watches: Watch::glsl(&[Glsl::InverseSqrt, Glsl::Normalize]),
    run,
    ..Pass::EXACT
};

/// Its inverse square root is the greatest power of two that a half holds.
const TINY_FOR_A_HALF: f64 = 1.0 / (1 << 30) as f64;

fn run(editor: &mut Editor) -> Result<()> {
    let relaxed = editor.module.decorated_with(Decoration::RelaxedPrecision);
    editor.lower(|b, operation, ty| {
        let [x] = b.values(operation)?;
        if !x.ty.is_float() {
            return Ok(None);
        }
        // The square of a short vector is lost in a half.
        let x = b.fconvert(x, Type::float(x.ty.bits.max(32)));
        let tiny = if x.ty.bits == 64 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
        let result = if operation.operator == Glsl::Normalize.into() {
            let product = if x.ty.lanes == 1 { Op::FMul } else { Op::Dot };
            let square = b.emit(product, x.ty.scalar(), &[x.id, x.id]);
            let is_zero = b.flt(square, tiny);
            let unit = b.emit(Glsl::Normalize, x.ty, &[x.id]);
            b.except(unit, is_zero, 0.0)
        } else {
            let magnitude = b.emit(Glsl::FAbs, x.ty, &[x.id]);
            let is_zero = b.flt(magnitude, tiny);
            let is_narrow = ty.bits == 16 || relaxed.contains(&operation.result);
            let x = b.except(x, is_zero, if is_narrow { TINY_FOR_A_HALF } else { tiny });
            b.emit(Glsl::InverseSqrt, x.ty, &[x.id])
        };
        Ok(Some(b.fconvert(result, ty)))
    })
}
