//! `zero-init`: variables start at zero, and undefined values are zero.
//!
//! A shader that reads what it never wrote works wherever that happens to be zero. On the next
//! driver it reads another wave's registers, or the compiler deletes the code that depends on it.
//!
//! ```text
//! %v = OpVariable %ptr Private     =>   %v = OpVariable %ptr Private %null
//! %u = OpUndef %int                =>   %u = OpConstantNull %int
//! %w = OpVariable %ptr Workgroup   =>   in each entry point that uses it, the workgroup first
//!                                       clears it and meets at a barrier
//! ```
//!
//! An initializer on a workgroup variable would need a device feature. Stores also serve for types
//! that have no null constant, or too costly a one. The outputs of tessellation-control and mesh
//! shaders stay as they are, because invocations share them.

mod cases;
mod entry;
mod stores;

use stores::Budget;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "zero-init",
    cures: "garbage, flicker and hangs from variables and outputs that are read before any write",
    symptom: Symptom::Garbage,
    settles: false,
    watches: Watch::ops(&[Op::Variable, Op::UntypedVariableKHR, Op::Undef]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let mut budget = Budget::default();
    let globals = initialize_globals(editor)?;
    let module = editor.module;
    let bodies = module.bodies()?;
    for instruction in module.watched() {
        if let Some(function) = bodies.function_at(instruction.offset) {
            initialize_local(editor, &bodies.functions[function], instruction, &mut budget)?;
        }
    }
    entry::clear_globals(editor, &globals, &mut budget)
}

/// Returns the variables that an initializer cannot serve.
fn initialize_globals(editor: &mut Editor) -> Result<FxHashMap<Id, Pointer>> {
    let module = editor.module;
    let outputs = own_outputs(module)?;
    let mut nulls = FxHashMap::default();
    let mut left = FxHashMap::default();
    for instruction in module.globals() {
        if let Some(operands) = nullable_undef(module, instruction)? {
            editor.rewrite(instruction, |b| b.instruction(Op::ConstantNull, &operands))?;
        }
        let Some((variable, contents)) = uninitialized(module, instruction)? else { continue };
        match variable.class {
            StorageClass::Private | StorageClass::Workgroup => {}
            StorageClass::Output if outputs.contains(&variable.id) => {}
            _ => continue,
        }
        if variable.class == StorageClass::Workgroup || !contents.has_cheap_null() {
            left.insert(variable.id, variable);
            continue;
        }
        editor.rewrite(instruction, |b| {
            // The editor would declare the constant too late: after the variable.
            let ty = variable.pointee;
            let null = *nulls.entry(ty).or_insert_with(|| b.emit_id(Op::ConstantNull, ty, &[]));
            b.like(instruction, &[instruction.operands(), &[null]].concat());
        })?;
    }
    Ok(left)
}

fn initialize_local(
    editor: &mut Editor,
    function: &Function,
    instruction: Instruction,
    budget: &mut Budget,
) -> Result<()> {
    let module = editor.module;
    if let Some(operands) = nullable_undef(module, instruction)? {
        editor.remove(instruction);
        editor.add(Section::Declarations, Op::ConstantNull, &[&operands]);
        return editor.count_site();
    }
    let Some((variable, contents)) = uninitialized(module, instruction)? else { return Ok(()) };
    if contents.has_cheap_null() {
        let null = editor.declare(Op::ConstantNull, &[variable.pointee]);
        let operands = [instruction.operands(), &[null]].concat();
        editor.substitute(instruction, |b| b.like(instruction, &operands));
    } else {
        budget.spend(module, variable)?;
        let start = function.first_statement.max(instruction.end());
        editor.insert(start, |b| stores::clear_alone(b, variable))?;
    }
    editor.count_site()
}

/// The variable that `instruction` declares, if it has no initializer and something to clear.
fn uninitialized(module: &Module, instruction: Instruction) -> Result<Option<(Pointer, Contents)>> {
    let ((Some(Op::Variable), &[_, id, _]) | (Some(Op::UntypedVariableKHR), &[_, id, _, _])) =
        (instruction.op(), instruction.operands())
    else {
        return Ok(None);
    };
    let Some(variable) = module.pointer(id)? else { return Ok(None) };
    Ok(module.contents(variable.pointee)?.map(|contents| (variable, contents)))
}

/// The type and id of an `OpUndef` that a null constant can stand for.
fn nullable_undef(module: &Module, instruction: Instruction) -> Result<Option<[Id; 2]>> {
    if !instruction.is(Op::Undef) {
        return Ok(None);
    }
    let operands @ [ty, _] = instruction.take()?;
    Ok(module.contents(ty)?.is_some_and(Contents::has_cheap_null).then_some(operands))
}

/// The interface variables that have a Location, and that no invocation shares with another.
fn own_outputs(module: &Module) -> Result<FxHashSet<Id>> {
    let located: FxHashSet<Id> =
        module.decorations(Decoration::Location).keys().map(|&(id, _)| id).collect();
    let (mut own, mut shared) = (FxHashSet::default(), FxHashSet::<Id>::default());
    for entry in module.entries()? {
        match entry.stage {
            Stage::Vertex | Stage::TessellationEvaluation | Stage::Geometry | Stage::Fragment => {
                for &id in entry.interface {
                    // A block may have its locations on its members.
                    if located.contains(&id)
                        || module.pointee(id)?.is_some_and(|block| located.contains(&block))
                    {
                        own.insert(id);
                    }
                }
            }
            _ => shared.extend(entry.interface),
        }
    }
    own.retain(|id| !shared.contains(id));
    Ok(own)
}
