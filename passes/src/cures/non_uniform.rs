//! `non-uniform`: carries NonUniform from an index to the resource that it selects.
//!
//! Vulkan wants the decoration on the very operand that is sampled, loaded or stored through. Front
//! ends often leave it on the index, or lose it in a sum, a variable or a call. AMD's GPUs then use
//! one lane's descriptor for the whole wave, which shows as blocks of the wrong texture. Others
//! put it on the loaded resource alone, where some drivers do not look, so it also goes back.
//!
//! ```text
//! OpDecorate %i NonUniform                     OpDecorate %i NonUniform
//! %p = OpAccessChain %ptr %textures %i    =>   OpDecorate %p NonUniform
//! %t = OpLoad %image %p                        OpDecorate %t NonUniform
//! %s = OpSampledImage %sampled %t %sampler     OpDecorate %s NonUniform
//! ```
//!
//! No `*ArrayNonUniformIndexing` capability is added, as the device may not have it enabled.

use crate::prelude::*;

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
    let dataflow = module.dataflow()?;
    let varying = dataflow.reach(marked.iter().copied(), |_| true);
    let selections = module.selections()?;
    let mut starts = Vec::from_iter(marked.iter().copied());
    let sources = sources(module, &starts)?;
    let selected = selections.iter().filter(|it| varying.get(it.index) || sources.get(it.pointer));
    starts.extend(selected.map(|it| it.pointer));
    editor.mark_non_uniform(&dataflow, &selections, starts)
}

/// The `marked` ids, and the pointers that they were loaded or made from.
fn sources(module: &Module, marked: &[Id]) -> Result<ById<bool>> {
    use Op::*;
    let (mut found, mut waiting) = (ById::of(module), marked.to_vec());
    while let Some(id) = waiting.pop() {
        let origin = module.origin(id)?.filter(|_| found.set(id, true) == Some(false));
        let Some(origin) = origin.filter(|_| module.is_resource(id) == Ok(true)) else { continue };
        match (Chain::of(origin.instruction), origin.instruction.op()) {
            (Some(chain), _) => waiting.push(chain.base),
            (_, Some(Load | CopyObject | Image | ImageTexelPointer)) => {
                waiting.extend(origin.arguments.first())
            }
            (_, Some(SampledImage)) => waiting.extend(origin.arguments),
            _ => {}
        }
    }
    Ok(found)
}
