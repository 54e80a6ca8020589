//! What an entry is bound to, apart from its pipeline.

use std::fmt;

use serde::{Deserialize, Serialize};
use vkmend_formats::{Digest, Digester};

/// One build of RADV on one kind of card, set up one way. Code goes back only to an equal `Driver`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Driver {
    /// `driverInfo`, such as "Mesa 25.0.7".
    pub info: String,
    /// `driverVersion`, which chooses the layout of a blob.
    pub version: u32,
    /// Mesa's name for the family, such as "NAVI21".
    pub chip: String,
    /// 32 or 64: the two builds of one Mesa lay their blobs out differently.
    pub pointer_bits: u32,
    pub origin: Origin,
    pub route: Route,
    /// All else that shapes the code: the build id, the card's layout, the driver's global key and debug options.
    pub fingerprint: Digest,
}

/// What was under the driver. Blobs hold registers computed from the card's layout, which a pretended card gets wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Hardware,
    /// `RADV_FORCE_FAMILY` or `AMD_FORCE_FAMILY`.
    ForcedFamily,
    /// Mesa's `drm-shim`.
    Shim,
}

/// How code leaves and enters the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// `VK_KHR_pipeline_binary`. The key is the driver's own, and names one entry.
    Binaries,
    /// A private `VkPipelineCache`. The key covers the stages only, and the driver picks among its entries.
    Cache,
}

impl Driver {
    /// The store's key for a pipeline on this driver.
    pub fn key(&self, pipeline: &[u8]) -> Digest {
        self.digester().bytes(pipeline).finish()
    }

    /// The folder of this driver's entries, such as `navi21-shim-0123456789ab`.
    pub(crate) fn folder(&self) -> String {
        let chip: String = self.chip.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        let digest = self.digester().finish().short();
        format!("{}-{}-{digest}", chip.to_ascii_lowercase(), self.origin)
    }

    /// Mesa's major and minor version.
    pub(crate) fn mesa(&self) -> (u32, u32) {
        (self.version >> 22, self.version >> 12 & 0x3ff)
    }

    fn digester(&self) -> Digester {
        let Self { info, version, chip, pointer_bits, origin, route, fingerprint } = self;
        let mut digester = Digester::default();
        digester.bytes(info).number(*version).bytes(chip).number(*pointer_bits);
        digester.bytes(origin.to_string()).bytes(route.to_string()).digest(*fingerprint);
        digester
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
