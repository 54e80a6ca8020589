//! `unroll`: a loop of a constant count becomes a copy of its body for each turn, in which the counter
//! and all that follows from it are constants.
//!
//! Old Mali drivers go wrong on a loop that indexes uniform arrays. A loop with a `break` of its own
//! keeps a construct that never goes round, and a body with a `continue` gets a switch to leave.

mod turns;

use self::turns::Turns;
use super::spill::{carry_out_of_loops, is_in_loop};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "unroll",
    cures: "loops, and indices that come from their counters, that the driver gets wrong",
    is_general: true,
    symptom: Symptom::Compiler,
    settles: false,
    watches: Watch::ops(&[Op::LoopMerge]),
    run,
    ..Pass::EXACT
};

/// An inner loop's count may be constant only in a copy of the outer one.
const DEPTH: usize = 4;
/// No loop is unrolled that would take the module past this.
const MOST_WORDS: usize = 1 << 20;

fn run(editor: &mut Editor) -> Result<()> {
    editor.in_steps(&[spill_loop_phis, carry_out_of_loops])?;
    editor.then_or_undo(unroll_outermost);
    (1..DEPTH).for_each(|_| editor.then(unroll_outermost));
    Ok(())
}

fn spill_loop_phis(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let headers = flow.order().iter().copied().filter(|&it| flow[it].continue_target.is_some());
    let blocks =
        headers.flat_map(|it| [Some(it), flow[it].continue_target, flow[it].merge]).flatten();
    std::collections::BTreeSet::from_iter(blocks)
        .into_iter()
        .try_for_each(|it| editor.spill_phis(flow, it))
}

fn unroll_outermost(editor: &mut Editor) -> Result<()> {
    let (module, flow) = (editor.module, Flow::of(editor.module)?);
    let (annotations, mut gone) = (Annotations::of(module), ById::of(module));
    let (mut last, mut words) = (None, module.code().len());
    for &header in flow.order().iter().filter(|&&it| flow[it].continue_target.is_some()) {
        if last.is_some_and(|it| is_in_loop(&flow, it, header)) {
            continue;
        }
        let Some(turns) = Turns::of(&flow, header) else { continue };
        let more = turns.values.len()
            * turns
                .blocks
                .iter()
                .map(|&it| flow.block(it).end - flow.block(it).start)
                .sum::<usize>();
        if words + more > MOST_WORDS {
            continue;
        }
        (last, words) = (Some(header), words + more);
        let extent = |block: usize| flow.block(block).start..flow.block(block).end;
        for &block in &turns.blocks {
            module
                .within(extent(block))
                .filter_map(Instruction::result)
                .for_each(|id| _ = gone.set(id, true));
            if block != header {
                editor.edit(extent(block), |_| {});
            }
        }
        editor.edit(extent(header), |b| copy_turns(b, &flow, &annotations, &turns))?;
        editor.count_site()?;
    }
    editor.forget(|id| gone.get(id));
    Ok(())
}

fn copy_turns(
    b: &mut Builder,
    flow: &Flow,
    annotations: &Annotations,
    turns: &Turns,
) -> Result<()> {
    let (module, header, merge) = (flow.module, turns.blocks[0], flow.label(turns.merge));
    b.label(flow.label(header));
    b.upset(Upset::Values);
    if turns.has_break {
        b.once(merge);
    }
    for (turn, values) in turns.values.iter().enumerate() {
        let is_last = turn + 1 == turns.values.len();
        let count = turns.blocks.iter().position(|&it| is_last && it == turns.test);
        let blocks = &turns.blocks[..count.map_or(turns.blocks.len(), |it| it + 1)];
        let code = |&block: &usize| module.within(flow.block(block).start..flow.block(block).end);
        let mut names = FxHashMap::default();
        for id in turns.blocks.iter().flat_map(code).filter_map(Instruction::result) {
            let known = values.get(&id).map(|&(ty, bits)| b.constant(ty, bits).id);
            names.insert(id, known.unwrap_or_else(|| b.editor.fresh_id()));
        }
        let (start, next) = (names[&flow.label(header)], b.editor.fresh_id());
        let name =
            |id| if id == flow.label(header) { next } else { *names.get(&id).unwrap_or(&id) };
        if turns.has_continue && blocks.contains(&turns.continue_target) {
            let zero = b.constant(Type::U32, 0);
            b.instruction(Op::SelectionMerge, &[name(flow.label(turns.continue_target)), 0]);
            b.instruction(Op::Switch, &[zero.id, start]);
        } else {
            b.branch(start);
        }
        for &block in blocks.iter().filter(|&&it| Some(it) != turns.way_out) {
            let words = flow.block(block);
            b.label(names[&words.label]);
            let end = if block == turns.test { words.tail } else { words.end };
            for instruction in module.within(words.start..end).skip(1) {
                let result = instruction.result();
                if result.is_some_and(|id| values.contains_key(&id))
                    || block == header && instruction.is(Op::LoopMerge)
                {
                    continue;
                }
                result.into_iter().for_each(|id| annotations.copy(b.editor, id, name(id)));
                // A phi may name the header as where it came from.
                let is_phi = instruction.is(Op::Phi);
                b.copy(instruction, |id| {
                    if is_phi { *names.get(&id).unwrap_or(&id) } else { name(id) }
                })?;
            }
            if block == turns.test {
                b.branch(if is_last { merge } else { name(flow.label(turns.way_on)) });
            }
        }
        if !is_last {
            b.label(next);
        }
    }
    Ok(())
}
