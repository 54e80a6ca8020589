//! Emitting code: instructions, constants, lanes and conversions.
//!
//! Nothing here fails. Limits are checked when a site is counted and when the edits are spliced in.

use super::edit::Reshaping;
use super::*;

/// Emits the code of one edit.
pub struct Builder<'e, 'm> {
    pub editor: &'e mut Editor<'m>,
    /// The value that the last instruction computed, and where that instruction starts.
    last: Option<(Id, usize)>,
    /// Where in the module the code goes. `None` in a new function.
    site: Option<usize>,
}

/// A value, or a number that stands for a constant of the other operand's type.
pub trait Operand: Copy {
    fn like(self, b: &mut Builder, ty: Type) -> Value;
}

impl Operand for Value {
    fn like(self, _: &mut Builder, _: Type) -> Value {
        self
    }
}

macro_rules! integer_operands {
    ($($int:ty),*) => {$(
        impl Operand for $int {
            fn like(self, b: &mut Builder, ty: Type) -> Value {
                b.constant(ty, self as u64)
            }
        }
    )*};
}
integer_operands!(i32, u32, i64, u64);

/// For floats.
impl Operand for f64 {
    fn like(self, b: &mut Builder, ty: Type) -> Value {
        let bits = match ty.bits {
            64 => self.to_bits(),
            32 => (self as f32).to_bits().into(),
            _ => half::f16::from_f64(self).to_bits().into(),
        };
        b.constant(ty, bits)
    }
}

impl<'e, 'm> Builder<'e, 'm> {
    pub(super) fn new(editor: &'e mut Editor<'m>, site: Option<usize>) -> Self {
        Self { editor, last: None, site }
    }

    /// The note of what this edit does to its block, unless it is in a new function.
    pub(super) fn reshaping(&mut self) -> Option<&mut Reshaping> {
        let (offset, notes) = (self.site?, &mut self.editor.reshaped);
        if notes.last().is_none_or(|it| it.offset != offset) {
            notes.push(Reshaping { offset, splits: false, upset: Upset::Nothing });
        }
        notes.last_mut()
    }

    /// Says what the engine must put right afterwards. Branches and labels say so themselves.
    pub fn upset(&mut self, upset: Upset) {
        self.reshaping().into_iter().for_each(|it| it.upset = it.upset.max(upset));
    }

    /// The first `N` arguments of `operation`, which must be scalars or vectors.
    pub fn values<const N: usize>(&self, operation: &Operation) -> Result<[Value; N]> {
        let mut values = operation.take()?.map(|id| Value { id, ty: Type::BOOL });
        for value in &mut values {
            let odd = || Error::unsupported(format!("%{} is no scalar or vector", value.id));
            *value = self.editor.module.simple_value(value.id)?.ok_or_else(odd)?;
        }
        Ok(values)
    }

    /// Emits the opcode of `instruction` with other operands.
    pub fn like(&mut self, instruction: Instruction, operands: &[u32]) {
        let start = self.editor.code.len();
        self.instruction(Op::Nop, operands);
        if let Some(first) = self.editor.code.get_mut(start) {
            *first |= instruction.opcode();
        }
    }

    /// Emits `instruction` with each id, its result too, as `rename` gives it. Fails for one that
    /// is newer than the grammar.
    #[inline]
    pub fn copy(
        &mut self,
        instruction: Instruction,
        mut rename: impl FnMut(Id) -> Id,
    ) -> Result<()> {
        let operands = self.editor.code.len() + 1;
        self.verbatim(instruction.offset..instruction.end());
        let operands = &mut self.editor.code[operands..];
        if let Some(place) = instruction.result_place() {
            operands[place] = rename(operands[place]);
        }
        self.editor.module.each_use(instruction, |place, id| operands[place] = rename(id))
    }

    /// Emits whole instructions of the module as they are.
    pub(super) fn verbatim(&mut self, words: std::ops::Range<usize>) {
        self.last = None;
        self.editor.code.extend_from_slice(&self.editor.module.code()[words]);
    }

    /// Emits an instruction exactly as given.
    pub fn instruction(&mut self, op: Op, operands: &[u32]) {
        self.last = None;
        self.editor.emit(op, &[operands]);
    }

    /// Emits an operation whose result has any type, and returns the result's id.
    pub fn emit_id(&mut self, operator: impl Into<Operator>, type_id: Id, arguments: &[u32]) -> Id {
        let id = self.editor.fresh_id();
        self.last = Some((id, self.editor.code.len()));
        match operator.into() {
            Operator::Core(op) => self.editor.emit(op, &[&[type_id, id], arguments]),
            Operator::Glsl(op) => {
                let set = self.editor.glsl_import();
                self.editor.emit(Op::ExtInst, &[&[type_id, id, set, op as u32], arguments]);
            }
        }
        id
    }

    pub fn emit(&mut self, op: impl Into<Operator>, ty: Type, arguments: &[u32]) -> Value {
        let type_id = self.editor.type_id(ty);
        Value { id: self.emit_id(op, type_id, arguments), ty }
    }

    /// Emits an operation that returns a struct of two, and takes it apart.
    pub fn emit_pair(
        &mut self,
        operator: impl Into<Operator>,
        types: [Type; 2],
        arguments: &[u32],
    ) -> [Value; 2] {
        let members = types.map(|ty| self.editor.type_id(ty));
        let pair_type = self.editor.declare(Op::TypeStruct, &members);
        let pair = self.emit_id(operator, pair_type, arguments);
        [0, 1].map(|i| self.emit(Op::CompositeExtract, types[i], &[pair, i as u32]))
    }

    /// Makes `value` the result of `operation`: by giving its id to the last instruction if that
    /// is possible, and otherwise by a copy.
    pub(super) fn name_result(&mut self, value: Value, operation: &Operation) {
        let &Operation { type_id, result, .. } = operation;
        // Relaxing the last instruction would let the driver cut its operands too.
        let may_rename = !self.editor.relaxed().contains(&result);
        let id = match self.editor.type_id(value.ty) == type_id {
            true => value.id,
            false => self.emit_id(Op::Bitcast, type_id, &[value.id]),
        };
        match self.last {
            Some((last, start)) if last == id && may_rename => self.editor.code[start + 2] = result,
            _ => self.instruction(Op::CopyObject, &[type_id, result, id]),
        }
    }

    /// A constant with these bits in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.constant_lanes(ty, [bits; 4])
    }

    pub fn constant_lanes(&mut self, ty: Type, lanes: Lanes) -> Value {
        let type_id = self.editor.type_id(ty);
        if ty.lanes > 1 {
            let mut operands = [type_id; 5];
            for (operand, bits) in operands[1..=ty.lanes.into()].iter_mut().zip(lanes) {
                *operand = self.constant(ty.scalar(), bits).id;
            }
            let id = self.editor.declare(Op::ConstantComposite, &operands[..=ty.lanes.into()]);
            return Value { id, ty };
        }
        let (op, [low, high], count) = ty.literal(lanes[0]);
        let id = self.editor.declare(op, &[type_id, low, high][..=count]);
        Value { id, ty }
    }

    pub fn lane(&mut self, x: Value, index: u8) -> Value {
        match x.ty.lanes {
            1 => x,
            _ => self.emit(Op::CompositeExtract, x.ty.scalar(), &[x.id, index.into()]),
        }
    }

    /// A vector of what `lane` builds for each index, or a scalar if `lanes` is 1.
    pub fn gather(&mut self, lanes: u8, mut lane: impl FnMut(&mut Self, u8) -> Value) -> Value {
        let first = lane(self, 0);
        if lanes == 1 {
            return first;
        }
        let mut ids = [first.id; 4];
        for index in 1..lanes {
            ids[usize::from(index)] = lane(self, index).id;
        }
        self.emit(Op::CompositeConstruct, first.ty.with_lanes(lanes), &ids[..lanes.into()])
    }

    /// A scalar repeated `lanes` times. A vector stays as it is.
    pub fn splat(&mut self, x: Value, lanes: u8) -> Value {
        if x.ty.lanes == 1 { self.gather(lanes, |_, _| x) } else { x }
    }

    pub fn bitcast(&mut self, x: Value, ty: Type) -> Value {
        if x.ty == ty { x } else { self.emit(Op::Bitcast, ty, &[x.id]) }
    }

    pub fn as_unsigned(&mut self, x: Value) -> Value {
        self.bitcast(x, x.ty.as_unsigned())
    }

    /// Zero-extends or truncates each lane to the width of `to`, and gives it that signedness.
    pub fn uconvert(&mut self, x: Value, to: Type) -> Value {
        let to = x.ty.of(to);
        let resized = match x.ty.bits == to.bits {
            true => x,
            false => self.emit(Op::UConvert, to.as_unsigned(), &[x.id]),
        };
        self.bitcast(resized, to)
    }

    /// Sign-extends or truncates each lane to the width of `to`, and gives it that signedness.
    pub fn sconvert(&mut self, x: Value, to: Type) -> Value {
        match x.ty.bits == to.bits {
            true => self.bitcast(x, x.ty.of(to)),
            false => self.emit(Op::SConvert, x.ty.of(to), &[x.id]),
        }
    }

    pub fn fconvert(&mut self, x: Value, to: Type) -> Value {
        if x.ty.bits == to.bits { x } else { self.emit(Op::FConvert, x.ty.of(to), &[x.id]) }
    }

    /// The bits of each half float, in a 32-bit lane. Needs no 16-bit integers.
    pub fn half_to_bits(&mut self, x: Value) -> Value {
        let doubled = self.gather(x.ty.lanes, |b, index| {
            let lane = b.lane(x, index);
            let pair = b.splat(lane, 2);
            b.bitcast(pair, Type::U32)
        });
        self.and(doubled, 0xffff)
    }

    /// The reverse of [`Self::half_to_bits`]. The upper half of each lane is ignored.
    pub fn half_from_bits(&mut self, bits: Value) -> Value {
        self.gather(bits.ty.lanes, |b, index| {
            let lane = b.lane(bits, index);
            let pair = b.bitcast(lane, Type::float(16).with_lanes(2));
            b.lane(pair, 0)
        })
    }

    /// The low and high 32 bits of each 64-bit lane. Needs no 64-bit integers.
    pub fn split_words(&mut self, x: Value) -> [Value; 2] {
        let pairs: Vec<Value> = (0..x.ty.lanes)
            .map(|index| {
                let lane = self.lane(x, index);
                self.bitcast(lane, Type::U32.with_lanes(2))
            })
            .collect();
        [0, 1].map(|half| self.gather(x.ty.lanes, |b, i| b.lane(pairs[usize::from(i)], half)))
    }

    /// The reverse of [`Self::split_words`], giving lanes of the 64-bit type `to`.
    pub fn join_words(&mut self, words: [Value; 2], to: Type) -> Value {
        self.gather(words[0].ty.lanes, |b, index| {
            let pair = b.gather(2, |b, half| b.lane(words[usize::from(half)], index));
            b.bitcast(pair, to.scalar())
        })
    }
}
