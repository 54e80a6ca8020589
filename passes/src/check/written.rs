//! Finds the loads of variables that every path has written, which need no test.

use std::collections::hash_map::Entry;

use crate::leaves::leaves;
use crate::prelude::*;

/// Where a pointer leads in one of the invocation's own variables.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) variable: Id,
    /// Its indices, as far as they are constants that stay inside.
    pub(super) path: Vec<u32>,
    /// Whether that is all of them.
    pub(super) is_exact: bool,
}

/// By pointer.
pub(super) fn parts(flow: &Flow) -> Result<FxHashMap<Id, Part>> {
    let (module, mut parts) = (flow.module, FxHashMap::<Id, Part>::default());
    for instruction in module.declarations().chain(module.functions()) {
        let Some(id) = instruction.result() else { continue };
        if instruction.is(Op::Variable) && module.local_base(id)?.is_some() {
            parts.insert(id, Part { variable: id, path: Vec::new(), is_exact: true });
        } else if let Some(chain) = Chain::of(instruction)
            && let Some(mut part) = parts.get(&chain.base).cloned()
        {
            part.is_exact &=
                instruction.is(Op::AccessChain) || instruction.is(Op::InBoundsAccessChain);
            chain.each_step(module, |place, _, form| {
                let length = match (Length::of(module, form)?, form) {
                    (Some(Length::Known(length)), _) => length,
                    (_, Form::Struct(members)) => members.len() as u64,
                    _ => 0,
                };
                let index = module.literal(instruction.operands()[place])?;
                let index = index.filter(|&it| part.is_exact && it < length);
                part.is_exact = index.is_some();
                part.path.extend(index.map(|it| it as u32));
                Ok(())
            })?;
            parts.insert(id, part);
        }
    }
    Ok(parts)
}

/// The path of each scalar in a variable, if it has nothing else, and a word has a bit for each.
pub(super) fn scalars(module: &Module, variable: Id) -> Result<Option<Vec<Vec<u32>>>> {
    let Some(ty) = module.pointee(variable)? else { return Ok(None) };
    let count = module.contents(ty)?.filter(|it| it.nullable).and_then(|it| it.scalars);
    let Some(count @ 1..=64) = count else { return Ok(None) };
    let mut paths = Vec::new();
    for leaf in leaves(module, ty)?.unwrap_or_default() {
        paths.extend((0..leaf.ty.lanes).map(|lane| [&leaf.path[..], &[lane.into()]].concat()));
    }
    Ok((paths.len() as u64 == count).then_some(paths))
}

/// What happens to some bits of a word. Each stands for a scalar, or for all of a large variable.
struct Event {
    bits: u64,
    /// Its result. Otherwise they are written.
    load: Option<Id>,
}

/// Their results. Storing one of the `partial` values leaves some lanes as they were.
pub(super) fn sure_loads(flow: &Flow, partial: &FxHashSet<Id>) -> Result<FxHashSet<Id>> {
    let (module, parts) = (flow.module, parts(flow)?);
    // For each word, its events in order, each with the rank of its block.
    let (mut words, mut places, mut taken) = (Vec::new(), FxHashMap::default(), u64::BITS as usize);
    for (rank, &block) in flow.order().iter().enumerate() {
        for instruction in module.within(flow.block(block).body..flow.block(block).tail) {
            let (pointer, load) = match (instruction.op(), instruction.operands()) {
                (Some(Op::Store), &[id, value, ..]) if !partial.contains(&value) => (id, None),
                (Some(Op::Load), &[_, result, id, ..]) => (id, Some(result)),
                _ => continue,
            };
            let Some(part) = parts.get(&pointer) else { continue };
            if let Entry::Vacant(place) = places.entry(part.variable) {
                let scalars = scalars(module, part.variable)?;
                let count = scalars.as_ref().map_or(1, Vec::len);
                if taken + count > u64::BITS as usize {
                    words.push(Vec::new());
                    taken = 0;
                }
                place.insert((words.len() - 1, taken, scalars));
                taken += count;
            }
            let (word, first, scalars) = &places[&part.variable];
            let bits = match scalars {
                _ if module.definition(part.variable)?.operands().len() > 3 => 0,
                _ if load.is_none() && !part.is_exact => 0,
                Some(all) => all
                    .iter()
                    .rfold(0, |bits, it| bits << 1 | u64::from(it.starts_with(&part.path))),
                None => (load.is_some() || part.path.is_empty()).into(),
            };
            words[*word].push((rank, Event { bits: bits << first, load }));
        }
    }

    // Nothing is ever unwritten again, so back edges add nothing.
    let (mut sure, mut at_end) = (FxHashSet::default(), vec![0_u64; flow.bodies.blocks.len()]);
    for events in words {
        let mut events = events.into_iter().peekable();
        for (rank, &block) in flow.order().iter().enumerate() {
            let entries = flow.entries(block).map(|it| at_end[it]);
            let mut written = entries.reduce(|x, y| x & y).unwrap_or(0);
            while let Some((_, Event { bits, load })) = events.next_if(|it| it.0 == rank) {
                match load {
                    None => written |= bits,
                    Some(result) => sure.extend((written & bits == bits).then_some(result)),
                }
            }
            at_end[block] = written;
        }
    }
    Ok(sure)
}
