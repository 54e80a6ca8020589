//! Which cases to run: globs, case lists and shards.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use super::deqp::Deqp;
use crate::ui::Cannot;

/// Room for about two million names.
const MAX_LIST_BYTES: u64 = 256 << 20;

/// The names that the globs and the lists stand for, sorted, each once.
pub(super) fn gather(deqp: &Deqp, globs: &[String], lists: &[PathBuf]) -> Result<BTreeSet<String>> {
    let mut entries = BTreeSet::new();
    for list in lists {
        read_list(list, true, &mut entries)?;
    }
    let (listed_globs, mut names): (BTreeSet<_>, BTreeSet<_>) =
        entries.into_iter().partition(|name| name.contains('*'));
    for glob in globs.iter().chain(&listed_globs) {
        let found = deqp.cases(glob)?;
        ensure!(
            !found.is_empty(),
            "no case matches {glob:?}; a whole group is written as \"dEQP-VK.compute.*\""
        );
        names.extend(found);
    }
    Ok(names)
}

/// Takes mustpass lists, the list of such lists, and what `--deqp-runmode=txt-caselist` writes.
fn read_list(path: &Path, may_include: bool, entries: &mut BTreeSet<String>) -> Result<()> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_LIST_BYTES + 1).read_to_end(&mut bytes))
        .cannot("read", path)?;
    ensure!(
        bytes.len() as u64 <= MAX_LIST_BYTES,
        "{}: a case list is at most {} MiB",
        path.display(),
        MAX_LIST_BYTES >> 20
    );

    for (number, line) in (1..).zip(encoding_rs::UTF_8.decode(&bytes).0.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim();
        let entry = line.strip_prefix("TEST:").unwrap_or(line).trim_start();
        if entry.is_empty() || entry.starts_with("GROUP:") {
            continue;
        }
        if is_case(entry) {
            entries.insert(entry.into());
        } else if may_include && entry.ends_with(".txt") {
            read_list(&path.with_file_name(entry), false, entries)?;
        } else {
            let start: String = entry.chars().take(200).collect();
            bail!(
                "{}:{number}: {start:?} is not one name or glob that starts with \"dEQP-VK.\"",
                path.display()
            );
        }
    }
    Ok(())
}

fn is_case(entry: &str) -> bool {
    entry.starts_with("dEQP-VK.") && entry.chars().all(|c| c.is_ascii_graphic() && c != ',')
}

/// One of several parts, which together hold every case once.
#[derive(Clone, Copy)]
pub(super) struct Shard {
    number: NonZeroUsize,
    count: NonZeroUsize,
}

impl Shard {
    pub(super) fn of(self, cases: BTreeSet<String>) -> Vec<String> {
        cases.into_iter().skip(self.number.get() - 1).step_by(self.count.get()).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        };
        let shard =
            text.split_once('/').and_then(parse).filter(|shard| shard.number <= shard.count);
        shard.ok_or("expected K/N with K from 1 to N, such as 2/4")
    }
}
