//! A shader as rules see it.

use std::cell::OnceCell;

use vkmend_spirv::capability_numbers;
use vkmend_spirv::reflect::Summary;

use crate::ShaderId;

/// An application's shader. Its id and summary are worked out once, and only if asked for.
pub struct Shader<'a> {
    code: &'a [u32],
    id: OnceCell<ShaderId>,
    summary: OnceCell<Option<Summary>>,
}

impl<'a> Shader<'a> {
    pub fn new(code: &'a [u32]) -> Self {
        Self { code, id: OnceCell::new(), summary: OnceCell::new() }
    }

    /// For code whose id is known already.
    pub fn with_id(code: &'a [u32], id: ShaderId) -> Self {
        Self { id: id.into(), ..Self::new(code) }
    }

    pub fn code(&self) -> &'a [u32] {
        self.code
    }

    pub fn id(&self) -> ShaderId {
        *self.id.get_or_init(|| ShaderId::of(self.code))
    }

    /// `None` for a damaged module.
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.get_or_init(|| Summary::of(self.code).ok()).as_ref()
    }

    /// See [`Summary::source_name`].
    pub fn source_name(&self) -> Option<&str> {
        self.summary()?.source_name()
    }

    /// What messages call it: its source's name, or else its id.
    pub fn label(&self) -> String {
        self.source_name()
            .map_or_else(|| self.id().to_string(), |name| name.escape_debug().to_string())
    }

    pub(super) fn declares(&self, capability: u32) -> bool {
        capability_numbers(self.code).any(|number| number == capability)
    }
}
