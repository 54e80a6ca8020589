//! `copy-logical`: `OpCopyLogical` is spelled out, member by member.
//!
//! Slang copies each struct that it loads from a buffer this way. Where the struct holds another
//! and their members have names, Mesa's front end crashes or refuses the shader.
//!
//! ```text
//! %r = OpCopyLogical %Local %x   =>   %1 = OpCompositeExtract %uint %x 0
//!                                     %r = OpCompositeConstruct %Local %1
//! ```

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "copy-logical",
    cures: "crashes on the copies of nested structs that Slang emits",
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::CopyLogical]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

/// A longer array, or one of a specialized length, is left to the driver.
const MAX_ELEMENTS: u64 = 1024;

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for operation in module.operations().filter(|it| PASS.watches.has(it.operator)) {
        let [source] = operation.take()?;
        let (from, to) = (module.type_id_of(source)?, operation.type_id);
        if let Some(types) = part_types(module, from, to)? {
            editor.substitute(operation.instruction, |b| {
                let parts = copy_parts(b, source, &types, Contents::MAX_DEPTH)?;
                b.instruction(constructor(&parts), &[&[to, operation.result], &parts[..]].concat());
                b.editor.count_site()
            })?;
        }
    }
    Ok(())
}

/// Mesa refuses to construct an empty struct. That has one value, so an undefined one is as good.
fn constructor(parts: &[Id]) -> Op {
    if parts.is_empty() { Op::Undef } else { Op::CompositeConstruct }
}

/// The type of each part, before and after.
fn part_types(module: &Module, from: Id, to: Id) -> Result<Option<Vec<[Id; 2]>>> {
    Ok(match (module.form(from)?, module.form(to)?) {
        (Form::Struct(from), Form::Struct(to)) => {
            Some(from.iter().zip(to).map(|(&from, &to)| [from, to]).collect())
        }
        (Form::Array { element: from, length: Some(length) }, Form::Array { element: to, .. }) => {
            let length = module.literal(length)?.filter(|&it| it <= MAX_ELEMENTS);
            length.map(|it| vec![[from, to]; it as usize])
        }
        _ => None,
    })
}

fn copy_parts(b: &mut Builder, whole: Id, types: &[[Id; 2]], depth: u32) -> Result<Vec<Id>> {
    let copy = |(index, &[from, to]): (u32, &[Id; 2])| {
        b.editor.check_size()?;
        let part = b.emit_id(Op::CompositeExtract, from, &[whole, index]);
        if from == to {
            return Ok(part);
        }
        Ok(match part_types(b.editor.module, from, to)?.filter(|_| depth > 0) {
            Some(types) => {
                let parts = copy_parts(b, part, &types, depth - 1)?;
                b.emit_id(constructor(&parts), to, &parts)
            }
            None => b.emit_id(Op::CopyLogical, to, &[part]),
        })
    };
    (0..).zip(types).map(copy).collect()
}
