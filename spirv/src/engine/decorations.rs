//! Reading, copying and removing decorations, whether they are given directly or through a group.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use super::*;

/// An id, or a member of a struct type.
pub(crate) type Decorated = (Id, Option<u32>);

impl<'a> Module<'a> {
    /// The operands of `decoration` at each place that carries it.
    pub fn decorations(&self, decoration: Decoration) -> FxHashMap<Decorated, &'a [u32]> {
        let mut found = FxHashMap::default();
        if !self.outline().may_have(decoration) {
            return found;
        }
        for instruction in self.preamble() {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Decorate), [id, which, rest @ ..]) if *which == decoration as u32 => {
                    found.insert((*id, None), rest);
                }
                (Some(Op::MemberDecorate), [id, member, which, rest @ ..])
                    if *which == decoration as u32 =>
                {
                    found.insert((*id, Some(*member)), rest);
                }
                (Some(Op::GroupDecorate), [group, ids @ ..])
                    if let Some(&rest) = found.get(&(*group, None)) =>
                {
                    found.extend(ids.iter().map(|&id| ((id, None), rest)));
                }
                (Some(Op::GroupMemberDecorate), [group, members @ ..])
                    if let Some(&rest) = found.get(&(*group, None)) =>
                {
                    found.extend(members.chunks_exact(2).map(|it| ((it[0], Some(it[1])), rest)));
                }
                _ => {}
            }
        }
        found
    }

    /// The ids that carry `decoration`, and the groups that do.
    pub fn decorated_with(&self, decoration: Decoration) -> FxHashSet<Id> {
        let whole = |(id, member): Decorated| member.is_none().then_some(id);
        self.decorations(decoration).into_keys().filter_map(whole).collect()
    }

    /// The places that are this built-in, sorted. A group that says so is among them.
    pub fn built_ins(&self, built_in: spirv::BuiltIn) -> Vec<Decorated> {
        let mut places: Vec<Decorated> = (self.decorations(Decoration::BuiltIn).into_iter())
            .filter_map(|(place, operands)| (operands == [built_in as u32]).then_some(place))
            .collect();
        places.sort_unstable();
        places
    }
}

/// The target and the decoration of an instruction that decorates a whole id.
fn decoration_of(instruction: Instruction) -> Option<(Id, Option<Decoration>)> {
    match (instruction.op()?, instruction.operands()) {
        (Op::Decorate | Op::DecorateId | Op::DecorateString, &[id, which, ..]) => {
            Some((id, Decoration::from_u32(which)))
        }
        _ => None,
    }
}

/// For each id, the instructions that decorate it or a group that it is in.
pub struct Annotations<'m>(FxHashMap<Id, Vec<Instruction<'m>>>);

impl<'m> Annotations<'m> {
    /// Bounds the work on a group that is given to an id again and again.
    const MOST: usize = 64;

    pub fn of(module: &Module<'m>) -> Self {
        let mut all = FxHashMap::<Id, Vec<Instruction>>::default();
        for instruction in module.preamble() {
            if let Some((id, _)) = decoration_of(instruction) {
                all.entry(id).or_default().push(instruction);
            } else if let (true, [group, ids @ ..]) =
                (instruction.is(Op::GroupDecorate), instruction.operands())
            {
                let shared =
                    Vec::from_iter(all.get(group).into_iter().flatten().copied().take(Self::MOST));
                ids.iter().for_each(|&id| all.entry(id).or_default().extend(&shared));
            }
        }
        Self(all)
    }

    fn get(&self, id: Id) -> impl Iterator<Item = Instruction<'m>> {
        self.0.get(&id).into_iter().flatten().copied().take(Self::MOST)
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.get(id).any(|it| it.operands()[1] == decoration as u32)
    }

    /// Gives the new id `to` the decorations of `from`.
    #[inline(always)]
    pub fn copy(&self, editor: &mut Editor, from: Id, to: Id) {
        self.get(from).for_each(|instruction| editor.decorate_like(instruction, to));
    }
}

impl Editor<'_> {
    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorate_at((id, None), decoration, operands);
    }

    pub fn decorate_at(
        &mut self,
        (id, member): Decorated,
        decoration: Decoration,
        operands: &[u32],
    ) {
        let op = if member.is_some() { Op::MemberDecorate } else { Op::Decorate };
        let parts = [&[id], member.as_slice(), &[decoration as u32], operands];
        self.add(Section::Annotations, op, &parts);
    }

    fn decorate_like(&mut self, instruction: Instruction, id: Id) {
        if let Some(op) = instruction.op() {
            self.add(Section::Annotations, op, &[&[id], &instruction.operands()[1..]]);
        }
    }

    /// For a result that another instruction now computes: its decorations, which may not suit that
    /// one, go to the id `to`, if any. NonUniform stays as well.
    pub fn move_decorations(&mut self, from: Id, to: Option<Id>) {
        self.moved.insert(from, to);
    }

    pub(super) fn settle_moved_decorations(&mut self) {
        let moved = std::mem::take(&mut self.moved);
        if !moved.is_empty() {
            let annotations = Annotations::of(self.module);
            for (&from, &to) in &moved {
                to.into_iter().for_each(|to| annotations.copy(self, from, to));
            }
            self.undecorate(|id, it| moved.contains_key(&id) && it != Some(Decoration::NonUniform));
        }
    }

    /// Removes the names and decorations of ids that are `gone`. Once for each step, as is
    /// [`Self::undecorate`].
    pub fn forget(&mut self, gone: impl Fn(Id) -> bool) {
        self.prune(&gone, |id, _| gone(id));
    }

    /// Takes each `unwanted` decoration off its id. An id leaves a group that gives it one, and
    /// keeps the group's others. A group that is left empty goes.
    pub fn undecorate(&mut self, unwanted: impl Fn(Id, Option<Decoration>) -> bool) {
        self.prune(|_| false, unwanted);
    }

    fn prune(
        &mut self,
        gone: impl Fn(Id) -> bool,
        unwanted: impl Fn(Id, Option<Decoration>) -> bool,
    ) {
        let module = self.module;
        let is_unwanted =
            |id, it| decoration_of(it).is_some_and(|(_, which)| gone(id) || unwanted(id, which));
        let mut annotations = None;
        let mut in_use = FxHashMap::<Id, bool>::default();
        for instruction in module.preamble() {
            let [group, targets @ ..] = instruction.operands() else { continue };
            if instruction.is(Op::GroupMemberDecorate) {
                in_use.insert(*group, true);
            } else if instruction.is(Op::GroupDecorate) {
                let annotations = annotations.get_or_insert_with(|| Annotations::of(module));
                let leaves =
                    |&id: &Id| gone(id) || annotations.get(*group).any(|it| is_unwanted(id, it));
                let (leaving, staying): (Vec<Id>, Vec<Id>) =
                    targets.iter().copied().partition(leaves);
                *in_use.entry(*group).or_default() |= leaving.is_empty() || !staying.is_empty();
                for &id in &leaving {
                    let kept = annotations.get(*group).filter(|&it| !is_unwanted(id, it));
                    kept.for_each(|it| self.decorate_like(it, id));
                }
                if !leaving.is_empty() {
                    self.substitute(instruction, |b| {
                        if !staying.is_empty() {
                            b.instruction(Op::GroupDecorate, &[&[*group], &staying[..]].concat());
                        }
                    });
                }
            }
        }
        let is_empty_group = |id| in_use.get(&id) == Some(&false);
        for instruction in module.preamble() {
            let Some(&id) = instruction.operands().first() else { continue };
            let goes = match instruction.op() {
                Some(Op::Name) => gone(id) || is_empty_group(id),
                Some(Op::DecorationGroup) => is_empty_group(id),
                _ => {
                    decoration_of(instruction).is_some()
                        && (is_empty_group(id) || is_unwanted(id, instruction))
                }
            };
            if goes {
                self.remove(instruction);
            }
        }
    }
}
