//! Puts a rule into a user's file, and keeps every byte that it need not change.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::parse::{self, Spans};
use super::{Change, Mistake, Rule, RulesFile};

/// A part of the decoded text, and what takes its place.
type Edit = (Range<usize>, String);

/// The `bytes` of the file at `path`, with `rule` added.
///
/// It takes the place of an earlier rule with the same note and conditions; with an empty change
/// it only removes that one.
pub fn with_rule(path: &Path, bytes: &[u8], rule: &Rule) -> Result<Vec<u8>, Mistake> {
    edited(path, bytes, |text| edits(text, rule))
}

/// With `rule` at the end, and no other rule changed.
pub fn with_last_rule(path: &Path, bytes: &[u8], rule: &Rule) -> Result<Vec<u8>, Mistake> {
    let bytes = without_rule(path, bytes, rule)?;
    edited(path, &bytes, |text| vec![(text.len()..text.len(), appendix(text, rule))])
}

/// Without each rule that is `rule` but for its note.
pub fn without_rule(path: &Path, bytes: &[u8], rule: &Rule) -> Result<Vec<u8>, Mistake> {
    edited(path, bytes, |text| {
        let same = parse::rules(text).into_iter().flatten().filter(|(own, _)| own.is_like(rule));
        let parts = same.flat_map(|(_, spans)| spans.conditions.into_iter().chain(spans.passes));
        parts.map(|part| removal(text, part)).collect()
    })
}

fn edited(
    path: &Path,
    bytes: &[u8],
    edits: impl FnOnce(&str) -> Vec<Edit>,
) -> Result<Vec<u8>, Mistake> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let text = UTF_8.decode(bytes).0;
    RulesFile::parse(path, &text)?;

    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let position = |offset| mark + encoded_length(&text[..offset], &bytes[mark..], encoding);
    let (mut saved, mut edits) = (bytes.to_vec(), edits(&text));
    edits.sort_by_key(|(old, _)| Reverse(old.start));
    for (old, new) in edits {
        let new = encode(&new.replace('\n', newline), encoding);
        saved.splice(position(old.start)..position(old.end), new);
    }
    // Rules that were written as one inline array cannot be added to in this way.
    RulesFile::decode(path, &saved)?;
    Ok(saved)
}

fn removal(text: &str, part: Range<usize>) -> Edit {
    let ending = ["\n", "\r\n"].into_iter().find(|it| text[part.end..].starts_with(it));
    let is_whole_line = text[..part.start].ends_with('\n');
    (part.start..part.end + ending.filter(|_| is_whole_line).map_or(0, str::len), String::new())
}

fn edits(text: &str, rule: &Rule) -> Vec<Edit> {
    let removal = |part| removal(text, part);
    let conditions = |rule: &Rule| Rule { change: Change::default(), ..rule.clone() };
    let mut earlier = parse::rules(text).into_iter().flatten();
    match earlier.rfind(|(old, _)| conditions(old) == conditions(rule)) {
        Some((old, _)) if old == *rule => Vec::new(),
        Some((_, Spans { conditions, passes })) if rule.change.is_empty() => {
            conditions.into_iter().chain(passes).map(removal).collect()
        }
        Some((_, Spans { mut passes, .. })) => {
            let table = Rule { change: rule.change, ..Rule::default() }.to_string();
            let new = table.trim_start_matches("[[rule]]").trim().to_owned();
            passes
                .pop()
                .map(|old| (old, new))
                .into_iter()
                .chain(passes.into_iter().map(removal))
                .collect()
        }
        None => vec![(text.len()..text.len(), appendix(text, rule))],
    }
}

fn appendix(text: &str, rule: &Rule) -> String {
    let header = if text.trim().is_empty() { RulesFile::default().to_string() } else { "".into() };
    if rule.change.is_empty() {
        return header;
    }
    let before = [text, &header].concat().replace('\r', "");
    let line_breaks = before.len() - before.trim_end_matches('\n').len();
    format!("{header}{}{rule}", "\n".repeat(2_usize.saturating_sub(line_breaks)))
}

/// How many of `bytes` were decoded to `start`. Each damaged sequence became one U+FFFD.
fn encoded_length(start: &str, bytes: &[u8], encoding: &'static Encoding) -> usize {
    if encoding != UTF_8 {
        return bytes.len().min(2 * start.encode_utf16().count());
    }
    let lengths = bytes
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().chars().map(char::len_utf8).chain([chunk.invalid().len()]));
    lengths.filter(|&length| length > 0).take(start.chars().count()).sum()
}

/// `encoding_rs` writes no UTF-16.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_8 {
        return text.into();
    }
    let order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    text.encode_utf16().flat_map(order).collect()
}
