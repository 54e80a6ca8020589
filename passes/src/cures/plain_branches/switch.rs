//! One switch as a chain of ifs. Each case's label becomes its test, so a branch that fell through
//! to a case now arrives at the merge block of the `if` before it.

use std::collections::BTreeMap;

use crate::prelude::*;

pub(super) struct Switch {
    header: usize,
    merge: usize,
    selector: Value,
    default: usize,
    /// By the block that they lead to.
    literals: BTreeMap<usize, Vec<u64>>,
    /// Each case's first block, and whether the case before it falls through to it.
    cases: Vec<(usize, bool)>,
}

impl Switch {
    pub(super) fn read(flow: &Flow, header: usize) -> Result<Self> {
        let (module, instruction) = (flow.module, flow.terminator(header));
        let odd = || {
            Error::unsupported(format!("the switch in %{} is not structured", flow.label(header)))
        };
        let ([selector, default], pairs) = instruction.split()?;
        let merge =
            flow[header].merge.filter(|&it| flow[it].merges == Some(header)).ok_or_else(odd)?;
        let mut literals = BTreeMap::<usize, Vec<u64>>::new();
        for pair in pairs.chunks_exact(module.case_words(instruction)? + 1) {
            let [words @ .., label] = pair else { continue };
            let literal = words.iter().rfold(0, |high, &low| high << 32 | u64::from(low));
            literals.entry(flow.labelled(*label).ok_or_else(odd)?).or_default().push(literal);
        }

        let mut targets =
            Vec::from_iter(flow.successors(header).iter().copied().filter(|&it| it != merge));
        targets.sort_unstable();
        if targets.iter().any(|&it| flow[it].enclosing != Some(header) || flow.parent(it) != header)
        {
            return Err(odd());
        }
        // A case falls through from one of its outermost blocks.
        let case_of = |block: usize| {
            let above = std::iter::successors(Some(block), |&it| {
                Some(flow.parent(it)).filter(|&up| up != it)
            });
            above.take_while(|&it| it != header).last()
        };
        let falls_into = |target: usize| case_of(flow.entries(target).find(|&it| it != header)?);
        let next =
            BTreeMap::from_iter(targets.iter().filter_map(|&it| Some((falls_into(it)?, it))));
        let firsts = targets.iter().copied().filter(|&it| flow.entries(it).eq([header]));
        let chain = |first| {
            std::iter::successors(Some((first, false)), |(it, _)| Some((*next.get(it)?, true)))
        };
        let cases = Vec::from_iter(firsts.flat_map(chain).take(targets.len() + 1));
        if cases.len() != targets.len() {
            return Err(odd());
        }
        let (selector, default) = (module.int(selector)?, flow.labelled(default).ok_or_else(odd)?);
        Ok(Self { header, merge, selector, default, literals, cases })
    }

    /// Optimizers write such a switch only to break from it. Its edges can all stay as they are.
    pub(super) fn has_one_way(&self) -> bool {
        self.literals.is_empty() && self.default != self.merge
    }

    pub(super) fn rewrite(&self, editor: &mut Editor, flow: &Flow) -> Result<()> {
        let merge = flow.label(self.merge);
        // Whoever has passed every other test belongs to a default that stands last.
        let ends_with_default = self.cases.last().is_some_and(|&(it, _)| it == self.default)
            && !self.literals.contains_key(&self.merge);
        let end = editor.fresh_id();
        let label = |case: usize| self.cases.get(case).map_or(end, |&(it, _)| flow.label(it));

        let declaration = flow.block(self.header).tail..flow.terminator(self.header).end();
        editor.edit(declaration, |b| {
            b.once(merge);
            if self.has_one_way() { b.branch_as_before(label(0)) } else { b.branch(label(0)) }
        });
        let mut before = None;
        let tested = &self.cases[..self.cases.len() - usize::from(ends_with_default)];
        for (case, &(block, is_fallen_into)) in tested.iter().enumerate() {
            before = Some(editor.insert(flow.block(block).body, |b| {
                let own = self.selects(b, block);
                let taken = before.filter(|_| is_fallen_into).map_or(own, |it| b.either(it, own));
                let inside = b.editor.fresh_id();
                b.select_or_skip(taken, inside, label(case + 1));
                b.label(inside);
                taken
            }));
        }
        if !ends_with_default {
            editor.insert(flow.block(self.merge).start, |b| {
                b.label(end);
                b.branch(merge);
            });
        }
        editor.count_site()
    }

    /// Whether the switch would have gone straight to `block`.
    fn selects(&self, b: &mut Builder, block: usize) -> Value {
        if block != self.default {
            return self.is_among(b, self.literals.get(&block).into_iter().flatten());
        }
        let others = self.literals.iter().filter(|&(&target, _)| target != block);
        let is_other = self.is_among(b, others.flat_map(|(_, literals)| literals));
        b.not(is_other)
    }

    fn is_among<'a>(&self, b: &mut Builder, literals: impl Iterator<Item = &'a u64>) -> Value {
        let any = literals.fold(None, |any, &literal| {
            let equal = b.ieq(self.selector, literal);
            Some(any.map_or(equal, |any| b.either(any, equal)))
        });
        any.unwrap_or_else(|| b.constant(Type::BOOL, 0))
    }
}
