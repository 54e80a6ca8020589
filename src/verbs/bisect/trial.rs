//! What one run tries, and what it shows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use vkmend_formats::ShaderId;
use vkmend_formats::rules::{Change, Rule};
use vkmend_passes::PassSet;

/// Passes by name, since a saved search outlives the registry that it began with. A setting that
/// needs a value has that too.
pub(super) type Names = BTreeSet<String>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Switch {
    #[default]
    On,
    Off,
}

/// A change to the caller's settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Trial {
    pub passes: Names,
    pub switch: Switch,
    /// The shaders that get the change. With none, they all do.
    pub shaders: BTreeSet<ShaderId>,
}

impl Trial {
    pub(super) fn new(passes: &[&str], switch: Switch, shaders: &[ShaderId]) -> Self {
        let passes = passes.iter().map(|&name| name.into()).collect();
        Self { passes, switch, shaders: shaders.iter().copied().collect() }
    }

    pub(super) fn pass_set(&self) -> PassSet {
        let each = self.passes.iter().flat_map(|name| PassSet::parse_on(name));
        each.fold(PassSet::NONE, |all, one| all | one)
    }

    pub(super) fn rule(&self) -> Rule {
        let change = match self.switch {
            Switch::On => Change::enable(self.pass_set()),
            Switch::Off => Change::disable(self.pass_set()),
        };
        Rule { shaders: self.shaders.clone(), change, ..Rule::default() }
    }

    /// The trial that [`Trial::rule`] made `rule` from.
    pub(super) fn of_rule(rule: &Rule) -> Self {
        let (on, off) = (rule.change.enabled(), rule.change.disabled());
        let (passes, switch) = if off.is_empty() { (on, Switch::On) } else { (off, Switch::Off) };
        let passes = passes.spelled().into_iter().collect();
        Self { passes, switch, shaders: rule.shaders.clone() }
    }

    pub(super) fn key(&self) -> Key {
        let ids: Vec<u64> = self.shaders.iter().map(|&id| id.into()).collect();
        Key {
            passes: self.passes.clone(),
            on: self.switch == Switch::On,
            shaders: ShaderId::of(bytemuck::cast_slice(&ids)),
        }
    }

    /// In words, with a long list of passes counted if `briefly`.
    pub(super) fn describe(&self, briefly: bool) -> String {
        let passes = match self.passes.len() {
            0 => return "your own settings, which should be bad".into(),
            count if count > 4 && briefly => format!("{count} passes"),
            _ => Vec::from_iter(self.passes.iter().map(String::as_str)).join(","),
        };
        match self.shaders.len() {
            0 => format!("{passes} {}", self.switch),
            1 => format!("{passes} {} for 1 shader", self.switch),
            count => format!("{passes} {} for {count} shaders", self.switch),
        }
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Self::On { "on" } else { "off" })
    }
}

/// Tells trials apart without listing thousands of ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Key {
    pub passes: Names,
    pub on: bool,
    /// A hash of the ids.
    pub shaders: ShaderId,
}

impl Key {
    pub(super) fn switch(&self) -> Switch {
        if self.on { Switch::On } else { Switch::Off }
    }
}

/// A trial that was run, and what it showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    pub trial: Key,
    pub good: bool,
    /// It was bad, but not as the first run was.
    #[serde(default)]
    pub changed: bool,
    /// The shaders that were being compiled when it ended.
    pub suspects: BTreeSet<ShaderId>,
    /// Under each pass's name, what it does to the shaders that no earlier run had.
    pub reach: BTreeMap<String, Reach>,
    /// The passes that `reach` speaks for: those that the build which made the run had.
    pub surveyed: Names,
}

/// The shaders that a pass changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Reach {
    /// Those for which the caller's settings have the pass on.
    pub on: BTreeSet<ShaderId>,
    /// Those for which they have it off.
    pub off: BTreeSet<ShaderId>,
    /// The most words that it adds to one shader, or takes away.
    pub weight: usize,
    /// Those of `off` for which `check` has suggested it.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub suggested: BTreeSet<ShaderId>,
}

impl Reach {
    /// The shaders that come out otherwise when the pass is switched this way.
    pub(super) fn affected(&self, switch: Switch) -> &BTreeSet<ShaderId> {
        match switch {
            Switch::On => &self.off,
            Switch::Off => &self.on,
        }
    }
}
