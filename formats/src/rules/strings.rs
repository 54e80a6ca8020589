//! Finds the `debug-string` of every rule in one reading of a shader's strings.

use std::collections::BTreeMap;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::Shader;

#[derive(Clone, Debug)]
pub(super) struct StringIndex {
    finder: AhoCorasick,
    /// For each of the finder's patterns, the rules that look for it.
    rules: Vec<Vec<usize>>,
}

impl StringIndex {
    /// Takes each text with its rule's number. `None` if there is nothing to look for.
    pub(super) fn new<'a>(wanted: impl Iterator<Item = (&'a str, usize)>) -> Option<Self> {
        let mut rules = BTreeMap::<_, Vec<_>>::new();
        for (text, rule) in wanted {
            rules.entry(text.to_ascii_lowercase()).or_default().push(rule);
        }
        if rules.is_empty() {
            return None;
        }
        // Building fails only at two thousand million states, and a rules file is far smaller.
        let finder =
            AhoCorasick::builder().ascii_case_insensitive(true).build(rules.keys()).ok()?;
        Some(Self { finder, rules: rules.into_values().collect() })
    }

    /// The rules that look for something which `shader` says.
    pub(super) fn rules_for(&self, shader: &Shader) -> Vec<usize> {
        let strings = shader.summary().into_iter().flat_map(|summary| &summary.debug_strings);
        let hits = strings.flat_map(|string| self.finder.find_overlapping_iter(string));
        let found: FxHashSet<_> = hits.map(|hit| hit.pattern().as_usize()).collect();
        found.into_iter().flat_map(|pattern| &self.rules[pattern]).copied().collect()
    }
}
