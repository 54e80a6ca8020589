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

use spirv::StorageClass;
use vkmend_spirv::{Chain, Editor, Form, Id, Instruction, Length, Module, Op, Result, Watch};

use crate::{Pass, Symptom};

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
    let module = editor.module;
    for instruction in module.operations().map(|it| it.instruction) {
        let Some((whole, indices)) = indexed(module, instruction)? else { continue };
        let mut ty = Some(whole);
        let mut limits = Vec::new();
        for (place, &index) in (instruction.operands().len() - indices.len()..).zip(indices) {
            let Some(form) = ty.map(|it| module.form(it)).transpose()? else { break };
            limits.extend(Length::of(module, form)?.map(|length| (place, length)));
            let member =
                if matches!(form, Form::Struct(_)) { module.literal(index)? } else { None };
            ty = form.part(member);
        }
        editor.clamp_indices(instruction, &limits)?;
    }
    Ok(())
}

/// The type that `instruction` steps into, and its last operands, which do so.
fn indexed<'a>(module: &Module, instruction: Instruction<'a>) -> Result<Option<(Id, &'a [Id])>> {
    use StorageClass::{Function, Private, Workgroup};
    Ok(match (Chain::of(instruction), instruction.op(), instruction.operands()) {
        (Some(chain), ..) => match module.storage_class(chain.base)? {
            Some(Function | Private | Workgroup) => {
                chain.base_type(module)?.zip(Some(chain.indices))
            }
            _ => None,
        },
        (_, Some(Op::VectorExtractDynamic), [_, _, vector, index])
        | (_, Some(Op::VectorInsertDynamic), [_, _, vector, _, index]) => {
            Some((module.type_id_of(*vector)?, std::slice::from_ref(index)))
        }
        _ => None,
    })
}
