//! What the layer remembers of the shaders that it has mended.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, Weak};

use ash::vk;
use vkmend_formats::rules::Shader;
use vkmend_formats::{Changes, Digest, ShaderId};
use vkmend_host::replacement::Replacement;
use vkmend_passes::{Pass, PassSet};

use crate::objects::Handles;
use crate::process::evidence::Exhibit;
use crate::process::guard::lock;
use crate::vulkan::usage::Subgroups;

/// What mending a shader leaves.
#[derive(Clone, Default)]
pub(crate) struct Seen {
    /// Only if something asks for it.
    pub identity: Option<Identity>,
    /// Only if it will be needed again.
    pub source: Option<Arc<Source>>,
    /// Only for a report: the id of the code that the driver got, and how it came to differ.
    pub sent: Option<Arc<(ShaderId, Changes)>>,
    /// It is to be mended again for each pipeline.
    pub awaits_pipeline: bool,
    pub tuning: Tuning,
    /// The passes and settings that changed it.
    pub applied: PassSet,
    pub replacement: Option<Arc<Replacement>>,
    pub is_changed: bool,
}

impl Seen {
    pub(crate) fn exhibit(&self) -> Option<Exhibit<'_>> {
        self.source.as_ref().map(|it| (it.id, &*it.code))
    }

    /// It is the same for the same code and settings.
    pub(crate) fn fingerprint(&self) -> u64 {
        let forwarded = self.identity.and_then(|it| it.forwarded);
        BuildHasherDefault::<DefaultHasher>::new().hash_one((forwarded, self.tuning))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    /// Of the application's own code.
    pub id: ShaderId,
    /// The same, or the alias that tells the crash record what changed it.
    pub in_record: ShaderId,
    /// Of the code that the driver got, for the code store and live work.
    pub forwarded: Option<Digest>,
}

/// What the settings that change no SPIR-V make of one stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tuning {
    pub subgroups: Option<Subgroups>,
    pub is_unoptimized: bool,
    /// Its pipeline gets an empty fragment stage.
    pub adds_fragment: bool,
}

impl Tuning {
    pub(crate) fn is_among(passes: PassSet) -> bool {
        passes.contains(Pass::SUBGROUP_SIZE)
            || passes.contains(Pass::NO_OPTIMIZATION)
            || passes.contains(Pass::EMPTY_FRAGMENT)
    }

    /// Those that made it.
    pub(crate) fn settings(self) -> PassSet {
        let unoptimized = self.is_unoptimized.then_some(Pass::NO_OPTIMIZATION);
        self.subgroups
            .map(|_| Pass::SUBGROUP_SIZE)
            .into_iter()
            .chain(unoptimized)
            .chain(self.adds_fragment.then_some(Pass::EMPTY_FRAGMENT))
            .collect()
    }
}

/// The application's own code, held once however often it was sent.
pub(crate) struct Source {
    pub id: ShaderId,
    pub code: Box<[u32]>,
}

impl Source {
    pub(crate) fn shader(&self) -> Shader<'_> {
        Shader::with_id(&self.code, self.id)
    }
}

pub(crate) struct Module {
    pub seen: Seen,
    /// Whether a pipeline has got other code for it, and the total says so.
    pub is_counted: AtomicBool,
}

#[derive(Default)]
pub(crate) struct Modules {
    pub by_handle: Handles<vk::ShaderModule, Arc<Module>>,
    sources: Mutex<HashMap<ShaderId, Weak<Source>>>,
}

impl Modules {
    pub(super) fn source(&self, shader: &Shader) -> Arc<Source> {
        let (id, mut sources) = (shader.id(), lock(&self.sources));
        let known = sources.get(&id).and_then(Weak::upgrade);
        known.filter(|it| *it.code == *shader.code()).unwrap_or_else(|| {
            if sources.len() == sources.capacity() {
                sources.retain(|_, source| source.strong_count() > 0);
                // Room for as many again, so that sweeps stay rare.
                let alive = sources.len();
                sources.reserve(alive);
            }
            let source = Arc::new(Source { id, code: shader.code().into() });
            sources.insert(id, Arc::downgrade(&source));
            source
        })
    }
}
