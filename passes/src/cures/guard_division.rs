//! `guard-division`: integer division has a result for every divisor.
//!
//! Direct3D gives all ones for an unsigned quotient or remainder by zero, and shaders rely on it.
//! SPIR-V leaves that undefined, as it does the least integer over -1. Here a signed division by zero
//! gives all ones too, and the least integer over -1 is itself, with a remainder of 0.
//!
//! ```text
//! %q = OpUDiv %uint %x %y   =>   %q = y == 0 ? ~0 : x / (y == 0 ? 1 : y)
//! ```

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "guard-division",
    cures: "garbage from integer division by zero, where D3D would give all ones",
    settles: false,
    watches: Watch::ops(&[Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, ty| {
        let [x, y] = b.values(operation)?;
        let is_signed = !matches!(operation.operator, Operator::Core(Op::UDiv | Op::UMod));
        let constant = b.editor.module.constant(y)?;
        let may_be = |bits| constant.is_none_or(|lanes| lanes.contains(&bits));
        let may_overflow = is_signed && may_be(y.ty.mask());
        if !may_be(0) && !may_overflow {
            return Ok(None);
        }
        let by_zero = b.ieq(y, 0);
        let mut undefined = by_zero;
        if may_overflow {
            let (least, minus_one) = (b.ieq(x, 1u64 << (x.ty.bits - 1)), b.ieq(y, -1));
            let overflows = b.both(least, minus_one);
            undefined = b.either(by_zero, overflows);
        }
        let divisor = b.except(y, undefined, 1);
        let result = b.emit(operation.operator, ty, &[x.id, divisor.id]);
        Ok(Some(b.except(result, by_zero, -1)))
    })
}
