//! What the layer changed.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A case's result, as `deqp-runner` tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all(serialize = "lowercase"))]
pub(super) enum Status {
    Pass,
    Warn,
    /// Not supported.
    Skip,
    Fail,
    Crash,
    Timeout,
    /// `deqp-vk` gave no result.
    Missing,
    /// It failed, and gave another result when run again.
    #[serde(alias = "KnownFlake")]
    Flake,
}

impl Status {
    fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Crash | Self::Timeout)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

pub(super) type Results = BTreeMap<String, Status>;

#[derive(Serialize)]
pub(super) struct Difference {
    case: String,
    bare: Status,
    mended: Status,
}

#[derive(Default, Serialize)]
pub(super) struct Report {
    cases: usize,
    bare: BTreeMap<Status, usize>,
    mended: BTreeMap<Status, usize>,
    fixed: Vec<Difference>,
    enabled: Vec<Difference>,
    pub broken: Vec<Difference>,
    /// Neither better nor worse: another kind of failure, or a flake.
    changed: Vec<Difference>,
    /// The same failure both ways: what no pass cures yet.
    failing: Vec<Difference>,
}

impl Report {
    pub(super) fn new(bare: &Results, mended: &Results) -> Self {
        let mut report = Self { cases: bare.len(), ..Self::default() };
        for (case, &bare) in bare {
            let mended = mended.get(case).copied().unwrap_or(Status::Missing);
            *report.bare.entry(bare).or_default() += 1;
            *report.mended.entry(mended).or_default() += 1;
            if bare != mended || bare.is_failure() {
                report.list_for(bare, mended).push(Difference { case: case.clone(), bare, mended });
            }
        }
        report
    }

    pub(super) fn has_logs_to_read(&self) -> bool {
        !self.broken.is_empty() || self.mended.keys().any(|status| status.is_failure())
    }

    fn list_for(&mut self, bare: Status, mended: Status) -> &mut Vec<Difference> {
        use Status::{Flake, Pass, Skip, Warn};
        match (bare, mended) {
            _ if bare == mended => &mut self.failing,
            (Flake, _) | (_, Flake) => &mut self.changed,
            (Skip, Pass | Warn) => &mut self.enabled,
            (Warn, Pass) => &mut self.fixed,
            // A skipped case that now fails is the layer's fault too: it offered the feature.
            (Pass | Warn | Skip, _) => &mut self.broken,
            (_, Pass | Warn) => &mut self.fixed,
            _ => &mut self.changed,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { cases, bare, mended, fixed, enabled, broken, changed, failing } = self;
        let lists = [
            ("fixed", fixed),
            ("enabled", enabled),
            ("changed", changed),
            ("failing both ways", failing),
            ("broken", broken),
        ];
        for (title, list) in lists.iter().filter(|(_, list)| !list.is_empty()) {
            writeln!(f, "{title}:")?;
            for Difference { case, bare, mended } in *list {
                writeln!(f, "  {case}  {bare} -> {mended}")?;
            }
            writeln!(f)?;
        }
        for (title, counts) in [("bare", bare), ("mended", mended)] {
            let counts: Vec<_> =
                counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
            writeln!(f, "{title:6}  {}", counts.join(", "))?;
        }
        writeln!(
            f,
            "{cases} cases: {} fixed, {} enabled, {} broken",
            fixed.len(),
            enabled.len(),
            broken.len()
        )
    }
}
