//! `clamp-indices`: an index into a shader's own array, vector or matrix stays inside it.
//!
//! Vulkan's robust access covers buffers and images only. Past a local array lie other variables,
//! other invocations' scratch memory or a page fault, and a compiler may assume that it never happens.
//!
//! ```text
//! %p = OpAccessChain %ptr %eight %i   =>   %p = OpAccessChain %ptr %eight umin(%i, 7)
//! ```
//!
//! Uniform arrays are left alone: Direct3D games read past them on purpose.

mod cases;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "clamp-indices",
    cures: "hangs, crashes and garbage from indices past a local or workgroup array",
    symptom: Symptom::Hang,
    settles: false,
    watches: Watch::ops(&[
        Op::AccessChain,
        Op::InBoundsAccessChain,
        Op::PtrAccessChain,
        Op::UntypedAccessChainKHR,
        Op::UntypedInBoundsAccessChainKHR,
        Op::UntypedPtrAccessChainKHR,
        Op::VectorExtractDynamic,
        Op::VectorInsertDynamic,
    ]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    use StorageClass::{Function, Private, Workgroup};
    let module = editor.module;
    for instruction in module.operations().map(|it| it.instruction) {
        let mut limits = Vec::new();
        let mut limit = |place, _, form| {
            limits.extend(Length::of(module, form)?.map(|length| (place, length)));
            Ok(())
        };
        match (Chain::of(instruction), instruction.op(), instruction.operands()) {
            (Some(chain), ..)
                if matches!(
                    module.storage_class(chain.base)?,
                    Some(Function | Private | Workgroup)
                ) =>
            {
                chain.each_step(module, limit)?;
            }
            (_, Some(Op::VectorExtractDynamic), operands @ &[_, _, vector, _])
            | (_, Some(Op::VectorInsertDynamic), operands @ &[_, _, vector, _, _]) => {
                let ty = module.type_id_of(vector)?;
                limit(operands.len() - 1, ty, module.form(ty)?)?;
            }
            _ => continue,
        }
        editor.clamp_indices(instruction, &limits)?;
    }
    Ok(())
}
