//! One rule: what it matches, and how it is written.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use spirv::Capability;
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::EntryPoint;

use super::{Change, Driver, DriverId, Shader, VersionRange};
use crate::{ShaderId, printable};

/// One device in one program. Whatever is unknown stays at its default, and matches no condition.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Target {
    pub driver: Driver,
    pub vendor_id: u32,
    pub device_id: u32,
    /// From `VkApplicationInfo`.
    pub application: String,
    /// From `VkApplicationInfo`.
    pub engine: String,
    /// The program's file name, or its path in Unix or Windows form.
    pub executable: String,
}

/// Conditions, and the change made where they all hold.
///
/// A condition holds when any of its values matches, or when it has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Why the rule exists, for its readers.
    pub note: String,
    pub drivers: Vec<DriverId>,
    pub driver_versions: Vec<VersionRange>,
    pub vendors: Vec<u32>,
    pub devices: Vec<u32>,
    pub applications: Vec<String>,
    pub engines: Vec<String>,
    pub executables: Vec<String>,
    pub stages: Vec<Stage>,
    pub shaders: BTreeSet<ShaderId>,
    pub debug_strings: Vec<String>,
    pub capabilities: Vec<u32>,
    pub entry_points: Vec<String>,
    pub change: Change,
}

impl Rule {
    /// A rule for exactly this driver and version.
    pub fn for_driver(driver: &Driver, change: Change) -> Self {
        Self {
            drivers: vec![driver.id],
            driver_versions: vec![driver.version.clone().into()],
            change,
            ..Self::default()
        }
    }

    /// The key of the first condition that `target` fails.
    pub fn objection(&self, target: &Target) -> Option<&'static str> {
        let Target { driver, vendor_id, device_id, application, engine, executable } = target;
        let executable = file_name(executable);
        let conditions = [
            ("driver", holds(&self.drivers, |id| *id == driver.id)),
            ("driver-version", holds(&self.driver_versions, |r| r.contains(&driver.version))),
            ("vendor", holds(&self.vendors, |id| id == vendor_id)),
            ("device", holds(&self.devices, |id| id == device_id)),
            ("application", holds(&self.applications, |name| same_name(name, application))),
            ("engine", holds(&self.engines, |name| same_name(name, engine))),
            ("executable", holds(&self.executables, |name| same_name(file_name(name), executable))),
        ];
        conditions.into_iter().find(|(_, holds)| !holds).map(|(key, _)| key)
    }

    pub(super) fn names_a_program(&self) -> bool {
        !(self.applications.is_empty() && self.engines.is_empty() && self.executables.is_empty())
    }

    /// Whether the two differ at most in their notes.
    pub fn is_like(&self, other: &Self) -> bool {
        Self { note: other.note.clone(), ..self.clone() } == *other
    }

    /// Whether `program`, a path or a name, is among its executables.
    pub fn names_executable(&self, program: &str) -> bool {
        self.executables.iter().any(|name| same_name(file_name(name), file_name(program)))
    }

    /// Whether it applies to some shaders only.
    pub fn looks_at_shaders(&self) -> bool {
        !(self.shaders.is_empty()
            && self.stages.is_empty()
            && self.debug_strings.is_empty()
            && self.capabilities.is_empty()
            && self.entry_points.is_empty())
    }

    /// But for its debug strings, which a plan looks for all at once.
    pub(super) fn matches(&self, shader: &Shader) -> bool {
        let Self { shaders, stages, capabilities, entry_points, .. } = self;
        let is_meant = |entry: &EntryPoint| {
            holds(stages, |&stage| stage == entry.stage)
                && holds(entry_points, |name| same_name(name, &entry.name))
        };
        (shaders.is_empty() || shaders.contains(&shader.id()))
            && holds(capabilities, |&capability| shader.declares(capability))
            && ((stages.is_empty() && entry_points.is_empty())
                || shader.summary().is_some_and(|it| it.entry_points.iter().any(is_meant)))
    }

    /// Every key of the format, with this rule's values in TOML.
    pub(super) fn keys(&self) -> [(&'static str, Vec<String>); 15] {
        let hex = |id: &u32| format!("{id:#06x}");
        let capability = |&number: &u32| match Capability::from_u32(number) {
            Some(known) => quoted(format_args!("{known:?}")),
            None => number.to_string(),
        };
        let (enable, disable) = self.change.spelled();
        let note = (!self.note.is_empty()).then_some(&self.note);
        [
            ("note", note.into_iter().map(quoted).collect()),
            ("driver", self.drivers.iter().map(quoted).collect()),
            ("driver-version", self.driver_versions.iter().map(quoted).collect()),
            ("vendor", self.vendors.iter().map(hex).collect()),
            ("device", self.devices.iter().map(hex).collect()),
            ("application", self.applications.iter().map(quoted).collect()),
            ("engine", self.engines.iter().map(quoted).collect()),
            ("executable", self.executables.iter().map(quoted).collect()),
            ("stage", self.stages.iter().map(quoted).collect()),
            ("shader", self.shaders.iter().map(quoted).collect()),
            ("debug-string", self.debug_strings.iter().map(quoted).collect()),
            ("capability", self.capabilities.iter().map(capability).collect()),
            ("entry-point", self.entry_points.iter().map(quoted).collect()),
            ("enable", enable.iter().map(quoted).collect()),
            ("disable", disable.iter().map(quoted).collect()),
        ]
    }
}

fn holds<T>(values: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    values.is_empty() || values.iter().any(matches)
}

fn same_name(a: &str, b: &str) -> bool {
    match a.is_ascii() && b.is_ascii() {
        true => a.trim().eq_ignore_ascii_case(b.trim()),
        false => a.trim().to_lowercase() == b.trim().to_lowercase(),
    }
}

/// What `executable` matches of a path, in Unix or Windows form.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The rule as a `[[rule]]` table.
impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "[[rule]]")?;
        for (key, values) in self.keys() {
            match &values[..] {
                [] => {}
                [value] => writeln!(f, "{key} = {value}")?,
                _ if values.len() <= 4 => writeln!(f, "{key} = [{}]", values.join(", "))?,
                _ => writeln!(f, "{key} = [\n    {},\n]", values.join(",\n    "))?,
            }
        }
        Ok(())
    }
}

/// Always on one line, so that a file's line endings cannot change it. TOML reads JSON's strings,
/// once no control is bare. Nor may U+FFFD be, which stands for a name's bytes that are not UTF-8.
fn quoted(value: impl Display) -> String {
    let json = serde_json::Value::from(value.to_string()).to_string();
    printable(&json).replace(char::REPLACEMENT_CHARACTER, "\\ufffd")
}
