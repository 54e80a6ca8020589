//! Passes without a pipeline or a device.

use vkmend_core::{Context, Damage, Mended, PassSet, Pipeline, tools};

/// Mends for a pipeline that specializes nothing, on a device that has every feature.
pub(crate) fn mend(code: &[u32], passes: PassSet) -> Result<Mended, Damage> {
    mend_with(code, passes, Some(Pipeline::default()))
}

/// Whether the real pipeline could give one of `passes` work.
pub(crate) fn depends_on_pipeline(code: &[u32], passes: PassSet) -> bool {
    passes.iter().any(|pass| pass.needs.pipeline || pass.needs.layout)
        && mend_with(code, passes, None).is_ok_and(|mended| mended.awaits_pipeline)
}

fn mend_with(code: &[u32], passes: PassSet, pipeline: Option<Pipeline>) -> Result<Mended, Damage> {
    let needed = passes.iter().flat_map(|pass| pass.needs.capabilities);
    tools::mend_for(
        code,
        passes,
        &Context { pipeline, capabilities: &Vec::from_iter(needed.copied()) },
    )
}
