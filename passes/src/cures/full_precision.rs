//! `full-precision`: takes RelaxedPrecision off everything.
//!
//! A shader that says `mediump` or `min16float` but was only ever tested on drivers that ignore it
//! shows banding, or overflows, on one that really computes in 16 bits.
//!
//! ```text
//! OpDecorate %x RelaxedPrecision              =>
//! OpMemberDecorate %S 0 RelaxedPrecision      =>
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "full-precision",
    cures: "banding and overflow where a driver computes RelaxedPrecision values in 16 bits",
    symptom: Symptom::Colours,
    watches: Watch::decorations(&[Decoration::RelaxedPrecision]),
    run,
    cases,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    // A group loses the decoration as any other id does, and its members with it.
    for instruction in editor.module.watched() {
        if let (Some(Op::Decorate), &[_, decoration])
        | (Some(Op::MemberDecorate), &[_, _, decoration]) =
            (instruction.op(), instruction.operands())
            && decoration == Decoration::RelaxedPrecision as u32
        {
            editor.remove(instruction);
            editor.count_site()?;
        }
    }
    Ok(())
}

fn cases() -> Vec<Case> {
    let sum = Case::new(
        "relaxed arithmetic runs in 16 bits",
        "relaxed IAdd".into(),
        [Type::U32; 2],
        [Type::U32],
        |b, [x, y]| {
            let sum = b.iadd(x, y);
            b.editor.decorate(sum.id, Decoration::RelaxedPrecision, &[]);
            [sum]
        },
        |[x, y]| Some([x + y]),
    );
    vec![sum.uncounted()]
}
