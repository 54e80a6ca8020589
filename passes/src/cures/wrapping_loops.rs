//! `wrapping-loops`: a loop that ends only because its counter wraps around is not unrolled.
//!
//! Mesa since 22.3 miscounts the turns of `for (uint i = 0xfffffffd; i >= 4; i++)`.

use super::cap_loops::counted;
use super::no_unroll;
use crate::case::local;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "wrapping-loops",
    cures: "too many turns of a loop whose counter wraps around",
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::LoopMerge]),
    run,
    cases,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let flow = Flow::of(editor.module)?;
    let mut loops = counted::wrapping(&flow).into_iter();
    loops.try_for_each(|header| no_unroll::forbid(editor, flow.module.at(flow.block(header).tail)))
}

fn cases() -> Vec<Case> {
    let emit = |b: &mut Builder, [x]: [Value; 1]| {
        let (sum, [inside, latch, merge, next]) = (local(b, x), b.editor.fresh_ids());
        let [start, one] = [0xffff_fffd, 1].map(|it| b.constant(Type::U32, it));
        let (before, header) = (b.split(), b.split());
        let counter = b.emit(Op::Phi, Type::U32, &[start.id, before, next, latch]);
        let goes_on = b.uge(counter, 4);
        b.instruction(Op::LoopMerge, &[merge, latch, 0]);
        b.branch_if(goes_on, inside, merge);
        b.label(inside);
        let so_far = b.load_value(sum, x.ty);
        let more = b.iadd(so_far, 1);
        b.store(sum, more.id);
        b.go_on_in(latch);
        let uint = b.editor.type_id(Type::U32);
        b.instruction(Op::IAdd, &[uint, next, counter.id, one.id]);
        b.branch(header);
        b.label(merge);
        [b.load_value(sum, x.ty)]
    };
    let (fault, name) = ("a loop whose counter wraps around", "three turns".into());
    vec![Case::new(fault, name, [Type::U32], [Type::U32], emit, |[x]| Some([x + 3]))]
}
