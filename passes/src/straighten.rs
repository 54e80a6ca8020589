//! Takes out the branches and the copies that other rewrites leave, and that do nothing.

use crate::prelude::*;

/// Opens each loop that never goes round, and that is left only at its end. Inliners put one around
/// every call, and a driver takes a pass over the whole shader for each level of them.
pub(crate) fn open_idle_loops(code: &[u32]) -> Result<Vec<u32>> {
    let module = Module::new(code)?;
    let (flow, mut gone) = (Flow::of(&module)?, FxHashSet::default());
    let mut renamed = FxHashMap::default();
    for header in flow.order().iter().copied().filter(|&it| flow[it].reachable) {
        let (Some(merge), Some(latch)) = (flow[header].merge, flow[header].continue_target) else {
            continue;
        };
        let &[last] = flow.predecessors(merge) else { continue };
        let code = || module.within(flow.block(latch).start..flow.block(latch).end);
        let is_idle = flow.predecessors(latch).is_empty()
            && flow.successors(latch) == [header]
            && code().skip(1).all(|it| it.result().is_none())
            && module.phis(flow.block(header)).next().is_none();
        if is_idle
            && (last == header || flow[last].enclosing == Some(header))
            && [header, last].iter().all(|&it| flow.terminator(it).is(Op::Branch))
        {
            gone.extend(code().map(|it| it.offset).chain([flow.block(header).tail]));
            renamed.insert(flow.label(latch), flow.label(header));
        }
    }
    Ok(rewritten(&module, &renamed, &gone))
}

/// Joins each block to the one before it, if only that leads there.
pub(crate) fn join_blocks(code: &[u32]) -> Result<Vec<u32>> {
    let module = Module::new(code)?;
    let flow = Flow::of(&module)?;
    let named = flow.order().iter().flat_map(|&it| [flow[it].merge, flow[it].continue_target]);
    let named = FxHashSet::from_iter(named.flatten());
    let (mut renamed, mut gone) = (FxHashMap::default(), FxHashSet::default());
    for (before, block) in (1..flow.bodies.blocks.len()).map(|it| (it - 1, it)) {
        let goes_straight = flow.terminator(before).is(Op::Branch)
            && flow[before].merge.is_none()
            && module.phis(flow.block(block)).next().is_none();
        if goes_straight && flow.predecessors(block) == [before] && !named.contains(&block) {
            let label = flow.label(before);
            renamed.insert(flow.label(block), renamed.get(&label).copied().unwrap_or(label));
            gone.extend([flow.block(before).terminator, flow.block(block).start]);
        }
    }
    Ok(rewritten(&module, &renamed, &gone))
}

pub(crate) fn forward_copies(code: &[u32]) -> Result<Vec<u32>> {
    let module = Module::new(code)?;
    let (mut renamed, mut gone) = (FxHashMap::default(), FxHashSet::default());
    let non_uniform = module.decorated_with(Decoration::NonUniform);
    let is_copy =
        |it: &Instruction| it.is(Op::CopyObject) || it.is(Op::Phi) && it.operands().len() == 4;
    for copy in module.functions().filter(is_copy) {
        let [_, id, value] = copy.take()?;
        // Where nothing leads, a phi may name itself.
        let is_earlier = module.definition(value)?.offset < copy.offset;
        if is_earlier && !non_uniform.contains(&id) && !is_negative(&module, value)? {
            renamed.insert(id, renamed.get(&value).copied().unwrap_or(value));
            gone.insert(copy.offset);
        }
    }
    Ok(rewritten(&module, &renamed, &gone))
}

/// Such a constant is no valid index, even where it is never reached.
fn is_negative(module: &Module, id: Id) -> Result<bool> {
    let Ok(value) = module.int(id) else { return Ok(false) };
    Ok(module.literal(id)?.is_some_and(|it| value.ty.number(it) < 0))
}

/// What is said of a `renamed` id goes too.
pub(crate) fn rewritten(
    module: &Module,
    renamed: &FxHashMap<Id, Id>,
    gone: &FxHashSet<usize>,
) -> Vec<u32> {
    let mut out = module.code()[..5].to_vec();
    let stays = |it: &Instruction| {
        !gone.contains(&it.offset) && target(*it).is_none_or(|it| !renamed.contains_key(&it))
    };
    for instruction in module.globals().chain(module.functions()).filter(stays) {
        let operands = out.len() + 1;
        out.extend(instruction.words);
        _ = module.each_use(instruction, |place, id| {
            out[operands + place] = *renamed.get(&id).unwrap_or(&id)
        });
    }
    out
}

/// The id that `instruction` only says something about.
pub(crate) fn target(instruction: Instruction) -> Option<Id> {
    use Op::*;
    let describes = matches!(
        instruction.op()?,
        Name | MemberName
            | Decorate
            | MemberDecorate
            | DecorateId
            | DecorateString
            | MemberDecorateString
            | ExecutionMode
            | ExecutionModeId
            | TypeForwardPointer
    );
    instruction.operands().first().copied().filter(|_| describes)
}
