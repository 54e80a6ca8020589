//! Which values are recorded where. The shader's writing and the host's reading both follow this.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Order, Purpose, Watch};
use crate::evaluate::evaluates;
use crate::invocation::raw_word_count;
use crate::leaves::leaves;
use crate::prelude::*;

/// A watched value in a loop is recorded in so many of that loop's turns.
const TURNS: u32 = 256;
/// A larger value is not recorded, and a run ends once it has this many words.
pub(super) const MOST_WORDS: usize = 256;

/// Places are offsets from the first function, which specialization does not change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub(crate) entry: Id,
    constants: Vec<(u32, Vec<u8>)>,
    /// A tape has each one's index, plus 1.
    pub(crate) segments: Vec<Segment>,
    /// A load of what cannot change, and an earlier one of the same.
    pub(crate) repeats: Vec<(Id, Id)>,
    pub(crate) counters: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Segment {
    /// It is written at the end of this.
    pub(crate) run: Range<usize>,
    pub(crate) items: Vec<Item>,
    /// With the header.
    pub(crate) words: usize,
    pub(crate) is_watch: bool,
    /// Of the loop around it, or of the function that a loop calls; and whether this is where it counts.
    pub(crate) counter: Option<(usize, bool)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Item {
    pub(crate) id: Id,
    /// Of the instruction that gives or takes it.
    pub(crate) at: usize,
    pub(crate) role: Role,
    /// The first of its words in the segment.
    pub(crate) word: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Role {
    Incoming,
    Outgoing,
    Watched,
}

impl Layout {
    pub const TURNS: u32 = TURNS;

    pub(super) fn of(
        module: &Module,
        entry: Entry,
        pipeline: Pipeline,
        order: &Order,
    ) -> Result<Self> {
        let flow = Flow::of(module)?;
        let constants = pipeline.constants.iter().map(|&(id, bytes)| (id, bytes.into())).collect();
        let mut planner = Planner {
            flow: &flow,
            order,
            watched: if let Watch::These(ids) = &order.watch {
                ids.iter().copied().collect()
            } else {
                <_>::default()
            },
            layout: Self { entry: entry.function, constants, ..Self::default() },
            writable: module.decorated_with(Decoration::BufferBlock),
            known: FxHashSet::default(),
            fixed: FxHashMap::default(),
        };
        let mut is_repeated = vec![false; flow.bodies.functions.len()];
        let functions = flow.bodies.callees_first([flow.bodies.function(entry.function)?])?;
        let mut counters = FxHashMap::default();
        for &function in functions.iter().rev() {
            for call in flow.bodies.calls_in(function) {
                is_repeated[call.callee] |=
                    is_repeated[function] || flow.loop_of(call.block).is_some();
            }
            let first = flow.bodies.functions[function].blocks.start;
            for &block in flow.order_of(function).iter().filter(|&&it| flow[it].reachable) {
                let counting = flow.loop_of(block).or(is_repeated[function].then_some(first));
                let next = counters.len();
                let counter = counting.map(|it| (*counters.entry(it).or_insert(next), it == block));
                planner.block(block, counter, function == functions[functions.len() - 1])?;
            }
        }
        let mut layout = Self { counters: counters.len(), ..planner.layout };
        let has_items = layout.segments.iter().filter(|it| !it.items.is_empty());
        let needed = FxHashSet::from_iter(has_items.filter_map(|it| Some(it.counter?.0)));
        layout.segments.retain(|it| {
            let counts =
                it.counter.is_some_and(|(counter, counts)| counts && needed.contains(&counter));
            !it.is_watch || !it.items.is_empty() || counts || order.watch == Watch::All
        });
        match layout.segments.len() < 0xffff {
            true => Ok(layout),
            false => Err(Error::unsupported("it has more than 65,534 places to record at")),
        }
    }

    /// The specialization, as a [`Pipeline`] holds it.
    pub(crate) fn specialization(&self) -> Vec<(u32, &[u8])> {
        self.constants.iter().map(|(id, bytes)| (*id, &bytes[..])).collect()
    }

    /// Whether a tape says what `id` was as it left the shader.
    pub fn sends(&self, id: Id) -> bool {
        self.segments
            .iter()
            .flat_map(|it| &it.items)
            .any(|it| it.id == id && it.role == Role::Outgoing)
    }
}

/// Whether `id` is a constant that is made from others during specialization.
pub fn is_derived(module: &Module, id: Id) -> bool {
    module
        .definition(id)
        .is_ok_and(|it| it.is(Op::SpecConstantOp) || it.is(Op::SpecConstantComposite))
}

struct Planner<'a> {
    flow: &'a Flow<'a>,
    order: &'a Order,
    watched: FxHashSet<Id>,
    layout: Layout,
    /// The types of blocks that are uniform only in name.
    writable: FxHashSet<Id>,
    /// What is recorded as it comes in, and so need not be again.
    known: FxHashSet<Id>,
    /// By a read-only variable and indices: a load, and its block.
    fixed: FxHashMap<Vec<Id>, (Id, usize)>,
}

impl Planner<'_> {
    fn block(
        &mut self,
        block: usize,
        mut counter: Option<(usize, bool)>,
        is_entry: bool,
    ) -> Result<()> {
        let (module, words) = (self.flow.module, self.flow.block(block));
        let (base, is_replay) = (module.functions_offset(), self.order.purpose == Purpose::Replay);
        let start = |at: usize, counter| {
            [(false, None), (true, counter)].map(|(is_watch, counter)| Segment {
                run: at - base..0,
                items: Vec::new(),
                words: 1,
                is_watch,
                counter,
            })
        };
        let mut run = start(words.start, counter);
        for instruction in module.within(words.start..words.tail + 1) {
            let (is_tail, is_call) =
                (instruction.offset == words.tail, instruction.is(Op::FunctionCall));
            let terminator = self.flow.terminator(block);
            // A helper invocation writes nothing.
            let is_last = instruction.is(Op::DemoteToHelperInvocation)
                || is_tail && (terminator.is_kill() || is_entry && terminator.is(Op::Return));
            let is_full = run.iter().any(|it| it.words > MOST_WORDS)
                && instruction.offset
                    >= words.body.max(self.flow.function_of(block).first_statement);
            if is_tail || is_call || is_last || is_full {
                counter = counter.map(|it| (it.0, false));
                let next =
                    start(if is_call { instruction.end() } else { instruction.offset }, counter);
                let [boundary, watch] = std::mem::replace(&mut run, next).map(|mut it| {
                    it.run.end = instruction.offset - base;
                    it
                });
                let is_needed = is_replay && (is_last || !boundary.items.is_empty());
                self.layout
                    .segments
                    .extend(is_needed.then_some(boundary).into_iter().chain([watch]));
            }
            if is_tail || module.is_non_semantic(instruction) || is_call && is_replay {
                continue;
            }
            let is_external = is_replay && !evaluates(module, instruction)?;
            if is_external {
                self.boundary(&mut run[0], instruction, block)?;
                continue;
            } else if is_replay && self.order.watch == Watch::All {
                self.watch_constants(&mut run[1], instruction)?;
            }
            if let Some(id) = instruction.result().filter(|&it| self.is_watched(instruction, it)) {
                self.add(&mut run[1], instruction, id, Role::Watched)?;
            }
        }
        Ok(())
    }

    fn is_watched(&self, instruction: Instruction, id: Id) -> bool {
        self.flow.module.operation(instruction).is_some()
            && !instruction.is(Op::Undef)
            && (self.order.watch == Watch::All || self.watched.contains(&id))
    }

    /// Those that the driver computes, so that their first user does not get the blame.
    fn watch_constants(&self, segment: &mut Segment, user: Instruction) -> Result<()> {
        let (module, mut given) = (self.flow.module, Vec::new());
        module.each_use(user, |_, id| given.push(id))?;
        for id in given {
            if is_derived(module, id) && segment.items.iter().all(|it| it.id != id) {
                self.add(segment, user, id, Role::Watched)?;
            }
        }
        Ok(())
    }

    fn boundary(
        &mut self,
        segment: &mut Segment,
        instruction: Instruction,
        block: usize,
    ) -> Result<()> {
        let module = self.flow.module;
        let mut given = Vec::new();
        module.each_use(instruction, |_, id| given.push(id))?;
        for id in given {
            let is_computed = module.origin(id)?.is_some_and(|it| {
                it.instruction.offset >= module.functions_offset() && !it.instruction.is(Op::Undef)
            });
            let is_new = !self.known.contains(&id) && segment.items.iter().all(|it| it.id != id);
            if (is_computed || is_derived(module, id)) && is_new {
                self.add(segment, instruction, id, Role::Outgoing)?;
            }
        }
        let Some(operation) = module.operation(instruction) else { return Ok(()) };
        self.known.insert(operation.result);
        if let Some(place) = self.fixed_place(&operation)? {
            match self.fixed.get(&place) {
                Some(&(earlier, its_block)) if self.flow.dominates(its_block, block) => {
                    self.layout.repeats.push((operation.result, earlier));
                    return Ok(());
                }
                _ => _ = self.fixed.insert(place, (operation.result, block)),
            }
        }
        self.add(segment, instruction, operation.result, Role::Incoming)
    }

    /// The variable and the indices of a load from what nothing can write.
    fn fixed_place(&self, load: &Operation) -> Result<Option<Vec<Id>>> {
        let module = self.flow.module;
        let Some(&pointer) = load.arguments.first().filter(|_| load.instruction.is(Op::Load))
        else {
            return Ok(None);
        };
        let made = module.definition(pointer)?;
        let place = if made.is(Op::AccessChain) { made.split::<2>()?.1 } else { &[pointer] };
        let Some(&root) = place.first() else { return Ok(None) };
        let Some(variable) = module
            .pointer(root)?
            .filter(|_| module.definition(root).is_ok_and(|it| it.is(Op::Variable)))
        else {
            return Ok(None);
        };
        let is_fixed = match variable.class {
            StorageClass::Input | StorageClass::PushConstant => true,
            StorageClass::Uniform => {
                !self.writable.contains(&module.beneath_arrays(variable.pointee)?)
            }
            _ => false,
        };
        Ok(is_fixed.then(|| place.into()))
    }

    fn add(
        &self,
        segment: &mut Segment,
        instruction: Instruction,
        id: Id,
        role: Role,
    ) -> Result<()> {
        let module = self.flow.module;
        let leaves = leaves(module, module.type_id_of(id)?)?.unwrap_or_default();
        let words: usize = leaves.iter().map(|it| raw_word_count(it.ty)).sum();
        if (1..=MOST_WORDS).contains(&words) {
            let at = instruction.offset - module.functions_offset();
            segment.items.push(Item { id, at, role, word: segment.words });
            segment.words += words;
        }
        Ok(())
    }
}
