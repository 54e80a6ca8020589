//! `wide-io`: 16-bit inputs and outputs travel between stages as 32-bit ones.
//!
//! Some drivers compute with halves, and lack `storageInputOutput16` or get it wrong.
//!
//! ```text
//! %x = OpLoad %half %input   =>   %x = OpFConvert %half (OpLoad %float %input)
//! ```
//!
//! Both take one component, so no location moves. All stages must agree, and so the layer gives the
//! pass to every shader of a device, or to none.

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "wide-io",
    cures: "garbage or refusals from 16-bit inputs and outputs between stages",
    symptom: Symptom::Garbage,
    needs: Needs { capabilities: &[Capability::Float16, Capability::Int16], ..Needs::NOTHING },
    watches: Watch::ops(&[Op::Capability]),
    run,
    ..Pass::EXACT
};

impl Pass {
    pub const WIDE_IO: &'static Self = &PASS;
}

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    if !module.declares(Capability::StorageInputOutput16) {
        return Ok(());
    }
    editor.remove_capabilities(&[Capability::StorageInputOutput16])?;
    // That capability may have been all that allowed the types.
    for declaration in module.declarations() {
        match (declaration.op(), declaration.operands()) {
            (Some(Op::TypeFloat), [_, 16]) => editor.require_feature(Capability::Float16)?,
            (Some(Op::TypeInt), [_, 16, _]) => editor.require_feature(Capability::Int16)?,
            _ => {}
        }
    }
    // Only a value that is stored as 16 bits may say how it is rounded.
    let (rounded, mut widened) = (module.decorated_with(Decoration::FPRoundingMode), Vec::new());
    for store in module.functions().filter(|it| !rounded.is_empty() && it.is(Op::Store)) {
        let [pointer, value] = store.take()?;
        let is_output = module.storage_class(pointer)? == Some(StorageClass::Output);
        widened.extend((is_output && rounded.contains(&value)).then_some(value));
    }
    editor.undecorate(|id, it| it == Some(Decoration::FPRoundingMode) && widened.contains(&id));
    editor.retype_memory(&[StorageClass::Input, StorageClass::Output], Retyping::Widen)
}
