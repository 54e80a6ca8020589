//! Turns small variables into values, as a driver would.
//!
//! A front end passes everything through variables. Without them, what is known of a value reaches
//! its uses, and its tags need no variables of their own. One that may be read unwritten stays.

use super::loops::has_endless;
use super::written::{self, Part};
use crate::prelude::*;

pub(super) fn promote(editor: &mut Editor) -> Result<()> {
    let (module, flow) = (editor.module, &Flow::of(editor.module)?);
    let [entry] = module.entries()?[..] else { return Ok(()) };
    let function = flow.bodies.function(entry.function)?;
    let Some(&first) = flow.order_of(function).first().filter(|&&it| !has_endless(flow, it)) else {
        return Ok(());
    };
    let parts = promotable(flow, flow.block(first).function)?;
    let mut values = Values::new(flow, function);

    // A phi may need what a later block stores, so each store's value has its id beforehand.
    let mut accesses = Vec::new();
    for (user, pointer) in module.uses(|id| parts.contains_key(&id)) {
        let (part, block) = (&parts[&pointer], flow.bodies.block_at(user.offset).unwrap_or(first));
        let stored = match user.op() {
            Some(Op::Load) => None,
            Some(Op::Store) if part.path.is_empty() => Some(user.take::<2>()?[1]),
            Some(Op::Store) => Some(editor.fresh_id()),
            _ => {
                editor.remove(user);
                continue;
            }
        };
        let earlier = values.stored.get(&(part.variable, block)).copied();
        stored.into_iter().for_each(|value| values.store(part.variable, block, value));
        accesses.push((user, part, block, earlier, stored));
    }
    for (user, Part { variable, path, .. }, block, earlier, stored) in accesses {
        if stored.is_some() && path.is_empty() {
            editor.remove(user);
            continue;
        }
        let whole = earlier.map_or_else(|| values.at_start(editor, *variable, block), Ok)?;
        let (ty, [x, y]) = (module.pointee(*variable)?.unwrap_or_default(), user.take()?);
        editor.substitute(user, |b| match stored {
            Some(id) => {
                b.instruction(Op::CompositeInsert, &[&[ty, id, y, whole], &path[..]].concat())
            }
            None if path.is_empty() => b.instruction(Op::CopyObject, &[x, y, whole]),
            None => b.instruction(Op::CompositeExtract, &[&[x, y, whole], &path[..]].concat()),
        });
    }
    values.add_phis(editor)?;

    // Private ones stay declared, since an entry point may list them.
    let is_gone = |id| {
        let is_local = |it: Instruction| it.offset >= module.functions_offset();
        parts.contains_key(&id) && module.definition(id).is_ok_and(is_local)
    };
    let variables = module.functions().filter(|it| it.is(Op::Variable));
    variables.filter(|it| it.result().is_some_and(is_gone)).for_each(|it| editor.remove(it));
    editor.forget(is_gone);
    Ok(())
}

/// The pointers into the variables that `function` alone uses, by constant indices, and writes
/// before it reads them.
fn promotable(flow: &Flow, function: usize) -> Result<FxHashMap<Id, Part>> {
    let (module, mut parts) = (flow.module, written::parts(flow)?);
    let sure = written::sure_loads(flow, &FxHashSet::default())?;
    // A driver may keep such a variable in fewer bits.
    let mut staying = module.decorated_with(Decoration::RelaxedPrecision);
    for (user, pointer) in module.uses(|id| parts.contains_key(&id)) {
        let block = flow.bodies.block_at(user.offset).filter(|&it| flow[it].reachable);
        let is_plain = match (user.op(), user.operands()) {
            (Some(Op::Load), &[_, result, ..]) => sure.contains(&result),
            (Some(Op::Store), &[_, value, ..]) => value != pointer,
            _ => user.result().and_then(|it| parts.get(&it)).is_some_and(|it| it.is_exact),
        };
        if !is_plain || block.is_none_or(|it| flow.block(it).function != function) {
            staying.insert(parts[&pointer].variable);
        }
    }
    for (&id, _) in parts.iter().filter(|(id, part)| **id == part.variable) {
        let is_foreign =
            flow.bodies.function_at(module.definition(id)?.offset).is_some_and(|it| it != function);
        staying.extend((is_foreign || written::scalars(module, id)?.is_none()).then_some(id));
    }
    parts.retain(|_, part| !staying.contains(&part.variable));
    Ok(parts)
}

/// What the variables hold where. Phis are made only as loads need them.
struct Values<'a> {
    flow: &'a Flow<'a>,
    /// By block: where what it dominates ends.
    frontiers: FxHashMap<usize, Vec<usize>>,
    /// By variable and block: the last value that is stored there,
    stored: FxHashMap<(Id, usize), Id>,
    /// the one at its start, where that has been asked for,
    starting: FxHashMap<(Id, usize), Id>,
    /// and whether different ones meet there.
    meeting: FxHashSet<(Id, usize)>,
    /// Those of `meeting` whose phis have an id, and are still to be written.
    pending: Vec<(Id, usize)>,
}

impl<'a> Values<'a> {
    fn new(flow: &'a Flow<'a>, function: usize) -> Self {
        let mut frontiers = FxHashMap::<usize, Vec<usize>>::default();
        for &block in flow.order_of(function) {
            for &(mut above) in flow.predecessors(block).iter().filter(|&&it| flow[it].reachable) {
                while above != flow.dominator(block) {
                    let frontier = frontiers.entry(above).or_default();
                    if frontier.last() == Some(&block) {
                        break;
                    }
                    frontier.push(block);
                    above = flow.dominator(above);
                }
            }
        }
        let (stored, starting, meeting, pending) = Default::default();
        Self { flow, frontiers, stored, starting, meeting, pending }
    }

    fn store(&mut self, variable: Id, block: usize, value: Id) {
        self.stored.insert((variable, block), value);
        let mut waiting = vec![block];
        while let Some(block) = waiting.pop() {
            let frontier = self.frontiers.get(&block).into_iter().flatten();
            waiting.extend(frontier.filter(|&&it| self.meeting.insert((variable, it))));
        }
    }

    fn at_start(&mut self, editor: &mut Editor, variable: Id, asked: usize) -> Result<Id> {
        let mut block = asked;
        let value = loop {
            let above = self.flow.dominator(block);
            if let Some(&known) = self.starting.get(&(variable, block)) {
                break known;
            } else if self.meeting.contains(&(variable, block)) {
                self.pending.push((variable, block));
                break *self.starting.entry((variable, block)).or_insert(editor.fresh_id());
            } else if above == block {
                // Without an initializer, no load reads this.
                let (module, given) = (editor.module, editor.module.definition(variable)?);
                let ty = module.pointee(variable)?.unwrap_or_default();
                break given
                    .operands()
                    .get(3)
                    .copied()
                    .unwrap_or_else(|| editor.declare(Op::ConstantNull, &[ty]));
            } else if let Some(&stored) = self.stored.get(&(variable, above)) {
                break stored;
            }
            block = above;
        };
        self.starting.insert((variable, asked), value);
        Ok(value)
    }

    fn add_phis(&mut self, editor: &mut Editor) -> Result<()> {
        let (flow, module) = (self.flow, editor.module);
        while let Some((variable, block)) = self.pending.pop() {
            let ty = module.pointee(variable)?.unwrap_or_default();
            let mut operands = vec![ty, self.starting[&(variable, block)]];
            for &parent in flow.predecessors(block) {
                let stored = self.stored.get(&(variable, parent)).copied();
                let value = stored.map_or_else(|| self.at_start(editor, variable, parent), Ok)?;
                operands.extend([value, flow.label(parent)]);
            }
            let after_label = module.at(flow.block(block).start).end();
            editor.insert(after_label, |b| b.instruction(Op::Phi, &operands));
        }
        Ok(())
    }
}
