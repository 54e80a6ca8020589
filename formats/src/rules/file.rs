//! The text of a rules file.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Rule;
use super::parse::{self, VERSION};

#[derive(Debug, thiserror::Error)]
#[error("{}:{line}: {cause}", path.display())]
pub struct Mistake {
    path: PathBuf,
    line: usize,
    cause: String,
}

/// The rules of one file, in order. It prints as that file, less the comments.
#[derive(Clone, Debug, Default)]
pub struct RulesFile {
    pub(super) path: PathBuf,
    /// Each rule, and the line that it starts on.
    pub(super) rules: Vec<(Rule, usize)>,
}

impl RulesFile {
    /// The rules that are compiled in, since a game's container does not see the host's files.
    pub fn built_in() -> Self {
        // A test holds the file to be free of mistakes.
        Self::parse("built-in rules".as_ref(), include_str!("built-in.toml")).unwrap_or_default()
    }

    /// From UTF-8, or UTF-16 with a byte-order mark. A comment may be in any encoding.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self, Mistake> {
        Self::parse(path, &encoding_rs::UTF_8.decode(bytes).0)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Mistake> {
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line = |offset| line_ends.partition_point(|&end| end < offset) + 1;
        let rules = parse::rules(text).map_err(|mistake| Mistake {
            path: path.into(),
            line: line(mistake.offset),
            cause: mistake.cause,
        })?;
        let rules =
            rules.into_iter().map(|(rule, at)| (rule, line(at.conditions[0].start))).collect();
        Ok(Self { path: path.into(), rules })
    }

    /// The rules, the one that wins last.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(|(rule, _)| rule)
    }

    /// Whether it has `rule`, under whatever note, and no later one may overrule that.
    pub fn has_in_force(&self, rule: &Rule) -> bool {
        let is_same = |own: &Rule| own.is_like(rule);
        let overrules = |later: &Rule| {
            let is_elsewhere = !later.executables.is_empty()
                && !rule.executables.is_empty()
                && !rule.executables.iter().any(|program| later.names_executable(program));
            let both = rule.change.then(later.change);
            !is_elsewhere && both.then(rule.change) != both
        };
        let mut latest_first = self.rules.iter().rev().map(|(own, _)| own);
        latest_first.find(|own| is_same(own) || overrules(own)).is_some_and(is_same)
    }

    /// Adds a rule that wins over all the others.
    pub fn push(&mut self, rule: Rule) {
        self.rules.push((rule, 0));
    }
}

impl FromIterator<Rule> for RulesFile {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        Self { path: PathBuf::new(), rules: rules.into_iter().map(|rule| (rule, 0)).collect() }
    }
}

impl fmt::Display for RulesFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "version = {VERSION}")?;
        self.rules.iter().try_for_each(|(rule, _)| write!(f, "\n{rule}"))
    }
}
