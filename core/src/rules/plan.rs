//! The passes for each shader on one device.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::policy::{Entry, Source};
use super::{Rule, Target};
use crate::{PassSet, ShaderId, Stage, Summary};

/// An application's shader. Its id and summary are worked out once, and only if asked for.
pub struct Shader<'a> {
    code: &'a [u32],
    id: OnceCell<ShaderId>,
    summary: OnceCell<Option<Summary>>,
}

impl<'a> Shader<'a> {
    pub fn new(code: &'a [u32]) -> Self {
        Self { code, id: OnceCell::new(), summary: OnceCell::new() }
    }

    pub fn code(&self) -> &'a [u32] {
        self.code
    }

    pub fn id(&self) -> ShaderId {
        *self.id.get_or_init(|| ShaderId::of(self.code))
    }

    /// `None` for a damaged module.
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.get_or_init(|| Summary::of(self.code).ok()).as_ref()
    }

    pub(super) fn has_stage(&self, stage: Stage) -> bool {
        self.summary().is_some_and(|s| s.entry_points.iter().any(|entry| entry.stage == stage))
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        let mut strings = self.summary().into_iter().flat_map(|s| &s.debug_strings);
        strings.any(|string| string.to_ascii_lowercase().contains(&text))
    }
}

/// The rules that apply to one [`Target`]. Plans that hash alike choose alike.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Every rule that the target satisfies.
    entries: Vec<Arc<Entry>>,
    /// The other rules, each with the condition that failed.
    misfits: Vec<(Arc<Entry>, &'static str)>,
    /// The passes after the rules that come before any that looks at shaders.
    base: PassSet,
    /// The rules after those, as indices of `entries`: under each id that they name,
    by_shader: HashMap<ShaderId, Vec<usize>>,
    /// or here if they name none.
    for_any_shader: Vec<usize>,
}

impl Plan {
    pub(super) fn new(entries: &[Arc<Entry>], target: &Target) -> Self {
        let mut plan = Self {
            entries: Vec::new(),
            misfits: Vec::new(),
            base: PassSet::DEFAULT,
            by_shader: HashMap::new(),
            for_any_shader: Vec::new(),
        };
        for entry in entries {
            match entry.rule.objection(target) {
                Some(key) => plan.misfits.push((entry.clone(), key)),
                None => plan.add(entry),
            }
        }
        plan
    }

    fn add(&mut self, entry: &Arc<Entry>) {
        let (rule, index) = (&entry.rule, self.entries.len());
        self.entries.push(entry.clone());
        if !rule.looks_at_shaders() {
            entry.matched.store(true, Relaxed);
            if self.is_uniform() {
                self.base = rule.change.apply(self.base);
                return;
            }
        }
        for &id in &rule.shaders {
            self.by_shader.entry(id).or_default().push(index);
        }
        if rule.shaders.is_empty() {
            self.for_any_shader.push(index);
        }
    }

    fn is_uniform(&self) -> bool {
        self.by_shader.is_empty() && self.for_any_shader.is_empty()
    }

    /// The passes for `shader`. The code is not read unless a rule asks about it.
    pub fn passes(&self, shader: &Shader) -> PassSet {
        let mut candidates = self.for_any_shader.clone();
        if !self.by_shader.is_empty() {
            candidates.extend(self.by_shader.get(&shader.id()).into_iter().flatten());
            candidates.sort_unstable();
        }
        let mut passes = self.base;
        for entry in candidates.into_iter().map(|index| &self.entries[index]) {
            if entry.rule.matches(shader) {
                entry.matched.store(true, Relaxed);
                passes = entry.rule.change.apply(passes);
            }
        }
        passes
    }

    /// The passes for a shader that no rule singles out.
    pub fn usual(&self) -> PassSet {
        let general = self.rules().map(|(_, rule)| rule).filter(|rule| !rule.looks_at_shaders());
        general.fold(PassSet::DEFAULT, |passes, rule| rule.change.apply(passes))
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
        self.entries.iter().map(|entry| (entry.place.as_str(), &entry.rule))
    }

    /// A message for each rule that was meant for this run, and has matched nothing so far.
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
        misfits.chain(unused).collect()
    }
}

/// Notes, places and the conditions already settled change no shader, and are left out.
impl Hash for Plan {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.base.hash(state);
        let rules = self.rules().map(|(_, rule)| rule);
        for rule in rules.skip_while(|rule| !rule.looks_at_shaders()) {
            (&rule.shaders, &rule.stages, &rule.debug_strings, rule.change).hash(state);
        }
    }
}
