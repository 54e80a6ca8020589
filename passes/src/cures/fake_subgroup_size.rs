//! `fake-subgroup-size`: the SubgroupSize built-in reads at most N.
//!
//! A shader that chooses its path by the size of a wave may have a broken one for this GPU's. The
//! subgroups themselves stay as large as they were.
//!
//! ```text
//! %n = OpLoad %uint %SubgroupSize   =>   %n = min(load(SubgroupSize), N)
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "fake-subgroup-size",
    cures: "shaders whose path for this GPU's subgroup size is broken",
    kind: PassKind::Lossy,
    symptom: Symptom::Garbage,
    parameter: Some(Parameter { default: 1, least: 1, most: 128, unit: "invocations" }),
    settles: false,
    watches: Watch::decorations(&[Decoration::BuiltIn]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let (module, limit) = (editor.module, editor.task.value);
    let sizes = module.built_ins(BuiltIn::SubgroupSize);
    if sizes.is_empty() {
        return Ok(());
    }
    if sizes.iter().any(|(_, member)| member.is_some()) {
        return Err(Error::unsupported("its SubgroupSize is a member of a block"));
    }
    for instruction in module.functions() {
        let source = match (instruction.op(), instruction.operands()) {
            (Some(Op::Load), &[_, _, source, ..]) | (Some(Op::CopyMemory), &[_, source, ..]) => {
                source
            }
            _ => continue,
        };
        if sizes.binary_search(&(module.base(source)?, None)).is_err() {
            continue;
        }
        let Some(pointer) = module.pointer(source)? else { continue };
        let Some(ty) = module.simple_type(pointer.pointee)? else { continue };
        let fake = |b: &mut Builder| {
            let size = b.load_value(pointer, ty);
            b.umin(size, limit)
        };
        if let Some(load) = module.operation(instruction) {
            editor.replace(&load, fake)?;
        } else if let Some(target) = module.pointer(instruction.operands()[0])? {
            editor.rewrite(instruction, |b| {
                let size = fake(b);
                b.store(target, size.id);
            })?;
        }
    }
    Ok(())
}
