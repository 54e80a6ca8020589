//! Gives each called function one return, outside any construct.
//!
//! The body goes into a loop that never goes round, and a return becomes a break from it. One from
//! an inner loop sets a flag and breaks from that, and the flag is tested after each loop.

use crate::prelude::*;

/// The functions that need it, each with the blocks that leave it.
fn exits(flow: &Flow) -> Result<Vec<(usize, Vec<usize>)>> {
    let bodies = flow.bodies;
    let order = bodies.callees_first(super::roots(flow.module)?)?;
    // By function: whether it is called, and whether that may be from a continue construct.
    let mut callers = vec![None; bodies.functions.len()];
    for &function in order.iter().rev() {
        for call in bodies.calls_in(function).iter().filter(|call| call.direct) {
            let in_continue = callers[function] == Some(true) || flow[call.block].in_continue;
            *callers[call.callee].get_or_insert(false) |= in_continue;
        }
    }
    let exits_of = |function: usize| {
        let in_continue = callers[function]?;
        let leaves = |block: &usize| match flow.terminator(*block).op() {
            Some(Op::Return | Op::ReturnValue) => true,
            Some(Op::Unreachable) => in_continue,
            _ => false,
        };
        let exits = Vec::from_iter(flow.order_of(function).iter().copied().filter(leaves));
        let is_plain = matches!(exits[..], [only]
            if flow[only].enclosing.is_none() && !flow.terminator(only).is(Op::Unreachable));
        (!is_plain).then_some((function, exits))
    };
    Ok(order.into_iter().filter_map(exits_of).collect())
}

/// The merge block of each loop around one of `blocks`, with the loop's header.
fn loops_around(flow: &Flow, blocks: &[usize]) -> Vec<(usize, usize)> {
    let mut loops = std::collections::BTreeMap::new();
    for &block in blocks {
        let mut around = flow[block].enclosing_loop;
        while let Some(header) = around
            && let Some(merge) = flow[header].merge
            && loops.insert(merge, header).is_none()
        {
            around = flow[header].enclosing_loop;
        }
    }
    loops.into_iter().collect()
}

/// A loop's merge block is about to get a test, so it must not head another loop.
pub(super) fn separate_merges(editor: &mut Editor, flow: &Flow) -> Result<()> {
    for (_, exits) in exits(flow)? {
        for (merge, _) in loops_around(flow, &exits) {
            editor.separate_from_loop(flow, merge)?;
        }
    }
    Ok(())
}

pub(super) fn merge_returns(editor: &mut Editor, flow: &Flow) -> Result<()> {
    exits(flow)?.iter().try_for_each(|(function, exits)| merge(editor, flow, *function, exits))
}

fn merge(editor: &mut Editor, flow: &Flow, index: usize, exits: &[usize]) -> Result<()> {
    let function = &flow.bodies.functions[index];
    let unfit =
        || Error::unsupported(format!("no variable can hold what %{} returns", function.id));
    let result = match flow.module.definition(function.return_type)?.is(Op::TypeVoid) {
        true => None,
        false => Some(editor.local_for(function, function.return_type)?.ok_or_else(unfit)?),
    };
    let loops = loops_around(flow, exits);
    let returned =
        (!loops.is_empty()).then(|| editor.local_variable(function, Type::BOOL)).transpose()?;
    let end = editor.fresh_id();
    let way_out = |block: usize| {
        let merge = flow[block].enclosing_loop.and_then(|header| flow[header].merge);
        merge.map_or(end, |merge| flow.label(merge))
    };

    editor.insert(function.first_statement, |b| b.once(end));
    for ((merge, header), returned) in loops.into_iter().zip(returned.into_iter().cycle()) {
        editor.insert(flow.block(merge).body, |b| {
            let returned = b.load_value(returned, Type::BOOL);
            b.leave_if(returned, way_out(header));
        });
    }
    for &exit in exits {
        let terminator = flow.terminator(exit);
        editor.substitute(terminator, |b| {
            if let (Some(result), &[value]) = (result, terminator.operands()) {
                b.store(result, value);
            }
            if let Some(returned) = returned.filter(|_| way_out(exit) != end) {
                let yes = b.constant(Type::BOOL, 1);
                b.store(returned, yes.id);
            }
            b.branch(way_out(exit));
        });
    }
    for &block in flow.order_of(index).iter().filter(|&&it| flow[it].enclosing_loop.is_none()) {
        let terminator = flow.terminator(block);
        if terminator.is_kill() {
            editor.substitute(terminator, |b| b.kill_and_break(terminator, end));
        }
    }
    editor.insert(flow.block(function.blocks.end - 1).end, |b| {
        b.label(end);
        match result.map(|it| b.load(it)) {
            Some(value) => b.instruction(Op::ReturnValue, &[value]),
            None => b.instruction(Op::Return, &[]),
        }
    });
    Ok(())
}
