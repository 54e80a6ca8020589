//! Finds the loops that cannot hang: those whose counter goes in fixed steps to a known bound.
//!
//! A bound from a buffer proves nothing. The loop ends, but garbage there makes it take minutes.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};
use vkmend_spirv::{Editor, Flow, Id, Instruction, Kind, Module, Op, Result, Type, Value};

use crate::cures::specialize::specialized;

/// More than this, in one loop or in a nest, is a way to write "for ever".
const MOST_TURNS: i128 = 1 << 24;
/// What the uncounted loops around a counted one stand for.
const UNKNOWN_TURNS: i128 = 1 << 12;

/// The labels of their headers.
pub(super) fn loops(editor: &Editor, flow: &Flow) -> Result<FxHashSet<Id>> {
    let prover = Prover::new(flow);
    let proved = prover.all();
    if !prover.met_spec_constant.get() {
        return Ok(proved);
    }
    let code = specialized(editor.module, editor.pipeline()?)?;
    Ok(Prover::new(&Flow::of(&Module::new(&code)?)?).all())
}

/// The headers of the loops whose counter starts at a constant, and moves away from a constant bound.
pub(in crate::cures) fn wrapping(flow: &Flow) -> Vec<usize> {
    let prover = Prover::new(flow);
    let wraps = |&header: &usize| {
        prover.met_retreat.set(false);
        prover.turns(header).is_none() && prover.met_retreat.get()
    };
    flow.order()
        .iter()
        .copied()
        .filter(|&it| flow[it].continue_target.is_some())
        .filter(wraps)
        .collect()
}

struct Prover<'a, 'm> {
    flow: &'a Flow<'m>,
    /// By local variable that is only ever loaded and stored whole: its stores, in structured order.
    stores: FxHashMap<Id, Vec<(usize, Instruction<'m>)>>,
    met_spec_constant: Cell<bool>,
    met_retreat: Cell<bool>,
}

#[derive(Clone, Copy)]
struct Loop {
    header: usize,
    latch: usize,
    merge: usize,
}

/// Each turn computes it as `op(counter, step)`.
struct Counter {
    start: Option<u64>,
    op: Op,
    step: u64,
}

impl<'a, 'm> Prover<'a, 'm> {
    fn new(flow: &'a Flow<'m>) -> Self {
        let (module, mut stores) = (flow.module, FxHashMap::<Id, Vec<_>>::default());
        for &block in flow.order() {
            for instruction in module.within(flow.block(block).body..flow.block(block).end) {
                match (instruction.op(), instruction.operands()) {
                    (Some(Op::Variable), &[_, id, ..]) => _ = stores.insert(id, Vec::new()),
                    (Some(Op::Load), _) => {}
                    (Some(Op::Store), [pointer, ..]) => {
                        stores.entry(*pointer).and_modify(|all| all.push((block, instruction)));
                    }
                    _ if module.is_non_semantic(instruction) => {}
                    _ => module.each_possible_use(instruction, |_, id| _ = stores.remove(&id)),
                }
            }
        }
        Self { flow, stores, met_spec_constant: Cell::new(false), met_retreat: Cell::new(false) }
    }

    fn all(&self) -> FxHashSet<Id> {
        let flow = self.flow;
        let headers = flow.order().iter().copied().filter(|&it| flow[it].continue_target.is_some());
        let turns = FxHashMap::from_iter(headers.filter_map(|it| Some((it, self.turns(it)?))));
        let mut finite = FxHashSet::from_iter(turns.keys().map(|&it| flow.label(it)));
        for &header in turns.keys() {
            let nest = || std::iter::successors(Some(header), |&it| flow[it].enclosing_loop);
            let around = if nest().all(|it| turns.contains_key(&it)) { 1 } else { UNKNOWN_TURNS };
            let counts = nest().filter_map(|it| turns.get(&it));
            if counts.fold(around, |all, &it| it.saturating_mul(all)) > MOST_TURNS {
                nest().for_each(|it| _ = finite.remove(&flow.label(it)));
            }
        }
        finite
    }

    /// At most. It tries each branch that every turn passes.
    fn turns(&self, header: usize) -> Option<i128> {
        let flow = self.flow;
        let it = Loop { header, latch: flow.latch(header)?, merge: flow[header].merge? };
        let above = |&block: &usize| Some(flow.dominator(block)).filter(|&up| up != block);
        let passed = std::iter::successors(Some(it.latch), above);
        let mut passed = passed.take_while(|&block| self.is_inside(it, block));
        passed.find_map(|block| {
            let branch = Some(flow.terminator(block)).filter(|it| it.is(Op::BranchConditional))?;
            let [condition, then, otherwise] = branch.take().ok()?;
            let leaves = |label| {
                let target = flow.labelled(label);
                target.is_some_and(|to| to == it.merge || flow.successors(to) == [it.merge])
            };
            let stays_if = (leaves(then) != leaves(otherwise)).then(|| leaves(otherwise))?;
            self.ends(it, condition, stays_if, 4)
        })
    }

    fn is_inside(&self, it: Loop, block: usize) -> bool {
        (self.flow[it.header].rank..self.flow[it.merge].rank).contains(&self.flow[block].rank)
    }

    /// The turns after which `condition` differs from `stays_if`.
    fn ends(&self, it: Loop, condition: Id, stays_if: bool, depth: u32) -> Option<i128> {
        use Op::*;
        let test = self.flow.module.origin(condition).ok()??;
        let part = |id, stays_if| self.ends(it, id, stays_if, depth.checked_sub(1)?);
        let (op, x, y) = match (test.instruction.op()?, test.arguments, stays_if) {
            (LogicalNot, &[x], _) => return part(x, !stays_if),
            (LogicalAnd, &[x, y], true) | (LogicalOr, &[x, y], false) => {
                return part(x, stays_if).or_else(|| part(y, stays_if));
            }
            (op, &[x, y], _) => (op, x, y),
            _ => return None,
        };
        // The loop goes on while `low < high`, or while `low <= high`.
        let (is_less, is_strict) = match op {
            ULessThan | SLessThan => (true, true),
            ULessThanEqual | SLessThanEqual => (true, false),
            UGreaterThan | SGreaterThan => (false, true),
            UGreaterThanEqual | SGreaterThanEqual => (false, false),
            _ => return None,
        };
        let is_signed = matches!(op, SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual);
        let kind = if is_signed { Kind::Signed } else { Kind::Unsigned };
        let ty = Type { kind, ..self.flow.module.int(x).ok()?.ty };
        let [low, high] = if is_less == stays_if { [x, y] } else { [y, x] };
        let gap = i128::from(is_strict == stays_if);

        let rising = || {
            let counter = self.counter(it, low)?;
            let masked = || self.flow.module.greatest(Value { id: high, ty }).ok()?;
            let bound = self.constant(high).or_else(|| masked().filter(|&it| ty.number(it) >= 0));
            self.passes(&counter, ty, ty.number(bound?) - gap, 1)
        };
        let falling =
            || self.passes(&self.counter(it, high)?, ty, ty.number(self.constant(low)?) + gap, -1);
        rising().or_else(falling)
    }

    fn passes(&self, counter: &Counter, ty: Type, last: i128, direction: i128) -> Option<i128> {
        let step = i128::from(ty.sign_extend(counter.step)) * direction;
        let retreats = matches!((counter.op, step), (Op::IAdd, ..0) | (Op::ISub, 1..));
        self.met_retreat.update(|it| it || retreats && counter.start.is_some());
        counter.passes(ty, last, direction)
    }

    /// The counter whose value, before or after its step, `id` is.
    fn counter(&self, it: Loop, id: Id) -> Option<Counter> {
        let (flow, module) = (self.flow, self.flow.module);
        let own = |id| {
            let definition = module.find(id).ok()??;
            let block = flow.bodies.block_at(definition.offset)?;
            self.is_inside(it, block).then_some((definition, block))
        };
        let loaded = |id| Some(own(id).filter(|it| it.0.is(Op::Load))?.0.take::<3>().ok()?[2]);
        let step_of = |next| {
            let operation = module.origin(next).ok()??;
            let [before, step] = operation.take().ok()?;
            Some((before, operation.instruction.op()?, step))
        };
        let is_phi = |id| own(id).is_some_and(|(phi, at)| phi.is(Op::Phi) && at == it.header);
        let entry = flow.dominator(it.header);

        let (start, op, step) = if let Some(variable) = loaded(id) {
            let stores = self.stores.get(&variable)?;
            let first = stores.partition_point(|&(at, _)| flow[at].rank < flow[it.header].rank);
            let mut inside = stores[first..].iter().take_while(|(at, _)| self.is_inside(it, *at));
            let (&(block, store), None) = (inside.next()?, inside.next()) else { return None };
            let (before, op, step) = step_of(store.take::<2>().ok()?[1])?;
            let is_once = flow.loop_of(block) == Some(it.header) && flow.dominates(block, it.latch);
            (is_once && loaded(before)? == variable).then_some(())?;
            let start = stores[..first].last().filter(|&&(at, _)| at == entry);
            (start.and_then(|(_, store)| store.operands().get(1).copied()), op, step)
        } else {
            let phi = if is_phi(id) { id } else { step_of(id).filter(|it| is_phi(it.0))?.0 };
            let incoming = own(phi)?.0.split::<2>().ok()?.1.as_chunks().0;
            let from = |block| incoming.iter().find(|[_, label]| *label == flow.label(block));
            let &[next, _] = from(it.latch)?;
            let (before, op, step) = step_of(next)?;
            (before == phi && (id == phi || id == next)).then_some(())?;
            (from(entry).filter(|_| incoming.len() == 2).map(|&[start, _]| start), op, step)
        };
        Some(Counter {
            start: start.and_then(|it| self.constant(it)),
            op,
            step: self.constant(step)?,
        })
    }

    fn constant(&self, id: Id) -> Option<u64> {
        if self.flow.module.find(id).ok()??.is_spec_constant() {
            self.met_spec_constant.set(true);
        }
        self.flow.module.literal(id).ok()?
    }
}

impl Counter {
    /// The steps in which it gets beyond `last`, as a `ty` and without wrapping. Up is the `direction` 1.
    fn passes(&self, ty: Type, last: i128, direction: i128) -> Option<i128> {
        let step = i128::from(ty.sign_extend(self.step));
        let shrinks = direction < 0 && last > 0;
        let step = match self.op {
            Op::IAdd => step * direction,
            Op::ISub => -step * direction,
            Op::ShiftRightLogical => {
                return (shrinks && (1..8).contains(&step)).then_some(ty.bits.into());
            }
            Op::UDiv => return (shrinks && step >= 2).then_some(ty.bits.into()),
            _ => return None,
        };
        // Mirrored if need be, so that it rises.
        let least = if ty.kind == Kind::Signed { -1 << (ty.bits - 1) } else { 0 };
        let ends = [least, least + i128::from(ty.mask())].map(|it| it * direction);
        let (least, most, last) = (ends[0].min(ends[1]), ends[0].max(ends[1]), last * direction);
        let start = self.start.map(|it| ty.number(it) * direction).filter(|it| it + step <= most);
        let is_sure = step > 0 && last + step <= most;
        is_sure.then(|| (last - start.unwrap_or(least)).max(0) / step + 1)
    }
}
