//! `round-once`: a double becomes a half with one rounding.
//!
//! Lavapipe 22.3 converts by way of a float. A double just beside a tie between two halves becomes
//! that tie, and then rounds to the even one, which may be the farther.
//!
//! ```text
//! %h = OpFConvert %half %x   =>   %h = half(double(high(x) | (low(x) != 0), 0))
//! ```
//!
//! The high word has 20 bits of the fraction, so a float holds it exactly. Its last bit says that
//! there was more, which is all that any rounding to 10 bits asks.

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "round-once",
    cures: "doubles that are rounded twice on their way to a half",
    settles: false,
    watches: Watch::ops(&[Op::TypeFloat]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let has = |bits| {
        module.watched().any(|it| it.is(Op::TypeFloat) && it.words.get(2..) == Some(&[bits]))
    };
    if has(16) && has(64) {
        editor.move_conversions_into_functions(|to, x| Ok(narrowed(module, to, x)?.is_some()))?;
        editor.then(|editor| editor.module.functions().try_for_each(|it| mend(editor, it)));
    }
    Ok(())
}

/// `x`, if it is a double and `to` is a half.
fn narrowed(module: &Module, to: Id, x: Id) -> Result<Option<Value>> {
    if module.simple_type(to)?.map(Type::scalar) != Some(Type::float(16)) {
        return Ok(None);
    }
    Ok(module.simple_value(x)?.filter(|x| x.ty.scalar() == Type::float(64)))
}

/// The conversion itself stays, since it may carry a rounding mode.
fn mend(editor: &mut Editor, instruction: Instruction) -> Result<()> {
    let (true, &[to, result, x]) = (instruction.is(Op::FConvert), instruction.operands()) else {
        return Ok(());
    };
    let Some(x) = narrowed(editor.module, to, x)? else { return Ok(()) };
    editor.rewrite(instruction, |b| {
        let [low, high] = b.split_words(x);
        let sticky = b.umin(low, 1);
        let words = [b.constant(low.ty, 0), b.or(high, sticky)];
        let short = b.join_words(words, x.ty);
        b.like(instruction, &[to, result, short.id]);
    })
}
