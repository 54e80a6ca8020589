//! How the host reads the ledgers that one instrumented shader leaves in the table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::site::{Fault, Reach, Site, Source};
use super::table::Slot;
use super::tags;
use crate::Number;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Legend {
    /// A tag holds an index of these, plus 1.
    pub(super) sites: Vec<Site>,
    /// A ledger starts with a tag for each.
    pub(super) ways: Vec<Reach>,
    /// Then come the births, of so many words each: a site, and its operands.
    pub(super) births: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report<'a> {
    pub site: &'a Site,
    /// Of invocations.
    pub count: u64,
    pub reach: Reach,
    /// Of a NaN's site: what escaped was an infinity.
    pub is_infinity: bool,
    pub invocation: [u32; 3],
    /// `None` if they were not kept, or later trouble displaced them.
    pub operands: Option<Vec<Vec<Number>>>,
}

impl Legend {
    /// One for each cause in this shader's `slots`.
    pub fn reports<'a>(&self, slots: impl Iterator<Item = &'a Slot>) -> Vec<Report<'_>> {
        let mut by_site = BTreeMap::<u32, Vec<Report>>::new();
        for (number, report) in slots.flat_map(|slot| self.read(slot)) {
            by_site.entry(number).or_default().push(report);
        }
        let all = Vec::from_iter(by_site.into_values().filter_map(merged));
        let is_explained = |it: &Report| all.iter().any(|cause| explains(cause.site, it.site));
        all.iter().filter(|it| !is_explained(it)).cloned().collect()
    }

    /// By site.
    fn read(&self, slot: &Slot) -> BTreeMap<u32, Report<'_>> {
        let Some((tags, births)) = slot.ledger.split_at_checked(self.ways.len()) else {
            return BTreeMap::new();
        };
        // All that an invocation does once its loops are cut short is that loop's fault.
        let least = if tags.iter().any(|&it| it >= tags::HUNG) { tags::HUNG } else { tags::BAD };
        let mut escapes = Vec::from_iter(self.ways.iter().zip(tags).filter(|it| *it.1 >= least));
        escapes.sort_by_key(|&(reach, tag)| (std::cmp::Reverse(reach), tag));
        let report = |(&reach, &tag): (&Reach, &u32)| {
            let number = tag & tags::SITE;
            let (site, mut rest) = (self.sites.get(number.checked_sub(1)? as usize)?, births);
            let mut births = self.births.iter().filter_map(|&words| rest.split_off(..words));
            let operands = births.find_map(|it| it.strip_prefix(&[number]));
            let report = Report {
                site,
                count: if reach == Reach::Others { 0 } else { slot.count.into() },
                reach,
                is_infinity: tag & (tags::NAN | tags::DOUBTFUL) == tags::INFINITE,
                invocation: slot.invocation,
                operands: operands.map(|words| site.decode(words)),
            };
            Some((number, report))
        };
        escapes.into_iter().filter_map(report).collect()
    }
}

/// Of one site. A value may be born in one invocation, and escape in another.
fn merged(reports: Vec<Report>) -> Option<Report> {
    let escaped = reports.iter().filter(|it| it.count > 0);
    let worst = escaped.min_by_key(|it| (it.is_infinity, it.reach))?;
    let count = reports.iter().map(|it| it.count).sum();
    let rank = |it: &&Report| {
        (it.operands.is_none(), it.count == 0, it.is_infinity, it.reach, it.invocation)
    };
    let example = reports.iter().min_by_key(rank)?.clone();
    Some(Report { count, reach: worst.reach, is_infinity: worst.is_infinity, ..example })
}

/// A hang strands barriers, a stray barrier lets invocations race, and a race lets one read what
/// another has yet to write.
fn explains(cause: &Site, effect: &Site) -> bool {
    match (cause.fault, effect.fault, effect.source) {
        (Fault::Hang, Fault::Barrier | Fault::Race, _) | (Fault::Barrier, Fault::Race, _) => true,
        (Fault::Hang | Fault::Barrier, Fault::Uninitialized, Source::Shared(_)) => true,
        (Fault::Race, Fault::Uninitialized, Source::Shared(_)) => cause.source == effect.source,
        _ => false,
    }
}
