//! Which operands are ids, and so where an id is used.

use super::grammar::{self, Shape};
use super::*;

impl<'a> Module<'a> {
    /// Gives `visit` the place among the operands, and the value, of each id that `instruction`
    /// uses, its result's type included. Fails for an instruction that is newer than the grammar.
    #[inline(always)]
    pub fn each_use(
        &self,
        instruction: Instruction,
        mut visit: impl FnMut(usize, Id),
    ) -> Result<()> {
        if !grammar::has_only_ids(instruction.opcode(), instruction.words.len()) {
            return self.each_use_by_layout(instruction, visit);
        }
        let (shape, operands) = (Shape::of(instruction.opcode()), instruction.operands());
        if let (Shape::TypedResult, &[type_id, ..]) = (shape, operands) {
            visit(0, type_id);
        }
        (shape as usize..operands.len()).for_each(|place| visit(place, operands[place]));
        Ok(())
    }

    fn each_use_by_layout(
        &self,
        instruction: Instruction,
        mut visit: impl FnMut(usize, Id),
    ) -> Result<()> {
        let unknown = |opcode| Error::unsupported(format!("opcode {opcode} is newer than vkmend"));
        let layout_of = |opcode| grammar::layout(opcode).ok_or_else(|| unknown(opcode));
        let (mut layout, operands) = (layout_of(instruction.opcode())?, instruction.operands());
        let mut at = 0;
        while let (Some((&letter, later)), Some(&word)) = (layout.split_first(), operands.get(at)) {
            layout = later;
            // So many literals, then so many ids at this stride.
            let (literals, ids, stride) = match letter {
                b't' | b'i' => {
                    visit(at, word);
                    at += 1;
                    continue;
                }
                b'I' => (0, operands.len(), 1),
                b'p' => (0, operands.len(), 2),
                b'c' => {
                    let words = self.case_words(instruction)?;
                    (words, operands.len(), words + 1)
                }
                b's' => (operands.len() - at - instruction.string(at)?.1.len(), 0, 1),
                b'm' => {
                    let [bare, literal, id] = grammar::MEMORY_OPERANDS;
                    if word & !(bare | literal | id) != 0 {
                        return Err(Error::unsupported("a memory operand is newer than vkmend"));
                    }
                    let count = |mask: u32| (word & mask).count_ones() as usize;
                    (1 + count(literal), count(id), 1)
                }
                b'o' => {
                    layout = layout_of(word)?.get(2..).unwrap_or_default();
                    (1, 0, 1)
                }
                _ => (1, 0, 1),
            };
            at += literals;
            for (place, &id) in operands.iter().enumerate().skip(at).step_by(stride).take(ids) {
                visit(place, id);
            }
            at += ids;
        }
        Ok(())
    }

    /// As [`Self::each_use`], but every word of an unknown instruction counts as an id.
    #[inline(always)]
    pub fn each_possible_use(&self, instruction: Instruction, mut visit: impl FnMut(usize, Id)) {
        if self.each_use(instruction, &mut visit).is_err() {
            instruction.operands().iter().enumerate().for_each(|(place, &id)| visit(place, id));
        }
    }

    /// What [`Self::each_possible_use`] visits.
    pub fn possible_uses(&self, instruction: Instruction) -> Vec<(usize, Id)> {
        let mut uses = Vec::new();
        self.each_possible_use(instruction, |place, id| uses.push((place, id)));
        uses
    }

    /// The first instruction from `offset` on that has a `wanted` word, whatever it means there.
    pub fn next_mention(
        &self,
        offset: usize,
        wanted: impl Fn(Id) -> bool,
    ) -> Option<Instruction<'a>> {
        let word = offset + self.code().get(offset..)?.iter().position(|&word| wanted(word))?;
        self.instructions_from(offset).find(|it| it.end() > word)
    }

    /// The instructions of functions that may use a `wanted` id, each with that id.
    pub fn uses(&self, wanted: impl Fn(Id) -> bool) -> Vec<(Instruction<'a>, Id)> {
        let (mut uses, mut offset) = (Vec::new(), self.functions_offset());
        while let Some(instruction) = self.next_mention(offset, &wanted) {
            offset = instruction.end();
            self.each_possible_use(instruction, |_, id| {
                uses.extend(wanted(id).then_some((instruction, id)));
            });
        }
        uses
    }

    /// The id that `instruction` defines, even if it is newer than the grammar.
    #[inline]
    pub fn defined_by(&self, instruction: Instruction) -> Result<Option<Id>, Damage> {
        let (None, &[_, id, ..]) = (instruction.op(), instruction.operands()) else {
            return Ok(instruction.result());
        };
        Ok(self.find(id)?.filter(|it| it.offset == instruction.offset).map(|_| id))
    }

    /// The words of each literal of an `OpSwitch`.
    pub fn case_words(&self, switch: Instruction) -> Result<usize> {
        let [selector] = switch.take()?;
        Ok(self.int(selector)?.ty.bits.div_ceil(32) as usize)
    }

    /// Whether `instruction` is of an extended set whose name starts so.
    fn is_of_set(&self, instruction: Instruction, prefixes: &[&[u8]]) -> bool {
        let extended = instruction.is(Op::ExtInst) || instruction.is(Op::ExtInstWithForwardRefsKHR);
        let set = instruction.operands().get(2).filter(|_| extended);
        let import = set.and_then(|&set| self.find(set).ok()?);
        // Not `string`, which would search a long name for its end at every instruction.
        let name = import.and_then(|it| it.operands().get(1..)).map(bytemuck::cast_slice);
        name.is_some_and(|name: &[u8]| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    /// Whether a driver may ignore `instruction`. Its operands are all ids.
    pub fn is_non_semantic(&self, instruction: Instruction) -> bool {
        self.is_of_set(instruction, &[b"NonSemantic."])
    }

    /// Whether `instruction` describes the source's scopes, variables or lines to a debugger.
    pub fn is_debug_info(&self, instruction: Instruction) -> bool {
        let sets: [&[u8]; _] = [b"NonSemantic.Shader.DebugInfo", b"OpenCL.DebugInfo", b"DebugInfo"];
        self.is_of_set(instruction, &sets)
    }

    /// `DebugFunctionDefinition`, which belongs in the first block.
    pub(super) fn is_function_definition(&self, instruction: Instruction) -> bool {
        instruction.operands().get(3) == Some(&101) && self.is_debug_info(instruction)
    }
}

impl Instruction<'_> {
    /// The id that it defines, if it is known to define one.
    pub fn result(self) -> Option<Id> {
        self.result_place().map(|place| self.operands()[place])
    }

    pub(super) fn result_place(self) -> Option<usize> {
        match Shape::of(self.opcode()) {
            Shape::NoResult | Shape::Unknown => None,
            shape => Some(shape as usize - 1).filter(|&place| place < self.operands().len()),
        }
    }
}

impl Operator {
    /// Whether each lane of the result could be computed from that lane of the arguments alone.
    pub fn is_lanewise(self) -> bool {
        use {Glsl::*, Op::*};
        match self {
            Self::Core(op) => !op.is_between(VectorExtractDynamic, CompositeInsert),
            Self::Glsl(op) => !matches!(op, Cross | Normalize | FaceForward | Reflect | Refract),
        }
    }

    /// Whether the result depends on nothing but the arguments' values, and nothing else happens.
    #[inline]
    pub fn is_pure(self) -> bool {
        use {Glsl::*, Op::*};
        match self {
            Self::Core(op) => {
                op.is_between(VectorExtractDynamic, Transpose)
                    || op.is_between(ConvertFToU, BitCount)
                    || op.is_between(SDot, SUDotAccSat)
                    || matches!(op, CopyLogical | CompositeConstructReplicateEXT)
            }
            Self::Glsl(op) => !matches!(
                op,
                Modf | Frexp | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset
            ),
        }
    }
}
