//! Turning on the device features behind the SPIR-V capabilities that mended code may declare.

use std::borrow::Cow;
use std::ffi::CStr;

use ash::{ext, khr};
use spirv::Capability;
use vkmend_spirv::reflect::features::{Feature, Way, ways_to_capability};

use super::chain::UnknownStruct;
use super::physical::Physical;
use super::request::DeviceRequest;

/// With one of these on, a correct program may be so no longer, and so only the program turns them
/// on. The first demands a size of every point (VUIDs 07723 and 08776), which without it is 1. The
/// second forbids the Device scope (06265).
const THE_PROGRAMS_OWN: [&str; 2] = ["shaderTessellationAndGeometryPointSize", "vulkanMemoryModel"];

/// What extensions depend on under Vulkan 1.0.
const DEPENDENCIES: [(&CStr, &CStr); 3] = [
    (khr::_8bit_storage::NAME, khr::storage_buffer_storage_class::NAME),
    (khr::_16bit_storage::NAME, khr::storage_buffer_storage_class::NAME),
    (ext::descriptor_indexing::NAME, khr::maintenance3::NAME),
];

/// What a device must have turned on before a shader may declare a capability.
pub(crate) struct Need(&'static [Way]);

impl Need {
    pub(crate) const SUBGROUP_SIZE_CONTROL: Self =
        Self(&[Way::Feature(Feature::SUBGROUP_SIZE_CONTROL)]);
    pub(crate) const FULL_SUBGROUPS: Self = Self(&[Way::Feature(Feature::COMPUTE_FULL_SUBGROUPS)]);

    pub(crate) const VERTEX_STORES: Self =
        Self(&[Way::Feature(Feature::VERTEX_PIPELINE_STORES_AND_ATOMICS)]);
    pub(crate) const FRAGMENT_STORES: Self =
        Self(&[Way::Feature(Feature::FRAGMENT_STORES_AND_ATOMICS)]);
    pub(crate) const WIDE_ATOMICS: Self =
        Self(&[Way::Feature(Feature::SHADER_BUFFER_INT64_ATOMICS)]);
    pub(crate) const HOST_MEMORY: Self = Self(&[Way::Extension(ext::external_memory_host::NAME)]);

    /// `None` for a capability that Vulkan does not know.
    pub(crate) fn of(capability: Capability) -> Option<Self> {
        ways_to_capability(capability as u32).map(Self)
    }

    /// As Vulkan names it.
    fn name(&self) -> Cow<'static, str> {
        let name = self.0.iter().find_map(|way| match way {
            Way::Feature(feature) => Some(feature.name.into()),
            Way::Extension(name) => Some(name.to_string_lossy()),
            _ => None,
        });
        name.unwrap_or("support for it".into())
    }

    /// The first that the device offers. Beside a feature, an extension is some vendor's forerunner.
    fn way(&self, physical: &Physical) -> Option<Way> {
        let has_feature = self.0.iter().any(|way| matches!(way, Way::Feature(_)));
        self.0.iter().copied().find(|&way| match way {
            Way::Version(minor) => physical.minor() >= minor,
            Way::Extension(name) => !has_feature && physical.has_extension(name),
            Way::Feature(feature) => physical.has(feature.flag),
            Way::Subgroups(bit) => physical.subgroups().0.supported_operations.as_raw() & bit != 0,
            Way::FloatControl(index) => physical.float_controls()[usize::from(index)],
        })
    }

    /// Turns the feature on, or leaves `request` as it is and says why not.
    pub(crate) fn request(
        &self,
        physical: &Physical,
        request: &mut DeviceRequest<'_>,
    ) -> Result<(), String> {
        match self.way(physical) {
            None => Err(format!("the device lacks {}", self.name())),
            Some(Way::Feature(it))
                if THE_PROGRAMS_OWN.contains(&it.name) && !request.has(it.flag) =>
            {
                Err(format!("the program leaves {} off", it.name))
            }
            Some(way) => (request.attempt(|request| turn_on(way, physical, request)))
                .map_err(|unknown| format!("{} cannot be turned on: {unknown}", self.name())),
        }
    }
}

fn turn_on(
    way: Way,
    physical: &Physical,
    request: &mut DeviceRequest<'_>,
) -> Result<(), UnknownStruct> {
    let extension = match way {
        Way::Extension(name) => Some(name),
        Way::Feature(feature @ Feature { flag, .. }) => {
            request.enable(feature)?;
            let is_core = flag.core_since().is_some_and(|since| physical.minor() >= since);
            flag.extensions().find(|it| !is_core && physical.has_extension(it))
        }
        _ => None,
    };
    let beside = DEPENDENCIES.iter().filter(|it| physical.minor() == 0 && extension == Some(it.0));
    extension.into_iter().chain(beside.map(|it| it.1)).for_each(|it| request.add_extension(it));
    Ok(())
}

/// The needs behind `capabilities`.
pub(crate) fn behind(capabilities: &[Capability]) -> impl Iterator<Item = Need> {
    capabilities.iter().copied().filter_map(Need::of)
}

/// The names of the features behind `capabilities` that the device lacks.
pub(crate) fn lacking(capabilities: &[Capability], physical: &Physical) -> Vec<Cow<'static, str>> {
    behind(capabilities).filter(|need| need.way(physical).is_none()).map(|it| it.name()).collect()
}
