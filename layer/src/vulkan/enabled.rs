//! What a device, as it was created, allows its shaders.

use std::ffi::CString;

use spirv::Capability;
use vkmend_spirv::reflect::features::{self, CORE_FEATURES, Feature, Flag, Way};

use super::chain::walk;
use super::physical::Physical;
use super::request::DeviceRequest;

pub(crate) struct Enabled {
    minor: u32,
    extensions: Vec<CString>,
    flags: Vec<Flag>,
    subgroup_operations: u32,
    float_controls: [bool; 64],
}

impl Enabled {
    /// For a request that is edited no more.
    pub(crate) fn new(physical: &Physical, request: &DeviceRequest<'_>) -> Self {
        const CORE_LENGTH: usize = size_of::<ash::vk::PhysicalDeviceFeatures>() / 4;
        let core = (0..CORE_LENGTH as u8).map(|index| Flag { structure: CORE_FEATURES, index });
        // SAFETY: the request's info is valid.
        let chained = unsafe { walk(request.info().p_next) };
        let chained = chained.flat_map(|(tag, _)| Flag::all_of(tag.as_raw()));
        Self {
            minor: physical.minor(),
            extensions: request.extensions().map(CString::from).collect(),
            flags: core.chain(chained).filter(|&flag| request.has(flag)).collect(),
            subgroup_operations: physical.subgroups().0.supported_operations.as_raw(),
            float_controls: physical.float_controls(),
        }
    }

    pub(crate) fn feature(&self, Feature { flag, .. }: Feature) -> bool {
        // A driver skips the struct of an extension that is not on.
        let is_read = flag.core_since().is_some_and(|since| self.minor >= since)
            || flag.extensions().any(|name| self.allows(&Way::Extension(name)));
        let is_in_version = flag.promoted().is_some_and(|(_, it)| self.flags.contains(&it));
        is_read && (self.flags.contains(&flag) || is_in_version)
    }

    /// `None` for one that Vulkan's registry does not know.
    pub(crate) fn capability(&self, number: u32) -> Option<bool> {
        Some(features::ways_to_capability(number)?.iter().any(|way| self.allows(way)))
    }

    /// `None` for one that Vulkan's registry does not know.
    pub(crate) fn spirv_extension(&self, name: &str) -> Option<bool> {
        Some(features::ways_to_extension(name)?.iter().any(|way| self.allows(way)))
    }

    pub(crate) fn has_unrestricted_depth(&self) -> bool {
        self.allows(&Way::Extension(ash::ext::depth_range_unrestricted::NAME))
    }

    /// VUID 06265.
    pub(crate) fn forbids_device_scope(&self) -> bool {
        let is_on = |it: Capability| self.capability(it as u32) == Some(true);
        is_on(Capability::VulkanMemoryModel) && !is_on(Capability::VulkanMemoryModelDeviceScope)
    }

    /// The n of the newest SPIR-V 1.n.
    pub(crate) fn spirv_minor(&self) -> u32 {
        match self.minor {
            0 => 0,
            1 => 3 + u32::from(self.allows(&Way::Extension(ash::khr::spirv_1_4::NAME))),
            2 => 5,
            _ => 6,
        }
    }

    fn allows(&self, way: &Way) -> bool {
        match *way {
            Way::Version(minor) => self.minor >= minor,
            Way::Extension(name) => self.extensions.iter().any(|it| **it == *name),
            Way::Feature(feature) => self.feature(feature),
            Way::Subgroups(bit) => self.subgroup_operations & bit != 0,
            Way::FloatControl(index) => self.float_controls[usize::from(index)],
        }
    }
}
