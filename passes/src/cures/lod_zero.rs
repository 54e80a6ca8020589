//! `lod-zero`: a sample whose derivatives cannot be trusted uses the largest level.
//!
//! It is the blunt cure, for what `hoist-derivatives` cannot reach: distant textures shimmer, but
//! no longer sparkle with the colour of a random level.
//!
//! ```text
//! if (varying) c = texture(t, uv);   =>   if (varying) c = textureLod(t, uv, 0);
//! ```

use spirv::ImageOperands;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "lod-zero",
    cures: "sparkles from samples in branches, at the cost of their mipmaps",
    kind: PassKind::Lossy,
    symptom: Symptom::Textures,
    watches: Watch::ops(WITH_DERIVATIVES),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    let uniformity = Uniformity::of(&Flow::of(module)?)?;
    for operation in module.operations() {
        let block = bodies.block_at(operation.instruction.offset);
        if let Some(mut sample) = Sample::of(module, &operation)?
            && block.is_some_and(|it| uniformity.control_varies(it))
        {
            editor.rewrite(sample.instruction, |b| {
                // The levels before a least one may not be in memory.
                let level =
                    sample.take_least_level().unwrap_or_else(|| b.constant(Type::F32, 0).id);
                b.sample_explicitly(&sample, ImageOperands::LOD, &[level]);
            })?;
        }
    }
    Ok(())
}
