//! Gathers what the user has said about passes, from variables and files.

use std::path::PathBuf;

use vkmend_formats::rules::{Policy, Source};
use vkmend_passes::UnknownPass;

use super::{RulesError, read};
use crate::env;
use crate::tools::read_polyfill;

/// What the user has said about passes. Each source wins over those before it.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The standing rules, which need not exist.
    pub user_rules: Option<PathBuf>,
    /// A list such as `+idiv,-carry`.
    pub passes: String,
    /// The rules for this run.
    pub rules: Option<PathBuf>,
    /// It turns its pass on, until a rule or the list of passes turns it off.
    pub polyfill: Option<PathBuf>,
}

impl Sources {
    /// The sources that the layer would use in this environment.
    pub fn from_env() -> Self {
        Self {
            user_rules: env::user_rules(),
            passes: std::env::var_os(env::PASSES).unwrap_or_default().to_string_lossy().into(),
            rules: env::path(env::RULES),
            polyfill: env::path(env::POLYFILL),
        }
    }

    /// Their policy, less any file with a mistake in it and any unknown pass.
    pub fn load(&self) -> (Policy, Vec<Problem>) {
        let (mut policy, mut problems) = (Policy::built_in(), Vec::new());
        match self.polyfill.as_deref().map(read_polyfill) {
            Some(Ok(polyfill)) => policy.add_polyfill(env::POLYFILL, polyfill),
            Some(Err(why)) => problems.push(Problem::Polyfill(why)),
            None => {}
        }
        match self.user_rules.as_deref().map(read) {
            Some(Ok(file)) => policy.add_file(Source::UserRules, file),
            Some(Err(error)) if !error.is_not_found() => problems.push(Problem::File(error)),
            _ => {}
        }
        problems
            .extend(policy.add_passes(env::PASSES, &self.passes).into_iter().map(Problem::Pass));
        match self.rules.as_deref().map(read) {
            Some(Ok(file)) => policy.add_file(Source::Rules, file),
            Some(Err(error)) => problems.push(Problem::File(error)),
            None => {}
        }
        (policy, problems)
    }
}

/// Something that a policy had to leave out.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{variable}: {0}", variable = env::PASSES)]
    Pass(UnknownPass),
    #[error(transparent)]
    File(RulesError),
    #[error("{0}")]
    Polyfill(String),
}
