//! A shader of a live program, and what the files and the clients ask for it now.

use std::collections::HashMap;
use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use vkmend_formats::Subject;
use vkmend_formats::rules::{Plan, Shader};
use vkmend_host::replacement::Replacement;
use vkmend_mend::{Experiment, ShaderRequest};
use vkmend_passes::PassSet;

use crate::process::guard::lock;
use crate::process::replacements::{Found, Replacements, Stamp};
use crate::shader::rewriter::Rewriter;
use crate::shader::seen::{Seen, Source};

/// One device's view of the files and the clients.
#[derive(Clone)]
pub(super) struct Requests {
    pub plan: Arc<Plan>,
    pub replacements: Option<Arc<Replacements>>,
    /// How often the files have changed.
    pub edition: u64,
    pub experiments: Arc<HashMap<Subject, Experiment>>,
}

impl Requests {
    pub(super) fn experiment(&self, shader: &LiveShader) -> Option<Experiment> {
        let found = shader.subjects.iter().filter_map(|it| self.experiments.get(it));
        found.copied().reduce(|narrow, wide| wide.then(narrow))
    }

    /// The shader's replacements, each refused if it is so whatever the pipeline.
    fn replacements(&self, shader: &Shader, rewriter: &Rewriter) -> Found {
        let found = self.replacements.iter().flat_map(|it| it.find(shader));
        found
            .map(|it| it.and_then(|it| rewriter.check(shader, (&it, &[]), None).map(|_| it)))
            .collect()
    }
}

/// A shader that some pipeline has.
pub(super) struct LiveShader {
    pub source: Arc<Source>,
    subjects: Box<[Subject]>,
    /// Whether the log's total has it as changed.
    pub is_counted: AtomicBool,
    pub asked: Mutex<Asked>,
    pub in_use: Mutex<InUse>,
}

#[derive(Clone, Default)]
pub(super) struct Asked {
    /// It has the newest replacement that is not refused outright.
    pub request: ShaderRequest,
    /// Whether the application's own pipelines, made with the first settings, may not be as asked.
    pub may_differ: bool,
    /// Why its replacement, as it is now, is not used.
    pub refusal: Option<String>,
    edition: Option<u64>,
    stamp: Option<Stamp>,
}

pub(super) struct InUse {
    /// The passes and settings that last changed it.
    pub applied: PassSet,
    /// The last one that a pipeline took.
    pub replacement: Option<Arc<Replacement>>,
}

impl LiveShader {
    /// `seen` tells of the application's own object.
    pub(super) fn new(source: Arc<Source>, seen: &Seen) -> Self {
        let in_use = InUse { applied: seen.applied, replacement: seen.replacement.clone() };
        Self {
            subjects: Subject::of(&source.shader()).collect(),
            source,
            is_counted: seen.is_changed.into(),
            asked: Mutex::default(),
            in_use: in_use.into(),
        }
    }

    /// Returns whether it is now asked for something else.
    pub(super) fn update(&self, requests: &Requests, rewriter: &Rewriter) -> bool {
        let (shader, mut asked) = (self.source.shader(), lock(&self.asked).clone());
        if asked.edition.replace(requests.edition) != Some(requests.edition) {
            let mut replacements = asked.request.replacements;
            let stamp = requests.replacements.as_ref().and_then(|it| it.stamp(&shader));
            if stamp != mem::replace(&mut asked.stamp, stamp) {
                let found = requests.replacements(&shader, rewriter);
                asked.refusal = found.first().cloned().and_then(Result::err);
                if found.is_empty() || found.iter().any(Result::is_ok) {
                    replacements = found.into_iter().flatten().collect();
                }
            }
            asked.request =
                ShaderRequest { replacements, ..ShaderRequest::of(&requests.plan, &shader) };
        }
        let experiment = requests.experiment(self);
        asked.request.experiment = rewriter.experiment().then(experiment.unwrap_or_default());
        asked.may_differ = requests.edition > 0 || experiment.is_some();
        let mut current = lock(&self.asked);
        !mem::replace(&mut *current, asked).request.is_like(&current.request)
    }

    /// What is asked, with the last good replacement for a pipeline that refuses the newest.
    pub(super) fn request(&self) -> ShaderRequest {
        let mut request = lock(&self.asked).request.clone();
        if let (Some(newest), Some(last_good)) =
            (request.replacements.first(), lock(&self.in_use).replacement.clone())
            && newest.code != last_good.code
        {
            request.replacements.push(last_good);
        }
        request
    }

    /// Notes what a rebuild made of `request`.
    pub(super) fn note(&self, request: &ShaderRequest, seen: &Seen) {
        let mut in_use = lock(&self.in_use);
        in_use.applied = seen.applied;
        if seen.replacement.is_some() || request.replacements.is_empty() {
            in_use.replacement.clone_from(&seen.replacement);
        }
    }
}
