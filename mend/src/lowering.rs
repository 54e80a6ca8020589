//! Which emulated types one device's shaders may use.

use std::ffi::CStr;
use std::sync::LazyLock;

use vkmend_passes::{Pass, PassKind, PassSet};
use vkmend_spirv::{DeviceMatrices, capabilities};

/// An extension that the layer offered and the driver lacks.
pub struct Offered {
    pub extension: &'static CStr,
    pub pass: &'static Pass,
    /// Whether the application asked for it.
    pub is_accepted: bool,
}

#[derive(Default)]
pub struct Lowering {
    pub offered: Vec<Offered>,
    /// The driver's own, which alone may stand in for others.
    pub matrices: Option<DeviceMatrices>,
    /// Those of [`Self::joint`] that every shader gets.
    pub throughout: PassSet,
    /// The layer has offered clip and cull distances, and the driver lacks one of them.
    pub lacks_distances: bool,
}

impl Lowering {
    /// The passes that change what goes between stages. Those may be created apart, and must agree.
    pub fn joint() -> PassSet {
        static JOINT: LazyLock<PassSet> =
            LazyLock::new(|| PassSet::from_iter([Pass::WIDE_IO, Pass::CLIP_CULL]));
        *JOINT
    }

    /// The passes to run, where the rules chose `chosen`. The device alone decides on emulation.
    pub fn passes(&self, chosen: PassSet) -> PassSet {
        static EMULATING: LazyLock<PassSet> = LazyLock::new(|| {
            PassSet::EVERY.iter().filter(|pass| pass.kind == PassKind::Emulating).collect()
        });
        (chosen - *EMULATING - Self::joint()) | self.throughout | self.accepted().collect()
    }

    fn accepted(&self) -> impl Iterator<Item = &'static Pass> {
        self.offered.iter().filter(|it| it.is_accepted).map(|it| it.pass)
    }

    /// Whether a shader on which `pass` has failed must be kept from the driver.
    pub(crate) fn depends_on(&self, pass: &Pass) -> bool {
        self.accepted().any(|accepted| accepted == pass)
    }

    /// Why `code` must not reach the driver as it is, if it must not.
    pub fn objection(&self, code: &[u32]) -> Option<String> {
        if self.offered.is_empty() {
            return None;
        }
        let bringing = |used| self.offered.iter().find(|it| it.pass.lowers.contains(&used));
        let needed = capabilities(code).into_iter().find_map(bringing)?;
        let which = match needed.is_accepted {
            true => "the driver lacks",
            false => "the application did not turn on",
        };
        Some(format!("it needs {}, which {which}", needed.extension.to_string_lossy()))
    }
}
