//! Every source of rules, in the order in which they override each other.

use std::sync::Arc;

use vkmend_passes::{Pass, PassSet, UnknownPass};
use vkmend_spirv::Polyfill;

use super::entry::{Entry, Source};
use super::{Change, Plan, Rule, RulesFile, Target};

/// The built-in rules and the user's, for any device and program.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    entries: Vec<Arc<Entry>>,
    polyfill: Option<Arc<Polyfill>>,
}

impl Policy {
    /// The built-in rules alone. Whatever is added wins over what came before it.
    pub fn built_in() -> Self {
        let mut policy = Self::default();
        policy.add_file(Source::BuiltIn, RulesFile::built_in());
        policy
    }

    pub fn add_polyfill(&mut self, place: &str, polyfill: Polyfill) {
        let rule = Rule { change: Change::enable(Pass::POLYFILL.into()), ..Rule::default() };
        self.add(Source::BuiltIn, place.into(), rule);
        self.polyfill = Some(polyfill.into());
    }

    /// Adds a list such as `+idiv,-carry`, and returns what it left out of that.
    pub fn add_passes(&mut self, place: &str, passes: &str) -> Vec<UnknownPass> {
        let (mut change, unknown) = Change::parse_known(passes);
        if self.polyfill.is_some() {
            change = change.sparing(Pass::POLYFILL, passes);
        }
        if !change.is_empty() {
            self.add(Source::Passes, place.into(), Rule { change, ..Rule::default() });
        }
        unknown
    }

    /// Settles every condition that does not depend on the shader.
    pub fn for_target(&self, target: &Target) -> Plan {
        Plan::new(&self.entries, self.polyfill.clone(), target)
    }

    pub fn polyfill(&self) -> Option<&Arc<Polyfill>> {
        self.polyfill.as_ref()
    }

    /// The standing rules that name `executable`, on whatever device.
    pub fn kept_for(&self, executable: &str) -> impl Iterator<Item = &Rule> {
        let kept = self.entries.iter().filter(|entry| entry.is_kept()).map(|entry| &entry.rule);
        kept.filter(move |rule| rule.names_executable(executable))
    }

    /// Every pass that some rule turns on, for whatever device or program.
    pub fn enabled_anywhere(&self) -> PassSet {
        self.entries.iter().fold(PassSet::NONE, |all, entry| all | entry.rule.change.enabled())
    }

    pub fn add_file(&mut self, source: Source, file: RulesFile) {
        for (rule, line) in file.rules {
            self.add(source, format!("{}:{line}", file.path.display()), rule);
        }
    }

    fn add(&mut self, source: Source, place: String, rule: Rule) {
        self.entries.push(Arc::new(Entry { rule, source, place, matched: false.into() }));
    }
}
