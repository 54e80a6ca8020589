//! The passes for each shader on one device.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use vkmend_passes::PassSet;
use vkmend_spirv::Polyfill;

use super::entry::{Entry, Source};
use super::kept::{KeptRule, rule_id};
use super::strings::StringIndex;
use super::{Rule, Shader, Target};
use crate::{Digest, ShaderId};

/// How many rules that matched nothing are reported one by one.
const MAX_UNMATCHED: usize = 10;

/// The rules that apply to one [`Target`]. Plans that hash alike choose alike.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Every rule that the target satisfies.
    entries: Vec<Arc<Entry>>,
    /// The other rules, each with the condition that failed.
    misfits: Vec<(Arc<Entry>, &'static str)>,
    /// The passes after the rules that come before any that looks at shaders.
    base: PassSet,
    /// Whether that is all of them.
    is_uniform: bool,
    /// The rules after those, as indices of `entries`: under each debug string that they name,
    by_string: Option<StringIndex>,
    /// or else under each id,
    by_shader: HashMap<ShaderId, Vec<usize>>,
    /// or here if they name neither.
    for_any_shader: Vec<usize>,
    /// The ids of those of `entries` that the user keeps for this program, by index,
    kept: HashMap<usize, Digest>,
    /// and those of them that match every shader.
    kept_for_all: Vec<KeptRule>,
    polyfill: Option<Arc<Polyfill>>,
}

impl Plan {
    pub(super) fn new(
        entries: &[Arc<Entry>],
        polyfill: Option<Arc<Polyfill>>,
        target: &Target,
    ) -> Self {
        let mut plan =
            Self { base: PassSet::DEFAULT, is_uniform: true, polyfill, ..Self::default() };
        for entry in entries {
            match entry.rule.objection(target) {
                Some(key) => plan.misfits.push((entry.clone(), key)),
                None => plan.add(entry),
            }
        }
        let kept = plan.entries.iter().enumerate().filter(|(_, entry)| entry.is_kept());
        plan.kept = kept.map(|(at, it)| (at, rule_id(&target.executable, &it.rule))).collect();
        let kept = plan.kept.keys().filter_map(|&index| plan.kept_rule(index));
        plan.kept_for_all = kept.filter(|rule| !rule.is_narrow).collect();
        let strings = plan.entries.iter().enumerate().flat_map(|(index, entry)| {
            entry.rule.debug_strings.iter().map(move |text| (text.as_str(), index))
        });
        Self { by_string: StringIndex::new(strings), ..plan }
    }

    fn add(&mut self, entry: &Arc<Entry>) {
        let (rule, index) = (&entry.rule, self.entries.len());
        self.entries.push(entry.clone());
        match entry.rule.looks_at_shaders() {
            true => self.is_uniform = false,
            false => entry.matched.store(true, Relaxed),
        }
        if self.is_uniform {
            self.base = rule.change.apply(self.base);
        } else if rule.debug_strings.is_empty() {
            for &id in &rule.shaders {
                self.by_shader.entry(id).or_default().push(index);
            }
            self.for_any_shader.extend(rule.shaders.is_empty().then_some(index));
        }
    }

    /// The passes for `shader`. The code is not read unless a rule asks about it.
    pub fn passes(&self, shader: &Shader) -> PassSet {
        let changes =
            self.matching(shader).into_iter().map(|index| self.entries[index].rule.change);
        changes.fold(self.base, |passes, change| change.apply(passes))
    }

    /// Of the rules that are not in `base`, in order.
    fn matching(&self, shader: &Shader) -> Vec<usize> {
        let mut candidates = self.for_any_shader.clone();
        if !self.by_shader.is_empty() {
            candidates.extend(self.by_shader.get(&shader.id()).into_iter().flatten());
        }
        candidates.extend(self.by_string.iter().flat_map(|index| index.rules_for(shader)));
        candidates.sort_unstable();
        candidates.retain(|&index| self.entries[index].rule.matches(shader));
        candidates.iter().for_each(|&index| self.entries[index].matched.store(true, Relaxed));
        candidates
    }

    /// Those that match `shader`.
    pub fn kept_rules(&self, shader: &Shader) -> Vec<KeptRule> {
        let mut rules = self.kept_for_all.clone();
        if self.kept.len() > rules.len() {
            let matching = self.matching(shader).into_iter().filter_map(|it| self.kept_rule(it));
            rules.extend(matching.filter(|rule| rule.is_narrow));
        }
        rules
    }

    fn kept_rule(&self, index: usize) -> Option<KeptRule> {
        let (id, rule) = (*self.kept.get(&index)?, &self.entries[index].rule);
        Some(KeptRule { id, change: rule.change, is_narrow: rule.looks_at_shaders() })
    }

    pub fn polyfill(&self) -> Option<&Arc<Polyfill>> {
        self.polyfill.as_ref()
    }

    /// The passes for a shader that no rule singles out.
    pub fn usual(&self) -> PassSet {
        let general = self.rules().filter(|(_, rule)| !rule.looks_at_shaders());
        general.fold(PassSet::DEFAULT, |passes, (_, rule)| rule.change.apply(passes))
    }

    /// Every pass that some shader may get.
    pub fn possible(&self) -> PassSet {
        self.rules().fold(PassSet::DEFAULT, |passes, (_, rule)| match rule.looks_at_shaders() {
            true => passes | rule.change.enabled(),
            false => rule.change.apply(passes),
        })
    }

    /// The rules that apply, in order, each with its file and line.
    pub fn rules(&self) -> impl Iterator<Item = (&str, &Rule)> {
        self.entries.iter().map(|it| (it.place.as_str(), &it.rule))
    }

    /// A message for each rule that was meant for this run, and has matched nothing so far.
    /// Past ten, one message counts the rest.
    ///
    /// The standing rules serve every program, so one of them counts only if it names this one.
    pub fn unmatched(&self) -> Vec<String> {
        self.unmatched_among(|_| true)
    }

    /// For when `vkmend run` tells of the kept ones.
    pub fn unmatched_but_kept(&self) -> Vec<String> {
        self.unmatched_among(|entry| !entry.is_kept())
    }

    fn unmatched_among(&self, counts: fn(&Entry) -> bool) -> Vec<String> {
        let is_idle = |entry: &Entry| counts(entry) && !entry.matched.load(Relaxed);
        let misfits = (self.misfits.iter())
            .filter(|(entry, _)| is_idle(entry) && entry.source == Source::Rules)
            .map(|(entry, key)| {
                format!("{}: this rule matched nothing: its {key} differs", entry.place)
            });
        let unused = (self.entries.iter())
            .filter(|e| is_idle(e) && (e.source == Source::Rules || e.rule.names_a_program()))
            .map(|entry| format!("{}: this rule matched no shader", entry.place));
        let mut all = misfits.chain(unused);
        let mut messages: Vec<_> = all.by_ref().take(MAX_UNMATCHED).collect();
        match all.count() {
            0 => {}
            1 => messages.push("1 more rule matched nothing".into()),
            rest => messages.push(format!("{rest} more rules matched nothing")),
        }
        messages
    }
}

/// Notes, places and the conditions already settled change no shader, and are left out.
impl Hash for Plan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.base, &self.polyfill).hash(state);
        let rules = self.entries.iter().map(|entry| &entry.rule);
        for rule in rules.skip_while(|rule| !rule.looks_at_shaders()) {
            (&rule.shaders, &rule.stages, &rule.debug_strings, rule.change).hash(state);
            (&rule.capabilities, &rule.entry_points).hash(state);
        }
    }
}
