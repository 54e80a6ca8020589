//! Follows a loop through its turns, as far as constants decide them.

use crate::cures::spill::is_in_loop;
use crate::evaluate::integer;
use crate::prelude::*;

const MOST_TURNS: usize = 64;

pub(super) struct Turns {
    /// In structured order, so the header is the first.
    pub(super) blocks: Vec<usize>,
    pub(super) merge: usize,
    pub(super) continue_target: usize,
    /// The block whose branch ends the loop, where that leads otherwise, and any empty block on its way out.
    pub(super) test: usize,
    pub(super) way_on: usize,
    pub(super) way_out: Option<usize>,
    pub(super) has_break: bool,
    pub(super) has_continue: bool,
    /// For each turn, the integers that are known. The last turn ends at the test.
    pub(super) values: Vec<FxHashMap<Id, (Type, u64)>>,
}

impl Turns {
    pub(super) fn of(flow: &Flow, header: usize) -> Option<Self> {
        let (module, latch) = (flow.module, flow.latch(header).filter(|&it| flow[it].reachable)?);
        let (merge, continue_target) = (flow[header].merge?, flow[header].continue_target?);
        let blocks = flow.order().get(flow[header].rank?..flow[merge].rank?)?.to_vec();
        // These run once in every turn.
        let sure = blocks.iter().copied();
        let sure = Vec::from_iter(
            sure.filter(|&it| flow.loop_of(it) == Some(header) && flow.dominates(it, latch)),
        );
        let mut held = counters(flow, &blocks, &sure)?;

        let (mut values, mut test) = (Vec::new(), None);
        'turns: while values.len() <= MOST_TURNS {
            let known: &mut FxHashMap<_, _> = values.push_mut(FxHashMap::default());
            for &block in &blocks {
                for instruction in module.within(flow.block(block).body..flow.block(block).tail) {
                    follow(module, instruction, known, &mut held);
                }
                if let Some((exit, leaves)) =
                    exit(flow, block, merge, known).filter(|_| sure.contains(&block))
                    && leaves
                {
                    test = Some((block, exit));
                    break 'turns;
                }
            }
        }
        let (test, [way_on, way_out]) = test?;
        let way_out = Some(way_out).filter(|&it| it != merge);
        let has_break =
            flow.predecessors(merge).iter().any(|&it| it != test && Some(it) != way_out);
        let continues =
            flow.predecessors(continue_target).iter().filter(|_| continue_target != header);
        let is_in_switch = |&&block: &&usize| {
            let around = std::iter::successors(Some(block), |&it| flow[it].enclosing);
            around.take_while(|&it| it != header).any(|it| flow.terminator(it).is(Op::Switch))
        };
        let has_continue = continues.clone().count() > 1
            || continues.clone().any(|&it| flow[it].enclosing != Some(header) && it != header);
        // Every earlier turn must be known to pass the test, and a copy is no place for what outlives it.
        let condition = *flow.terminator(test).operands().first()?;
        let is_plain = values.iter().all(|it| it.contains_key(&condition))
            && !continues.clone().any(|it| is_in_switch(&it))
            // The last turn ends at the test, and has nowhere to continue to.
            && continues.clone().all(|&it| flow[it].rank >= flow[test].rank || flow[test].rank >= flow[continue_target].rank)
            && !is_used_outside(flow, header, &blocks);
        is_plain.then_some(Self {
            blocks,
            merge,
            continue_target,
            test,
            way_on,
            way_out,
            has_break,
            has_continue,
            values,
        })
    }
}

/// The variables that only the `sure` blocks write, whole, with what they hold as the loop starts.
fn counters(flow: &Flow, blocks: &[usize], sure: &[usize]) -> Option<FxHashMap<Id, Option<u64>>> {
    let (module, entry, mut held) = (flow.module, flow.dominator(blocks[0]), FxHashMap::default());
    flow.entries(blocks[0]).eq([entry]).then_some(())?;
    for store in
        module.within(flow.block(entry).body..flow.block(entry).tail).filter(|it| it.is(Op::Store))
    {
        let [variable, value] = store.take().ok()?;
        let is_local = module.storage_class(variable) == Ok(Some(StorageClass::Function));
        if is_local && module.definition(variable).ok()?.is(Op::Variable) {
            held.insert(variable, module.literal(value).ok().flatten());
        }
    }
    for (user, id) in module.uses(|id| held.contains_key(&id)) {
        let is_unsure = flow
            .bodies
            .block_at(user.offset)
            .is_some_and(|it| blocks.contains(&it) && !sure.contains(&it));
        if !(user.is(Op::Load)
            || user.is(Op::Variable)
            || user.is(Op::Store) && !is_unsure
            || module.is_debug_info(user))
        {
            held.remove(&id);
        }
    }
    Some(held)
}

fn follow(
    module: &Module,
    instruction: Instruction,
    known: &mut FxHashMap<Id, (Type, u64)>,
    held: &mut FxHashMap<Id, Option<u64>>,
) -> Option<()> {
    let value = |id: Id| {
        let constant = || {
            let value =
                module.simple_value(id).ok()?.filter(|it| it.ty.lanes == 1 && !it.ty.is_float())?;
            Some((value.ty, module.constant(value).ok()??[0]))
        };
        known.get(&id).copied().or_else(constant)
    };
    if let (Some(Op::Store), &[variable, stored, ..]) = (instruction.op(), instruction.operands()) {
        *held.get_mut(&variable)? = value(stored).map(|it| it.1);
        return None;
    }
    let operation = module.operation(instruction)?;
    let ty =
        module.simple_type(operation.type_id).ok()?.filter(|it| it.lanes == 1 && !it.is_float())?;
    let bits = match operation.arguments {
        [variable, ..] if instruction.is(Op::Load) => (*held.get(variable)?)?,
        &[x] if instruction.is(Op::Bitcast) || instruction.is(Op::CopyObject) => value(x)?.1,
        arguments if operation.operator.is_pure() => {
            let arguments: Vec<_> = arguments.iter().map(|&it| value(it)).collect::<Option<_>>()?;
            let bits = Vec::from_iter(arguments.iter().map(|it| it.1));
            integer::evaluate(operation.operator, arguments.first()?.0, ty, &bits)?
        }
        _ => return None,
    };
    known.insert(operation.result, (ty, bits));
    None
}

/// If `block` may leave the loop and it is known whether it does: its ways on and out, and whether.
fn exit(
    flow: &Flow,
    block: usize,
    merge: usize,
    known: &FxHashMap<Id, (Type, u64)>,
) -> Option<([usize; 2], bool)> {
    let branch = Some(flow.terminator(block)).filter(|it| it.is(Op::BranchConditional))?;
    let [condition, then, otherwise] = branch.take().ok()?;
    let (then, otherwise) = (flow.labelled(then)?, flow.labelled(otherwise)?);
    let leaves = |it: usize| {
        let is_empty =
            flow.block(it).body == flow.block(it).terminator && flow.predecessors(it) == [block];
        it == merge || is_empty && flow.successors(it) == [merge]
    };
    let ways = if leaves(then) { [otherwise, then] } else { [then, otherwise] };
    let is_plain =
        leaves(ways[1]) && flow[block].merge.is_none_or(|it| it == merge || it == ways[0]);
    is_plain.then_some((ways, (known.get(&condition)?.1 != 0) == (ways[1] == then)))
}

/// As a pointer or an image may be, which no variable can carry out.
fn is_used_outside(flow: &Flow, header: usize, blocks: &[usize]) -> bool {
    let code =
        blocks.iter().flat_map(|&it| flow.module.within(flow.block(it).start..flow.block(it).end));
    let own = FxHashSet::from_iter(code.skip(1).filter_map(Instruction::result));
    let mut users = flow.module.uses(|id| own.contains(&id)).into_iter();
    users.any(|(user, _)| {
        flow.bodies.block_at(user.offset).is_some_and(|it| !is_in_loop(flow, header, it))
    })
}
