//! `spill`: a value that leaves a loop goes through memory.
//!
//! Lavapipe 22.3 overwrites a value that was loaded in a loop, for the invocations that have left it.
//! The memory is an array, at an index that [no compiler knows](super::opaque) to be 0.

use super::opaque::declare_power;
use crate::case::{local, workgroup_array};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "spill",
    cures: "values that are wrong once they have left a loop",
    is_general: true,
    symptom: Symptom::Compiler,
    settles: false,
    watches: Watch::ops(&[Op::LoopMerge]),
    run: |editor| editor.in_steps(&[spill_exit_phis, carry_out_of_loops, index_variables]),
    cases,
    ..Pass::EXACT
};

impl Pass {
    pub const SPILL: &'static Self = &PASS;
}

fn spill_exit_phis(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let is_exit =
        |&&it: &&usize| flow[it].merges.is_some_and(|it| flow[it].continue_target.is_some());
    flow.order().iter().filter(is_exit).try_for_each(|&it| editor.spill_phis(flow, it))
}

/// Whether `block` is in the loop that `header` heads.
pub(super) fn is_in_loop(flow: &Flow, header: usize, block: usize) -> bool {
    let end = flow[header].merge.and_then(|it| flow[it].rank);
    (flow[header].rank..end).contains(&flow[block].rank)
}

/// Afterwards, a loop's values reach the code outside it only through variables.
pub(super) fn carry_out_of_loops(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let (module, mut variables) = (flow.module, FxHashMap::default());
    for &block in flow.order() {
        for user in module.within(flow.block(block).start..flow.block(block).end) {
            let mut operands = user.operands().to_vec();
            for (place, id) in module.possible_uses(user) {
                let parent = operands.get(place + 1).filter(|_| user.is(Op::Phi));
                let wanted = parent.and_then(|&it| flow.labelled(it)).unwrap_or(block);
                let Some(made) = module.origin(id)? else { continue };
                let home = flow.bodies.block_at(made.instruction.offset);
                let Some((home, header)) = home.and_then(|it| Some((it, flow.loop_of(it)?))) else {
                    continue;
                };
                if is_in_loop(flow, header, wanted) || flow[wanted].rank.is_none() {
                    continue;
                }
                let variable = match variables.get(&id) {
                    Some(&known) => known,
                    None => {
                        let variable = editor.local_for(flow.function_of(home), made.type_id)?;
                        let after = made.instruction.end().max(flow.block(home).body);
                        variable
                            .into_iter()
                            .for_each(|it| editor.insert(after, |b| b.store(it, id)));
                        *variables.entry(id).or_insert(variable)
                    }
                };
                let tail = flow.block(wanted).tail;
                let at = if user.is(Op::Phi) { tail } else { user.offset.min(tail) };
                operands[place] = variable.map_or(id, |it| editor.insert(at, |b| b.load(it)));
            }
            if operands != user.operands() {
                editor.substitute(user, |b| b.like(user, &operands));
            }
        }
    }
    Ok(())
}

/// Each variable that is written in a loop and read outside it becomes an element of an array.
fn index_variables(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let (module, mut accesses) = (flow.module, FxHashMap::<Id, Vec<_>>::default());
    for &block in flow.order() {
        for access in module.within(flow.block(block).body..flow.block(block).tail) {
            let place = if access.is(Op::Store) { 0 } else { 2 };
            if (access.is(Op::Store) || access.is(Op::Load))
                && let Some(&pointer) = access.operands().get(place)
            {
                accesses
                    .entry(module.base(pointer)?)
                    .or_default()
                    .push((access.is(Op::Store), block));
            }
        }
    }
    let leaves_a_loop = |id: Id| {
        let all = accesses.get(&id).map_or(&[][..], Vec::as_slice);
        let mut loops = all.iter().filter(|it| it.0).filter_map(|it| flow.loop_of(it.1));
        loops.any(|header| all.iter().any(|it| !it.0 && !is_in_loop(flow, header, it.1)))
    };
    let variables =
        module.declarations().chain(module.functions()).filter(|it| it.is(Op::Variable));
    let mut spilt = FxHashMap::default();
    for variable in variables.filter(|it| it.result().is_some_and(leaves_a_loop)) {
        let id = variable.take::<2>()?[1];
        let pointer =
            module.pointer(id)?.filter(|_| module.local_base(id).is_ok_and(|it| it.is_some()));
        if let Some(pointer) = pointer.filter(|it| {
            module
                .contents(it.pointee)
                .is_ok_and(|it| it.is_some_and(|it| it.has_cheap_null() && !it.laid_out))
        }) {
            spilt.insert(id, (variable, pointer));
        }
    }
    let uses = module.uses(|id| spilt.contains_key(&id));
    let is_access =
        |it: &Instruction| it.is(Op::Load) || it.is(Op::Store) || it.is(Op::AccessChain);
    uses.iter().filter(|it| !is_access(&it.0)).for_each(|it| _ = spilt.remove(&it.1));
    if spilt.is_empty() {
        return Ok(());
    }

    let (power, mut arrays) = (declare_power(editor)?, FxHashMap::default());
    for (user, id) in uses {
        let Some(&(variable, pointer)) = spilt.get(&id) else { continue };
        let array = match arrays.get(&id) {
            Some(&known) => known,
            None => *arrays.entry(id).or_insert(array_for(editor, flow, variable, pointer)?),
        };
        editor.substitute(user, |b| {
            let power = b.load_value(power, Type::U32);
            // No compiler may see that a load outside a loop has the index of a store.
            let is_looped =
                flow.bodies.block_at(user.offset).and_then(|it| flow.loop_of(it)).is_some();
            let may_store = user.is(Op::Store) || user.is(Op::AccessChain) && is_looped;
            let bit = b.shr(power, if may_store { 3 } else { 4 });
            let index = b.and(bit, 1);
            let element = b.part(array, index, pointer.pointee).id;
            b.copy(user, |it| if it == id { element } else { it })
        })?;
    }
    Ok(())
}

fn array_for(
    editor: &mut Editor,
    flow: &Flow,
    variable: Instruction,
    pointer: Pointer,
) -> Result<Pointer> {
    let uint = editor.type_id(Type::U32);
    let two = editor.declare(Op::Constant, &[uint, 2]);
    let pointee = editor.declare_new(Op::TypeArray, &[pointer.pointee, two]);
    let initial = match variable.operands().get(3) {
        Some(&given) if flow.module.definition(given)?.is_spec_constant() => {
            editor.declare_new(Op::SpecConstantComposite, &[pointee, given, given])
        }
        Some(&given) => editor.declare(Op::ConstantComposite, &[pointee, given, given]),
        None => editor.declare(Op::ConstantNull, &[pointee]),
    };
    editor.count_site()?;
    let Some(function) = flow.bodies.function_at(variable.offset) else {
        return editor.private_holding(pointee, initial);
    };
    let (class, id) = (pointer.class as u32, editor.fresh_id());
    let ty = editor.declare(Op::TypePointer, &[class, pointee]);
    editor.add_local(
        &flow.bodies.functions[function],
        Op::Variable,
        &[&[ty, id, class, initial]],
    )?;
    Ok(Pointer { id, pointee, ..pointer })
}

/// Each invocation searches a table, where `i` is at `i`, for the first entry that reaches `x`.
fn cases() -> Vec<Case> {
    let emit = |b: &mut Builder, [x]: [Value; 1]| {
        let ((table, own), uint) = (workgroup_array(b, Type::U32), b.editor.type_id(Type::U32));
        let place = b.part(table, own, uint);
        b.store(place, own.id);
        b.barrier(Scope::Workgroup);
        [b.gather(x.ty.lanes, |b, lane| {
            let (goal, zero, [latch, merge]) =
                (b.lane(x, lane), b.constant(Type::U32, 0), b.editor.fresh_ids());
            let (counter, header) = (local(b, zero), b.split());
            b.instruction(Op::LoopMerge, &[merge, latch, 0]);
            b.go_on_in(latch);
            let index = b.load_value(counter, Type::U32);
            let (place, next) = (b.part(table, index, uint), b.iadd(index, 1));
            b.store(counter, next.id);
            let found = b.load_value(place, Type::U32);
            let is_short = b.ult(found, goal);
            b.branch_if(is_short, header, merge);
            b.label(merge);
            found
        })]
    };
    let (fault, name) = ("a load whose value leaves its loop", "search".into());
    vec![Case::new(fault, name, [Input::within(Type::U32, 0..=63)], [Type::U32], emit, |[x]| {
        Some([x])
    })]
}
