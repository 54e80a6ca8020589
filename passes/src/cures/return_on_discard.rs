//! `return-on-discard`: a discard in a loop is followed by a return.
//!
//! Lavapipe before 25.0 lets a discarded pixel run on. If the discard was its only way out of a loop,
//! it uses up the turns that the driver grants to it and its neighbours.
//!
//! ```text
//! OpKill   =>   if (true) OpKill
//!               OpReturn
//! ```

use crate::case::local;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "return-on-discard",
    cures: "loops cut short beside a pixel that was discarded in a loop",
    symptom: Symptom::Compiler,
    settles: false,
    watches: Watch::ops(&[Op::Kill, Op::TerminateInvocation]),
    run,
    cases,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let flow = Flow::of(editor.module)?;
    for &block in flow.order().iter().filter(|&&it| flow[it].enclosing_loop.is_some()) {
        let kill = flow.terminator(block);
        let Some(op @ (Op::Kill | Op::TerminateInvocation)) = kill.op() else { continue };
        if !flow[block].in_continue {
            editor.substitute(kill, |b| {
                b.end_here(op, &[]);
                b.return_anything(flow.function_of(block))
            })?;
            editor.count_site()?;
        }
    }
    Ok(())
}

/// A pixel that is discarded would otherwise loop for ever. The others then count to `x`.
fn cases() -> Vec<Case> {
    let emit = |b: &mut Builder, [goes, x]: [Value; 2]| {
        let [zero, one] = [0, 1].map(|it| b.constant(Type::U32, it));
        let (step, goes) = (b.isub(one, goes), b.ine(goes, 0));
        b.loop_([zero, one, step], LoopControl::DONT_UNROLL, |b, _| {
            let [kill, rest] = b.editor.fresh_ids();
            b.select_or_skip(goes, kill, rest);
            b.label(kill);
            b.instruction(Op::Kill, &[]);
            b.label(rest);
        });
        [b.gather(x.ty.lanes, |b, lane| {
            let (end, count) = (b.lane(x, lane), local(b, zero));
            b.loop_([zero, end, one], LoopControl::DONT_UNROLL, |b, turn| {
                let next = b.iadd(turn, 1);
                b.store(count, next.id);
            });
            b.load_value(count, Type::U32)
        })]
    };
    let inputs = [Input::within(Type::U32, 0..=1).shared(), Input::within(Type::U32, 0..=9)];
    let (fault, name) = ("loops after a discard in a loop", "counting".into());
    vec![Case::new(fault, name, inputs, [Type::U32], emit, |[_, x]| Some([x])).drawn().discarding()]
}
