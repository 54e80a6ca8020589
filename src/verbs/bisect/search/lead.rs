//! Following up the answer "changed, but still wrong".
//!
//! Some pass of that run touches the fault. It may do harm that hides another's cure, be half of a
//! cure, or cure one shader and break the next. At the least, it points to a shader.

use std::collections::BTreeSet;

use vkmend_formats::ShaderId;

use super::{MAX_CULPRITS, Next, Search, is_everywhere, minimise};
use crate::verbs::bisect::trial::{Switch, Trial};

/// Of the passes that are taken out of a run in turn, to see whether the rest is good.
const MOST_SET_ASIDE: usize = 3;

/// A pass that changes the fault on its own.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub pass: &'static str,
    pub switch: Switch,
}

impl Search<'_> {
    pub(super) fn follow_change(&mut self) -> Result<Option<Lead>, Next> {
        // The first run has nothing to differ from.
        let mut runs = self.runs[..self.replayed].iter().skip(1);
        let Some(run) = runs.find(|run| run.changed && is_everywhere(run)) else { return Ok(None) };
        let (switch, mut lead) = (run.trial.switch(), None);
        let passes = self.active(switch).map(|pass| pass.name);
        let mut rest = Vec::from_iter(passes.filter(|&name| run.trial.passes.contains(name)));
        for _ in 0..MOST_SET_ASIDE {
            let mut changes = |passes: &[&str], left| {
                Ok(self.run(Trial::new(passes, switch, &[]), left)?.changed)
            };
            let Some(&[pass]) = minimise(&rest, 1, &mut changes)?.as_deref() else { break };
            lead.get_or_insert(Lead { pass, switch });
            rest.retain(|&other| other != pass);
            if rest.is_empty() || !changes(&rest, 1)? {
                break;
            }
        }
        Ok(lead)
    }

    /// The lead on the one shader where it matters, or on some where it cures; and which of those.
    pub(super) fn narrow_lead(
        &mut self,
        Lead { pass, switch }: Lead,
    ) -> Result<(Trial, bool), Next> {
        let affected = BTreeSet::from_iter(self.reach(pass).flat_map(|it| it.affected(switch)));
        let affected = Vec::from_iter(affected.into_iter().copied());
        let trial = |shaders: &[ShaderId]| Trial::new(&[pass], switch, shaders);
        let mut good = None;
        let changing = minimise(&affected, 1, |shaders, left| {
            let run = self.run(trial(shaders), left)?;
            good = run.good.then(|| shaders.to_vec()).or(good.take());
            Ok(run.good || run.changed)
        })?;
        let Some(good) = good else { return Ok((trial(&changing.unwrap_or_default()), false)) };
        let fewest = minimise(&good, MAX_CULPRITS, |it, left| Ok(self.run(trial(it), left)?.good))?;
        Ok((trial(&fewest.unwrap_or(good)), true))
    }
}
