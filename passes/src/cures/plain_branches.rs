//! `plain-branches`: a switch becomes a chain of ifs, and no branch names one block twice.
//!
//! Switches are where compilers' control flow goes wrong: fall-through, a default in the middle, a
//! `continue` inside a case. Lavapipe 20.3 crashes on a condition whose two ways are the same.
//!
//! ```text
//! switch (s) {               do {
//!   case 1: a;                 if (s == 1) { a; }
//!   case 2: b; break;   =>     if (s == 1 || s == 2) { b; break; }
//!   default: c;                c;
//! }                          } while (false);
//! ```
//!
//! The new loop would catch a `break` or `continue` that is meant for one around the switch. So
//! these set a flag and leave the switch, and the flag is tested after it.

mod cases;
mod switch;

use std::collections::{BTreeMap, BTreeSet};

use switch::Switch;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "plain-branches",
    cures: "compilers that crash on a switch or an odd branch, or take the wrong case",
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::Switch, Op::BranchConditional]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    if !editor.module.watched().any(|it| it.is(Op::Switch) || names_one_block_twice(it)) {
        return Ok(());
    }
    editor.in_steps(&[separate_loops, rewrite])
}

/// A case or a merge block is about to get a test, so it must not head a loop.
fn separate_loops(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let tested = BTreeSet::from_iter(switches(flow).flat_map(|header| ends_of(flow, header)));
    tested.into_iter().try_for_each(|block| editor.separate_from_loop(flow, block))
}

fn switches(flow: &Flow) -> impl Iterator<Item = usize> {
    flow.order().iter().copied().filter(|&it| flow.terminator(it).is(Op::Switch))
}

/// A switch's cases and its merge block.
fn ends_of(flow: &Flow, header: usize) -> impl Iterator<Item = usize> {
    flow.successors(header).iter().copied().chain(flow[header].merge)
}

fn names_one_block_twice(it: Instruction) -> bool {
    it.is(Op::BranchConditional)
        && matches!(it.operands(), [_, then, otherwise, ..] if then == otherwise)
}

fn rewrite(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let mut escapes = Escapes::find(flow);
    // These blocks are reached in new ways.
    let mut spilled = escapes.test_flags(editor)?;
    for header in switches(flow) {
        let switch = Switch::read(flow, header)?;
        switch.rewrite(editor, flow)?;
        spilled.extend(ends_of(flow, header).filter(|_| !switch.has_one_way()));
    }
    spilled.into_iter().try_for_each(|block| editor.spill_phis(flow, block))?;

    for (block, words) in flow.bodies.blocks.iter().enumerate() {
        let terminator = flow.terminator(block);
        if terminator.is(Op::Switch) && flow[block].rank.is_none() {
            editor.edit(words.tail..terminator.end(), |b| b.unreachable());
            editor.count_site()?;
        } else if names_one_block_twice(terminator) || escapes.from(block).next().is_some() {
            escapes.rewrite_branch(editor, block)?;
        } else if let Some(merge) = escapes.next_stop(block).filter(|_| terminator.is_kill()) {
            editor.substitute(terminator, |b| b.kill_and_break(terminator, flow.label(merge)));
        }
    }
    Ok(())
}

/// The branches that leave a switch to break from, or continue, the loop around it.
struct Escapes<'a, 'm> {
    flow: &'a Flow<'m>,
    /// By block: the header of the innermost switch around it, unless a loop is nearer.
    switches: Vec<Option<usize>>,
    /// By the block that is escaped to: true while that is under way.
    flags: BTreeMap<usize, Pointer>,
}

impl<'a, 'm> Escapes<'a, 'm> {
    fn find(flow: &'a Flow<'m>) -> Self {
        let mut switches = vec![None; flow.bodies.blocks.len()];
        for &block in flow.order() {
            switches[block] = match flow[block].enclosing {
                Some(header) if flow.terminator(header).is(Op::Switch) => Some(header),
                Some(header) if flow[header].continue_target.is_none() => switches[header],
                _ => None,
            };
        }
        Self { flow, switches, flags: BTreeMap::new() }
    }

    /// The blocks to which `block` escapes.
    fn from(&self, block: usize) -> impl Iterator<Item = usize> {
        let around = self.switches[block].and(self.flow[block].enclosing_loop);
        let ends =
            around.map_or([None; 2], |it| [self.flow[it].merge, self.flow[it].continue_target]);
        self.flow.successors(block).iter().copied().filter(move |&it| ends.contains(&Some(it)))
    }

    /// The next place at which an escape from `block` stops, if it is inside a switch.
    fn next_stop(&self, block: usize) -> Option<usize> {
        self.flow[self.switches[block]?].merge
    }

    /// Adds the tests after each switch. Returns the blocks at which an escape stops or ends.
    fn test_flags(&mut self, editor: &mut Editor) -> Result<BTreeSet<usize>> {
        let flow = self.flow;
        let mut stops = BTreeSet::new();
        for &block in flow.order() {
            for target in self.from(block) {
                let mut stop = self.next_stop(block);
                while let Some(merge) = stop.filter(|&it| stops.insert((it, target))) {
                    stop = self.next_stop(merge);
                }
            }
        }
        for &(merge, target) in &stops {
            let flag = match self.flags.get(&target) {
                Some(&flag) => flag,
                None => editor.local_variable(flow.function_of(target), Type::BOOL)?,
            };
            self.flags.insert(target, flag);
            let next = self.next_stop(merge);
            editor.insert(flow.block(merge).body, |b| {
                let escapes = b.load_value(flag, Type::BOOL);
                if next.is_none() {
                    let no = b.constant(Type::BOOL, 0);
                    b.store(flag, no.id);
                }
                b.leave_if(escapes, flow.label(next.unwrap_or(target)));
            });
        }
        Ok(stops.into_iter().flat_map(<[usize; 2]>::from).collect())
    }

    fn rewrite_branch(&self, editor: &mut Editor, block: usize) -> Result<()> {
        let (flow, terminator) = (self.flow, self.flow.terminator(block));
        let (condition, mut ways): (_, [Id; 2]) = match *terminator.operands() {
            [id, then, otherwise, ..] if then != otherwise => {
                (Some(Value { id, ty: Type::BOOL }), [then, otherwise])
            }
            [_, only, ..] | [only] => (None, [only; 2]),
            [] => return Ok(()),
        };
        let tail = flow.block(block).tail;
        for (target, stop) in self.from(block).zip(self.next_stop(block).into_iter().cycle()) {
            let label = flow.label(target);
            editor.insert(tail, |b| {
                let escapes = match condition {
                    Some(condition) if ways[0] == label => condition,
                    Some(condition) => b.not(condition),
                    None => b.constant(Type::BOOL, 1),
                };
                b.store(self.flags[&target], escapes.id);
            });
            ways = ways.map(|it| if it == label { flow.label(stop) } else { it });
        }

        let selection = flow[block].merge.filter(|_| flow[block].continue_target.is_none());
        match (condition.filter(|_| ways[0] != ways[1]), selection.map(|it| flow.label(it))) {
            (Some(condition), _) => {
                editor.substitute(terminator, |b| b.branch_if(condition, ways[0], ways[1]))
            }
            // Its blocks may still branch to the merge block from anywhere, so the construct stays.
            (None, Some(merge)) if merge != ways[0] => editor.substitute(terminator, |b| {
                let always = b.constant(Type::BOOL, 1);
                b.branch_if(always, ways[0], merge);
            }),
            (None, Some(_)) => editor.edit(tail..terminator.end(), |b| b.branch(ways[0])),
            (None, None) => editor.substitute(terminator, |b| b.branch(ways[0])),
        }
        editor.count_site()
    }
}
