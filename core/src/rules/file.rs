//! Rules files on disk.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use super::extended::ExtendedRule;
use super::parse::{self, VERSION};
use super::{Change, Rule};
use crate::write_atomically;

/// Room for over half a million shader ids.
const MAX_BYTES: u64 = 16 << 20;

/// Why a rules file cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RulesError {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: a rules file is at most {} MiB", path.display(), MAX_BYTES >> 20)]
    TooLarge { path: PathBuf },
    #[error("{}: rules must be in a file, since each process reads them anew", path.display())]
    Pipe { path: PathBuf },
    #[error("{}:{line}: {cause}", path.display())]
    Mistake { path: PathBuf, line: usize, cause: String },
}

impl RulesError {
    #[doc(hidden)]
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

/// The rules of one file, in order. It prints as that file, less the comments.
#[derive(Clone, Debug, Default)]
pub struct RulesFile {
    pub(super) path: PathBuf,
    /// Each rule, and the line that it starts on.
    pub(super) rules: Vec<(ExtendedRule, usize)>,
}

impl RulesFile {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, RulesError> {
        Self::parse(path, &read_text(path)?)
    }

    /// The rules that are compiled in, since a game's container does not see the host's files.
    pub fn built_in() -> Self {
        // A test holds the file to be free of mistakes.
        Self::parse("built-in rules".as_ref(), include_str!("built-in.toml")).unwrap_or_default()
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<Self, RulesError> {
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line = |offset| line_ends.partition_point(|&end| end < offset) + 1;
        let rules = parse::rules(text).map_err(|mistake| RulesError::Mistake {
            path: path.into(),
            line: line(mistake.offset),
            cause: mistake.cause,
        })?;
        let rules = rules.into_iter().map(|(rule, span)| (rule, line(span.start))).collect();
        Ok(Self { path: path.into(), rules })
    }

    /// The rules, the one that wins last. Those with a `capability` or an `entry-point`, for which
    /// a [`Rule`] has no field, are left out.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter_map(|(rule, _)| rule.plain())
    }

    /// How many rules there are, with those that [`Self::rules`] leaves out.
    #[doc(hidden)]
    pub fn count(&self) -> usize {
        self.rules.len()
    }

    /// Adds a rule that wins over all the others.
    #[doc(hidden)]
    pub fn push(&mut self, rule: Rule) {
        self.rules.push((rule.into(), 0));
    }
}

impl FromIterator<Rule> for RulesFile {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        Self {
            path: PathBuf::new(),
            rules: rules.into_iter().map(|rule| (rule.into(), 0)).collect(),
        }
    }
}

impl fmt::Display for RulesFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "version = {VERSION}")?;
        self.rules.iter().try_for_each(|(rule, _)| write!(f, "\n{rule}"))
    }
}

/// Adds `rule` to the file at `path`, making the file and its folder if need be.
///
/// It takes the place of an earlier rule with the same note and conditions; with an empty change
/// it only removes that one. The rest of the text, comments included, stays as it is.
pub fn save(path: &Path, rule: &Rule) -> Result<(), RulesError> {
    let mut text = match read_text(path) {
        Err(error) if error.is_not_found() => String::new(),
        other => other?,
    };
    if text.trim().is_empty() {
        text = RulesFile::default().to_string();
    }
    RulesFile::parse(path, &text)?;

    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let table = if rule.change.is_empty() { String::new() } else { rule.to_string() };
    let table = table.trim_end().replace('\n', newline);
    let conditions = |rule: &Rule| Rule { change: Change::default(), ..rule.clone() };
    let mut earlier = parse::rules(&text).into_iter().flatten();
    match earlier.rfind(|(old, _)| old.plain().map(conditions) == Some(conditions(rule))) {
        Some((_, span)) => text.replace_range(span, &table),
        None if table.is_empty() => {}
        None => text = [text.trim_end(), "", &table, ""].join(newline),
    }
    // Rules that were written as one inline array cannot be added to in this way.
    RulesFile::parse(path, &text)?;

    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| write_atomically(path, text.as_bytes()))
        .map_err(|cause| RulesError::Io { path: path.into(), cause })
}

fn read_text(path: &Path) -> Result<String, RulesError> {
    // Opening a pipe could also block the program for good.
    if path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo()) {
        return Err(RulesError::Pipe { path: path.into() });
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| RulesError::Io { path: path.into(), cause })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(RulesError::TooLarge { path: path.into() });
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
