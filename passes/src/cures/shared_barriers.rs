//! `shared-barriers`: a barrier wherever the kind of access to workgroup memory changes.
//!
//! Games leave barriers out because a workgroup is one wave on the GPU that they were made for. On
//! another, a load then overtakes the store that it should see.
//!
//! ```text
//! OpStore %own %x                    OpStore %own %x
//! %y = OpLoad %uint %other      =>   OpControlBarrier Workgroup Workgroup AcquireRelease|WorkgroupMemory
//!                                    %y = OpLoad %uint %other
//! ```
//!
//! A workgroup barrier that some invocations miss is a hang. So one stands only where control flow
//! is provably uniform, which may be just ahead of the branch that holds the access. Inside such a
//! branch, accesses are ordered for the subgroup.

mod cases;
mod events;

use events::{Events, Kinds, What};
use spirv::MemoryAccess;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "shared-barriers",
    cures: "flicker and wrong results from workgroup memory that is shared without a barrier",
    symptom: Symptom::Garbage,
    // Once calls are inlined, more control flow may prove to be uniform.
    settles: false,
    watches: Watch::ops(&[Op::Variable, Op::UntypedVariableKHR]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let class = StorageClass::Workgroup as u32;
    if !module.watched().any(|it| it.operands().get(2) == Some(&class)) {
        return Ok(());
    }
    let flow = Flow::of(module)?;
    let mut events = Events::of(&flow, &Uniformity::of(&flow)?)?;

    let for_workgroup = events.conflicts(|event| match event.what {
        What::Access(kinds) if event.is_uniform => (kinds, Kinds::alone(kinds)),
        What::Ahead(kinds) => (kinds, Kinds::alone(kinds)),
        What::Barrier(Scope::Workgroup) => (Kinds::NONE, Kinds::NONE),
        _ => (Kinds::NONE, Kinds::ANY),
    });
    for &index in &for_workgroup {
        editor.insert(events.list[index].offset, |b| b.barrier(Scope::Workgroup));
        events.list[index].follows_barrier = true;
        editor.count_site()?;
    }
    let for_subgroup = events.conflicts(|event| match event.what {
        What::Access(kinds) => (kinds, Kinds::NONE),
        What::Barrier(_) => (Kinds::NONE, Kinds::NONE),
        _ => (Kinds::NONE, Kinds::ANY),
    });
    for &index in &for_subgroup {
        editor.insert(events.list[index].offset, |b| b.order_for_subgroup());
        editor.count_site()?;
    }
    if for_workgroup.len() + for_subgroup.len() > 0 && module.has_vulkan_memory_model() {
        // No barrier orders an access that does not ask for it.
        for event in events.list.iter().filter(|it| matches!(it.what, What::Access(_))) {
            editor.add_memory_access(module.at(event.offset), MemoryAccess::NON_PRIVATE_POINTER);
        }
    }
    Ok(())
}
