//! What a device must have before a module may declare a capability or an extension, as Vulkan's
//! registry has it. Structs are known by their structure types, so none is too new.

mod table;

use std::ffi::CStr;

use spirv::Capability;

use self::table::{CAPABILITIES, EXTENSIONS, LENGTHS, PROMOTED, SPIRV_EXTENSIONS};
use crate::capabilities;

/// `VkPhysicalDeviceFeatures2`, which holds the features of Vulkan 1.0.
pub const CORE_FEATURES: i32 = 1_000_059_000;

/// One way for a device to allow something. Any one is enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// Vulkan 1.n.
    Version(u32),
    Extension(&'static CStr),
    Feature(Feature),
    /// A bit of the supported subgroup operations.
    Subgroups(u32),
    /// A member of `VkPhysicalDeviceFloatControlsProperties`, counted from its header.
    FloatControl(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    pub name: &'static str,
    /// In the smallest struct that has it.
    pub flag: Flag,
}

/// A feature struct is a header and then booleans. This is one of those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag {
    pub structure: i32,
    pub index: u8,
}

impl Feature {
    const fn new(name: &'static str, structure: i32, index: u8) -> Self {
        Self { name, flag: Flag { structure, index } }
    }
}

const fn flag(name: &'static str, structure: i32, index: u8) -> Way {
    Way::Feature(Feature::new(name, structure, index))
}

impl Flag {
    /// The Vulkan 1.n that took its struct in, and the same flag in that version's struct.
    pub fn promoted(self) -> Option<(u32, Self)> {
        let &(_, minor, first) = PROMOTED.iter().find(|row| row.0 == self.structure)?;
        Some((minor, Self { structure: 47 + 2 * minor as i32, index: first + self.index }))
    }

    /// The first Vulkan 1.n that has its struct without an extension.
    pub fn core_since(self) -> Option<u32> {
        match self.structure {
            CORE_FEATURES => Some(0),
            49 | 51 => Some(2),
            53 => Some(3),
            55 => Some(4),
            _ => self.promoted().map(|(minor, _)| minor),
        }
    }

    /// Those that bring its struct.
    pub fn extensions(self) -> impl Iterator<Item = &'static CStr> {
        EXTENSIONS.iter().filter(move |row| row.1.contains(&self.structure)).map(|row| row.0)
    }

    /// None if `structure` is no feature struct of an extension or a version.
    pub fn all_of(structure: i32) -> impl Iterator<Item = Self> {
        let first = Self { structure, index: 0 };
        let is_known = || first.promoted().is_some() || first.extensions().next().is_some();
        let row = LENGTHS.iter().find(|row| row.0 == structure);
        (0..row.map_or_else(|| is_known().into(), |row| row.1))
            .map(move |index| Self { index, ..first })
    }
}

/// Every extension of Vulkan, with the types of its feature structs.
pub fn extensions() -> &'static [(&'static CStr, &'static [i32])] {
    EXTENSIONS
}

/// `None` for a capability that the registry does not know.
pub fn ways_to_capability(number: u32) -> Option<&'static [Way]> {
    CAPABILITIES.binary_search_by_key(&number, |row| row.0).ok().map(|at| CAPABILITIES[at].1)
}

/// For the name in an `OpExtension`. `None` if the registry does not know it.
pub fn ways_to_extension(name: &str) -> Option<Vec<Way>> {
    if let Some((_, ways)) = SPIRV_EXTENSIONS.iter().find(|row| row.0 == name) {
        return Some(ways.to_vec());
    }
    let namesake = format!("VK_{}", name.strip_prefix("SPV_")?);
    let (found, _) = EXTENSIONS.iter().find(|row| row.0.to_bytes() == namesake.as_bytes())?;
    Some(vec![Way::Extension(found)])
}

/// The device features that `mended` needs for capabilities which `original` did not declare.
pub fn new_features(original: &[u32], mended: &[u32]) -> Vec<String> {
    let before = capabilities(original);
    let added = capabilities(mended).into_iter().filter(|it| !before.contains(it));
    let mut features: Vec<_> = added.filter_map(feature).collect();
    features.sort();
    features.dedup();
    features
}

/// What a program must turn on for the capability, if anything.
pub fn feature(capability: Capability) -> Option<String> {
    match ways_to_capability(capability as u32).and_then(<[_]>::first) {
        Some(Way::Version(_) | Way::Subgroups(_)) => None,
        Some(Way::Feature(feature)) => Some(feature.name.into()),
        Some(Way::Extension(name)) => Some(name.to_string_lossy().into()),
        Some(Way::FloatControl(_)) | None => {
            Some(format!("support for the capability {capability:?}"))
        }
    }
}
