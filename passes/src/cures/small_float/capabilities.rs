//! Exchanges the family's capabilities for those that integers need in the same places.
//!
//! The layer turns on the device feature of every capability that is added here.

use super::format::Family;
use crate::prelude::*;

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

    let has_bytes = family.bits() == 8;
    let by_width = |for_bytes, for_shorts| if has_bytes { for_bytes } else { for_shorts };
    // The extension of the three kinds of buffer, and the SPIR-V 1.x that took it in.
    let (extension, core_minor) =
        if has_bytes { ("SPV_KHR_8bit_storage", 5) } else { ("SPV_KHR_16bit_storage", 3) };
    editor.require(by_width(Int8, Int16));
    for class in storage_classes(editor, family) {
        use StorageClass::*;
        let capability = match class {
            StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR => {
                by_width(StorageBuffer8BitAccess, StorageBuffer16BitAccess)
            }
            Uniform => {
                by_width(UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess)
            }
            PushConstant => by_width(StoragePushConstant8, StoragePushConstant16),
            Workgroup if module.declares(WorkgroupMemoryExplicitLayoutKHR) => {
                editor.require(by_width(
                    WorkgroupMemoryExplicitLayout8BitAccessKHR,
                    WorkgroupMemoryExplicitLayout16BitAccessKHR,
                ));
                continue;
            }
            Input | Output => {
                let why = format!("Vulkan allows no small float in the storage class {class:?}");
                return Err(Error::unsupported(why));
            }
            _ => continue,
        };
        editor.require(capability);
        if module.minor_version() < core_minor {
            editor.require_extension(extension);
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
