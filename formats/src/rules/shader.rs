//! A shader as rules see it.

use std::cell::OnceCell;

use vkmend_spirv::capability_numbers;
use vkmend_spirv::reflect::{Summary, is_source_name, made_name};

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

    /// What a person can know it by, from its code alone. Only a Direct3D name is stable.
    pub fn title(&self) -> Option<String> {
        self.summary()?.name.clone().or_else(|| made_name(self.code))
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

/// A name that the program has `given` through debug utils outranks any title but a Direct3D name.
pub fn best_name<'a>(title: Option<&'a str>, given: Option<&'a str>) -> Option<&'a str> {
    // One that looks like a Direct3D name would make two shaders count as one.
    let given = given.filter(|name| !is_source_name(name));
    title.filter(|name| is_source_name(name)).or(given).or(title)
}
