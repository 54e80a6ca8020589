//! Clearing global variables at the start of each entry point that uses them.

use std::collections::BTreeMap;

use super::stores::{Budget, Team, clear, clear_alone};
use crate::prelude::*;

pub(super) fn clear_globals(
    editor: &mut Editor,
    variables: &FxHashMap<Id, Pointer>,
    budget: &mut Budget,
) -> Result<()> {
    if variables.is_empty() {
        return Ok(());
    }
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    let mut by_function = BTreeMap::<usize, Vec<Entry>>::new();
    for entry in module.entries()? {
        by_function.entry(bodies.function(entry.function)?).or_default().push(entry);
    }
    let roots: Vec<usize> = by_function.keys().copied().collect();
    let mut workgroups = Workgroups {
        index: Rank::of(module, BuiltIn::LocalInvocationIndex),
        sizes: Sizes::of(module)?,
    };
    // Touching a variable that an entry point does not use would cost it shared memory.
    let used = module.used_by(&roots, variables.keys().copied())?;
    for ((function, entries), mut used) in by_function.into_iter().zip(used) {
        // An output is read by the next stage, even if nothing here names it.
        let is_output =
            |id: &&Id| variables.get(id).is_some_and(|it| it.class == StorageClass::Output);
        used.extend(entries.iter().flat_map(|it| it.interface).filter(is_output));
        used.sort_unstable();
        used.dedup();
        let (shared, own): (Vec<Pointer>, Vec<Pointer>) =
            used.iter().map(|id| variables[id]).partition(|it| it.class == StorageClass::Workgroup);
        for &variable in shared.iter().chain(&own) {
            budget.spend(module, variable)?;
            editor.count_site()?;
        }
        if !used.is_empty() {
            editor.insert(bodies.functions[function].first_statement, |b| {
                own.iter().try_for_each(|&variable| clear_alone(b, variable))?;
                workgroups.clear(b, &entries, &shared)
            })?;
        }
    }
    Ok(())
}

struct Workgroups {
    index: Rank,
    sizes: Sizes,
}

impl Workgroups {
    /// For `entries`, which all start at one function.
    fn clear(&mut self, b: &mut Builder, entries: &[Entry], variables: &[Pointer]) -> Result<()> {
        let ([entry, ..], [_, ..]) = (entries, variables) else { return Ok(()) };
        let (variable, ty) = self.index.variable(b.editor, entries)?;
        let index = b.emit(Op::Load, ty, &[variable]);
        let team = Team { index: b.as_unsigned(index), size: self.size(b, entry)? };
        // Blocks overlap, so that clearing two at once would be a race.
        let has_blocks = b.editor.module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR);
        for at_once in variables.chunks(if has_blocks { 1 } else { variables.len() }) {
            for &variable in at_once {
                clear(b, variable, Some(team), LoopControl::NONE)?;
            }
            b.barrier(Scope::Workgroup);
        }
        Ok(())
    }

    fn size(&self, b: &mut Builder, entry: &Entry) -> Result<Value> {
        let module = b.editor.module;
        let sides = match self.sizes.at(entry)? {
            Size::Literals([x, y, z]) => {
                return Ok(b.constant(Type::U32, x.wrapping_mul(y).wrapping_mul(z).into()));
            }
            Size::Constants([x, y, z]) => [module.int(x)?, module.int(y)?, module.int(z)?],
            Size::BuiltIn(id) => {
                let size = module.int(id)?;
                [0, 1, 2].map(|lane| b.lane(size, lane))
            }
        };
        let [x, y, z] = sides.map(|side| b.uconvert(side, Type::U32));
        let area = b.imul(x, y);
        Ok(b.imul(area, z))
    }
}
