//! Views of single instructions, and their encoding.

use std::ops::Range;

use super::{Cause, Damage, Glsl, Id, Op};

/// One instruction of a module. Never empty.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub offset: usize,
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// The instruction that starts at `offset`, if a whole one does.
    pub fn at(code: &'a [u32], offset: usize) -> Option<Self> {
        let count = (*code.get(offset)? >> 16) as usize;
        let words = code.get(offset..offset + count)?;
        (count != 0).then_some(Self { offset, words })
    }

    /// Those that start in `words`, which starts with one.
    #[inline]
    pub(super) fn all_within(
        code: &'a [u32],
        mut words: Range<usize>,
    ) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let instruction = Self::at(code, words.start).filter(|_| words.start < words.end)?;
            words.start = instruction.end();
            Some(instruction)
        })
    }

    pub fn opcode(self) -> u32 {
        self.words[0] & 0xffff
    }

    /// `None` for an opcode newer than the grammar.
    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.opcode())
    }

    pub fn is(self, op: Op) -> bool {
        self.opcode() == op as u32
    }

    /// The offset of the next instruction.
    pub fn end(self) -> usize {
        self.offset + self.words.len()
    }

    /// Every word after the first, result type and result id included.
    pub fn operands(self) -> &'a [u32] {
        &self.words[1..]
    }

    /// The first `N` operands, and the rest.
    pub fn split<const N: usize>(self) -> Result<([u32; N], &'a [u32]), Damage> {
        let (head, rest) = self.operands().split_first_chunk().ok_or_else(|| self.too_short())?;
        Ok((*head, rest))
    }

    /// The first `N` operands.
    pub fn take<const N: usize>(self) -> Result<[u32; N], Damage> {
        Ok(self.split()?.0)
    }

    /// The string that starts at operand `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(&'a [u8], &'a [u32]), Damage> {
        let words = self.operands().get(index..).ok_or_else(|| self.too_short())?;
        let text = std::ffi::CStr::from_bytes_until_nul(bytemuck::cast_slice(words))
            .map_err(|_| Cause::UnterminatedString.at(self.offset))?
            .to_bytes();
        Ok((text, &words[text.len() / 4 + 1..]))
    }

    pub(super) fn too_short(self) -> Damage {
        Cause::MissingOperand.at(self.offset)
    }
}

/// What computes a value: a core instruction, or one of GLSL.std.450.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Core(Op),
    Glsl(Glsl),
}

impl From<Op> for Operator {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<Glsl> for Operator {
    fn from(op: Glsl) -> Self {
        Self::Glsl(op)
    }
}

impl std::fmt::Display for Operator {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Core(op) => write!(f, "{op:?}"),
            Self::Glsl(op) => write!(f, "{op:?}"),
        }
    }
}

/// An instruction that has a typed result.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub instruction: Instruction<'a>,
    pub operator: Operator,
    pub type_id: Id,
    pub result: Id,
    pub arguments: &'a [u32],
}

impl Operation<'_> {
    /// The first `N` arguments.
    pub fn take<const N: usize>(&self) -> Result<[Id; N], Damage> {
        self.arguments.first_chunk().copied().ok_or_else(|| self.instruction.too_short())
    }
}

/// Appends an instruction whose operands are `parts`, joined.
///
/// Returns false, having appended nothing, if they do not fit the 16-bit word count.
#[inline(always)]
pub fn encode(out: &mut Vec<u32>, op: Op, parts: &[&[u32]]) -> bool {
    let count = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
    let Ok(count) = u16::try_from(count) else { return false };
    out.push(u32::from(count) << 16 | op as u32);
    for part in parts {
        out.extend_from_slice(part);
    }
    true
}

/// The operand words of a literal string.
pub fn encode_string(text: &str) -> Vec<u32> {
    let mut words = vec![0; text.len() / 4 + 1];
    bytemuck::cast_slice_mut(&mut words)[..text.len()].copy_from_slice(text.as_bytes());
    words
}
