//! Offsets and strides where Vulkan allows none.

use spirv::StorageClass::{Function, Private, UniformConstant, Workgroup};

use crate::prelude::*;

fn allows_layout(module: &Module, class: StorageClass) -> bool {
    match class {
        Function | Private => module.minor_version() < 5,
        Workgroup => module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => class != UniformConstant,
    }
}

/// Only an array of values has a stride, or a pointer into memory with a layout.
pub(super) fn remove_strides(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let mut blocks = module.decorated_with(Decoration::Block);
    blocks.extend(module.decorated_with(Decoration::BufferBlock));
    let mut wrong = FxHashSet::default();
    for id in module.decorated_with(Decoration::ArrayStride) {
        let is_wrong = match module.form(id)? {
            Form::Array { .. } => {
                let element = module.beneath_arrays(id)?;
                let is_handle = |op: Op| op.is_between(Op::TypeImage, Op::TypeSampledImage);
                let is_handle =
                    module.find(element)?.and_then(Instruction::op).is_some_and(is_handle);
                // On a heap, descriptors do lie in memory.
                (is_handle || blocks.contains(&element)) && !has_heap(module)
            }
            Form::Pointer { class, .. } => !allows_layout(module, class) && !has_heap(module),
            Form::Opaque | Form::Cooperative { .. } => false,
            _ => true,
        };
        if is_wrong {
            wrong.insert(id);
            editor.count_site()?;
        }
    }
    if !wrong.is_empty() {
        editor
            .undecorate(|id, which| which == Some(Decoration::ArrayStride) && wrong.contains(&id));
    }
    Ok(())
}

fn has_heap(module: &Module) -> bool {
    let mut extensions = module.preamble().filter(|it| it.is(Op::Extension));
    extensions.any(|it| it.string(0).is_ok_and(|it| it.0 == b"SPV_EXT_descriptor_heap"))
}

/// A shader's own variables get types without a layout. A buffer that shares one keeps it.
pub(super) fn give_plain_types(editor: &mut Editor) -> Result<()> {
    let (module, mut classes) = (editor.module, Vec::new());
    for variable in module.declarations().chain(module.functions()).filter(|it| it.is(Op::Variable))
    {
        if let Some(Pointer { class, pointee, .. }) = module.pointer(variable.take::<2>()?[1])?
            && class != UniformConstant
            && !classes.contains(&class)
            && !allows_layout(module, class)
            && module.contents(pointee)?.is_some_and(|it| it.laid_out)
        {
            classes.push(class);
        }
    }
    if classes.is_empty() { Ok(()) } else { editor.retype_memory(&classes, Retyping::DropLayout) }
}
