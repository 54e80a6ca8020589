//! Computing a value again, earlier: at the end of an *anchor* block that dominates it.
//!
//! Translators keep unrelated values in the lanes of one register, so vectors are followed lane by lane.

use super::writes::{Source, Writes};
use crate::prelude::*;

/// Bound the work for one value, and the recursion.
const MAX_STEPS: u32 = 512;
const MAX_DEPTH: u32 = 64;

pub(super) struct Tracer<'a, 'm> {
    flow: &'a Flow<'m>,
    writes: Writes<'a, 'm>,
    annotations: Annotations<'m>,
    anchor: usize,
    /// What is to be emitted if the whole trace succeeds, each with the id that it repeats.
    code: Vec<(Op, Vec<u32>, Option<Id>)>,
    known: FxHashMap<(Id, Option<u8>), Id>,
    steps: u32,
    depth: u32,
}

impl<'a, 'm> Tracer<'a, 'm> {
    pub(super) fn new(flow: &'a Flow<'m>) -> Self {
        let (writes, annotations) = (Writes::of(flow), Annotations::of(flow.module));
        let (code, known) = Default::default();
        Self { flow, writes, annotations, anchor: 0, code, known, steps: 0, depth: 0 }
    }

    pub(super) fn start(&mut self, anchor: usize) {
        (self.anchor, self.steps) = (anchor, 0);
        self.code.clear();
        self.known.clear();
    }

    /// Emits what has been traced, and then what `build` does.
    pub(super) fn emit<T>(
        &mut self,
        editor: &mut Editor,
        build: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        editor.insert(self.flow.block(self.anchor).tail, |b| {
            for (op, operands, original) in self.code.drain(..) {
                b.instruction(op, &operands);
                if let Some(id) = original {
                    self.annotations.copy(b.editor, id, operands[1]);
                }
            }
            build(b)
        })
    }

    pub(super) fn whole(&mut self, editor: &mut Editor, id: Id) -> Option<Id> {
        self.follow(editor, id, None)
    }

    /// One lane of a vector, or a scalar.
    pub(super) fn lane(&mut self, editor: &mut Editor, id: Id, lane: u8) -> Option<Id> {
        self.follow(editor, id, (self.lanes(id)? > 1).then_some(lane))
    }

    fn lanes(&self, id: Id) -> Option<u8> {
        Some(self.flow.module.simple_value(id).ok()??.ty.lanes)
    }

    fn follow(&mut self, editor: &mut Editor, id: Id, lane: Option<u8>) -> Option<Id> {
        if let Some(&known) = self.known.get(&(id, lane)) {
            return Some(known);
        }
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let found = self.compute(editor, id, lane);
        self.depth -= 1;
        self.known.insert((id, lane), found?);
        found
    }

    fn compute(&mut self, editor: &mut Editor, id: Id, lane: Option<u8>) -> Option<Id> {
        let (flow, module) = (self.flow, self.flow.module);
        let definition = module.find(id).ok()??;
        let home = flow.bodies.block_at(definition.offset);
        let Some(home) = home.filter(|&it| !flow.dominates(it, self.anchor)) else {
            return self.pick(editor, id, module.type_id_of(id).ok(), lane);
        };
        let operation = module.operation(definition)?;
        let is_rearranged = match (definition.op()?, self.lanes(id)) {
            (Op::Load, Some(_)) => self.writes.register(*operation.arguments.first()?).is_some(),
            (Op::CompositeExtract, Some(_)) => self.lanes(*operation.arguments.first()?).is_some(),
            (
                Op::VectorShuffle | Op::CompositeInsert | Op::CompositeConstruct | Op::CopyObject,
                lanes,
            ) => lanes.is_some(),
            _ => false,
        };
        match (is_rearranged, self.lanes(id), lane) {
            (true, Some(count @ 2..), None) => {
                let lanes: Option<Vec<Id>> =
                    (0..count).map(|it| self.lane(editor, id, it)).collect();
                Some(self.push(editor, Op::CompositeConstruct, operation.type_id, &lanes?))
            }
            (true, ..) => self.rearranged(editor, &operation, home, lane.unwrap_or(0)),
            (false, _, Some(_)) => {
                let whole = self.whole(editor, id)?;
                self.pick(editor, whole, Some(operation.type_id), lane)
            }
            (false, _, None) => self.repeat(editor, &operation, home),
        }
    }

    /// Follows a lane through an instruction that only moves lanes about.
    fn rearranged(
        &mut self,
        editor: &mut Editor,
        operation: &Operation,
        home: usize,
        lane: u8,
    ) -> Option<Id> {
        let (sources, mut index) = match (operation.instruction.op()?, operation.arguments) {
            (Op::Load, &[pointer, ..]) => {
                let at = (home, operation.instruction.offset);
                match self.writes.source(pointer, lane, at, self.anchor)? {
                    Source::Stored(value, lane) => return self.lane(editor, value, lane),
                    Source::Unchanged { variable, ty, lane } => {
                        let whole = self.push(editor, Op::Load, ty, &[variable]);
                        return self.pick(editor, whole, Some(ty), lane);
                    }
                }
            }
            (Op::VectorShuffle, arguments) => {
                (arguments.get(..2)?, *arguments.get(2 + usize::from(lane))?)
            }
            (Op::CompositeExtract, arguments @ &[_, index]) => (&arguments[..1], index),
            (Op::CompositeInsert, &[part, whole, index]) => {
                let source = if index == u32::from(lane) { part } else { whole };
                return self.lane(editor, source, lane);
            }
            (_, arguments) => (arguments, lane.into()),
        };
        for &source in sources {
            match index.checked_sub(self.lanes(source)?.into()) {
                Some(rest) => index = rest,
                None => return self.lane(editor, source, index as u8),
            }
        }
        None
    }

    /// Emits `operation` again, if that is safe for invocations that would not have run it.
    fn repeat(&mut self, editor: &mut Editor, operation: &Operation, home: usize) -> Option<Id> {
        use Op::*;
        let (module, instruction) = (self.flow.module, operation.instruction);
        let is_safe = match (operation.operator, Chain::of(instruction)) {
            (_, Some(chain)) => {
                chain.indices.iter().all(|&it| matches!(module.literal(it), Ok(Some(_))))
            }
            (Operator::Core(Load), _) => {
                self.is_steady(*operation.arguments.first()?, (home, instruction.offset))?
            }
            (Operator::Core(UDiv | SDiv | UMod | SRem | SMod), _) => {
                let divisor = module.constant(module.int(*operation.arguments.get(1)?).ok()?);
                divisor.ok()?.is_some()
            }
            (operator, _) => operator.is_pure() || operator == Undef.into(),
        };
        if !is_safe {
            return None;
        }
        let mut operands = instruction.operands().to_vec();
        for (place, id) in module.possible_uses(instruction) {
            operands[place] = self.whole(editor, id)?;
        }
        operands[1] = editor.fresh_id();
        let id = operands[1];
        self.code.push((instruction.op()?, operands, Some(operation.result)));
        Some(id)
    }

    /// Whether a load at the anchor is sure to work, and to give what it does `at` its own place.
    fn is_steady(&self, pointer: Id, at: (usize, usize)) -> Option<bool> {
        let module = self.flow.module;
        // The branch may be all that keeps an index in bounds, or a heap's descriptor valid.
        let (mut variable, mut steps) = (pointer, 0..MAX_DEPTH);
        while let Some(chain) = steps.next().and(Chain::of(module.find(variable).ok()??)) {
            chain.indices.iter().try_for_each(|&it| module.literal(it).ok()?.map(drop))?;
            variable = chain.base;
        }
        module.find(variable).ok()?.filter(|it| it.is_variable())?;
        Some(match module.storage_class(pointer).ok()?? {
            StorageClass::Input | StorageClass::PushConstant => true,
            // Of an array of buffers, the ones that are not used need not be bound.
            StorageClass::Uniform => {
                self.annotations.has(module.pointee(variable).ok()??, Decoration::Block)
            }
            StorageClass::Function | StorageClass::Private => {
                self.writes.is_unwritten(variable, at, self.anchor)
            }
            _ => false,
        })
    }

    fn pick(
        &mut self,
        editor: &mut Editor,
        whole: Id,
        ty: Option<Id>,
        lane: Option<u8>,
    ) -> Option<Id> {
        let Some(lane) = lane else { return Some(whole) };
        let Form::Vector { element, count } = self.flow.module.form(ty?).ok()? else { return None };
        (count > lane.into())
            .then(|| self.push(editor, Op::CompositeExtract, element, &[whole, lane.into()]))
    }

    fn push(&mut self, editor: &mut Editor, op: Op, type_id: Id, arguments: &[u32]) -> Id {
        let id = editor.fresh_id();
        self.code.push((op, [&[type_id, id], arguments].concat(), None));
        id
    }
}
