//! The conditions that came after [`Rule`], whose public fields are fixed.

use std::fmt;
use std::sync::LazyLock;

use spirv::Capability;

use super::rule::{holds, quoted, same_name};
use super::{Rule, Shader};
use crate::EntryPoint;

/// A rule as a file can say it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct ExtendedRule {
    pub rule: Rule,
    pub capabilities: Vec<u32>,
    pub entry_points: Vec<String>,
}

impl ExtendedRule {
    /// `None` if a [`Rule`] would say less, and so match more.
    pub(super) fn plain(&self) -> Option<&Rule> {
        (self.capabilities.is_empty() && self.entry_points.is_empty()).then_some(&self.rule)
    }

    pub(super) fn looks_at_shaders(&self) -> bool {
        self.plain().is_none_or(Rule::looks_at_shaders)
    }

    /// But for its debug strings, which a plan looks for all at once.
    pub(super) fn matches(&self, shader: &Shader) -> bool {
        let Self { rule: Rule { shaders, stages, .. }, capabilities, entry_points } = self;
        let is_meant = |entry: &EntryPoint| {
            holds(stages, |&stage| stage == entry.stage)
                && holds(entry_points, |name| same_name(name, &entry.name))
        };
        (shaders.is_empty() || shaders.contains(&shader.id()))
            && holds(capabilities, |&capability| shader.declares(capability))
            && ((stages.is_empty() && entry_points.is_empty())
                || shader.summary().is_some_and(|it| it.entry_points.iter().any(is_meant)))
    }
}

impl From<Rule> for ExtendedRule {
    fn from(rule: Rule) -> Self {
        Self { rule, ..Self::default() }
    }
}

impl fmt::Display for ExtendedRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let capability = |&number: &u32| match Capability::from_u32(number) {
            Some(known) => quoted(format_args!("{known:?}")),
            None => number.to_string(),
        };
        let capabilities = self.capabilities.iter().map(capability).collect();
        let entry_points = self.entry_points.iter().map(quoted).collect();
        self.rule.write(f, &[("capability", capabilities), ("entry-point", entry_points)])
    }
}

/// Reads a capability's name, in any letter case, or its number.
pub(super) fn capability(text: &str) -> Result<u32, String> {
    static NAMES: LazyLock<Vec<(String, Capability)>> = LazyLock::new(|| {
        let known = (0..1 << 16).filter_map(Capability::from_u32);
        known.map(|it| (format!("{it:?}").to_ascii_lowercase(), it)).collect()
    });
    // As a disassembler prints it.
    let text = text.strip_prefix("OpCapability ").unwrap_or(text).trim_start();
    if let Some(number) = text.parse().ok().or(text.parse().ok().map(|it: Capability| it as u32)) {
        return Ok(number);
    }
    let typed: String = text.chars().take(64).flat_map(char::to_lowercase).collect();
    if let Some((_, known)) = NAMES.iter().find(|(name, _)| *name == typed) {
        return Ok(*known as u32);
    }
    let nearest = NAMES.iter().min_by_key(|(name, _)| strsim::levenshtein(name, &typed));
    let nearest = nearest.map_or(Capability::Shader, |it| it.1);
    Err(format!("there is no SPIR-V capability {text:?}; the nearest is \"{nearest:?}\""))
}
