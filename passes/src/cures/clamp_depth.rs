//! `clamp-depth`: a depth that a fragment shader writes stays between 0 and 1.
//!
//! OpenGL and Direct3D clamp it. Vulkan leaves any other depth undefined, unless the device has
//! VK_EXT_depth_range_unrestricted on, and there the pass does nothing.
//!
//! ```text
//! OpStore %FragDepth %z   =>   at each return, OpStore %FragDepth clamp(OpLoad %FragDepth, 0, 1)
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "clamp-depth",
    cures: "surfaces that vanish or show through, from a written depth outside 0 to 1",
    symptom: Symptom::Geometry,
    settles: false,
    watches: Watch::ops(&[Op::ExecutionMode]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let replaces = module.modes().filter(|it| it.which == Some(ExecutionMode::DepthReplacing));
    let replaces = FxHashSet::from_iter(replaces.map(|it| it.function));
    if replaces.is_empty() || editor.task.context.has_unrestricted_depth {
        return Ok(());
    }
    let (bodies, outputs) = (module.bodies()?, module.variables(StorageClass::Output)?);
    let depths = FxHashMap::from_iter(module.built_ins(BuiltIn::FragDepth));
    for entry in module.entries()?.iter().filter(|it| replaces.contains(&it.function)) {
        let function = &bodies.functions[bodies.function(entry.function)?];
        for &output in outputs.iter().filter(|it| entry.interface.contains(&it.id)) {
            let Some(&member) = depths.get(&output.id).or(depths.get(&output.pointee)) else {
                continue;
            };
            // Not at the store, since the shader may read its depth back.
            for end in module.within(function.words.clone()).filter(|it| it.is(Op::Return)) {
                editor.insert(end.offset, |b| {
                    let pointer = b.member(output, member, Type::F32);
                    let depth = b.load_value(pointer, Type::F32);
                    let [near, far] = [0.0, 1.0].map(|it| it.like(b, Type::F32).id);
                    let depth = b.emit(Glsl::NClamp, Type::F32, &[depth.id, near, far]);
                    b.store(pointer, depth.id);
                });
                editor.count_site()?;
            }
        }
    }
    Ok(())
}
