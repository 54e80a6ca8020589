//! Which replacements are on offer for a shader, and whether one fits where it stands.

mod links;
mod offers;

use std::sync::Arc;

use ash::vk;
use vkmend_formats::rules::Shader;
use vkmend_host::replacement::{Replacement, refusal};
use vkmend_mend::Fit;
use vkmend_passes::Pass;
use vkmend_spirv::reflect::{Interface, Role};
use vkmend_spirv::{Context, Peer};

use self::links::Version;
use self::offers::Offers;
use super::seen::Source;
use crate::process::settings::Settings;
use crate::vulkan::enabled::Enabled;
use crate::vulkan::usage::{Usage, stage_of};

/// Where in a pipeline, or a shader object, a shader stands.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub usage: &'a Usage<'a>,
    /// The other stages of its create info. One that is in another library is not known.
    pub neighbours: &'a dyn Fn() -> Vec<Neighbour<'a>>,
    /// Empty where they are dynamic, or in another library.
    pub attributes: &'a [vk::VertexInputAttributeDescription],
    /// See [`HasStages::colors`](crate::vulkan::stages::HasStages::colors).
    pub colors: Option<u32>,
    /// See [`Usage::is_robust`].
    pub is_robust: Option<bool>,
    /// See [`HasStages::lacks_fragment`](crate::vulkan::stages::HasStages::lacks_fragment).
    pub lacks_fragment: bool,
    /// Its pipeline is never bound: a checked one is made when that is first asked.
    pub is_deferred: bool,
}

impl Place<'_> {
    /// Gives `work` the graphics stages of its create info in order, with `own` as this one's code.
    /// There are none if another is replaced.
    pub(super) fn with_stages<T>(self, own: &[u32], work: impl FnOnce(&[Peer]) -> T) -> T {
        let is_linked = links::rank(stage_of(self.usage.stage)).is_some();
        let neighbours = if is_linked { (self.neighbours)() } else { Vec::new() };
        if !is_linked || neighbours.iter().any(|it| !it.replacements.is_empty()) {
            return work(&[]);
        }
        let peer = |(usage, code): (&Usage, _)| {
            let entry = usage.with_pipeline(|it| it.entry.map(|it| it.1.to_vec()));
            Peer { stage: stage_of(usage.stage), entry: entry.unwrap_or_default(), code }
        };
        let others = neighbours.iter().map(|it| peer((&it.usage, &*it.source.code)));
        let mut stages = Vec::from_iter(others.chain([peer((self.usage, own))]));
        stages.sort_by_key(|it| links::rank(it.stage));
        work(&stages)
    }

    /// The locations that the next stage or the attachments take, if that is known.
    pub(super) fn consumed(self) -> Option<Vec<u32>> {
        if self.usage.stage == vk::ShaderStageFlags::FRAGMENT {
            return self
                .colors
                .map(|colors| (0..u32::BITS).filter(|it| colors >> it & 1 == 1).collect());
        }
        let rank = |usage: &Usage| links::rank(stage_of(usage.stage));
        let (own, neighbours) = (rank(self.usage)?, (self.neighbours)());
        let later = neighbours.iter().filter(|it| rank(&it.usage) > Some(own));
        let next =
            later.min_by_key(|it| rank(&it.usage)).filter(|it| it.replacements.is_empty())?;
        let next = as_specialized(&next.source.code, &next.usage).ok()?;
        let locations = next.used().filter_map(|it| match it.role {
            Role::Input(varying) => Some(Some(varying.location)),
            Role::Unknown(_) => Some(None),
            _ => None,
        });
        locations.collect()
    }
}

pub(crate) struct Neighbour<'a> {
    pub source: Arc<Source>,
    pub usage: Usage<'a>,
    /// It takes the first that fits.
    pub replacements: Vec<Arc<Replacement>>,
}

/// Those for the application's own objects.
pub(crate) fn at_start(settings: &Settings, shader: &Shader) -> Vec<Arc<Replacement>> {
    // What was saved since is for live work to swap in, which can also take it back.
    let listing = (settings.replacements.as_ref())
        .filter(|listing| settings.live.is_none() || listing.is_as_listed(shader));
    let found = listing.map(|it| it.find(shader)).unwrap_or_default().into_iter();
    found.flat_map(|it| it.inspect_err(|why| settings.warn_once(why))).collect()
}

/// Judges one of the replacements that are `offered` for a shader. `place` is `None` while only
/// the module is known. Fails with a whole sentence.
pub(super) fn check(
    judge: Judge,
    shader: &Shader,
    (replacement, offered): (&Replacement, &[Arc<Replacement>]),
    place: Option<Place>,
) -> Result<Fit, String> {
    let verdict = match place {
        Some(place) => judge.in_pipeline(shader, replacement, offered, place).map(|()| Fit::Yes),
        None => judge.on_device(shader, replacement),
    };
    if matches!(verdict, Ok(Fit::Yes)) {
        replacement.confirm();
    }
    verdict.map_err(|why| refusal(&replacement.path, why))
}

#[derive(Clone, Copy)]
pub(super) struct Judge<'a> {
    pub enabled: &'a Enabled,
    pub limits: &'a vk::PhysicalDeviceLimits,
}

/// One stage of a pipeline, and those of its replacements that fit but for their neighbours.
struct Candidates {
    original: Interface,
    replacements: Vec<Interface>,
}

/// The driver never sees a replacement's `debugPrintfEXT`.
fn interfaces(code: &[u32]) -> Result<Vec<Interface>, String> {
    let silent = vkmend_passes::printf::without(code);
    Interface::each(silent.as_deref().unwrap_or(code)).map_err(|why| why.to_string())
}

impl Judge<'_> {
    /// One that asks for no more than the original, and gives as much, fits wherever that does,
    /// unless specialization has a say.
    fn on_device(self, shader: &Shader, replacement: &Replacement) -> Result<Fit, String> {
        let all = interfaces(&replacement.code)?;
        let originals = Interface::each(shader.code()).unwrap_or_default();
        if let Some((new, original)) = all.first().zip(originals.first()) {
            new.beyond(original).try_for_each(|item| offers::check_device(self.enabled, item))?;
        }
        let is_alike = |(new, original): (&Interface, &Interface)| {
            let mut items = new.items.iter().chain(&original.items);
            !items.any(|it| matches!(it.role, Role::SpecConstant(_)))
                && new.beyond(original).chain(new.lost(original)).next().is_none()
        };
        let fits = all.len() == originals.len() && all.iter().zip(&originals).all(is_alike);
        Ok(if fits { Fit::Yes } else { Fit::AwaitsPipeline })
    }

    fn in_pipeline(
        self,
        shader: &Shader,
        replacement: &Replacement,
        offered: &[Arc<Replacement>],
        place: Place,
    ) -> Result<(), String> {
        let own = self.candidates(shader.code(), place.usage, offered, place);
        let (stage, new) =
            (own.original.stage, self.alone(&own.original, replacement, place.usage, place)?);
        let mut stages = vec![own];
        if links::rank(stage).is_some() {
            let candidates = |it: &Neighbour| {
                self.candidates(&it.source.code, &it.usage, &it.replacements, place)
            };
            stages.extend((place.neighbours)().iter().map(candidates));
            stages.sort_by_key(|it| links::rank(it.original.stage));
        }
        let versions = stages.iter().map(|Candidates { original, replacements }| {
            replacements.iter().chain([original]).map(|new| Version { new, original }).collect()
        });
        let chosen = links::choose(None, &Vec::from_iter(versions)).unwrap_or_default();
        let at = chosen
            .iter()
            .position(|it| it.new.stage == stage)
            .ok_or("its pipeline's stages do not fit")?;
        let own = Some(Version { new: &new, ..chosen[at] });
        links::check(chosen[..at].last().copied(), own)?;
        links::check(own, chosen.get(at + 1).copied())
    }

    fn candidates(
        self,
        code: &[u32],
        usage: &Usage,
        offered: &[Arc<Replacement>],
        place: Place,
    ) -> Candidates {
        // One that cannot be read vouches for nothing.
        let blank = |_| Interface { stage: stage_of(usage.stage), entry: vec![], items: vec![] };
        let original = as_specialized(code, usage).unwrap_or_else(blank);
        let replacements =
            offered.iter().flat_map(|it| self.alone(&original, it, usage, place)).collect();
        Candidates { original, replacements }
    }

    fn alone(
        self,
        original: &Interface,
        replacement: &Replacement,
        usage: &Usage,
        place: Place,
    ) -> Result<Interface, String> {
        let (Self { enabled, limits }, new) = (self, as_specialized(&replacement.code, usage)?);
        Offers { enabled, limits, usage, attributes: place.attributes, original }.check(&new)?;
        Ok(new)
    }
}

/// The interface of the stage's entry point, with the sizes that its pipeline gives it.
fn as_specialized(code: &[u32], usage: &Usage) -> Result<Interface, String> {
    usage.with_pipeline(|pipeline| {
        let context = Context { pipeline: Some(pipeline), ..Context::default() };
        let plain = vkmend_passes::mend(code, Pass::SPECIALIZE.into(), &context)
            .ok()
            .and_then(|it| it.code);
        let all = interfaces(plain.as_deref().unwrap_or(code))?;
        let own = all.into_iter().find(|it| pipeline.entry == Some((it.stage, &it.entry)));
        own.ok_or_else(|| "it lacks the stage's entry point".into())
    })
}
