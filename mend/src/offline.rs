//! The path with no pipeline and no device.

use std::sync::Arc;

use vkmend_passes::PassSet;
use vkmend_spirv::{Context, Pipeline, Polyfill};

use crate::{Failure, Fit, Outcome, ShaderRequest, Site};

#[derive(Clone, Copy, Default)]
pub struct Offline<'a> {
    pub polyfill: Option<&'a Arc<Polyfill>>,
}

impl Offline<'_> {
    /// Mends for a pipeline that specializes nothing, on a device that has every feature.
    pub fn mend(self, code: &[u32], passes: PassSet) -> Result<Outcome, Failure> {
        self.mend_with(code, passes, Some(Pipeline::default()))
    }

    /// Whether the real pipeline could give one of `passes` work.
    pub fn depends_on_pipeline(self, code: &[u32], passes: PassSet) -> bool {
        passes.iter().any(|pass| pass.needs.pipeline || pass.needs.layout)
            && self.mend_with(code, passes, None).is_ok_and(|outcome| outcome.awaits_pipeline)
    }

    fn mend_with(
        self,
        code: &[u32],
        passes: PassSet,
        pipeline: Option<Pipeline>,
    ) -> Result<Outcome, Failure> {
        let capabilities =
            &Vec::from_iter(passes.iter().flat_map(|it| it.needs.capabilities).copied());
        let context = Context { pipeline, capabilities, ..Context::default() };
        let site = Site {
            context,
            lowering: None,
            fits: &|_| Ok(Fit::Yes),
            instrument: &|_, _| None,
            let_print: &|_| None,
        };
        let polyfill = self.polyfill.cloned();
        crate::mend(code, &ShaderRequest { passes, polyfill, ..ShaderRequest::default() }, &site)
    }
}
