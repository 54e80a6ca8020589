//! Passes without a pipeline or a device.

use vkmend_host::tools;
use vkmend_passes::{Mended, PassSet};
use vkmend_spirv::{Context, Damage, Pipeline, Polyfill};

#[derive(Clone, Copy)]
pub(crate) struct Offline<'a> {
    pub polyfill: Option<&'a Polyfill>,
}

impl Offline<'_> {
    /// Mends for a pipeline that specializes nothing, on a device that has every feature.
    pub(crate) fn mend(self, code: &[u32], passes: PassSet) -> Result<Mended, Damage> {
        self.mend_with(code, passes, Some(Pipeline::default()))
    }

    /// Whether the real pipeline could give one of `passes` work.
    pub(crate) fn depends_on_pipeline(self, code: &[u32], passes: PassSet) -> bool {
        passes.iter().any(|pass| pass.needs.pipeline || pass.needs.layout)
            && self.mend_with(code, passes, None).is_ok_and(|mended| mended.awaits_pipeline)
    }

    fn mend_with(
        self,
        code: &[u32],
        passes: PassSet,
        pipeline: Option<Pipeline>,
    ) -> Result<Mended, Damage> {
        let capabilities =
            &Vec::from_iter(passes.iter().flat_map(|it| it.needs.capabilities).copied());
        let context = Context { pipeline, capabilities, polyfill: self.polyfill, matrices: None };
        tools::mend_for(code, passes, &context)
    }
}
