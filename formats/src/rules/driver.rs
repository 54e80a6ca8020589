//! Which driver this is, and which version of it.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A driver and its version, as its makers would name them: `lavapipe 22.3.6`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Driver {
    pub id: DriverId,
    pub version: Version,
}

impl Driver {
    /// Works both out from a device's `driverID` (0 if it has none), `driverVersion`,
    /// `driverInfo` and `deviceName`.
    pub fn identify(id: u32, version: u32, info: &str, device_name: &str) -> Self {
        let id = if id == 0 { DriverId::of_device(device_name) } else { DriverId(id) };
        let numbers = if id == DriverId::NVIDIA {
            vec![version >> 22, (version >> 14) & 0xff, (version >> 6) & 0xff]
        } else {
            vec![version >> 22, (version >> 12) & 0x3ff, version & 0xfff]
        };
        // Older lavapipe reports version 1, and NVIDIA's 535.261 outgrew its eight bits.
        let told = (version == 1 || id == DriverId::NVIDIA).then(|| Version::within(info));
        Self { id, version: told.flatten().unwrap_or(Version(numbers)) }
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.id, self.version)
    }
}

/// A `VkDriverId`. It reads and prints as a short name, or as a number if it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DriverId(u32);

/// Each `VkDriverId` from 1 up: its usual name, and its name in the specification.
const DRIVERS: [(&str, &str); 29] = [
    ("amd-proprietary", "amd-proprietary"),
    ("amdvlk", "amd-open-source"),
    ("radv", "mesa-radv"),
    ("nvidia", "nvidia-proprietary"),
    ("intel-windows", "intel-proprietary-windows"),
    ("anv", "intel-open-source-mesa"),
    ("imagination", "imagination-proprietary"),
    ("qualcomm", "qualcomm-proprietary"),
    ("arm", "arm-proprietary"),
    ("swiftshader", "google-swiftshader"),
    ("ggp", "ggp-proprietary"),
    ("broadcom", "broadcom-proprietary"),
    ("lavapipe", "mesa-llvmpipe"),
    ("moltenvk", "moltenvk"),
    ("coreavi", "coreavi-proprietary"),
    ("juice", "juice-proprietary"),
    ("verisilicon", "verisilicon-proprietary"),
    ("turnip", "mesa-turnip"),
    ("v3dv", "mesa-v3dv"),
    ("panvk", "mesa-panvk"),
    ("samsung", "samsung-proprietary"),
    ("venus", "mesa-venus"),
    ("dozen", "mesa-dozen"),
    ("nvk", "mesa-nvk"),
    ("pvr", "imagination-open-source-mesa"),
    ("honeykrisp", "mesa-honeykrisp"),
    ("vulkan-sc-emulation", "vulkan-sc-emulation-on-vulkan"),
    ("kosmickrisp", "mesa-kosmickrisp"),
    ("gfxstream", "mesa-gfxstream"),
];

impl DriverId {
    pub const RADV: Self = Self(3);
    const NVIDIA: Self = Self(4);
    pub const LAVAPIPE: Self = Self(13);

    /// The drivers that built-in rules are for went years without reporting an id: Turnip and
    /// v3dv until Mesa 22.0, and panvk beyond 22.3.
    fn of_device(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let signs = [
            ("llvmpipe", "lavapipe"),
            ("turnip", "turnip"),
            ("fd6", "turnip"),
            ("v3d", "v3dv"),
            ("panfrost", "panvk"),
        ];
        let known = signs.iter().find(|(sign, _)| name.contains(sign));
        known.and_then(|(_, driver)| driver.parse().ok()).unwrap_or_default()
    }
}

impl FromStr for DriverId {
    type Err = String;

    /// Takes `radv`, `3`, or `DRIVER_ID_MESA_RADV` as vulkaninfo prints it.
    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(number) = text.parse() {
            return Ok(Self(number));
        }
        let name = text.to_ascii_lowercase().replace('_', "-");
        let name = name.trim_start_matches("vk-").trim_start_matches("driver-id-");
        let is_it = |(usual, full): &(&str, &str)| {
            name == *usual || name == *full || full.strip_prefix("mesa-") == Some(name)
        };
        DRIVERS.iter().position(is_it).map(|index| Self(index as u32 + 1)).ok_or_else(|| {
            let names = DRIVERS.map(|(usual, _)| usual).join(", ");
            format!("unknown driver {text:?}; the drivers are {names}")
        })
    }
}

impl fmt::Display for DriverId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match DRIVERS.get((self.0 as usize).wrapping_sub(1)) {
            Some((usual, _)) => f.write_str(usual),
            None => self.0.fmt(f),
        }
    }
}

/// Numbers with dots between them. The default, with no number, is in no range.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version(Vec<u32>);

impl Version {
    /// The release series: 22.3 for 22.3.6.
    pub fn series(&self) -> Self {
        Self(self.0.iter().copied().take(2).collect())
    }

    /// The first version in a text such as `Mesa 22.3.6-1 (LLVM 15.0.6)`.
    fn within(text: &str) -> Option<Self> {
        let mut words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        words.find(|word| word.contains('.'))?.parse().ok()
    }

    /// Compares only as many numbers as `bound` has, so that 22.3.6 is equal to 22.3.
    fn compare(&self, bound: &Self) -> Ordering {
        let padded = self.0.iter().chain(std::iter::repeat(&0));
        padded.take(bound.0.len()).cmp(&bound.0)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split('.').map(str::parse).collect::<Result<_, _>>();
        numbers.map(Self).map_err(|_| format!("{text:?} is not a version such as 22.3 or 22.3.6"))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

/// Bounds that must all hold, such as `>=22.0, <22.3`. A bare `22.3` is every 22.3.x.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VersionRange(Vec<(Relation, Version)>);

/// A sign, and the results of a comparison that satisfy it.
type Relation = (&'static str, &'static [Ordering]);

const EQUAL: Relation = ("", &[Ordering::Equal]);
const RELATIONS: [Relation; 4] = [
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];

impl VersionRange {
    /// Whether `version` is in the range.
    pub fn contains(&self, version: &Version) -> bool {
        !version.0.is_empty()
            && self.0.iter().all(|((_, allowed), bound)| allowed.contains(&version.compare(bound)))
    }
}

impl From<Version> for VersionRange {
    fn from(version: Version) -> Self {
        Self(vec![(EQUAL, version)])
    }
}

impl FromStr for VersionRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bound = |part: &str| {
            let part = part.trim().trim_start_matches('=');
            let relation = RELATIONS.into_iter().find(|(sign, _)| part.starts_with(sign));
            let relation = relation.unwrap_or(EQUAL);
            Some((relation, part[relation.0.len()..].trim().parse().ok()?))
        };
        let bounds: Option<Vec<_>> = text.split(',').map(bound).collect();
        // "22,3" is a decimal comma, and no version is both 22 and 3.
        let is_sound = |bounds: &Vec<(Relation, Version)>| {
            bounds.len() == 1 || bounds.iter().all(|(relation, _)| *relation != EQUAL)
        };
        bounds.filter(is_sound).map(Self).ok_or_else(|| {
            format!(r#"{text:?} is not a range such as "22.3", "<22.3" or ">=22.0, <22.3""#)
        })
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bounds = self.0.iter().map(|((sign, _), bound)| format!("{sign}{bound}"));
        f.write_str(&bounds.collect::<Vec<_>>().join(", "))
    }
}
