//! `hide-extension=NAME`: the device neither lists the extension nor reports its features.

mod table;

use std::ffi::c_void;

use ash::vk;

use crate::shader::gpu::Gpu;
use crate::vulkan::chain::walk;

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
        let rows = table::FEATURES.iter().filter(|row| self.0.iter().any(|name| name == row.0));
        for &(_, tag, mask) in rows {
            // SAFETY: the caller's promise. A feature struct is a header and then booleans, and
            // the table has bits only for those that it has.
            unsafe {
                for (_, found) in walk(chain).filter(|(found, _)| found.as_raw() == tag) {
                    let flags = found.cast::<vk::BaseOutStructure>().add(1).cast::<vk::Bool32>();
                    for bit in (0..u64::BITS as usize).filter(|bit| mask >> bit & 1 == 1) {
                        flags.add(bit).write(vk::FALSE);
                    }
                }
            }
        }
    }
}

fn name_of(extension: &vk::ExtensionProperties) -> &str {
    extension.extension_name_as_c_str().unwrap_or_default().to_str().unwrap_or_default()
}
