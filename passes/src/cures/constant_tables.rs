//! `constant-tables`: a local array that only ever holds one constant becomes a global one.
//!
//! To index a constant table, glslang copies it into a fresh variable at each read. Lavapipe 22.3
//! takes seconds to compile a few such reads, and mobile drivers really make the copies.
//!
//! ```text
//! %v = OpVariable %ptr Function                 %t = OpVariable %ptr Private %table
//! OpStore %v %table                        =>
//! %p = OpAccessChain %to_uint %v %i             %p = OpAccessChain %to_uint %t %i
//! ```

use std::collections::BTreeMap;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "constant-tables",
    cures: "slow compiles and slow shaders that copy a constant table at each read",
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::Variable]),
    run,
    ..Pass::EXACT
};

#[derive(Default)]
struct Table<'m> {
    constant: Option<Id>,
    is_spoilt: bool,
    /// Its declaration, its stores and what describes it.
    needless: Vec<Instruction<'m>>,
    /// Loads and access chains.
    reads: Vec<Instruction<'m>>,
}

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let (mut globals, mut gone) = (FxHashMap::default(), ById::of(module));
    for (variable, table) in tables(module)? {
        let Some(constant) = table.constant.filter(|_| !table.is_spoilt) else { continue };
        let global = match globals.get(&constant) {
            Some(&global) => global,
            None => editor.private_holding(module.type_id_of(constant)?, constant)?.id,
        };
        globals.insert(constant, global);
        for instruction in table.needless {
            instruction.result().map(|id| gone.set(id, true));
            editor.remove(instruction);
        }
        for read in table.reads {
            let mut operands = read.operands().to_vec();
            if let (false, Some(pointee)) = (read.is(Op::Load), module.pointee(operands[1])?) {
                operands[0] =
                    editor.declare(Op::TypePointer, &[StorageClass::Private as u32, pointee]);
            }
            if operands[2] == variable {
                operands[2] = global;
            }
            editor.substitute(read, |b| b.like(read, &operands));
        }
        editor.count_site()?;
    }
    if !globals.is_empty() {
        editor.forget(|id| gone.get(id));
    }
    Ok(())
}

/// By variable: what is done with each local array.
fn tables<'m>(module: &Module<'m>) -> Result<BTreeMap<Id, Table<'m>>> {
    use Op::*;
    let mut tables = BTreeMap::new();
    // The variable behind each pointer.
    let mut owners = ById::of(module);
    for variable in module.operations().filter(|it| it.instruction.is(Variable)) {
        if let Some(Form::Array { .. }) =
            module.pointee(variable.result)?.map(|it| module.form(it)).transpose()?
        {
            let (constant, needless) =
                (variable.arguments.get(1).copied(), vec![variable.instruction]);
            tables.insert(variable.result, Table { constant, needless, ..Table::default() });
            owners.set(variable.result, variable.result);
        }
    }
    if tables.is_empty() {
        return Ok(tables);
    }
    let mut offset = module.functions_offset();
    while let Some(instruction) = module.next_mention(offset, |it| owners.get(it) != 0) {
        offset = instruction.end();
        for (place, pointer) in module.possible_uses(instruction) {
            let Some(table) = tables.get_mut(&owners.get(pointer)) else { continue };
            match (instruction.op(), instruction.operands()) {
                (Some(Load), _) if place == 2 => table.reads.push(instruction),
                (Some(AccessChain | InBoundsAccessChain), &[_, result, ..]) if place == 2 => {
                    owners.set(result, owners.get(pointer));
                    table.reads.push(instruction);
                }
                (Some(Store), &[_, value, ..])
                    if owners.get(pointer) == pointer
                        && place == 0
                        && module.definition(value)?.op().is_some_and(Op::is_constant)
                        && *table.constant.get_or_insert(value) == value =>
                {
                    table.needless.push(instruction);
                }
                _ if module.is_debug_info(instruction) => table.needless.push(instruction),
                _ => table.is_spoilt = true,
            }
        }
    }
    tables.retain(|_, table| !table.reads.is_empty());
    Ok(tables)
}
