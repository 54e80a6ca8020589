//! A rule in force, and where it came from.

use std::sync::atomic::AtomicBool;

use super::Rule;

#[derive(Debug)]
pub(super) struct Entry {
    pub rule: Rule,
    pub source: Source,
    /// Its file and line.
    pub place: String,
    /// Shared by every plan, so that a match on one device counts for all.
    pub matched: AtomicBool,
}

impl Entry {
    /// Whether it is one of the fixes that the user keeps for some program.
    pub(super) fn is_kept(&self) -> bool {
        self.source == Source::UserRules && !self.rule.executables.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    BuiltIn,
    UserRules,
    Passes,
    Rules,
}
