//! `no-unroll`: no loop may be unrolled. A compiler that counts the turns wrongly then need not count.

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "no-unroll",
    cures: "loops that the driver unrolls wrongly",
    is_general: true,
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::LoopMerge]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let mut loops = editor.module.watched().filter(|it| it.is(Op::LoopMerge));
    loops.try_for_each(|declaration| forbid(editor, declaration))
}

pub(super) fn forbid(editor: &mut Editor, declaration: Instruction) -> Result<()> {
    let ([merge, latch, control], forbidden) =
        (declaration.take()?, LoopControl::DONT_UNROLL.bits());
    if control & forbidden != 0 {
        return Ok(());
    }
    editor.rewrite(declaration, |b| b.like(declaration, &[merge, latch, forbidden]))
}
