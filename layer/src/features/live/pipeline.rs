//! One of the application's pipelines or shader objects, and its rebuilding.
//!
//! The application's own object is always made with the settings of the start, and is never changed.
//! A later request makes a variant, which stands in for it when it is bound.

use std::cell::RefCell;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};
use vkmend_formats::live::Problem;
use vkmend_formats::{Digest, ShaderId};

use super::shader::LiveShader;
use crate::shader::mould::{Asked, Mended, Mould};
use crate::shader::rewriter::Rewriter;
use crate::shader::seen::{Seen, Tuning};
use crate::shader::{Mender, Purpose, Rebuild};
use crate::vulkan::owned::Owned;
use crate::vulkan::recipe::Made;

/// Pipelines and shader objects may have the same number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum AppHandle {
    Pipeline(vk::Pipeline),
    Object(vk::ShaderEXT),
}

impl AppHandle {
    pub(crate) fn raw(self) -> u64 {
        match self {
            Self::Pipeline(handle) => handle.as_raw(),
            Self::Object(handle) => handle.as_raw(),
        }
    }
}

/// The fields drop in order: what was made goes before what it was made from.
pub(super) struct LivePipeline {
    pub key: AppHandle,
    pub state: Mutex<Swap>,
    /// A library's own handle, since what is rebuilt from it may outlast the application's use.
    pub library: Option<Owned<vk::Pipeline>>,
    /// Or why there is none.
    pub mould: Result<Mould, String>,
    pub stages: Vec<LiveStage>,
    pub libraries: Vec<Arc<LivePipeline>>,
    /// The version that the application's own object is.
    pub original: Version,
    /// Whether a client last found it in use.
    pub was_counted: AtomicBool,
}

pub(super) struct LiveStage {
    pub bit: vk::ShaderStageFlags,
    pub shader: Arc<LiveShader>,
    /// Of the code in the application's own object.
    pub forwarded: Option<Digest>,
    /// The fingerprint with which it was last accounted for.
    pub latest: AtomicU64,
}

pub(super) struct Swap {
    pub version: Version,
    /// Of the requests that it was last held against.
    pub generation: u64,
    /// When the version began to be bound.
    pub since: u64,
    pub is_destroyed: bool,
}

#[derive(Clone)]
pub(super) struct Version {
    /// Versions with the same code and settings have the same.
    pub fingerprint: u64,
    pub is_unoptimized: bool,
    /// `None` for the application's own object.
    pub variant: Option<Arc<Variant>>,
}

pub(super) struct Variant {
    pub made: Made,
    /// They must outlive it.
    _libraries: Vec<(Option<Arc<Variant>>, Arc<LivePipeline>)>,
}

impl Version {
    pub(super) fn of<'a>(
        mut stages: impl Iterator<Item = &'a Seen> + Clone,
        libraries: &[Self],
    ) -> Self {
        let mut hasher = DefaultHasher::new();
        stages.clone().for_each(|stage| stage.fingerprint().hash(&mut hasher));
        libraries.iter().for_each(|library| library.fingerprint.hash(&mut hasher));
        let is_unoptimized = stages.any(|stage| stage.tuning.is_unoptimized)
            || libraries.iter().any(|library| library.is_unoptimized);
        Self { fingerprint: hasher.finish(), is_unoptimized, variant: None }
    }

    /// What the driver gets for the pipeline.
    pub(super) fn raw(&self, pipeline: &LivePipeline) -> u64 {
        self.variant.as_ref().map_or(pipeline.key.raw(), |variant| variant.made.raw())
    }
}

impl LivePipeline {
    /// Its own, and its libraries'.
    pub(super) fn all_stages(&self) -> Vec<&LiveStage> {
        self.stages.iter().chain(self.libraries.iter().flat_map(|it| it.all_stages())).collect()
    }

    pub(super) fn has(&self, is_wanted: &impl Fn(&Arc<LiveShader>) -> bool) -> bool {
        self.stages.iter().any(|stage| is_wanted(&stage.shader))
            || self.libraries.iter().any(|library| library.has(is_wanted))
    }

    /// Why it cannot be rebuilt, if it cannot.
    pub(super) fn obstacle(&self) -> Option<&str> {
        let own = self.mould.as_ref().err().map(String::as_str);
        own.or_else(|| self.libraries.iter().find_map(|library| library.obstacle()))
    }

    /// The version that is asked for, given those of its libraries. It compiles only if that is
    /// neither the original nor `current`. With `None`, the pipeline stays as it is.
    pub(super) fn rebuild(
        &self,
        mender: &Mender,
        current: &Version,
        libraries: &[Version],
        problems: &RefCell<Vec<Problem>>,
    ) -> Option<Version> {
        let fail = |why: &dyn Display| {
            let stages =
                self.all_stages().into_iter().filter(|it| it.would_change(&mender.rewriter));
            problems.borrow_mut().extend(stages.map(|stage| {
                let text = format!("shader {} {why}", stage.id());
                Problem { shader: Some(stage.id()), text, is_partial: false }
            }));
        };
        let mould = self.mould.as_ref();
        let mould = mould.inspect_err(|why| fail(&format_args!("needs a restart: {why}"))).ok()?;
        let mended = self.mend(mender, mould, problems)?;
        let version = Version::of(mended.iter().map(|it| &it.seen), libraries);
        if let Some(known) =
            [&self.original, current].into_iter().find(|it| it.fingerprint == version.fingerprint)
        {
            return Some(known.clone());
        }

        let linked = libraries.iter().zip(&self.libraries);
        let handles = linked.clone().map(|(it, pipeline)| Handle::from_raw(it.raw(pipeline)));
        // SAFETY: the pipeline keeps the mould alive, and the variant its libraries.
        let made =
            unsafe { mould.make(mender, &mended, handles.collect(), version.is_unoptimized) };
        let made = made.inspect_err(|error| {
            fail(&format_args!("stays as it was: the driver answered VK_{error:?}"));
        });
        let _libraries =
            linked.map(|(it, pipeline)| (it.variant.clone(), pipeline.clone())).collect();
        let variant = Variant { made: made.ok()?, _libraries };
        Some(Version { variant: Some(variant.into()), ..version })
    }

    fn mend(
        &self,
        mender: &Mender,
        mould: &Mould,
        problems: &RefCell<Vec<Problem>>,
    ) -> Option<Vec<Mended>> {
        let requests = Vec::from_iter(self.stages.iter().map(|stage| stage.shader.request()));
        let stages = || self.stages.iter().zip(&requests);
        let rebuilds =
            Vec::from_iter(stages().map(|(LiveStage { shader, latest, .. }, request)| Rebuild {
                request,
                is_counted: &shader.is_counted,
                latest,
                problems,
            }));
        let asked = self.stages.iter().zip(&rebuilds).map(|(stage, rebuild)| Asked {
            source: &stage.shader.source,
            replacements: rebuild.request.replacements.clone(),
            purpose: Purpose::Rebuild(rebuild),
        });
        let mended = mould.mend(mender, &Vec::from_iter(asked))?;
        for ((stage, request), mended) in stages().zip(&mended) {
            stage.shader.note(request, &mended.seen);
        }
        Some(mended)
    }
}

impl LiveStage {
    pub(super) fn id(&self) -> ShaderId {
        self.shader.source.id
    }

    /// Whether what is asked is likely to give other code than the application's object has.
    fn would_change(&self, rewriter: &Rewriter) -> bool {
        let (shader, request) = (self.shader.source.shader(), self.shader.request());
        if request.experiment.instrument.is_some() {
            return true;
        }
        let Ok(outcome) = rewriter.rewrite(&shader, &request, None) else { return false };
        if outcome.awaits_pipeline || Tuning::is_among(outcome.chosen) {
            return !request.replacements.is_empty()
                || outcome.chosen != rewriter.lowering.passes(rewriter.gpu.plan.passes(&shader));
        }
        let code = outcome.code.as_deref().unwrap_or(shader.code());
        Some(Digest::of(bytemuck::cast_slice(code))) != self.forwarded
    }
}
