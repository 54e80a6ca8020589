//! `hide-extension=NAME`: the device neither lists the extension nor reports its features.

use std::ffi::{CStr, c_void};

use ash::vk;
use vkmend_spirv::reflect::features::{self, Flag};

use crate::shader::gpu::Gpu;
use crate::vulkan::chain::find_flag;

/// The extensions that are hidden on a physical device.
pub(crate) struct Hidden(Vec<String>);

impl Hidden {
    /// `offered` are those that the layer adds.
    pub(crate) fn new(gpu: &Gpu, offered: &[vk::ExtensionProperties]) -> Self {
        // An extension is the whole device's, so rules for single shaders have no say.
        let wanted = gpu.plan.usual().hidden_extensions();
        for name in gpu.plan.possible().hidden_extensions() {
            if !wanted.contains(&name) {
                gpu.settings.warn_once(format_args!(
                    "{name} is not hidden: a rule for some shaders cannot hide an extension"
                ));
            }
        }
        let find = |name: &str| {
            let mut listed = gpu.physical.extensions.iter().chain(offered).map(name_of);
            let found = listed.find(|it| it.eq_ignore_ascii_case(name));
            match found {
                Some(name) => log::info!("{}: {name} is hidden", gpu.name),
                None if let Some(nearest) = misspelt(name, gpu) => gpu.settings.warn_once(format_args!(
                    "{name} is not hidden: vkmend knows no such extension, and {} has none; the nearest is {nearest}", gpu.name
                )),
                None => log::info!("{}: there is no {name} to hide", gpu.name),
            }
            found.map(String::from)
        };
        Self(wanted.into_iter().filter_map(find).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn has(&self, extension: &vk::ExtensionProperties) -> bool {
        self.0.iter().any(|hidden| hidden == name_of(extension))
    }

    /// Clears their features, also in the struct of a Vulkan version that took them in.
    ///
    /// # Safety
    /// `chain` is the output of a query for features.
    pub(crate) unsafe fn clear_features(&self, chain: *mut c_void) {
        let is_hidden = |name: &CStr| self.0.iter().any(|it| it.as_bytes() == name.to_bytes());
        let structs =
            features::extensions().iter().filter(|it| is_hidden(it.0)).flat_map(|it| it.1);
        for own in structs.copied().flat_map(Flag::all_of) {
            for flag in [Some(own), own.promoted().map(|it| it.1)].into_iter().flatten() {
                // SAFETY: the caller's promise.
                unsafe { find_flag(chain, flag).inspect(|it| it.write(vk::FALSE)) };
            }
        }
    }
}

/// The nearest name, unless `name` is an extension that only this device lacks.
fn misspelt<'a>(name: &str, gpu: &'a Gpu) -> Option<&'a str> {
    let known = features::extensions().iter().flat_map(|it| it.0.to_str());
    let typed = name.to_lowercase();
    let distances = (gpu.physical.extensions.iter().map(name_of).chain(known))
        .map(|it| (strsim::damerau_levenshtein(&typed, &it.to_lowercase()), it));
    distances.min_by_key(|it| it.0).filter(|it| it.0 > 0).map(|it| it.1)
}

fn name_of(extension: &vk::ExtensionProperties) -> &str {
    extension.extension_name_as_c_str().unwrap_or_default().to_str().unwrap_or_default()
}
