//! Takes instructions out, so that the rest still gets its operands, and is still needed.

use super::words::{Words, carries};
use super::{Brief, Specimen};
use crate::prelude::*;

/// All that is neither structure nor control flow.
pub(super) fn statements<'m>(
    module: &'m Module<'m>,
) -> Result<impl Iterator<Item = Instruction<'m>>> {
    let all = module.bodies()?.blocks.iter().flat_map(|it| module.within(it.body..it.tail));
    Ok(all.filter(|it| !it.is_variable()))
}

/// Whether earlier excising has added it, when ids from `first_own` on were free.
pub(super) fn is_own(instruction: Instruction, first_own: Id) -> bool {
    let pointer = instruction.operands().first().filter(|_| instruction.is(Op::Store));
    instruction.result().or(pointer.copied()).is_some_and(|it| it >= first_own)
}

pub(super) fn excise(
    old: &Specimen,
    sites: &[usize],
    first_own: Id,
    brief: &Brief,
) -> Result<Option<Specimen>> {
    let module = Module::new(&old.code)?;
    let cut = Cut::plan(&module, sites, first_own)?;
    let mut inputs = Vec::new();
    let code = module.edited(|editor| {
        let mut words = Words::open(editor, brief.binding, &old.inputs)?;
        for &offset in &cut.gone {
            let instruction = module.at(offset);
            match module.operation(instruction).filter(|it| cut.needed.contains(&it.result)) {
                Some(operation) => {
                    editor.substitute(instruction, |b| words.source(b, &operation, brief))?
                }
                None => editor.remove(instruction),
            }
        }
        for id in cut.orphans(&module, first_own)? {
            let definition = module.definition(id)?;
            let block = module.bodies()?.block_at(definition.offset);
            let body = block.map_or(0, |it| module.bodies().map_or(0, |all| all.blocks[it].body));
            editor.insert(definition.end().max(body), |b| words.sink(b, id))?;
        }
        inputs = words.inputs;
        editor.count_site()
    })?;
    Ok(code.filter(|_| !cut.gone.is_empty()).map(|code| Specimen { code, inputs }))
}

struct Cut {
    gone: std::collections::BTreeSet<usize>,
    /// What the instructions that stay use.
    needed: FxHashSet<Id>,
}

impl Cut {
    fn plan(module: &Module, sites: &[usize], first_own: Id) -> Result<Self> {
        let mut cut = Self { gone: sites.iter().copied().collect(), needed: FxHashSet::default() };
        // A store that only kept a value alive goes with it.
        let mut lost = FxHashSet::default();
        for instruction in statements(module)? {
            let is_bereft =
                || module.possible_uses(instruction).iter().any(|it| lost.contains(&it.1));
            if is_own(instruction, first_own) && is_bereft() {
                cut.gone.insert(instruction.offset);
            }
            lost.extend(instruction.result().filter(|_| cut.gone.contains(&instruction.offset)));
        }
        let mut read = FxHashSet::default();
        let mut waiting =
            Vec::from_iter(module.functions().filter(|it| !cut.gone.contains(&it.offset)));
        while !waiting.is_empty() {
            for instruction in waiting.drain(..) {
                cut.gone.remove(&instruction.offset);
                cut.needed.extend(module.possible_uses(instruction).iter().map(|it| it.1));
                read.extend(locals_read(module, instruction)?);
            }
            for instruction in cut.gone.iter().map(|&it| module.at(it)) {
                let stays = match module.operation(instruction) {
                    Some(it) => cut.needed.contains(&it.result) && !carries(module, it.type_id)?,
                    None => {
                        local_written(module, instruction)?.is_some_and(|it| read.contains(&it))
                    }
                };
                waiting.extend(stays.then_some(instruction));
            }
        }
        Ok(cut)
    }

    /// The values that only what is gone has used, directly or through a variable.
    fn orphans(&self, module: &Module, first_own: Id) -> Result<Vec<Id>> {
        let (mut orphans, mut unread) = (Vec::new(), FxHashSet::default());
        for instruction in Vec::from_iter(statements(module)?).into_iter().rev() {
            let read = locals_read(module, instruction)?;
            if self.gone.contains(&instruction.offset) {
                let used = module.possible_uses(instruction).into_iter().map(|it| it.1);
                orphans.extend(used.filter(|it| !self.needed.contains(it)));
                unread.extend(read);
            } else if local_written(module, instruction)?.is_some_and(|it| unread.remove(&it)) {
                orphans.push(instruction.take::<2>()?[1]);
            } else {
                read.iter().for_each(|it| _ = unread.remove(it));
            }
        }
        orphans.sort_unstable();
        orphans.dedup();
        orphans.retain(|&id| {
            let origin = module.origin(id).ok().flatten().filter(|_| id < first_own);
            origin.is_some_and(|it| {
                let offset = it.instruction.offset;
                let is_computed =
                    offset > module.functions_offset() && !it.instruction.is(Op::FunctionParameter);
                is_computed
                    && !self.gone.contains(&offset)
                    && carries(module, it.type_id).unwrap_or(false)
            })
        });
        Ok(orphans)
    }
}

pub(super) fn local_written(module: &Module, instruction: Instruction) -> Result<Option<Id>> {
    if instruction.is(Op::Store) {
        module.local_base(instruction.take::<1>()?[0])
    } else {
        Ok(None)
    }
}

fn locals_read(module: &Module, instruction: Instruction) -> Result<Vec<Id>> {
    let mut read = Vec::new();
    if !instruction.is(Op::Store) && Chain::of(instruction).is_none() {
        for (_, id) in module.possible_uses(instruction) {
            read.extend(module.origin(id)?.and_then(|_| module.local_base(id).ok()?));
        }
    }
    Ok(read)
}
