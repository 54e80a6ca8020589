//! Where each id is defined, learnt only as far into the module as anyone has asked.

use std::hint::select_unpredictable;

use rustc_hash::FxHashMap;

use super::grammar::Shape;
use super::{Cause, Damage, HEADER_WORDS, Id, Instruction, Op};

#[derive(Default)]
pub(super) struct Index {
    /// Offsets by id, 0 where not yet seen. Its length follows the module's, whatever the bound.
    dense: Vec<u32>,
    /// The ids beyond `dense`, which remapped and stripped modules have.
    sparse: FxHashMap<Id, u32>,
    /// How many words after the header are indexed.
    indexed: usize,
}

impl Index {
    /// The offset of the instruction that defines `id`.
    #[inline(always)]
    pub(super) fn find(&mut self, code: &[u32], id: Id) -> Result<Option<usize>, Damage> {
        match self.dense.get(id as usize) {
            Some(&offset @ 1..) => Ok(Some(offset as usize)),
            _ => self.extend_to(code, id),
        }
    }

    fn get(&self, id: Id) -> Option<usize> {
        let offset = self.dense.get(id as usize).or_else(|| self.sparse.get(&id));
        offset.filter(|&&offset| offset != 0).map(|&offset| offset as usize)
    }

    #[cold]
    fn extend_to(&mut self, code: &[u32], wanted: Id) -> Result<Option<usize>, Damage> {
        if let Some(offset) = self.get(wanted) {
            return Ok(Some(offset));
        }
        if self.indexed == 0 {
            self.dense = vec![0; dense_length(code)];
            if code[3] as usize > 2 * code.len() {
                self.sparse.reserve(code.len() / 6);
            }
        }
        loop {
            let offset = self.take_ordinary(code, HEADER_WORDS + self.indexed, wanted);
            self.indexed = offset - HEADER_WORDS;
            let Some(instruction) = Instruction::at(code, offset) else { return Ok(None) };
            let defined = self.take(code, instruction)?;
            self.indexed += instruction.words.len();
            if defined == Some(wanted) {
                return Ok(Some(offset));
            }
        }
    }

    /// The index of `code`, which is the same up to the instruction at `end`.
    pub(super) fn kept_before(mut self, end: usize, code: &[u32]) -> Self {
        if !self.sparse.is_empty() {
            return Self::default();
        }
        let end = end.min(HEADER_WORDS + self.indexed) as u32;
        self.dense.iter_mut().for_each(|offset| *offset = if *offset < end { *offset } else { 0 });
        self.dense.resize(self.dense.len().max(dense_length(code)), 0);
        self.indexed = end as usize - HEADER_WORDS;
        self
    }

    /// Does what `take` would, up to the first instruction that needs care. Whether an instruction
    /// has a result is unpredictable, so this never branches on it.
    #[inline(never)]
    fn take_ordinary(&mut self, code: &[u32], mut offset: usize, wanted: Id) -> usize {
        let dense = self.dense.as_mut_slice();
        let Some(last_start) = code.len().checked_sub(4) else { return offset };
        while offset <= last_start {
            let (word, shape) = (code[offset], Shape::of(code[offset] & 0xffff));
            if shape == Shape::Unknown || word >> 16 <= shape as u32 {
                break;
            }
            // An instruction without a result goes to slot 0, which no id has.
            let id =
                select_unpredictable(shape == Shape::NoResult, 0, code[offset + shape as usize]);
            match dense.get_mut(id as usize) {
                Some(slot @ 0) if id != wanted => *slot = offset as u32,
                _ => break,
            }
            dense[0] = 0;
            offset += (word >> 16) as usize;
        }
        offset
    }

    /// Notes the id that `instruction` defines, and returns it.
    fn take(&mut self, code: &[u32], instruction: Instruction) -> Result<Option<Id>, Damage> {
        let id = match Shape::of(instruction.opcode()) {
            Shape::NoResult => None,
            Shape::Result => Some(instruction.take::<1>()?[0]),
            Shape::TypedResult => Some(instruction.take::<2>()?[1]),
            Shape::Unknown => self.likely_result(code, instruction),
        };
        let Some(id) = id else { return Ok(None) };
        if id >= code[3] {
            return Err(Cause::IdOutOfBounds(id).at(instruction.offset));
        }
        let slot = match self.dense.get_mut(id as usize) {
            Some(slot) => slot,
            None => self.sparse.entry(id).or_default(),
        };
        match std::mem::replace(slot, instruction.offset as u32) {
            0 => Ok(Some(id)),
            _ => Err(Cause::Redefined(id).at(instruction.offset)),
        }
    }

    /// An unknown instruction that names a type and then a new id defines that id.
    fn likely_result(&self, code: &[u32], instruction: Instruction) -> Option<Id> {
        let [type_id, id] = instruction.take().ok()?;
        let typed = Instruction::at(code, self.get(type_id)?)?.op().is_some_and(Op::is_type);
        (typed && (1..code[3]).contains(&id) && self.get(id).is_none()).then_some(id)
    }
}

fn dense_length(code: &[u32]) -> usize {
    code.len().min(code[3] as usize).max(1)
}
