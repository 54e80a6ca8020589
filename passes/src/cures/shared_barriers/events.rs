//! The accesses to workgroup memory, and which can follow which.

use spirv::MemorySemantics;

use crate::prelude::*;

/// A set of loads, stores and atomics.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub(super) const NONE: Self = Self(0);
    pub(super) const ANY: Self = Self(7);
    const LOAD: Self = Self(1);
    const STORE: Self = Self(2);
    const ATOMIC: Self = Self(4);

    /// The kind that may precede these with no barrier.
    pub(super) fn alone(self) -> Self {
        if self.0.is_power_of_two() { self } else { Self::NONE }
    }

    fn has(self, kind: Self) -> bool {
        self.0 & kind.0 != 0
    }
}

#[derive(Clone, Copy)]
pub(super) enum What {
    Access(Kinds),
    /// The last uniform place before code that only some invocations may run, with its accesses.
    Ahead(Kinds),
    Barrier(Scope),
    Call(usize),
    /// The end of a block.
    End,
}

pub(super) struct Event {
    pub(super) what: What,
    pub(super) offset: usize,
    pub(super) is_uniform: bool,
    pub(super) follows_barrier: bool,
}

/// Event `i` has the nodes `2i`, for just before it, and `2i + 1`, for just after.
pub(super) struct Events {
    pub(super) list: Vec<Event>,
    graph: Graph,
}

impl Events {
    pub(super) fn of(flow: &Flow, uniformity: &Uniformity) -> Result<Self> {
        let (module, bodies) = (flow.module, flow.bodies);
        let mut found = Vec::new();
        // By function, callees included. The top bit says that it has any event.
        let mut inside = vec![0; bodies.functions.len()];
        for (index, block) in bodies.blocks.iter().enumerate() {
            for instruction in module.within(block.body..block.tail) {
                let Some(what) = What::of(module, instruction)? else { continue };
                inside[block.function] |= 0x80 | what.kinds().0;
                found.push((instruction.offset, index, what));
            }
        }
        bodies.spread_to_callers(&mut inside)?;
        let calls = bodies.calls.iter().filter(|call| inside[call.callee] != 0);
        found.extend(calls.map(|call| (call.offset, call.block, What::Call(call.callee))));
        found.sort_by_key(|&(offset, ..)| offset);

        let kinds_in = |what| match what {
            What::Call(callee) => Kinds(inside[callee] & Kinds::ANY.0),
            _ => What::kinds(what),
        };
        let anchors = uniformity.anchors(flow);
        let mut ahead = vec![Kinds::NONE; bodies.blocks.len()];
        for &(_, block, what) in &found {
            anchors[block].into_iter().for_each(|anchor| ahead[anchor].0 |= kinds_in(what).0);
        }

        let (mut list, mut firsts) = (Vec::new(), Vec::new());
        let mut found = found.into_iter().peekable();
        for (index, block) in bodies.blocks.iter().enumerate() {
            firsts.push(list.len());
            let is_uniform = flow[index].reachable && !uniformity.control_varies(index);
            let mut push = |offset, what| match what {
                What::Ahead(Kinds::NONE) => {}
                _ => list.push(Event { what, offset, is_uniform, follows_barrier: false }),
            };
            while let Some((offset, _, what)) = found.next_if(|&(_, it, _)| it == index) {
                if let What::Call(callee) = what
                    && is_uniform
                    && uniformity.control_varies(bodies.functions[callee].blocks.start)
                {
                    push(offset, What::Ahead(kinds_in(what)));
                }
                push(offset, what);
            }
            push(block.tail, What::Ahead(ahead[index]));
            push(block.tail, What::End);
        }
        firsts.push(list.len());
        let graph = link(flow, &list, &firsts);
        Ok(Self { list, graph })
    }

    /// The events that an access of another kind can reach. `effect` gives the kinds that an event
    /// is about to make, and those of earlier accesses that are still unordered after it.
    pub(super) fn conflicts(&self, effect: impl Fn(&Event) -> (Kinds, Kinds)) -> Vec<usize> {
        let mut conflicts = vec![false; self.list.len()];
        for kind in [Kinds::LOAD, Kinds::STORE, Kinds::ATOMIC] {
            let makes = |event: &Event| event.what.kinds().has(kind);
            let starts = (0..).zip(&self.list).filter(|(_, it)| makes(it)).map(|(i, _)| after(i));
            let reached = self.graph.reach(starts, |node| match self.list.get(node as usize / 2) {
                Some(event) if node % 2 == 0 => !event.follows_barrier,
                Some(event) => makes(event) || effect(event).1.has(kind),
                None => true,
            });
            for (index, event) in self.list.iter().enumerate() {
                conflicts[index] |= reached.get(before(index)) && effect(event).0.0 & !kind.0 != 0;
            }
        }
        (0..).zip(conflicts).filter_map(|(index, conflicts)| conflicts.then_some(index)).collect()
    }
}

fn before(event: usize) -> Id {
    2 * event as Id
}

fn after(event: usize) -> Id {
    before(event) + 1
}

/// `firsts` has each block's first event. A function returns to everywhere that calls it.
fn link(flow: &Flow, list: &[Event], firsts: &[usize]) -> Graph {
    let functions = &flow.bodies.functions;
    let exit = |function: usize| before(list.len()) + function as Id;
    let mut graph = Graph::new(exit(functions.len()));
    for &block in flow.order().iter().filter(|&&it| flow[it].reachable) {
        let end = firsts[block + 1] - 1;
        for (index, event) in (firsts[block]..).zip(&list[firsts[block]..end]) {
            if let What::Call(callee) = event.what {
                graph.link(before(index), before(firsts[functions[callee].blocks.start]));
                graph.link(exit(callee), after(index));
            } else {
                graph.link(before(index), after(index));
            }
            graph.link(after(index), before(index + 1));
        }
        flow.successors(block)
            .iter()
            .for_each(|&next| graph.link(before(end), before(firsts[next])));
        if flow.successors(block).is_empty() {
            graph.link(before(end), exit(flow.block(block).function));
        }
    }
    graph
}

impl What {
    fn of(module: &Module, instruction: Instruction) -> Result<Option<Self>> {
        use Op::*;
        let accesses = match (instruction.op(), instruction.operands()) {
            (Some(ControlBarrier), &[execution, _, semantics]) => {
                let is_workgroup = module.literal(execution)? == Some(Scope::Workgroup as u64);
                let scope = if is_workgroup { Scope::Workgroup } else { Scope::Subgroup };
                return Self::barrier(module, scope, semantics);
            }
            (Some(MemoryBarrier), &[_, semantics]) => {
                return Self::barrier(module, Scope::Subgroup, semantics);
            }
            (
                Some(Load | CooperativeMatrixLoadKHR | CooperativeMatrixLoadNV),
                &[_, _, pointer, ..],
            ) => [Some((pointer, Kinds::LOAD)), None],
            (
                Some(Store | CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV),
                &[pointer, ..],
            ) => [Some((pointer, Kinds::STORE)), None],
            (Some(CopyMemory), &[to, from, ..]) => {
                [Some((to, Kinds::STORE)), Some((from, Kinds::LOAD))]
            }
            (Some(AtomicStore), &[pointer, ..]) => [Some((pointer, Kinds::ATOMIC)), None],
            (Some(op), &[_, _, pointer, ..])
                if op.is_between(AtomicLoad, AtomicXor)
                    || matches!(op, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT) =>
            {
                [Some((pointer, Kinds::ATOMIC)), None]
            }
            _ => return Ok(None),
        };
        let mut kinds = Kinds::NONE;
        for (pointer, kind) in accesses.into_iter().flatten() {
            if module.storage_class(pointer)? == Some(StorageClass::Workgroup) {
                kinds.0 |= kind.0;
            }
        }
        Ok((kinds != Kinds::NONE).then_some(Self::Access(kinds)))
    }

    fn barrier(module: &Module, scope: Scope, semantics: Id) -> Result<Option<Self>> {
        let memory = u64::from(MemorySemantics::WORKGROUP_MEMORY.bits());
        let orders = module.literal(semantics)?.is_some_and(|it| it & memory != 0);
        Ok(orders.then_some(Self::Barrier(scope)))
    }

    fn kinds(self) -> Kinds {
        if let Self::Access(kinds) = self { kinds } else { Kinds::NONE }
    }
}
