//! The passes for each shader on one device.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use vkmend_passes::PassSet;
use vkmend_spirv::Polyfill;

use super::entry::{Entry, Source};
use super::strings::StringIndex;
use super::{Rule, Shader, Target};
use crate::ShaderId;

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
        let mut candidates = self.for_any_shader.clone();
        if !self.by_shader.is_empty() {
            candidates.extend(self.by_shader.get(&shader.id()).into_iter().flatten());
        }
        candidates.extend(self.by_string.iter().flat_map(|index| index.rules_for(shader)));
        candidates.sort_unstable();
        let mut passes = self.base;
        for entry in candidates.into_iter().map(|index| &self.entries[index]) {
            if entry.rule.matches(shader) {
                entry.matched.store(true, Relaxed);
                passes = entry.rule.change.apply(passes);
            }
        }
        passes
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
        let is_idle = |entry: &Entry| !entry.matched.load(Relaxed);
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
