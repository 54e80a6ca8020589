//! `zero-init`: variables start at zero, and undefined values are zero.
//!
//! A shader that reads what it never wrote works wherever that happens to be zero. On the next
//! driver it reads another wave's registers, or the compiler deletes the code that depends on it.
//!
//! ```text
//! %v = OpVariable %ptr Private     =>   %v = OpVariable %ptr Private %null
//! %u = OpUndef %int                =>   %u = OpConstantNull %int
//! %w = OpVariable %ptr Workgroup   =>   each entry point that uses it first calls a function in
//!                                       which the workgroup clears it, and meets at a barrier
//! ```
//!
//! An initializer on a workgroup variable would need a device feature. Stores also serve for types
//! that have no null constant. The outputs of tessellation-control and mesh shaders stay as they
//! are, because invocations share them.

mod body;
mod cases;
mod entry;
mod layout;
mod stores;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, StorageClass};

use super::{Pass, Symptom};
use crate::Stage;
use crate::engine::{Builder, Editor, Id, Instruction, Module, Op, Result, Section, Watch};
use body::Body;
use layout::Layouts;
use stores::{Budget, Pointer};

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
    let layouts = Layouts::of(editor.module)?;
    let mut budget = Budget::default();
    let globals = initialize_globals(editor, &layouts)?;
    let bodies = Body::all(editor.module);
    for body in &bodies {
        initialize_locals(editor, &layouts, body, &mut budget)?;
    }
    entry::clear_globals(editor, &bodies, &globals, &mut budget)
}

/// Returns the variables that an initializer cannot serve.
fn initialize_globals<'l>(
    editor: &mut Editor,
    layouts: &'l Layouts,
) -> Result<FxHashMap<Id, Pointer<'l>>> {
    let module = editor.module;
    let outputs = own_outputs(module)?;
    let mut nulls = FxHashMap::default();
    let mut left = FxHashMap::default();
    for instruction in module.globals() {
        if let Some(operands) = nullable_undef(instruction, layouts) {
            editor.substitute(instruction, |b| b.instruction(Op::ConstantNull, &operands));
            editor.count_site()?;
        }
        let Some(variable) = Pointer::uninitialized(module, instruction, layouts)? else {
            continue;
        };
        match variable.class {
            StorageClass::Private | StorageClass::Workgroup => {}
            StorageClass::Output if outputs.contains(&variable.id) => {}
            _ => continue,
        }
        if variable.class == StorageClass::Workgroup || !variable.layout.nullable {
            left.insert(variable.id, variable);
            continue;
        }
        editor.substitute(instruction, |b| {
            // The editor would declare the constant too late: after the variable.
            let ty = variable.layout.id;
            let null = *nulls.entry(ty).or_insert_with(|| b.emit_id(Op::ConstantNull, ty, &[]));
            append_operand(b, instruction, null);
        });
        editor.count_site()?;
    }
    Ok(left)
}

fn initialize_locals(
    editor: &mut Editor,
    layouts: &Layouts,
    body: &Body,
    budget: &mut Budget,
) -> Result<()> {
    let module = editor.module;
    for instruction in body.instructions(module) {
        if let Some(operands) = nullable_undef(instruction, layouts) {
            editor.remove(instruction);
            editor.add(Section::Declarations, Op::ConstantNull, &[&operands]);
        } else if let Some(variable) = Pointer::uninitialized(module, instruction, layouts)? {
            if variable.layout.nullable {
                let null = editor.declare(Op::ConstantNull, &[variable.layout.id]);
                editor.substitute(instruction, |b| append_operand(b, instruction, null));
            } else {
                budget.spend(variable.layout.size)?;
                let argument = (variable.type_id, variable.id);
                body.start_with_call(editor, &[argument], |b, parameters| {
                    stores::clear(b, Pointer { id: parameters[0], ..variable }, None, &[]);
                });
            }
        } else {
            continue;
        }
        editor.count_site()?;
    }
    Ok(())
}

/// The type and id of an `OpUndef` that a null constant can stand for.
fn nullable_undef(instruction: Instruction, layouts: &Layouts) -> Option<[Id; 2]> {
    let operands @ [ty, _] = instruction.take().ok().filter(|_| instruction.is(Op::Undef))?;
    layouts.get(ty)?.nullable.then_some(operands)
}

/// The interface variables that have a Location, and that no invocation shares with another.
fn own_outputs(module: &Module) -> Result<FxHashSet<Id>> {
    let located: FxHashSet<Id> =
        module.decorations(Decoration::Location).keys().map(|&(id, _)| id).collect();
    let (mut own, mut shared) = (FxHashSet::default(), FxHashSet::<Id>::default());
    for entry in module.entries()? {
        match Stage::of(entry.model) {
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

/// Emits `instruction` with one more operand.
fn append_operand(b: &mut Builder, instruction: Instruction, operand: Id) {
    if let Some(op) = instruction.op() {
        b.instruction(op, &[instruction.operands(), &[operand]].concat());
    }
}
