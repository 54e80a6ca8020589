//! Every source of rules, in the order in which they override each other.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::extended::ExtendedRule;
use super::{Change, Plan, Rule, RulesError, RulesFile, Target};
use crate::{Pass, PassSet, Polyfill, UnknownPass, env};

/// What the user has said about passes. Each source wins over those before it.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The standing rules, which need not exist.
    pub user_rules: Option<PathBuf>,
    /// A list such as `+idiv,-carry`.
    pub passes: String,
    /// The rules for this run.
    pub rules: Option<PathBuf>,
}

impl Sources {
    /// The sources that the layer would use in this environment.
    pub fn from_env() -> Self {
        Self {
            user_rules: env::user_rules(),
            passes: std::env::var_os(env::PASSES).unwrap_or_default().to_string_lossy().into(),
            rules: env::path(env::RULES),
        }
    }
}

/// Something that a policy had to leave out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("{variable}: {0}", variable = env::PASSES)]
    Pass(UnknownPass),
    #[error(transparent)]
    File(RulesError),
    #[doc(hidden)]
    #[error("{0}")]
    Polyfill(String),
}

/// The built-in rules and the user's, for any device and program.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    entries: Vec<Arc<Entry>>,
    polyfill: Option<Arc<Polyfill>>,
}

/// A rule in force.
#[derive(Debug)]
pub(super) struct Entry {
    pub extended: ExtendedRule,
    pub source: Source,
    /// Its file and line.
    pub place: String,
    /// Shared by every plan, so that a match on one device counts for all.
    pub matched: AtomicBool,
}

impl Entry {
    pub(super) fn change(&self) -> Change {
        self.extended.rule.change
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    BuiltIn,
    UserRules,
    Passes,
    Rules,
}

impl Policy {
    /// The policy that the environment asks for.
    pub fn from_env() -> (Self, Vec<Problem>) {
        Self::load_with(&Sources::from_env(), env::path(env::POLYFILL).as_deref())
    }

    /// The policy of `sources`, less any file with a mistake in it and any unknown pass.
    pub fn load(sources: &Sources) -> (Self, Vec<Problem>) {
        Self::load_with(sources, None)
    }

    /// A `polyfill` turns its pass on, until a rule or the list of passes turns it off.
    #[doc(hidden)]
    pub fn load_with(sources: &Sources, polyfill: Option<&Path>) -> (Self, Vec<Problem>) {
        let mut policy = Self::default();
        let mut problems = Vec::new();
        policy.add_file(Source::BuiltIn, RulesFile::built_in());
        match polyfill.map(Polyfill::read) {
            Some(Ok(polyfill)) => {
                let rule =
                    Rule { change: Change::enable(Pass::POLYFILL.into()), ..Rule::default() };
                policy.add(Source::BuiltIn, env::POLYFILL.into(), rule.into());
                policy.polyfill = Some(polyfill.into());
            }
            Some(Err(why)) => problems.push(Problem::Polyfill(why)),
            None => {}
        }
        problems.extend(policy.read(Source::UserRules, sources.user_rules.as_deref()).err());

        let (mut change, unknown) = Change::parse_known(&sources.passes);
        if policy.polyfill.is_some() {
            change = change.sparing(Pass::POLYFILL, &sources.passes);
        }
        problems.extend(unknown.into_iter().map(Problem::Pass));
        if !change.is_empty() {
            policy.add(
                Source::Passes,
                env::PASSES.into(),
                Rule { change, ..Rule::default() }.into(),
            );
        }

        problems.extend(policy.read(Source::Rules, sources.rules.as_deref()).err());
        (policy, problems)
    }

    /// Settles every condition that does not depend on the shader.
    pub fn for_target(&self, target: &Target) -> Plan {
        Plan::new(&self.entries, self.polyfill.clone(), target)
    }

    #[doc(hidden)]
    pub fn polyfill(&self) -> Option<&Polyfill> {
        self.polyfill.as_deref()
    }

    /// Every pass that some rule turns on, for whatever device or program.
    #[doc(hidden)]
    pub fn enabled_anywhere(&self) -> PassSet {
        self.entries.iter().fold(PassSet::NONE, |all, entry| all | entry.change().enabled())
    }

    fn read(&mut self, source: Source, path: Option<&Path>) -> Result<(), Problem> {
        match path.map(RulesFile::read) {
            None => {}
            Some(Ok(file)) => self.add_file(source, file),
            Some(Err(error)) if error.is_not_found() && source == Source::UserRules => {}
            Some(Err(error)) => return Err(Problem::File(error)),
        }
        Ok(())
    }

    fn add_file(&mut self, source: Source, file: RulesFile) {
        for (rule, line) in file.rules {
            self.add(source, format!("{}:{line}", file.path.display()), rule);
        }
    }

    fn add(&mut self, source: Source, place: String, extended: ExtendedRule) {
        self.entries.push(Arc::new(Entry { extended, source, place, matched: false.into() }));
    }
}
