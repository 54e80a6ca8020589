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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    BuiltIn,
    UserRules,
    Passes,
    Rules,
}
