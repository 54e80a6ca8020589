//! Reading a module.

use std::cell::{Cell, OnceCell, RefCell};
use std::num::NonZero;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::declarations::Declarations;
use super::edit::Edit;
use super::grammar::Shape;
use super::index::Index;
use super::outline::Outline;
use super::scan::Scan;
use super::watch::Sketch;
use super::*;

/// A module whose header and instruction framing are sound. Everything else is checked as it is read.
pub struct Module<'a> {
    code: &'a [u32],
    learnt: Learnt,
    focus: Cell<Sketch>,
    /// Those whose turn is still to come, here or in an edited copy.
    later_watchers: Cell<u128>,
    glsl_imports: OnceCell<Vec<Id>>,
    bodies: OnceCell<Result<Bodies>>,
    contents: OnceCell<Result<FxHashMap<Id, Contents>>>,
}

/// What is known of a module and can be carried over to its edited copy.
pub struct Learnt {
    scan: Scan,
    is_checked: Cell<bool>,
    index: RefCell<Index>,
    outline: OnceCell<Outline>,
    declarations: RefCell<Declarations>,
}

impl From<Scan> for Learnt {
    fn from(scan: Scan) -> Self {
        let (is_checked, index, outline, declarations) = Default::default();
        Self { scan, is_checked, index, outline, declarations }
    }
}

impl<'a> Module<'a> {
    pub fn new(code: &'a [u32]) -> Result<Self, Damage> {
        Self::watching(code, &Watchlist::EMPTY, 0)
    }

    /// Also notes the instructions that `watchers` want to see.
    pub fn watching(
        code: &'a [u32],
        list: &'static Watchlist,
        watchers: u128,
    ) -> Result<Self, Damage> {
        Ok(Self::knowing(code, Scan::new(code, list, watchers)?.into()))
    }

    /// `learnt` came with `code` from an editor.
    pub fn knowing(code: &'a [u32], learnt: Learnt) -> Self {
        let (focus, later_watchers) = (Sketch::NOBODY.into(), learnt.scan.watchers.into());
        let (glsl_imports, bodies, contents) = Default::default();
        Self { code, learnt, focus, later_watchers, glsl_imports, bodies, contents }
    }

    pub(super) fn into_learnt(self) -> Learnt {
        self.learnt
    }

    /// What holds for the `output` of `edits`, which are in order. This module forgets some of it.
    pub(super) fn learnt_after(&self, edits: &[Edit], output: &[u32]) -> Result<Learnt, Damage> {
        let scan = self.learnt.scan.after(edits, output, self.later_watchers.get())?;
        let unchanged = edits.first().map_or(0, |edit| edit.removed.start as usize);
        let fresh = Learnt { is_checked: self.learnt.is_checked.clone(), ..scan.into() };
        // Without a type, new declarations would extend the preamble.
        if unchanged < self.functions_offset() || self.outline().end == self.functions_offset() {
            return Ok(fresh);
        }
        // Most passes leave the globals as they are, and only add some after them.
        Ok(Learnt {
            index: self.learnt.index.take().kept_before(unchanged, output).into(),
            outline: self.learnt.outline.clone(),
            declarations: self.learnt.declarations.take().into(),
            ..fresh
        })
    }

    /// Looks for the damage that is otherwise found only when a pass comes near it.
    pub fn check(&self) -> Result<(), Damage> {
        if !self.learnt.is_checked.get() {
            self.memory_model()?;
            // No id is this large, so the search indexes them all.
            self.find(Id::MAX)?;
            self.learnt.is_checked.set(true);
        }
        Ok(())
    }

    pub fn code(&self) -> &'a [u32] {
        self.code
    }

    /// The `n` of SPIR-V 1.n.
    pub fn minor_version(&self) -> u8 {
        (self.code[1] >> 8) as u8
    }

    pub fn bound(&self) -> Id {
        self.code[3]
    }

    /// Gives the turn to the next watcher that has something to look at, and returns its bit's
    /// number. From now on, the watched instructions are its own.
    pub fn next_watcher(&self) -> Option<usize> {
        let waiting = self.later_watchers.get();
        let watcher = NonZero::new(waiting & self.learnt.scan.interested)?.trailing_zeros();
        self.focus.set(Sketch::of(1 << watcher));
        self.later_watchers.set(waiting & u128::MAX << watcher << 1);
        Some(watcher as usize)
    }

    /// The watched instructions, in order, among a few others.
    pub fn watched(&self) -> impl Iterator<Item = Instruction<'a>> {
        let sites = self.learnt.scan.sites(self.focus.get());
        sites.filter_map(|offset| Instruction::at(self.code, offset))
    }

    /// The watched instructions that compute a value inside a function.
    pub fn operations(&self) -> impl Iterator<Item = Operation<'a>> {
        let functions = self.functions_offset();
        (self.learnt.scan.sites(self.focus.get()).skip_while(move |&offset| offset < functions))
            .filter_map(|offset| self.operation(Instruction::at(self.code, offset)?))
    }

    pub fn instructions_from(
        &self,
        offset: usize,
    ) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.within(offset..usize::MAX)
    }

    /// The instructions that start in `words`, which starts with one.
    pub fn within(&self, words: Range<usize>) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        Instruction::all_within(self.code, words)
    }

    /// The instruction at an offset that the engine gave.
    pub fn at(&self, offset: usize) -> Instruction<'a> {
        const NOP: &[u32] = &[1 << 16];
        Instruction::at(self.code, offset).unwrap_or(Instruction { offset, words: NOP })
    }

    pub fn bodies(&self) -> Result<&Bodies> {
        self.bodies.get_or_init(|| Bodies::of(self)).as_ref().map_err(Error::clone)
    }

    pub fn contents(&self, type_id: Id) -> Result<Option<Contents>> {
        let all = self.contents.get_or_init(|| Contents::of_every_type(self));
        Ok(all.as_ref().map_err(Error::clone)?.get(&type_id).copied())
    }

    /// Everything before the first function.
    pub fn globals(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.within(HEADER_WORDS..self.functions_offset())
    }

    /// Everything from the first function on.
    pub fn functions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.instructions_from(self.functions_offset())
    }

    pub fn functions_offset(&self) -> usize {
        self.learnt.scan.functions
    }

    /// Everything before the first type: from capabilities to decorations.
    pub fn preamble(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.within(HEADER_WORDS..self.outline().end)
    }

    /// The types, constants and global variables.
    pub fn declarations(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.within(self.outline().end..self.functions_offset())
    }

    pub(super) fn outline(&self) -> &Outline {
        self.learnt.outline.get_or_init(|| Outline::of(self.globals()))
    }

    /// The id of a type or constant that may be shared. `operands` leave out the result id.
    pub(super) fn declaration(&self, op: Op, operands: &[u32]) -> Option<Id> {
        let words = self.outline().end..self.functions_offset();
        self.learnt.declarations.borrow_mut().find(self.code, words, op, operands)
    }

    pub(super) fn memory_model(&self) -> Result<Instruction<'a>, Damage> {
        let found = self.globals().find(|it| it.is(Op::MemoryModel));
        found.ok_or(Cause::NoMemoryModel.at(HEADER_WORDS))
    }

    pub(super) fn imports(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.globals()
            .take_while(|it| !it.is(Op::MemoryModel))
            .filter(|it| it.is(Op::ExtInstImport))
    }

    /// The ids under which GLSL.std.450 is imported, sorted.
    pub(super) fn glsl_imports(&self) -> &[Id] {
        self.glsl_imports.get_or_init(|| {
            let is_glsl = |it: &Instruction| matches!(it.string(1), Ok((b"GLSL.std.450", _)));
            let mut imports =
                Vec::from_iter(self.imports().filter(is_glsl).map(|it| it.operands()[0]));
            imports.sort_unstable();
            imports
        })
    }

    /// `None` if the instruction has no typed result, or is unknown.
    #[inline]
    pub fn operation(&self, instruction: Instruction<'a>) -> Option<Operation<'a>> {
        if Shape::of(instruction.opcode()) != Shape::TypedResult {
            return None;
        }
        let (&[type_id, result], rest) = instruction.operands().split_first_chunk()?;
        let (operator, arguments) = match rest {
            [set, op, arguments @ ..]
                if instruction.is(Op::ExtInst)
                    && self.glsl_imports().binary_search(set).is_ok() =>
            {
                (Glsl::from_u32(*op)?.into(), arguments)
            }
            _ => (instruction.op()?.into(), rest),
        };
        Some(Operation { instruction, operator, type_id, result, arguments })
    }

    /// The instruction that defines `id`, if any that the engine understands does.
    #[inline(always)]
    pub fn find(&self, id: Id) -> Result<Option<Instruction<'a>>, Damage> {
        Ok(self.offset_of(id)?.and_then(|offset| Instruction::at(self.code, offset)))
    }

    #[inline(always)]
    pub(super) fn offset_of(&self, id: Id) -> Result<Option<usize>, Damage> {
        self.learnt.index.borrow_mut().find(self.code, id)
    }

    #[inline(always)]
    pub fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        #[cold]
        fn unknown(id: Id) -> Error {
            Error::unsupported(format!("no known instruction defines %{id}"))
        }
        self.find(id)?.ok_or_else(|| unknown(id))
    }

    /// The operation that computes `id`, if one does.
    pub fn origin(&self, id: Id) -> Result<Option<Operation<'a>>, Damage> {
        Ok(self.find(id)?.and_then(|instruction| self.operation(instruction)))
    }

    /// The id of the type of the value `id`.
    #[inline]
    pub fn type_id_of(&self, id: Id) -> Result<Id> {
        let definition = self.definition(id)?;
        if Shape::of(definition.opcode()) == Shape::Result {
            return Err(Error::unsupported(format!("%{id} is used as a value, but is none")));
        }
        Ok(definition.take::<1>()?[0])
    }

    /// The type that `type_id` declares, if it is a [`Type`].
    pub fn simple_type(&self, type_id: Id) -> Result<Option<Type>, Damage> {
        let Some(declaration) = self.find(type_id)? else { return Ok(None) };
        Ok(match *declaration.operands() {
            [_, lane, lanes @ 2..=4] if declaration.is(Op::TypeVector) => {
                self.find(lane)?.and_then(scalar_type).map(|ty| ty.with_lanes(lanes as u8))
            }
            _ => scalar_type(declaration),
        })
    }

    /// The value `id`, if it has a [`Type`].
    pub fn simple_value(&self, id: Id) -> Result<Option<Value>> {
        Ok(self.simple_type(self.type_id_of(id)?)?.map(|ty| Value { id, ty }))
    }

    /// The value `id`, which must be an integer scalar or vector.
    pub fn int(&self, id: Id) -> Result<Value> {
        let value = self.simple_value(id)?.filter(|value| value.ty.is_int());
        value.ok_or_else(|| Error::unsupported(format!("%{id} is not an integer")))
    }

    /// The members of a struct of two [`Type`]s, such as instructions with two results return.
    pub fn pair_type(&self, type_id: Id) -> Result<Option<[Type; 2]>> {
        let declaration = self.definition(type_id)?;
        Ok(match *declaration.operands() {
            [_, first, second] if declaration.is(Op::TypeStruct) => {
                self.simple_type(first)?.zip(self.simple_type(second)?).map(Into::into)
            }
            _ => None,
        })
    }

    /// The bits of `value`, if it is a constant that specialization cannot change.
    pub fn constant(&self, value: Value) -> Result<Option<Lanes>> {
        let definition = self.definition(value.id)?;
        let bits = |it: Instruction| scalar_constant(it).map(|bits| bits & value.ty.mask());
        if !definition.is(Op::ConstantComposite) {
            return Ok(bits(definition).map(|bits| [bits; 4]));
        }
        let ([_, _, first], rest) = definition.split()?;
        let mut lanes = [0; 4];
        let ids = std::iter::once(&first).chain(rest).chain(std::iter::repeat(&first));
        for (lane, &id) in lanes.iter_mut().zip(ids) {
            let Some(bits) = bits(self.definition(id)?) else { return Ok(None) };
            *lane = bits;
        }
        Ok(Some(lanes))
    }
}

pub(super) fn scalar_type(declaration: Instruction) -> Option<Type> {
    match (declaration.op()?, declaration.operands()) {
        (Op::TypeBool, _) => Some(Type::BOOL),
        (Op::TypeInt, &[_, bits @ (8 | 16 | 32 | 64), 0]) => Some(Type::unsigned(bits)),
        (Op::TypeInt, &[_, bits @ (8 | 16 | 32 | 64), 1]) => Some(Type::signed(bits)),
        (Op::TypeFloat, &[_, bits @ (16 | 32 | 64)]) => Some(Type::float(bits)),
        _ => None,
    }
}

fn scalar_constant(definition: Instruction) -> Option<u64> {
    match (definition.op()?, definition.operands()) {
        (Op::ConstantNull, _) => Some(0),
        (Op::Constant, &[_, _, low]) => Some(low.into()),
        (Op::Constant, &[_, _, low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
        _ => None,
    }
}
