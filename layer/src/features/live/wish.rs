//! What the files and the clients want of each shader now.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use spirv::Capability;
use vkmend_formats::Subject;
use vkmend_formats::rules::{Change, Plan, Shader};
use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::reflect::{feature, fits_but_for_descriptors};
use vkmend_spirv::{Polyfill, capabilities};

use crate::objects::Source;
use crate::process::guard::lock;
use crate::process::replace::{Replacements, Stamp};
use crate::shader::rewriter::Rewriter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Paint,
    Hide,
}

/// What the clients want of one shader.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Overridden {
    pub change: Change,
    pub mark: Option<Mark>,
}

impl Overridden {
    pub(super) fn then(self, later: Self) -> Self {
        Self { change: self.change.then(later.change), mark: later.mark.or(self.mark) }
    }
}

/// One device's view of the files and the clients.
#[derive(Clone)]
pub(super) struct Wishes {
    pub plan: Arc<Plan>,
    pub replacements: Option<Arc<Replacements>>,
    /// How often the files have changed.
    pub edition: u64,
    pub overrides: Arc<HashMap<Subject, Overridden>>,
}

impl Wishes {
    pub(super) fn overridden(&self, shader: &Tracked) -> Option<Overridden> {
        let found = shader.subjects.iter().filter_map(|it| self.overrides.get(it));
        found.copied().reduce(|narrow, wide| wide.then(narrow))
    }
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Wish {
    pub passes: PassSet,
    /// The last good one.
    pub replacement: Option<Arc<[u32]>>,
    pub mark: Option<Mark>,
    /// If its pass is on.
    polyfill: Option<PolyfillOf>,
}

impl Wish {
    pub(super) fn choice(&self) -> (PassSet, Option<&Polyfill>) {
        (self.passes, self.polyfill.as_ref().and_then(|it| it.0.polyfill()))
    }
}

#[derive(Clone)]
struct PolyfillOf(Arc<Plan>);

impl PartialEq for PolyfillOf {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.0.polyfill().map(Polyfill::code) == other.0.polyfill().map(Polyfill::code)
    }
}

/// A shader that some pipeline has.
pub(super) struct Tracked {
    pub source: Arc<Source>,
    subjects: Box<[Subject]>,
    pub state: Mutex<State>,
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub wish: Wish,
    /// Whether the application's own pipelines, made with the first settings, may not be as wished.
    pub may_differ: bool,
    /// Why its replacement, as it is now, is not used.
    pub refusal: Option<String>,
    /// The passes that the files choose, and those that last changed it.
    pub chosen: PassSet,
    pub applied: PassSet,
    /// The last replacement that a layout was found to serve.
    pub served: Option<Arc<[u32]>>,
    edition: Option<u64>,
    stamp: Option<Stamp>,
}

impl Tracked {
    pub(super) fn new(source: Arc<Source>) -> Self {
        let subjects = Subject::of(&Shader::with_id(&source.code, source.id)).collect();
        Self { source, subjects, state: Mutex::default() }
    }

    pub(super) fn shader(&self) -> Shader<'_> {
        Shader::with_id(&self.source.code, self.source.id)
    }

    /// Returns whether the wish has changed. `declared` are the capabilities of the program's shaders.
    pub(super) fn update(
        &self,
        wishes: &Wishes,
        rewriter: &Rewriter,
        declared: &HashSet<Capability>,
    ) -> bool {
        let (shader, mut state) = (self.shader(), lock(&self.state).clone());
        let before = state.wish.clone();
        if state.edition.replace(wishes.edition) != Some(wishes.edition) {
            state.chosen = wishes.plan.passes(&shader);
            let stamp = wishes.replacements.as_ref().and_then(|it| it.stamp(&shader));
            if stamp != std::mem::replace(&mut state.stamp, stamp) {
                let found = replacement(&shader, wishes, rewriter, declared);
                state.refusal = found.as_ref().err().cloned();
                state.wish.replacement = found.unwrap_or(state.wish.replacement);
            }
        }
        let overridden = wishes.overridden(self);
        let Overridden { change, mark } = overridden.unwrap_or_default();
        state.wish.passes = rewriter.lowering.passes(change.apply(state.chosen));
        state.wish.mark = mark;
        let has_polyfill =
            wishes.plan.polyfill().is_some() && state.wish.passes.contains(Pass::POLYFILL);
        state.wish.polyfill = has_polyfill.then(|| PolyfillOf(wishes.plan.clone()));
        state.may_differ = wishes.edition > 0 || overridden.is_some();
        let has_changed = state.wish != before;
        let mut current = lock(&self.state);
        *current = State { applied: current.applied, served: current.served.take(), ..state };
        has_changed
    }
}

fn replacement(
    shader: &Shader,
    wishes: &Wishes,
    rewriter: &Rewriter,
    declared: &HashSet<Capability>,
) -> Result<Option<Arc<[u32]>>, String> {
    let Some(folder) = &wishes.replacements else { return Ok(None) };
    let Some(code) = folder.find(shader)?.map(|it| it.code) else { return Ok(None) };
    // A file that was there at the start is taken as it would be without live work.
    let at_start = rewriter.gpu.settings.replacements.as_ref();
    if at_start.is_some_and(|it| it.is_as_listed(shader)) {
        return Ok(Some(code.into()));
    }
    let refusal = |why| format!("the replacement of shader {} is not used: {why}", shader.id());
    // Those are judged by each pipeline's layout.
    fits_but_for_descriptors(shader.code(), &code).map_err(refusal)?;
    let is_new = |it: &_| !declared.contains(it) && !rewriter.allows(*it);
    match capabilities(&code).into_iter().filter(is_new).find_map(feature) {
        Some(new) => Err(refusal(format!("it needs {new}, which may be off, and so a restart"))),
        None => Ok(Some(code.into())),
    }
}
