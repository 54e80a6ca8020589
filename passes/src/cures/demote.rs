//! `demote`: a discarded fragment goes on as a helper, so that its neighbours' derivatives hold.
//!
//! That is what `discard` means in Direct3D. After OpKill, the rest of the quad may sample any level.
//!
//! ```text
//! OpSelectionMerge %rest            OpSelectionMerge %rest
//! ...                          =>   ...
//! OpKill                            OpDemoteToHelperInvocation
//!                                   OpBranch %rest
//! ```
//!
//! The kill may have been all that kept this invocation from an endless loop, and a helper's atomics
//! never take a lock. So once it is demoted, its loops have [`TURNS`] between them. It may also have
//! kept it from a null pointer or an unbound descriptor, which a helper does read. So this is lossy.

mod cases;

use super::cap_loops;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "demote",
    cures: "blurred or sparkling texels along the edges that a discard cuts",
    kind: PassKind::Lossy,
    symptom: Symptom::Textures,
    needs: Needs { capabilities: &[Capability::DemoteToHelperInvocation], ..Needs::NOTHING },
    settles: false,
    watches: Watch::ops(&[Op::Kill, Op::TerminateInvocation]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

const TURNS: u32 = 4096;

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let reads_neighbours = |op| {
        WITH_DERIVATIVES.contains(&op)
            || matches!(
                op,
                Op::ImageQueryLod | Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap
            )
    };
    if !module.functions().any(|it| it.op().is_some_and(reads_neighbours)) {
        return Ok(());
    }
    let flow = Flow::of(module)?;
    let kills = kills(&flow)?;
    if kills.is_empty() {
        return Ok(());
    }
    editor.require_feature(Capability::DemoteToHelperInvocation)?;
    editor.require_extension("SPV_EXT_demote_to_helper_invocation");

    let has_loops = flow.order().iter().any(|&it| flow[it].continue_target.is_some());
    // Zero until the invocation is demoted.
    let turns = has_loops.then(|| editor.private_variable(Type::U32)).transpose()?;
    for (block, next) in kills {
        editor.substitute(flow.terminator(block), |b| {
            b.instruction(Op::DemoteToHelperInvocation, &[]);
            if let Some(turns) = turns {
                let made = b.load_value(turns, Type::U32);
                let made = b.or(made, 1);
                b.store(turns, made.id);
            }
            match next {
                Some(next) => b.branch(flow.label(next)),
                None => return b.return_anything(flow.function_of(block)),
            }
            Ok(())
        })?;
        editor.count_site()?;
    }
    refresh_helper_invocation(editor)?;
    editor.then(move |editor| keep_helpers_safe(editor, turns));
    Ok(())
}

/// The blocks whose kill can go, each with the block that follows it. `None` stands for the caller.
fn kills(flow: &Flow) -> Result<Vec<(usize, Option<usize>)>> {
    let mut is_called = vec![false; flow.bodies.functions.len()];
    flow.bodies.calls.iter().for_each(|call| is_called[call.callee] = true);
    let mut is_trapped = vec![false; flow.bodies.blocks.len()];
    let mut kills = Vec::new();
    for &block in flow.order().iter().filter(|&&it| flow[it].reachable) {
        let place = &flow[block];
        is_trapped[block] = place.enclosing_loop.is_some_and(|it| is_trapped[it])
            || place.continue_target.is_some() && !has_break(flow, block)?;
        let is_kill =
            matches!(flow.terminator(block).op(), Some(Op::Kill | Op::TerminateInvocation));
        if !is_kill || is_trapped[block] || place.in_continue {
            continue;
        }
        let next = place.enclosing.and_then(|it| flow[it].continue_target.or(flow[it].merge));
        if next.is_some() || is_called[flow.block(block).function] {
            kills.push((block, next.filter(|&it| it != block)));
        }
    }
    Ok(kills)
}

/// Whether a branch leaves the loop. That of `while (true)` is never taken.
fn has_break(flow: &Flow, header: usize) -> Result<bool> {
    let Some(merge) = flow[header].merge else { return Ok(false) };
    for block in flow.entries(merge).filter(|&it| flow[it].reachable) {
        let branch = flow.terminator(block);
        let taken = match *branch.operands() {
            [condition, then, otherwise, ..] if branch.is(Op::BranchConditional) => {
                match flow.module.definition(condition)?.op() {
                    Some(Op::ConstantTrue) => then,
                    Some(Op::ConstantFalse) => otherwise,
                    _ => return Ok(true),
                }
            }
            _ => return Ok(true),
        };
        if taken == flow.label(merge) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A driver may read the built-in once, when the invocation starts.
fn refresh_helper_invocation(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let variables = module.built_ins(BuiltIn::HelperInvocation);
    for (load, _) in module.uses(|id| variables.binary_search(&(id, None)).is_ok()) {
        if let (true, &[ty, result, ..]) = (load.is(Op::Load), load.operands()) {
            editor.substitute(load, |b| b.instruction(Op::IsHelperInvocationEXT, &[ty, result]));
        }
    }
    Ok(())
}

/// Gives the code that a demoted invocation can now reach a way to end.
fn keep_helpers_safe(editor: &mut Editor, turns: Option<Pointer>) -> Result<()> {
    let flow = Flow::of(editor.module)?;
    let reached = after_demotion(editor.module, &flow);
    for &block in flow.order().iter().filter(|&&it| reached[it]) {
        if let Some((turns, latch)) = turns.zip(flow.latch(block)).filter(|&(_, it)| reached[it]) {
            cap_loops::cap(editor, &flow, [block, latch], |b| {
                let made = b.load_value(turns, Type::U32);
                let step = b.umin(made, 1);
                let made = b.iadd(made, step);
                b.store(turns, made.id);
                b.ult(made, TURNS)
            })?;
        }
        let end = flow.terminator(block);
        if end.is(Op::Unreachable) && !flow[block].in_continue {
            editor.substitute(end, |b| b.return_anything(flow.function_of(block)))?;
        }
    }
    Ok(())
}

/// By block. A function returns to everywhere that calls it, and every loop may end.
fn after_demotion(module: &Module, flow: &Flow) -> Vec<bool> {
    let bodies = flow.bodies;
    let blocks = bodies.blocks.len();
    let exit = |function: usize| (blocks + function) as Id;
    let mut graph = Graph::new(exit(bodies.functions.len()));
    for &block in flow.order() {
        let merge = flow[block].continue_target.and(flow[block].merge);
        for &next in flow.successors(block).iter().chain(&merge) {
            graph.link(block as Id, next as Id);
        }
        if flow.successors(block).is_empty() {
            graph.link(block as Id, exit(flow.block(block).function));
        }
    }
    for call in &bodies.calls {
        graph.link(call.block as Id, bodies.functions[call.callee].blocks.start as Id);
        graph.link(exit(call.callee), call.block as Id);
    }
    let demotions = module.functions().filter(|it| it.is(Op::DemoteToHelperInvocation));
    let starts = demotions.filter_map(|it| bodies.block_at(it.offset)).map(|it| it as Id);
    let reached = graph.reach(starts, |_| true);
    (0..blocks as Id).map(|block| reached.get(block)).collect()
}
