//! Exchanges the family's capabilities for those that integers need in the same places.
//!
//! The layer turns on the device feature of every capability that is added here.

use rustc_hash::FxHashSet;
use spirv::{Capability, StorageClass};
use vkmend_spirv::{Editor, Error, Instruction, Op, Result};

use super::format::Family;

/// What the integers of one width need.
struct Needs {
    arithmetic: Capability,
    storage_buffer: Capability,
    uniform: Capability,
    push_constant: Capability,
    workgroup_block: Capability,
    /// The extension of the three kinds of buffer, and the SPIR-V 1.x that took it in.
    extension: (&'static str, u8),
}

const BYTES: Needs = Needs {
    arithmetic: Capability::Int8,
    storage_buffer: Capability::StorageBuffer8BitAccess,
    uniform: Capability::UniformAndStorageBuffer8BitAccess,
    push_constant: Capability::StoragePushConstant8,
    workgroup_block: Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
    extension: ("SPV_KHR_8bit_storage", 5),
};

const SHORTS: Needs = Needs {
    arithmetic: Capability::Int16,
    storage_buffer: Capability::StorageBuffer16BitAccess,
    uniform: Capability::UniformAndStorageBuffer16BitAccess,
    push_constant: Capability::StoragePushConstant16,
    workgroup_block: Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
    extension: ("SPV_KHR_16bit_storage", 3),
};

pub(super) fn exchange(editor: &mut Editor, family: &Family) -> Result<()> {
    use Capability::*;
    let module = editor.module;
    let is_extension = |it: Instruction| {
        it.is(Op::Extension)
            && it.string(0).is_ok_and(|(name, _)| name == family.extension.as_bytes())
    };
    for instruction in module.preamble().filter(|&it| family.has_capability(it) || is_extension(it))
    {
        editor.remove(instruction);
    }
    // glslang declares it for bfloat16 too, which would keep out devices that have no halves.
    let is_half = |it: Instruction| it.is(Op::TypeFloat) && matches!(it.operands(), [_, 16]);
    if family.bits() == 16 && !module.globals().any(is_half) {
        let unused = |it: &Instruction| it.is(Op::Capability) && it.operands() == [Float16 as u32];
        module.preamble().filter(unused).for_each(|it| editor.remove(it));
    }
    // The family's matrix capability may have declared it implicitly.
    if module.globals().any(|it| it.is(Op::TypeCooperativeMatrixKHR)) {
        editor.require(CooperativeMatrixKHR);
        editor.require_extension("SPV_KHR_cooperative_matrix");
    }

    let needs = if family.bits() == 8 { BYTES } else { SHORTS };
    editor.require(needs.arithmetic);
    for class in storage_classes(editor, family) {
        use StorageClass::*;
        let capability = match class {
            StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR => needs.storage_buffer,
            Uniform => needs.uniform,
            PushConstant => needs.push_constant,
            Workgroup if module.declares(WorkgroupMemoryExplicitLayoutKHR) => {
                editor.require(needs.workgroup_block);
                continue;
            }
            Input | Output => {
                let why = format!("Vulkan allows no small float in the storage class {class:?}");
                return Err(Error::unsupported(why));
            }
            _ => continue,
        };
        editor.require(capability);
        if module.minor_version() < needs.extension.1 {
            editor.require_extension(needs.extension.0);
        }
    }
    Ok(())
}

/// The storage classes in which a small float may stand.
fn storage_classes(editor: &Editor, family: &Family) -> Vec<StorageClass> {
    let mut holders = FxHashSet::default();
    let mut classes = Vec::new();
    for declaration in editor.module.globals() {
        let (Some(op), &[id, second, ..]) = (declaration.op(), declaration.operands()) else {
            continue;
        };
        let mut holds = family.format_of(declaration).is_some();
        editor.module.each_possible_use(declaration, |_, part| holds |= holders.contains(&part));
        match op {
            Op::TypePointer if holds => classes.extend(StorageClass::from_u32(second)),
            Op::TypeUntypedPointerKHR => classes.extend(StorageClass::from_u32(second)),
            _ if holds && op.is_type() => drop(holders.insert(id)),
            _ => {}
        }
    }
    classes.sort_unstable();
    classes.dedup();
    classes
}
