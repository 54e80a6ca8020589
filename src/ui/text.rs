//! Names, paths and lists within a message.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result};
use vkmend_formats::is_control;

/// A program's own text, short and on one line.
pub(crate) fn one_line(text: &str) -> String {
    text.chars().take(200).map(|c| if is_control(c) { '?' } else { c }).collect()
}

/// `word` as a shell reads it back, whatever its bytes.
pub(crate) fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let is_shown = |c| !is_control(c) || c == '\n';
    let plain = word.to_str().filter(|text| text.chars().all(is_shown));
    match plain.and_then(|text| shlex::try_quote(text).ok()) {
        Some(quoted) => quoted.into(),
        None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}

pub(crate) fn joined(items: impl IntoIterator<Item: ToString>, between: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(between)
}

pub(crate) trait Cannot<T> {
    /// Starts the error with "cannot `act` `path`".
    fn cannot(self, act: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E> Cannot<T> for Result<T, E>
where
    Self: Context<T, E>,
{
    fn cannot(self, act: &str, path: impl AsRef<Path>) -> Result<T> {
        self.with_context(|| format!("cannot {act} {}", path.as_ref().display()))
    }
}
