//! `zero-wins`: 0 times anything is 0, as on Direct3D 9's hardware.
//!
//! Games of that time switch a term off by a zero factor. By IEEE's rules an infinity or a NaN in
//! that term survives, and the pixel is black.
//!
//! ```text
//! %r = OpFMul %float %x %y   =>   %r = (y == 0 ? 0 : x) * (x == 0 ? 0 : y)
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "zero-wins",
    cures: "black spots from 0 times an infinity or a NaN, where Direct3D 9 would give 0",
    kind: PassKind::Lossy,
    symptom: Symptom::Colours,
    settles: false,
    watches: Watch::glsl(&[Glsl::Fma, Glsl::FMix]).and_ops(&[
        Op::FMul,
        Op::VectorTimesScalar,
        Op::Dot,
    ]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, ty| {
        let [x, y] = b.values(operation)?;
        Ok(Some(match operation.operator {
            Operator::Glsl(Glsl::FMix) => {
                let [_, _, share] = b.values(operation)?;
                let (is_all_x, is_all_y) = (b.feq(share, 0.0), b.feq(share, 1.0));
                let (x, y) = (b.except(x, is_all_y, 0.0), b.except(y, is_all_x, 0.0));
                b.emit(Glsl::FMix, ty, &[x.id, y.id, share.id])
            }
            Operator::Glsl(fma) => {
                let ([_, _, z], [x, y]) = (b.values(operation)?, factors(b, x, y));
                b.emit(fma, ty, &[x.id, y.id, z.id])
            }
            Operator::Core(op) => {
                let [x, y] = factors(b, x, y);
                b.emit(if op == Op::Dot { op } else { Op::FMul }, ty, &[x.id, y.id])
            }
        }))
    })
}

/// Each is 0 in the lanes in which the other is.
fn factors(b: &mut Builder, x: Value, y: Value) -> [Value; 2] {
    let y = b.splat(y, x.ty.lanes);
    [(x, y), (y, x)].map(|(own, other)| {
        let is_zero = b.feq(other, 0.0);
        b.except(own, is_zero, 0.0)
    })
}
