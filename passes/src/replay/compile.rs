//! Turns a module and the layout of its recordings into steps on cells.

mod own;

use super::cells::Cells;
use crate::evaluate::real::Rounding;
use crate::evaluate::{Cell, Computation, Slot, evaluates, is_outside};
use crate::leaves::leaves;
use crate::prelude::*;
use crate::record::{Item, Layout, Role};

/// A target is a label until all blocks are placed, and then the index of a step.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Copy {
        to: usize,
        from: usize,
        len: usize,
    },
    Fill(Slot, Cell),
    Compute(Computation),
    Relax(Slot),
    /// Moves the address in the cell `to` by `stride` for each of `index`, which is below `count`.
    Index {
        to: usize,
        from: usize,
        index: Slot,
        stride: usize,
        count: u64,
    },
    Offset {
        to: usize,
        from: usize,
        cells: usize,
    },
    Load {
        to: Slot,
        pointer: usize,
    },
    Store {
        pointer: usize,
        from: Slot,
    },
    Jump(usize),
    Branch {
        selector: usize,
        cases: Vec<(u64, usize)>,
        otherwise: usize,
        offset: usize,
    },
    Call(usize),
    Return,
    /// Nothing more is recorded.
    Leave,
    Unreachable,
    /// The segment with this index is due.
    Enter(usize),
    /// A scalar or vector of a segment's item. Its `word` is its own.
    Exchange(Slot, Item),
}

pub(super) struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) cells: Vec<Cell>,
    pub(super) slots: FxHashMap<Id, Slot>,
    /// By the step at which a block starts: that block's offset.
    pub(super) blocks: FxHashMap<usize, usize>,
}

struct Compiler<'m> {
    module: &'m Module<'m>,
    flow: &'m Flow<'m>,
    cells: Cells<'m>,
    steps: Vec<Step>,
    annotations: Annotations<'m>,
    relaxed: FxHashMap<(Id, Option<u32>), &'m [u32]>,
    rounded: FxHashMap<(Id, Option<u32>), &'m [u32]>,
    /// By width.
    roundings: FxHashMap<u32, Rounding>,
    /// By a phi or a function: where its value waits.
    waiting: FxHashMap<Id, Slot>,
}

/// `module` is specialized.
pub(super) fn compile(module: &Module, layout: &Layout) -> Result<Program> {
    let flow = Flow::of(module)?;
    let modes = module.modes().filter(|it| it.function == layout.entry);
    let roundings = modes.filter_map(|mode| match mode.which? {
        ExecutionMode::RoundingModeRTE => Some((*mode.operands.first()?, Rounding::Nearest)),
        ExecutionMode::RoundingModeRTZ => Some((*mode.operands.first()?, Rounding::TowardZero)),
        _ => None,
    });
    let mut compiler = Compiler {
        module,
        flow: &flow,
        cells: Cells::of(module)?,
        steps: Vec::new(),
        annotations: Annotations::of(module),
        relaxed: module.decorations(Decoration::RelaxedPrecision),
        rounded: module.decorations(Decoration::FPRoundingMode),
        roundings: roundings.collect(),
        waiting: FxHashMap::default(),
    };
    for constant in module.declarations().filter_map(|it| module.operation(it)) {
        compiler.unfolded(constant)?;
    }
    for variable in module.variables(StorageClass::Private)? {
        compiler.variable(module.definition(variable.id)?)?;
    }
    let entry = flow.bodies.function(layout.entry)?;
    compiler.steps.extend([Step::Call(compiler.first_label(entry)), Step::Leave]);

    let base = module.functions_offset();
    let (mut due, mut items) =
        (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    for (index, segment) in layout.segments.iter().enumerate() {
        due.entry(base + segment.run.start).or_default().push(Step::Enter(index));
        segment.items.iter().for_each(|&it| items.entry(base + it.at).or_default().push(it));
    }
    let repeats = FxHashMap::from_iter(layout.repeats.iter().copied());
    let (mut starts, mut blocks) = (FxHashMap::default(), FxHashMap::default());
    for function in flow.bodies.callees_first([entry])? {
        for &block in flow.order_of(function).iter().filter(|&&it| flow[it].reachable) {
            let words = flow.block(block);
            starts.insert(words.label as usize, compiler.steps.len());
            blocks.insert(compiler.steps.len(), words.start);
            for instruction in module.within(words.start..words.tail) {
                compiler.steps.extend(due.remove(&instruction.offset).unwrap_or_default());
                let items = items.remove(&instruction.offset).unwrap_or_default();
                compiler.statement(instruction, &items, &repeats)?;
            }
            compiler.steps.extend(due.remove(&words.tail).unwrap_or_default());
            compiler.terminator(block)?;
        }
    }
    let Compiler { mut steps, cells, .. } = compiler;
    let place = |target: &mut usize| *target = starts.get(target).copied().unwrap_or(usize::MAX);
    for step in &mut steps {
        match step {
            Step::Jump(target) | Step::Call(target) => place(target),
            Step::Branch { cases, otherwise, .. } => {
                cases.iter_mut().map(|it| &mut it.1).chain([otherwise]).for_each(place)
            }
            _ => {}
        }
    }
    Ok(Program { steps, cells: cells.initial, slots: cells.slots, blocks })
}

impl Compiler<'_> {
    fn first_label(&self, function: usize) -> usize {
        self.flow.label(self.flow.bodies.functions[function].blocks.start) as usize
    }

    fn copy(&mut self, to: Slot, from: Slot) {
        self.steps.push(Step::Copy { to: to.at, from: from.at, len: to.len.min(from.len) });
    }

    fn waiting(&mut self, id: Id, type_id: Id) -> Result<Slot> {
        if let Some(&known) = self.waiting.get(&id) {
            return Ok(known);
        }
        let slot = self.cells.of_type(type_id)?;
        Ok(*self.waiting.entry(id).or_insert(slot))
    }

    /// The cells of each scalar and vector in the value `id`.
    fn leaves(&mut self, id: Id) -> Result<Vec<Slot>> {
        let (type_id, whole) = (self.module.type_id_of(id)?, self.cells.slot(id)?);
        let leaves = leaves(self.module, type_id)?.unwrap_or_default();
        leaves.iter().map(|it| self.cells.part(whole, type_id, &it.path)).collect()
    }

    fn exchange(&mut self, items: &[Item], role: Role) -> Result<()> {
        for &(mut item) in items.iter().filter(|it| it.role == role) {
            for leaf in self.leaves(item.id)? {
                self.steps.push(Step::Exchange(leaf, item));
                item.word += crate::invocation::raw_word_count(leaf.ty);
            }
        }
        Ok(())
    }

    fn statement(
        &mut self,
        instruction: Instruction,
        items: &[Item],
        repeats: &FxHashMap<Id, Id>,
    ) -> Result<()> {
        let module = self.module;
        if module.is_non_semantic(instruction) {
            return Ok(());
        } else if evaluates(module, instruction)? {
            self.own(instruction)?;
        } else {
            self.exchange(items, Role::Outgoing)?;
            self.external(instruction)?;
            self.exchange(items, Role::Incoming)?;
        }
        let Some(operation) = module.operation(instruction) else { return Ok(()) };
        if let Some(&earlier) = repeats.get(&operation.result) {
            let (to, from) = (self.cells.slot(operation.result)?, self.cells.slot(earlier)?);
            self.copy(to, from);
        }
        if self.is_relaxed(&operation)? {
            let leaves = self.leaves(operation.result)?;
            self.steps.extend(leaves.into_iter().map(Step::Relax));
        }
        self.exchange(items, Role::Watched)
    }

    /// By its own decoration, or that of the variable or the member that it comes from.
    fn is_relaxed(&self, operation: &Operation) -> Result<bool> {
        let module = self.module;
        if self.relaxed.is_empty() || self.relaxed.contains_key(&(operation.result, None)) {
            return Ok(!self.relaxed.is_empty());
        }
        let Some(&pointer) =
            operation.arguments.first().filter(|_| operation.instruction.is(Op::Load))
        else {
            return Ok(false);
        };
        let root = module.base(pointer)?;
        let pointee = module.pointee(root)?.map(|it| module.beneath_arrays(it)).transpose()?;
        let has_member = |ty| matches!(module.form(ty), Ok(Form::Struct(members)) if (0..members.len() as u32).any(|it| self.relaxed.contains_key(&(ty, Some(it)))));
        Ok(self.relaxed.contains_key(&(root, None))
            || module.local_base(pointer)?.is_some() && pointee.is_some_and(has_member))
    }

    /// It may write to any variable that it is given.
    fn external(&mut self, instruction: Instruction) -> Result<()> {
        let module = self.module;
        if instruction.is(Op::DemoteToHelperInvocation) {
            self.steps.push(Step::Leave);
        }
        for (_, id) in module.possible_uses(instruction) {
            if module.local_base(id)?.is_some()
                && !is_outside(module, id)?
                && let Some(pointee) = module.pointee(id)?
            {
                let (pointer, from) = (self.cells.slot(id)?.at, self.cells.of_type(pointee)?);
                self.steps.push(Step::Store { pointer, from });
            }
        }
        Ok(())
    }

    fn variable(&mut self, variable: Instruction) -> Result<()> {
        let ([_, id, _], initializer) = variable.split()?;
        let Some(pointee) = self.module.pointee(id)?.filter(|_| variable.is(Op::Variable)) else {
            return Ok(());
        };
        let (pointer, held) = (self.cells.slot(id)?, self.cells.of_type(pointee)?);
        self.cells.initial[pointer.at] = Cell::Bits(held.at as u64);
        match initializer.first().map(|&it| self.cells.slot(it)).transpose()? {
            Some(from) => self.copy(held, from),
            None => self.steps.push(Step::Fill(held, Cell::UNDEFINED)),
        }
        Ok(())
    }

    fn terminator(&mut self, block: usize) -> Result<()> {
        let (module, flow) = (self.module, self.flow);
        for phi in flow.successors(block).iter().flat_map(|&it| module.phis(flow.block(it))) {
            let ([type_id, id], incoming) = phi.split()?;
            if let Some(&[value, _]) =
                incoming.as_chunks().0.iter().find(|[_, from]| *from == flow.label(block))
            {
                let (to, from) = (self.waiting(id, type_id)?, self.cells.slot(value)?);
                self.copy(to, from);
            }
        }
        let (terminator, function) = (flow.terminator(block), flow.function_of(block));
        let mut branch = |selector, cases, otherwise: Id| {
            let selector = self.cells.slot(selector)?.at;
            Ok::<_, Error>(Step::Branch {
                selector,
                cases,
                otherwise: otherwise as usize,
                offset: terminator.offset,
            })
        };
        let step = match (terminator.op(), terminator.operands()) {
            (Some(Op::Branch), &[target]) => Step::Jump(target as usize),
            (Some(Op::BranchConditional), &[condition, then, otherwise, ..]) => {
                branch(condition, vec![(1, then as usize)], otherwise)?
            }
            (Some(Op::Switch), &[selector, otherwise, ref cases @ ..]) => {
                let (ty, words) = (module.int(selector)?.ty, module.case_words(terminator)?);
                let number =
                    |it: &[u32]| crate::invocation::raw_lanes(ty, it).next().unwrap_or_default();
                branch(
                    selector,
                    cases
                        .chunks_exact(words + 1)
                        .map(|it| (number(it), it[words] as usize))
                        .collect(),
                    otherwise,
                )?
            }
            (Some(Op::ReturnValue), &[value]) => {
                let (to, from) =
                    (self.waiting(function.id, function.return_type)?, self.cells.slot(value)?);
                self.copy(to, from);
                Step::Return
            }
            (Some(Op::Return), _) => Step::Return,
            _ if terminator.is_kill() => Step::Leave,
            _ => Step::Unreachable,
        };
        self.steps.push(step);
        Ok(())
    }
}
