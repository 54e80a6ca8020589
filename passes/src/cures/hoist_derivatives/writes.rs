//! What a load from an invocation's own variable sees, looking back as far as an anchor.

use std::cell::OnceCell;

use crate::prelude::*;

/// A block, and an offset in it.
type At = (usize, usize);

/// Bounds the blocks and the stores that one search passes.
const MAX_STEPS: usize = 256;

pub(super) enum Source {
    /// A value, and which of its lanes.
    Stored(Id, u8),
    /// Whatever the variable holds at the anchor.
    Unchanged { variable: Id, ty: Id, lane: Option<u8> },
}

/// By variable: the rank of the block and the offset of all that may write it, sorted.
type Places = FxHashMap<Id, Vec<(usize, usize)>>;

pub(super) struct Writes<'a, 'm> {
    flow: &'a Flow<'m>,
    /// Optimized shaders seldom load a variable, and so do without.
    places: OnceCell<Result<Places>>,
}

fn places(flow: &Flow) -> Result<Places> {
    let (module, mut places) = (flow.module, Places::default());
    for (rank, block) in flow.order().iter().map(|&it| flow.block(it)).enumerate() {
        for instruction in module.within(block.body..block.tail) {
            let only_reads = |op: Op| op == Op::Load || Operator::Core(op).is_pure();
            if instruction.op().is_some_and(only_reads)
                || Chain::of(instruction).is_some()
                || module.is_debug_info(instruction)
            {
                continue;
            }
            module.each_local_given(instruction, |variable| {
                places.entry(variable).or_default().push((rank, instruction.offset));
            })?;
        }
    }
    Ok(places)
}

impl<'a, 'm> Writes<'a, 'm> {
    pub(super) fn of(flow: &'a Flow<'m>) -> Self {
        Self { flow, places: OnceCell::new() }
    }

    /// The variable, its type and the lane, if `pointer` is to a scalar or vector variable, or to one
    /// known lane of it.
    pub(super) fn register(&self, pointer: Id) -> Option<(Id, Id, Option<u8>)> {
        let module = self.flow.module;
        let (variable, lane) = match Chain::of(module.find(pointer).ok()??) {
            Some(Chain { base, indices: &[lane], .. }) => {
                (base, Some(u8::try_from(module.literal(lane).ok()??).ok()?))
            }
            _ => (pointer, None),
        };
        let ty = module.pointee(variable).ok()??;
        module.simple_type(ty).ok()??;
        (module.local_base(variable).ok()?? == variable).then_some((variable, ty, lane))
    }

    /// Where the `lane` comes from that a load through `pointer` gives.
    pub(super) fn source(&self, pointer: Id, lane: u8, at: At, anchor: usize) -> Option<Source> {
        let (variable, ty, picked) = self.register(pointer)?;
        let lane = picked.unwrap_or(lane);
        for write in self.on_the_way(variable, at, anchor) {
            let [pointer, value] = write.filter(|it| it.is(Op::Store))?.take().ok()?;
            match self.register(pointer)? {
                (.., Some(other)) if other != lane => {}
                _ => return Some(Source::Stored(value, lane)),
            }
        }
        let is_vector = self.flow.module.simple_type(ty).ok()??.lanes > 1;
        Some(Source::Unchanged { variable, ty, lane: is_vector.then_some(lane) })
    }

    pub(super) fn is_unwritten(&self, variable: Id, at: At, anchor: usize) -> bool {
        self.on_the_way(variable, at, anchor).is_empty()
    }

    /// The writes that every path from the anchor's end to `at` passes, the latest first. A last
    /// `None` stands for those that only some paths pass.
    fn on_the_way(
        &self,
        variable: Id,
        (mut block, mut offset): At,
        anchor: usize,
    ) -> Vec<Option<Instruction<'m>>> {
        let flow = self.flow;
        let Ok(places) = self.places.get_or_init(|| places(flow)) else { return vec![None] };
        let places = places.get(&variable).map_or(&[][..], Vec::as_slice);
        let between = |from: (usize, usize), to: (usize, usize)| {
            let later = &places[places.partition_point(|&it| it < from)..];
            &later[..later.partition_point(|&it| it < to)]
        };
        let rank = |block: usize| flow[block].rank.unwrap_or(0);
        let mut writes = Vec::new();
        // A call that inlining had to leave may write anything.
        let steps =
            if flow.bodies.calls_in(flow.block(block).function).is_empty() { MAX_STEPS } else { 0 };
        for _ in 0..steps {
            if block == anchor {
                return writes;
            }
            let own = between((rank(block), 0), (rank(block), offset));
            writes
                .extend(own.iter().rev().take(MAX_STEPS).map(|&(_, it)| Some(flow.module.at(it))));
            let parent = flow.parent(block);
            let first =
                if flow.entries(block).eq([parent]) { rank(block) } else { rank(parent) + 1 };
            let end = flow[block].continue_target.and(flow[block].merge).unwrap_or(block);
            if writes.len() >= MAX_STEPS || !between((first, 0), (rank(end), 0)).is_empty() {
                break;
            }
            (block, offset) = (parent, usize::MAX);
        }
        writes.push(None);
        writes
    }
}
