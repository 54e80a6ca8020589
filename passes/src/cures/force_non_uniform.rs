//! `force-non-uniform`: every descriptor index that is not provably uniform becomes NonUniform.
//!
//! Direct3D games forget `NonUniformResourceIndex`, because the GPU that they were made on does not
//! need it. AMD's then use one lane's descriptor for the whole wave.
//!
//! ```text
//! %i = OpLoad %uint %material                  %j = OpCopyObject %uint %i       ; NonUniform
//! %p = OpAccessChain %ptr %textures %i    =>   %p = OpAccessChain ... %j        ; NonUniform
//! %t = OpLoad %texture %p                      %t = OpLoad %texture %p          ; NonUniform
//! ```

mod cases;

use spirv::Capability::*;
use spirv::Dim;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "force-non-uniform",
    cures: "blocks of the wrong texture where a varying descriptor index is not marked NonUniform",
    symptom: Symptom::Textures,
    needs: Needs {
        capabilities: &[
            ShaderNonUniform,
            UniformBufferArrayNonUniformIndexing,
            SampledImageArrayNonUniformIndexing,
            StorageBufferArrayNonUniformIndexing,
            StorageImageArrayNonUniformIndexing,
            InputAttachmentArrayNonUniformIndexing,
            UniformTexelBufferArrayNonUniformIndexing,
            StorageTexelBufferArrayNonUniformIndexing,
        ],
        ..Needs::NOTHING
    },
    watches: Watch::ops(&[Op::TypeArray, Op::TypeRuntimeArray]),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let selections = module.selections()?;
    if selections.is_empty() {
        return Ok(());
    }
    let uniformity = Uniformity::of(&Flow::of(module)?)?;
    let varying = Vec::from_iter(selections.iter().filter(|it| uniformity.value_varies(it.index)));
    if varying.is_empty() {
        return Ok(());
    }
    let marked = module.decorated_with(Decoration::NonUniform);
    let buffer_blocks = module.decorated_with(Decoration::BufferBlock);
    let mut needed = Vec::new();
    for selection in varying.iter().filter(|it| !marked.contains(&it.pointer)) {
        let is_buffer_block = buffer_blocks.contains(&selection.element);
        needed.extend([ShaderNonUniform, capability(module, selection, is_buffer_block)?]);
    }
    needed.sort_unstable();
    needed.dedup();
    for capability in needed {
        editor.require_feature(capability)?;
        if module.minor_version() < 5 {
            editor.require_extension("SPV_EXT_descriptor_indexing");
        }
    }
    editor.mark_non_uniform(&uniformity.graph, &selections, varying.iter().map(|it| it.pointer))
}

fn capability(module: &Module, selection: &Selection, is_buffer_block: bool) -> Result<Capability> {
    const BUFFER: u32 = Dim::DimBuffer as u32;
    const SUBPASS: u32 = Dim::DimSubpassData as u32;
    const STORAGE: u32 = 2;
    let declaration = module.beneath_sampler(selection.element)?;
    Ok(match (declaration.op(), declaration.operands()) {
        (Some(Op::TypeStruct), _)
            if selection.class == StorageClass::Uniform && !is_buffer_block =>
        {
            UniformBufferArrayNonUniformIndexing
        }
        (Some(Op::TypeStruct), _) => StorageBufferArrayNonUniformIndexing,
        (Some(Op::TypeImage), &[_, _, dim, _, _, _, usage, ..]) => match (dim, usage) {
            (SUBPASS, _) => InputAttachmentArrayNonUniformIndexing,
            (BUFFER, STORAGE) => StorageTexelBufferArrayNonUniformIndexing,
            (BUFFER, _) => UniformTexelBufferArrayNonUniformIndexing,
            (_, STORAGE) => StorageImageArrayNonUniformIndexing,
            _ => SampledImageArrayNonUniformIndexing,
        },
        (Some(Op::TypeSampler), _) => SampledImageArrayNonUniformIndexing,
        _ => ShaderNonUniform,
    })
}
