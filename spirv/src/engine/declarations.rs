//! Finding a type or a constant by what it declares.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Id, Instruction, Op};

/// Enough for nearly every declaration: a constant vector has its type and four lanes.
const MAX_OPERANDS: usize = 5;

/// An opcode and operand count, then the operands but for the result id.
type Key = [u32; 1 + MAX_OPERANDS];

/// A module has hundreds of declarations and a pass wants a handful. So the module's own are only
/// chained by a cheap hash.
#[derive(Default)]
pub(super) struct Declarations {
    /// For each hash, the last link of its chain. Link 0 ends a chain.
    chains: Vec<u32>,
    links: Vec<Link>,
    /// Where those end that are chained.
    end: usize,
}

/// Those that a pass has asked for, found or added.
#[derive(Default)]
pub(super) struct Remembered {
    short: FxHashMap<Key, Id>,
    long: FxHashMap<(Op, Vec<u32>), Id>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    offset: u32,
    previous: u32,
}

/// A declaration without its result id.
#[derive(PartialEq)]
struct Content<'a> {
    op: Op,
    /// Of a constant.
    type_id: Option<Id>,
    operands: &'a [u32],
}

impl Declarations {
    fn catch_up(&mut self, code: &[u32], Range { start, end }: Range<usize>) {
        let expected = (end - start) / 4;
        if self.chains.len() <= expected / 2 {
            let (chains, mut links) =
                (vec![0; expected.next_power_of_two()], Vec::with_capacity(expected));
            links.push(Link::default());
            *self = Self { chains, links, end: start };
        }
        for declaration in Instruction::all_within(code, std::mem::replace(&mut self.end, end)..end)
        {
            if let Some((content, _)) = Content::of(declaration) {
                let chain = content.hash() & (self.chains.len() - 1);
                let previous = std::mem::replace(&mut self.chains[chain], self.links.len() as u32);
                self.links.push(Link { offset: declaration.offset as u32, previous });
            }
        }
    }

    /// Among the module's own, which are these `words` of its `code`.
    pub(super) fn find(
        &mut self,
        code: &[u32],
        words: Range<usize>,
        op: Op,
        operands: &[u32],
    ) -> Option<Id> {
        if self.end < words.end {
            self.catch_up(code, words);
        }
        let wanted = match operands {
            [type_id, operands @ ..] if !op.is_type() => {
                Content { op, type_id: Some(*type_id), operands }
            }
            _ => Content { op, type_id: None, operands },
        };
        let link = |index: u32| (index != 0).then(|| self.links[index as usize]);
        let last = link(self.chains[wanted.hash() & (self.chains.len() - 1)]);
        std::iter::successors(last, |it| link(it.previous))
            .filter_map(|it| Content::of(Instruction::at(code, it.offset as usize)?))
            .find_map(|(content, id)| (content == wanted).then_some(id))
    }
}

impl Remembered {
    pub(super) fn get(&self, op: Op, operands: &[u32]) -> Option<Id> {
        match key(op, operands) {
            Some(key) => self.short.get(&key).copied(),
            None => self.long.get(&(op, operands.to_vec())).copied(),
        }
    }

    pub(super) fn insert(&mut self, op: Op, operands: &[u32], id: Id) {
        if self.short.is_empty() {
            self.short.reserve(28);
        }
        match key(op, operands) {
            Some(key) => self.short.insert(key, id),
            None => self.long.insert((op, operands.to_vec()), id),
        };
    }
}

impl<'a> Content<'a> {
    /// With the result id. Structs and arrays are not shared: their decorations are part of their meaning.
    #[inline(always)]
    fn of(declaration: Instruction<'a>) -> Option<(Self, Id)> {
        use Op::*;
        match (declaration.op()?, declaration.operands()) {
            (
                op @ (TypeVoid
                | TypeBool
                | TypeInt
                | TypeFloat
                | TypeVector
                | TypeMatrix
                | TypePointer
                | TypeFunction
                | TypeCooperativeMatrixKHR),
                [id, operands @ ..],
            ) => Some((Self { op, type_id: None, operands }, *id)),
            (
                op @ (Constant | ConstantTrue | ConstantFalse | ConstantNull | ConstantComposite),
                [type_id, id, operands @ ..],
            ) => Some((Self { op, type_id: Some(*type_id), operands }, *id)),
            _ => None,
        }
    }

    fn hash(&self) -> usize {
        let mix =
            |hash: u64, word: &u32| (hash ^ u64::from(*word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let seed = mix((self.op as u64) << 32, &self.type_id.unwrap_or(0));
        (self.operands.iter().take(MAX_OPERANDS).fold(seed, mix) >> 32) as usize
    }
}

fn key(op: Op, operands: &[u32]) -> Option<Key> {
    let mut key = Key::default();
    key[0] = (operands.len() as u32) << 16 | op as u32;
    key.get_mut(1..=operands.len())?.copy_from_slice(operands);
    Some(key)
}
