//! What a physical device is, and what the rules say about it.

use std::ffi::{CStr, FromBytesUntilNulError};
use std::hash::{DefaultHasher, Hash, Hasher};

use vkmend_formats::rules::{Driver, Plan, Target};

use crate::process::settings::Settings;
use crate::vulkan::physical::Physical;

pub(crate) struct Gpu {
    pub physical: Physical,
    pub name: String,
    pub target: Target,
    pub plan: Plan,
    pub settings: &'static Settings,
}

impl Gpu {
    pub(crate) fn new(
        physical: Physical,
        application: &str,
        engine: &str,
        settings: &'static Settings,
    ) -> Self {
        let (properties, driver) = (&physical.properties, physical.driver());
        let name = text(properties.device_name_as_c_str());
        let (id, info) = (driver.driver_id.as_raw() as u32, text(driver.driver_info_as_c_str()));
        let target = Target {
            driver: Driver::identify(id, properties.driver_version, &info, &name),
            vendor_id: properties.vendor_id,
            device_id: properties.device_id,
            application: application.into(),
            engine: engine.into(),
            executable: settings.executable.clone(),
        };
        let plan = settings.policy.for_target(&target);
        Self { physical, name, target, plan, settings }
    }

    /// A digest of everything that can change a rewrite, or `None` if no shader can change.
    pub(crate) fn settings_digest(&self) -> Option<u64> {
        let replacements = self.settings.replacements.as_ref();
        if self.plan.possible().is_empty() && replacements.is_none() {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), env!("CORE_DIGEST"), &self.plan, replacements)
            .hash(&mut hasher);
        vkmend_host::tools::versions(self.plan.possible()).hash(&mut hasher);
        Some(hasher.finish())
    }
}

fn text(string: Result<&CStr, FromBytesUntilNulError>) -> String {
    string.unwrap_or_default().to_string_lossy().into()
}
