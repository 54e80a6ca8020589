//! `mask-shifts`: takes a shift's count modulo the width of the shifted value. A larger count is undefined in SPIR-V. Direct3D
//! and most hardware wrap it, but a compiler that sees it coming may drop the shift and what depends on it.

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "mask-shifts",
    cures: "a shift by the value's width or more gives garbage",
    watches: Watch::ops(&[Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    editor.lower(|b, operation, ty| {
        let [value, count] = b.values(operation)?;
        let mask = u64::from(ty.bits) - 1;
        if b.editor.module.greatest(count)?.is_some_and(|greatest| greatest <= mask) {
            return Ok(None);
        }
        let count = b.and(count, mask);
        Ok(Some(b.emit(operation.operator, ty, &[value.id, count.id])))
    })
}
