//! A quick look at whether a block's values dominate their uses.

use std::ops::Range;

use super::*;

/// Blocks are numbered so that those which one dominates follow it.
pub(super) struct Dominated<'a, 'm> {
    flow: &'a Flow<'m>,
    /// The numbers of the blocks that may use a value. The first serves anywhere, and then each
    /// block has its own.
    scopes: Vec<Range<u32>>,
    /// An index of `scopes`.
    by_value: ById<u32>,
}

impl<'a, 'm> Dominated<'a, 'm> {
    pub(super) fn new(flow: &'a Flow<'m>) -> Self {
        let scopes = std::iter::once(0..u32::MAX).chain(flow.dominated()).collect();
        Self { flow, scopes, by_value: ById::of(flow.module) }
    }

    /// Learns the values of `function`.
    pub(super) fn read(&mut self, function: &Function) -> Result<&Self> {
        let module = self.flow.module;
        for block in function.blocks.clone() {
            let words = self.flow.block(block);
            let first = module.at(words.start).end().max(function.first_statement);
            for instruction in module.within(first..words.tail) {
                let mut scope = block + 1;
                if instruction.is(Op::SampledImage) {
                    // It serves its own block alone.
                    let Range { start, end } = self.scopes[scope];
                    scope = self.scopes.len();
                    self.scopes.push(start..end.min(start + 1));
                } else if module.is_function_definition(instruction) {
                    // It may have to move, so its block is never sure.
                    scope = self.scopes.len();
                    self.scopes.push(0..0);
                }
                if let Some(id) = module.defined_by(instruction)? {
                    self.by_value.set(id, scope as u32);
                }
            }
        }
        Ok(self)
    }

    /// True only if `block` may use all that it does. It takes every word for an id, which spares
    /// it the grammar, and is seldom misled.
    pub(super) fn is_surely_sound(&self, block: usize) -> bool {
        let (words, own) = (self.flow.block(block), self.scopes[block + 1].start);
        let serves = |&word| self.scopes[self.by_value.get(word) as usize].contains(&own);
        self.flow.module.code()[words.body..words.end].iter().all(serves)
    }
}
