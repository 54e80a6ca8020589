//! The search for the smallest change that turns a bad run good.
//!
//! It runs nothing. [`next`] replays the search over the runs made so far, and stops at the first
//! trial that they do not answer. So the list of runs is the whole state, and resuming is free.

mod lead;

use std::collections::BTreeSet;

use vkmend_formats::ShaderId;
use vkmend_passes::{Pass, PassKind, PassSet};

use self::lead::Lead;
use super::last_resorts;
use super::trial::{Reach, Run, Switch, Trial};

/// With more culprits than this, a list of them is no use, and would take hundreds of runs.
pub(super) const MAX_CULPRITS: usize = 16;
/// The runs after which a search that is not thorough says that no pass helps. Last resorts, and
/// the runs that follow up a change, come on top.
const PATIENCE: usize = 15;

/// A pass that the search may switch.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub name: &'static str,
    pub tier: Tier,
}

/// In the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    Exact,
    Lossy,
    General,
}

/// Runs that switch many passes at once, for every shader.
const SWEEPS: [(&str, Switch, &[Tier]); 4] = [
    ("every exact pass on", Switch::On, &[Tier::Exact]),
    ("every pass off", Switch::Off, &[Tier::Exact, Tier::Lossy]),
    ("every lossy pass on", Switch::On, &[Tier::Lossy]),
    ("every exact and lossy pass on", Switch::On, &[Tier::Exact, Tier::Lossy]),
];

pub(super) fn tier(pass: &Pass) -> Option<Tier> {
    match pass.kind {
        _ if pass.is_general => Some(Tier::General),
        PassKind::Exact | PassKind::Polyfill => Some(Tier::Exact),
        PassKind::Lossy => Some(Tier::Lossy),
        // It changes what the device offers, and so which shaders the program sends.
        PassKind::Emulating => None,
        // These are last resorts.
        PassKind::Setting | PassKind::Tool => None,
    }
}

pub(super) fn candidates() -> Vec<Candidate> {
    let candidate = |pass: &Pass| Some(Candidate { name: pass.name, tier: tier(pass)? });
    PassSet::EVERY.iter().filter_map(candidate).collect()
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Try(Next),
    Done(Conclusion),
}

#[derive(Debug, PartialEq)]
pub(super) struct Next {
    pub trial: Trial,
    /// The trial in a few words.
    pub title: String,
    /// This run and those after it, if there is one culprit.
    pub runs_left: u32,
}

#[derive(Debug, PartialEq)]
pub(super) enum Conclusion {
    /// The run with the caller's settings was good.
    AlreadyGood,
    /// A trial that was good.
    Cure(Trial),
    NoCure {
        /// These were being compiled when the bad run ended.
        suspects: BTreeSet<ShaderId>,
        /// The runs that a thorough search would add.
        untried: usize,
        /// The least that was seen to change the fault.
        lead: Option<Trial>,
    },
}

/// What to do after `runs`.
pub(super) fn next(candidates: &[Candidate], runs: &[Run], thorough: bool) -> Step {
    match (Search { candidates, runs, replayed: 0 }).conclude(thorough) {
        Ok(conclusion) => Step::Done(conclusion),
        Err(next) => Step::Try(next),
    }
}

struct Search<'a> {
    candidates: &'a [Candidate],
    runs: &'a [Run],
    /// How far the runs have been asked for. Choices rest on those alone, so that each replay
    /// repeats them.
    replayed: usize,
}

impl<'a> Search<'a> {
    fn conclude(&mut self, thorough: bool) -> Result<Conclusion, Next> {
        // Nothing is known yet: suppose a thousand shaders.
        let left = 2 + runs_for(self.candidates.len()) + runs_for(1000);
        let bad = self.run(Trial::default(), left)?;
        if bad.good {
            return Ok(Conclusion::AlreadyGood);
        }
        if let Some(cure) = self.try_suggestions()? {
            return Ok(Conclusion::Cure(cure));
        }
        // Looked up and not replayed, since an earlier release came to it by other trials.
        let Some(index) = self.runs.iter().position(|run| run.good && is_everywhere(run)) else {
            self.sweep()?;
            let lead = self.follow_change()?;
            self.try_last_resorts(lead)?;
            let untried = self.try_groups(thorough)?;
            return Ok(match lead.map(|lead| self.narrow_lead(lead)).transpose()? {
                Some((cure, true)) => Conclusion::Cure(cure),
                lead => {
                    let (suspects, lead) = (bad.suspects.clone(), lead.map(|(trial, _)| trial));
                    Conclusion::NoCure { suspects, untried, lead }
                }
            });
        };
        self.replayed = index + 1;
        let good = &self.runs[index].trial;
        let passes = self.fewest_passes(good.switch(), &good.passes)?;
        let shaders = self.fewest_shaders(good.switch(), &passes, &bad.suspects)?;
        Ok(Conclusion::Cure(Trial::new(&passes, good.switch(), &shaders)))
    }

    /// Tries each pass that `check` has suggested, on the shaders that it named.
    fn try_suggestions(&mut self) -> Result<Option<Trial>, Next> {
        for Candidate { name, .. } in self.active(Switch::On) {
            let shaders = Vec::from_iter(self.reach(name).flat_map(|it| it.suggested.clone()));
            let mut is_good = |shaders: &[ShaderId], left| {
                let run = self.run(Trial::new(&[name], Switch::On, shaders), left);
                let titled =
                    |next: Next| Next { title: next.title + ", as `check` suggested", ..next };
                run.map(|run| run.good).map_err(titled)
            };
            if !shaders.is_empty() && is_good(&shaders, runs_for(shaders.len()))? {
                let fewest = minimise(&shaders, usize::MAX, is_good)?.unwrap_or(shaders);
                return Ok(Some(Trial::new(&[name], Switch::On, &fewest)));
            }
        }
        Ok(None)
    }

    /// Like the next two, it asks for the next trial that might be good, while none has been.
    fn sweep(&mut self) -> Result<(), Next> {
        for (title, switch, tiers) in SWEEPS {
            let members = self.candidates.iter().filter(|pass| tiers.contains(&pass.tier));
            let members: Vec<_> = members.map(|pass| pass.name).collect();
            let is_active = |tier: &Tier| !self.of_tier(*tier, switch).is_empty();
            let is_new = match switch {
                Switch::On => tiers.iter().all(is_active),
                Switch::Off => tiers.iter().any(is_active),
            };
            if is_new || !members.iter().all(|name| self.is_surveyed(name)) {
                let active = tiers.iter().map(|&tier| self.of_tier(tier, switch).len()).sum();
                let left = 1 + runs_for(active) + runs_for(self.most_shaders(switch));
                self.run(Trial::new(&members, switch, &[]), left)
                    .map_err(|next| Next { title: title.into(), ..next })?;
            }
        }
        Ok(())
    }

    /// Each alone, and then beside a pass that may be half of the cure.
    fn try_last_resorts(&mut self, lead: Option<Lead>) -> Result<(), Next> {
        let names = self.runs[..self.replayed].iter().flat_map(|run| run.reach.keys());
        let names = last_resorts::among(names.map(String::as_str));
        let half = lead.filter(|lead| lead.switch == Switch::On).map(|lead| lead.pass);
        let alone = names.iter().map(|&name| Trial::new(&[name], Switch::On, &[]));
        let paired =
            names.iter().filter_map(|&name| Some(Trial::new(&[half?, name], Switch::On, &[])));
        self.run_each(alone.chain(paired).collect())
    }

    /// One pass may break what another cures. Gives the number of runs that only a thorough search makes.
    fn try_groups(&mut self, thorough: bool) -> Result<usize, Next> {
        let on = |tier| (Switch::On, self.of_tier(tier, Switch::On));
        let off = (Switch::Off, self.active(Switch::Off).map(|pass| pass.name).collect());
        let mut lists = vec![on(Tier::Exact), off, on(Tier::Lossy)];
        // A sweep has tried a lone pass, with others that did nothing.
        lists.retain(|(switch, passes)| !matches!(passes[..], [pass] if self.tried(pass, *switch)));
        let groups = |size: usize| {
            let chunks = lists.iter().flat_map(move |(switch, passes)| {
                passes.chunks(size).map(|group| Trial::new(group, *switch, &[]))
            });
            chunks.collect::<Vec<_>>()
        };
        let room = PATIENCE - 1 - SWEEPS.len() - 2;
        let small_groups = (1..).map(groups).find(|groups| groups.len() <= room);
        self.run_each(small_groups.unwrap_or_default())?;

        // These slow a shader down, and two of them undo each other.
        let general = self.of_tier(Tier::General, Switch::On);
        let halves: (Vec<_>, Vec<_>) =
            general.iter().partition(|it| !matches!(**it, "avoid" | "unroll"));
        let halves = [halves.0, halves.1].into_iter().filter(|it: &Vec<&str>| !it.is_empty());
        self.run_each(halves.map(|it| Trial::new(&it, Switch::On, &[])).collect())?;

        let mut singles = groups(1);
        singles.extend(general.iter().map(|it| Trial::new(&[it], Switch::On, &[])));
        singles.retain(|trial| self.position(trial).is_none());
        if thorough { self.run_each(singles).map(|()| 0) } else { Ok(singles.len()) }
    }

    fn run_each(&mut self, trials: Vec<Trial>) -> Result<(), Next> {
        let left = (1..=trials.len() as u32).rev();
        trials.into_iter().zip(left).try_for_each(|(trial, left)| self.run(trial, left).map(drop))
    }

    fn fewest_passes(
        &mut self,
        switch: Switch,
        good: &'a BTreeSet<String>,
    ) -> Result<Vec<&'a str>, Next> {
        let passes = self.active(switch).map(|pass| pass.name);
        let passes: Vec<_> = passes.filter(|&name| good.contains(name)).collect();
        let later = runs_for(self.most_shaders(switch));
        let fewest = minimise(&passes, usize::MAX, |passes, left| {
            Ok(self.run(Trial::new(passes, switch, &[]), left + later)?.good)
        })?;
        Ok(fewest.unwrap_or_else(|| good.iter().map(String::as_str).collect()))
    }

    /// None, which means all of them, if no short list will do.
    fn fewest_shaders(
        &mut self,
        switch: Switch,
        passes: &[&str],
        suspects: &BTreeSet<ShaderId>,
    ) -> Result<Vec<ShaderId>, Next> {
        let reaches = passes.iter().flat_map(|pass| self.reach(pass));
        let affected: BTreeSet<_> = reaches.flat_map(|it| it.affected(switch)).copied().collect();
        let mut shaders: Vec<_> = affected.iter().copied().collect();

        // A crash names its shader, and mending that one brings the program to the next crash.
        let mut named = suspects & &affected;
        let mut guess = Vec::new();
        for _ in 0..MAX_CULPRITS {
            if named.len() == guess.len() {
                break;
            }
            guess = named.iter().copied().collect();
            let run = self.run(Trial::new(passes, switch, &guess), runs_for(guess.len()))?;
            if run.good {
                shaders = guess;
                break;
            }
            named.extend(&run.suspects & &affected);
        }

        let fewest = minimise(&shaders, MAX_CULPRITS, |shaders, left| {
            Ok(self.run(Trial::new(passes, switch, shaders), left)?.good)
        })?;
        Ok(fewest.unwrap_or_default())
    }

    fn run(&mut self, trial: Trial, runs_left: u32) -> Result<&'a Run, Next> {
        let Some(index) = self.position(&trial) else {
            return Err(Next { title: trial.describe(true), trial, runs_left });
        };
        self.replayed = self.replayed.max(index + 1);
        Ok(&self.runs[index])
    }

    fn position(&self, trial: &Trial) -> Option<usize> {
        let key = trial.key();
        self.runs.iter().position(|run| run.trial == key)
    }

    fn tried(&self, pass: &str, switch: Switch) -> bool {
        let mut runs = self.runs[..self.replayed].iter().filter(|run| is_everywhere(run));
        runs.any(|run| run.trial.switch() == switch && run.trial.passes.contains(pass))
    }

    fn is_surveyed(&self, pass: &str) -> bool {
        self.runs[..self.replayed].iter().any(|run| run.surveyed.contains(pass))
    }

    fn reach(&self, pass: &str) -> impl Iterator<Item = &'a Reach> {
        self.runs[..self.replayed].iter().filter_map(move |run| run.reach.get(pass))
    }

    /// The passes that make a difference: exact before lossy, and then the lightest first. Of two
    /// cures, the earlier is found.
    fn active(&self, switch: Switch) -> impl Iterator<Item = Candidate> + use<> {
        let mut passes = self.candidates.to_vec();
        passes.retain(|pass| self.reach(pass.name).any(|it| !it.affected(switch).is_empty()));
        passes.sort_by_key(|pass| (pass.tier, self.reach(pass.name).map(|it| it.weight).max()));
        passes.into_iter()
    }

    fn of_tier(&self, tier: Tier, switch: Switch) -> Vec<&'static str> {
        self.active(switch).filter(|pass| pass.tier == tier).map(|pass| pass.name).collect()
    }

    fn most_shaders(&self, switch: Switch) -> usize {
        let count = |name| self.reach(name).map(|reach| reach.affected(switch).len()).sum();
        self.candidates.iter().map(|pass| count(pass.name)).max().unwrap_or(0)
    }
}

fn is_everywhere(run: &Run) -> bool {
    run.trial.shaders == Trial::default().key().shaders
}

/// The runs that single out one of `count` items and confirm it.
fn runs_for(count: usize) -> u32 {
    count.next_power_of_two().ilog2() + 1
}

/// Some of `items` that are good together and of which none can be spared, given that no item at
/// all is bad. `None` if that takes more than `limit` of them, or if even all of them are bad.
///
/// The shortest good prefix ends in an item that is needed. Keep that one, and search what comes
/// before it, until the kept ones are good on their own.
fn minimise<T: Copy, E>(
    mut items: &[T],
    limit: usize,
    mut is_good: impl FnMut(&[T], u32) -> Result<bool, E>,
) -> Result<Option<Vec<T>>, E> {
    let mut kept = Vec::new();
    while !items.is_empty() && kept.len() < limit {
        let (mut bad, mut good) = (0, items.len());
        while good - bad > 1 {
            let middle = bad.midpoint(good);
            if is_good(&[&kept, &items[..middle]].concat(), runs_for(good - bad))? {
                good = middle;
            } else {
                bad = middle;
            }
        }
        kept.push(items[bad]);
        items = &items[..bad];
        if is_good(&kept, 1)? {
            return Ok(Some(kept));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests;
