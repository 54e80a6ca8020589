//! `non-uniform`: carries NonUniform from an index to the resource that it selects.
//!
//! Vulkan wants the decoration on the very operand that is sampled, loaded or stored through. Front
//! ends often leave it on the index, or lose it in a sum, a variable or a call. AMD's GPUs then use
//! one lane's descriptor for the whole wave, which shows as blocks of the wrong texture.
//!
//! ```text
//! OpDecorate %i NonUniform                     OpDecorate %i NonUniform
//! %p = OpAccessChain %ptr %textures %i    =>   OpDecorate %p NonUniform
//! %t = OpLoad %image %p                        OpDecorate %t NonUniform
//! %s = OpSampledImage %sampled %t %sampler     OpDecorate %s NonUniform
//! ```
//!
//! No `*ArrayNonUniformIndexing` capability is added, as the device may not have it enabled.

use spirv::Decoration;

use super::{Pass, Symptom};
use crate::engine::{Editor, Result, Watch};

pub(super) const PASS: Pass = Pass {
    name: "non-uniform",
    cures: "wrong textures or buffers where NonUniform marks an index but not what it selects",
    symptom: Symptom::Textures,
    watches: Watch::decorations(&[Decoration::NonUniform]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let marked = module.decorated_with(Decoration::NonUniform);
    if marked.is_empty() {
        return Ok(());
    }
    let dataflow = module.dataflow(0)?;
    let varying = dataflow.reach(marked.iter().copied(), |_| true);
    let selected = module.selections()?.into_iter().filter(|it| varying.get(it.index));
    editor.mark_non_uniform(&dataflow, selected.map(|it| it.pointer).chain(marked))?;
    Ok(())
}
