//! One of the application's pipelines or shader objects, and its rebuilding.
//!
//! The application's own object is always made with the settings of the start, and is never changed.
//! A later wish makes a variant, which stands in for it when it is bound.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};
use vkmend_formats::live::Problem;
use vkmend_formats::{Digest, ShaderId};
use vkmend_passes::Mended;

use super::wish::{Mark, Tracked};
use crate::objects::{Layout, RenderPass};
use crate::process::guard::lock;
use crate::process::replace::check_layout;
use crate::shader::rewriter::{Rewriter, Tuning};
use crate::vulkan::owned::{Next, Owned};
use crate::vulkan::recipe::{Ingredients, Made, Recipe};
use crate::vulkan::usage::{Usage, stage_of};

/// Pipelines and shader objects may have the same number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Pipeline(vk::Pipeline),
    Object(vk::ShaderEXT),
}

impl Key {
    pub(super) fn raw(self) -> u64 {
        match self {
            Self::Pipeline(handle) => handle.as_raw(),
            Self::Object(handle) => handle.as_raw(),
        }
    }
}

/// The fields drop in order: what was made goes before what it was made from.
pub(super) struct Node {
    pub key: Key,
    pub state: Mutex<State>,
    /// A library's own handle, since what is rebuilt from it may outlast the application's use.
    pub library: Option<Owned<vk::Pipeline>>,
    /// Or why there is none.
    pub recipe: Result<Recipe, String>,
    pub stages: Vec<Stage>,
    pub libraries: Vec<Arc<Node>>,
    pub layout: Option<Arc<Layout>>,
    pub _render_pass: Option<Arc<RenderPass>>,
    /// The version that the application's own object is.
    pub original: Version,
    /// Whether a client last found it in use.
    pub was_counted: AtomicBool,
}

pub(super) struct Stage {
    pub bit: vk::ShaderStageFlags,
    pub shader: Arc<Tracked>,
    /// Of the code in the application's own object.
    pub forwarded: Option<Digest>,
}

pub(super) struct State {
    pub version: Version,
    /// Of the wishes that it was last held against.
    pub generation: u64,
    /// When the version went on the board.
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
    _libraries: Vec<(Option<Arc<Variant>>, Arc<Node>)>,
}

impl Version {
    pub(super) fn of(stages: &[(Option<Digest>, Tuning)], libraries: &[Self]) -> Self {
        let mut hasher = DefaultHasher::new();
        stages.hash(&mut hasher);
        libraries.iter().for_each(|library| library.fingerprint.hash(&mut hasher));
        let is_unoptimized = stages.iter().any(|(_, tuning)| tuning.is_unoptimized)
            || libraries.iter().any(|library| library.is_unoptimized);
        Self { fingerprint: hasher.finish(), is_unoptimized, variant: None }
    }

    /// What the driver gets for the node.
    pub(super) fn raw(&self, node: &Node) -> u64 {
        self.variant.as_ref().map_or(node.key.raw(), |variant| variant.made.raw())
    }
}

impl Node {
    /// Its own, and its libraries'.
    pub(super) fn all_stages(&self) -> Vec<&Stage> {
        self.stages.iter().chain(self.libraries.iter().flat_map(|it| it.all_stages())).collect()
    }

    pub(super) fn has(&self, is_wanted: &impl Fn(&Arc<Tracked>) -> bool) -> bool {
        self.stages.iter().any(|stage| is_wanted(&stage.shader))
            || self.libraries.iter().any(|library| library.has(is_wanted))
    }

    /// Why it cannot be rebuilt, if it cannot.
    pub(super) fn obstacle(&self) -> Option<&str> {
        let own = self.recipe.as_ref().err().map(String::as_str);
        own.or_else(|| self.libraries.iter().find_map(|library| library.obstacle()))
    }

    /// The version that is wished for, given those of its libraries. It compiles only if that is
    /// neither the original nor `current`. With `None`, the node stays as it is.
    pub(super) fn rebuild(
        &self,
        (rewriter, next): (&Rewriter, &Next),
        current: &Version,
        libraries: &[Version],
        problems: &mut Vec<Problem>,
    ) -> Option<Version> {
        let recipe = match &self.recipe {
            Ok(recipe) => recipe,
            Err(why) => {
                let stages = self.all_stages().into_iter().filter(|it| it.would_change(rewriter));
                problems
                    .extend(stages.map(|it| it.problem(format_args!("needs a restart: {why}"))));
                return None;
            }
        };
        let usages = recipe.usages(self.layout.as_ref().map_or(&[], |it| &it.bindings));
        let stages: Vec<_> = self
            .stages
            .iter()
            .zip(&usages)
            .map(|(stage, usage)| stage.wished(rewriter, usage, problems))
            .collect::<Option<_>>()?;
        let digests = Vec::from_iter(stages.iter().map(|(code, tuning)| (digest(code), *tuning)));
        let version = Version::of(&digests, libraries);
        if let Some(known) =
            [&self.original, current].into_iter().find(|it| it.fingerprint == version.fingerprint)
        {
            return Some(known.clone());
        }

        let linked = libraries.iter().zip(&self.libraries);
        let ingredients = Ingredients {
            stages: stages.iter().map(|(code, tuning)| (&**code, tuning.subgroups)).collect(),
            libraries: linked.clone().map(|(it, node)| Handle::from_raw(it.raw(node))).collect(),
            is_unoptimized: version.is_unoptimized,
        };
        let _compiling = rewriter.gpu.settings.compiling(self.stages.iter().map(Stage::id));
        // SAFETY: the node keeps the recipe's handles alive, and the variant its libraries.
        match unsafe { recipe.make(next, &ingredients) } {
            Ok(made) => {
                let _libraries =
                    linked.map(|(it, node)| (it.variant.clone(), node.clone())).collect();
                Some(Version { variant: Some(Arc::new(Variant { made, _libraries })), ..version })
            }
            Err(error) => {
                let why = format_args!("stays as it was: the driver answered VK_{error:?}");
                let stages = self.all_stages().into_iter().filter(|it| it.would_change(rewriter));
                problems.extend(stages.map(|stage| stage.problem(why)));
                None
            }
        }
    }
}

fn digest(code: &[u32]) -> Option<Digest> {
    Some(Digest::of(bytemuck::cast_slice(code)))
}

impl Stage {
    pub(super) fn id(&self) -> ShaderId {
        self.shader.source.id
    }

    fn problem(&self, predicate: std::fmt::Arguments) -> Problem {
        let text = format!("shader {} {predicate}", self.id());
        Problem { shader: Some(self.id()), text, is_partial: false }
    }

    fn shortfall(&self, predicate: std::fmt::Arguments) -> Problem {
        Problem { is_partial: true, ..self.problem(predicate) }
    }

    /// The shader's trip, under the present wish. `None` if there is nothing fit for the driver.
    fn wished(
        &self,
        rewriter: &Rewriter,
        usage: &Usage,
        problems: &mut Vec<Problem>,
    ) -> Option<(Cow<'_, [u32]>, Tuning)> {
        let (shader, wish) = (self.shader.shader(), lock(&self.shader.state).wish.clone());
        let replacement = self.served(wish.replacement.clone(), usage, problems);
        let source = replacement.as_deref();
        let mended = rewriter.rewrite(source.unwrap_or(shader.code()), wish.choice(), Some(usage));
        let mended = mended.unwrap_or_else(|why| {
            problems.push(self.shortfall(format_args!("gets no pass: {why}")));
            Mended::default()
        });
        for (pass, why) in &mended.skipped {
            problems.push(self.shortfall(format_args!("does not get {pass}: {why}")));
        }
        let applied = mended.applied.iter().map(|&(pass, _)| pass).collect();
        let code = mended.code.or_else(|| source.map(Vec::from));
        let mut code = code.map_or(Cow::from(&*self.shader.source.code), Cow::from);
        if let Some(objection) = rewriter.lowering.objection(&code) {
            problems.push(self.problem(format_args!("stays as it was: {objection}")));
            return None;
        }
        if let Some(mark) = wish.mark {
            let (marked, verb) = match mark {
                Mark::Paint => (vkmend_passes::paint(&code, stage_of(self.bit)), "painted"),
                Mark::Hide => (vkmend_passes::hide(&code, stage_of(self.bit)), "hidden"),
            };
            match marked {
                Ok(marked) => code = marked.into(),
                Err(why) => problems.push(self.shortfall(format_args!("cannot be {verb}: {why}"))),
            }
        }
        let tuning = rewriter.tuning(&shader, &code, wish.passes, usage);
        lock(&self.shader.state).applied = wish.passes & (tuning.settings() | applied);
        Some((code, tuning))
    }

    /// The replacement if the layout serves it, and otherwise the last one that it did.
    fn served(
        &self,
        wished: Option<Arc<[u32]>>,
        usage: &Usage,
        problems: &mut Vec<Problem>,
    ) -> Option<Arc<[u32]>> {
        let check = |code: &[u32]| check_layout(&self.shader.shader(), code, usage);
        let Some(Err(why)) = wished.as_deref().map(check) else {
            lock(&self.shader.state).served.clone_from(&wished);
            return wished;
        };
        problems.push(self.problem(format_args!("does not take its replacement: {why}")));
        let earlier = lock(&self.shader.state).served.clone();
        earlier.filter(|code| check(code).is_ok())
    }

    /// Whether the wish is likely to give other code than the application's object has.
    fn would_change(&self, rewriter: &Rewriter) -> bool {
        let (shader, wish) = (self.shader.shader(), lock(&self.shader.state).wish.clone());
        let source = wish.replacement.as_deref().unwrap_or(shader.code());
        let mended = rewriter.rewrite(source, wish.choice(), None).unwrap_or_default();
        let has_new_passes =
            wish.passes != rewriter.lowering.passes(rewriter.gpu.plan.passes(&shader));
        wish.mark.is_some()
            || match mended.awaits_pipeline || Tuning::is_among(wish.passes) {
                true => has_new_passes || wish.replacement.is_some(),
                false => digest(mended.code.as_deref().unwrap_or(source)) != self.forwarded,
            }
    }
}
