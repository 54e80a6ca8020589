//! `cap-loops`: an invocation's loops all end once they have made N turns between them.
//!
//! A loop whose bound comes from garbage, or whose condition meets a NaN, hangs the GPU until the
//! kernel resets it. A wrong pixel is the lesser evil.
//!
//! ```text
//! OpBranch %header   =>   turns += 1
//!                         OpBranchConditional (turns < N) %header %merge
//! ```
//!
//! Loops that hold a workgroup barrier count their turns apart. Every invocation makes the same
//! number of those, so they leave together. A loop that is sure to end soon is left alone.

pub(super) mod counted;

use spirv::{LoopControl, Scope};
use vkmend_spirv::{Builder, Editor, Error, Flow, Op, Result, Type, Value, Watch};

use crate::{Needs, Parameter, Pass, PassKind, Symptom};

pub(super) const PASS: Pass = Pass {
    name: "cap-loops",
    cures: "hangs and lost devices from loops that never end",
    kind: PassKind::Lossy,
    symptom: Symptom::Hang,
    parameter: Some(Parameter { default: 65_536, least: 1, most: 1_000_000_000, unit: "turns" }),
    needs: Needs { pipeline: true, ..Needs::NOTHING },
    settles: false,
    watches: Watch::ops(&[Op::LoopMerge]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let flow = Flow::of(editor.module)?;
    let synchronized = loops_with_barriers(&flow)?;
    let (mut counters, limit) = ([None; 2], editor.task.value);
    cap_each(editor, &flow, |editor, header| {
        let counter = match &mut counters[usize::from(synchronized[header])] {
            Some(counter) => *counter,
            none => *none.insert(editor.private_variable(Type::U32)?),
        };
        Ok(Some(move |b: &mut Builder| {
            let turns = b.load_value(counter, Type::U32);
            let turns = b.iadd(turns, 1);
            b.store(counter, turns.id);
            b.ult(turns, limit)
        }))
    })
}

/// Offers `guard` the header of each loop that may not end, and [caps](cap) it with what that returns.
pub(crate) fn cap_each<Allows: FnOnce(&mut Builder) -> Value>(
    editor: &mut Editor,
    flow: &Flow,
    mut guard: impl FnMut(&mut Editor, usize) -> Result<Option<Allows>>,
) -> Result<()> {
    let counted = counted::loops(editor, flow)?;
    let headers = || flow.order().iter().copied().filter(|&it| flow[it].continue_target.is_some());

    // What follows a loop that had no way out can now run, other loops included.
    let mut wakes = vec![false; flow.bodies.functions.len()];
    for header in headers() {
        let turns = flow.latch(header).is_some_and(|it| flow[it].reachable);
        let ends = flow[header].merge.is_some_and(|it| flow[it].reachable);
        wakes[flow.block(header).function] |= turns && !ends;
    }
    let may_run = |block: usize| flow[block].reachable || wakes[flow.block(block).function];

    for header in headers().filter(|&it| !counted.contains(&flow.label(it))) {
        let Some(latch) = flow.latch(header).filter(|&it| may_run(it)) else { continue };
        let Some(allows) = guard(editor, header)? else { continue };
        cap(editor, flow, [header, latch], allows)?;
        editor.count_site()?;
    }
    for &block in flow.order().iter().filter(|&&it| !flow[it].reachable && may_run(it)) {
        let terminator = flow.terminator(block);
        if terminator.is(Op::Unreachable) && !flow[block].in_continue {
            editor.substitute(terminator, |b| b.return_anything(flow.function_of(block)))?;
        }
    }
    Ok(())
}

/// Lets a loop go round again only where `allows` holds too.
pub(super) fn cap(
    editor: &mut Editor,
    flow: &Flow,
    [header, latch]: [usize; 2],
    allows: impl FnOnce(&mut Builder) -> Value,
) -> Result<()> {
    let Some(merge) = flow[header].merge else { return Ok(()) };
    let (again, leave) = (flow.label(header), flow.label(merge));
    let back_edge = flow.terminator(latch);
    let (condition, leaves_if) = match (back_edge.op(), back_edge.operands()) {
        _ if flow.successors(latch) == [header] => (None, false),
        (Some(Op::BranchConditional), &[id, then, otherwise, ..])
            if [then, otherwise].contains(&leave) =>
        {
            (Some(Value { id, ty: Type::BOOL }), then == leave)
        }
        _ => return Err(Error::unsupported(format!("the loop %{again} has an odd back edge"))),
    };
    let goes_on = editor.insert(flow.block(latch).tail, |b| {
        let allowed = allows(b);
        let wanted = condition.map(|it| if leaves_if { b.not(it) } else { it });
        wanted.map_or(allowed, |wanted| b.both(wanted, allowed))
    });
    editor.substitute(back_edge, |b| b.branch_if(goes_on, again, leave));

    // Promises about the number of turns no longer hold, and a compiler would unroll to the cap.
    let declaration = flow.module.at(flow.block(header).tail);
    let [.., continue_target, control] = declaration.take::<3>()?;
    let kept = control & LoopControl::DONT_UNROLL.bits();
    if kept != control {
        editor.substitute(declaration, |b| b.like(declaration, &[leave, continue_target, kept]));
    }
    Ok(())
}

/// By header: whether the workgroup meets inside the loop, or in a function that it calls.
fn loops_with_barriers(flow: &Flow) -> Result<Vec<bool>> {
    let (module, bodies) = (flow.module, flow.bodies);
    let mut blocks = Vec::new();
    for barrier in module.functions().filter(|it| it.is(Op::ControlBarrier)) {
        if module.literal(barrier.take::<1>()?[0])? != Some(Scope::Subgroup as u64) {
            blocks.extend(bodies.block_at(barrier.offset));
        }
    }
    let mut meets = vec![0; bodies.functions.len()];
    blocks.iter().for_each(|&block| meets[flow.block(block).function] = 1);
    bodies.spread_to_callers(&mut meets)?;
    blocks
        .extend(bodies.calls.iter().filter(|call| meets[call.callee] != 0).map(|call| call.block));

    let mut loops = vec![false; bodies.blocks.len()];
    for block in blocks {
        let mut around = flow.loop_of(block);
        while let Some(header) = around.filter(|&it| !loops[it]) {
            loops[header] = true;
            around = flow[header].enclosing_loop;
        }
    }
    Ok(loops)
}
