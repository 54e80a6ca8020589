//! The application's graphics pipeline libraries, for the keys and sources of what is linked from them.
//!
//! A library that RADV took from pipeline binaries goes into every link as it is, even an optimised one. So one that
//! retains link-time information comes from a pipeline cache, and stays the application's true library. Caches leak to
//! Mesa's disk, so a user's edit of such a library is a second one, which stands in for it in fast links.

use std::sync::Arc;

use ash::vk;
use vkmend_formats::Digest;
use vkmend_store::{Kind, Source};

use super::job::{Created, Job};
use crate::objects::Handles;
use crate::vulkan::owned::Owned;
use crate::vulkan::stages::PipelineInfo;

pub(super) type Libraries = Handles<vk::Pipeline, Arc<Library>>;

pub(super) struct Library {
    key: Digest,
    /// With those of the libraries in it. Empty for the vertex input or the fragment output alone.
    sources: Vec<Source>,
    is_edited: bool,
    stand_in: Option<Owned<vk::Pipeline>>,
}

impl Library {
    pub(super) fn new(
        key: Digest,
        job: &Job<impl PipelineInfo>,
        linked: &Linked,
        created: Created,
    ) -> Self {
        let is_edited = created.is_edited || linked.has_edit_for(job);
        Self { key, sources: linked.sources_with(job), is_edited, stand_in: created.stand_in }
    }
}

/// The libraries of one job, in its order.
pub(super) struct Linked(Vec<Arc<Library>>);

impl Linked {
    /// `None` if the store had no part in making one of them.
    pub(super) fn of(job: &Job<impl PipelineInfo>, known: &Libraries) -> Option<Self> {
        job.libraries().iter().map(|&it| known.get(it)).collect::<Option<_>>().map(Self)
    }

    fn with_code(&self) -> impl Iterator<Item = &Arc<Library>> {
        self.0.iter().filter(|library| !library.sources.is_empty())
    }

    fn has_code(&self) -> bool {
        self.with_code().next().is_some()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Digest> {
        self.with_code().map(|library| library.key)
    }

    pub(super) fn sources_with(&self, job: &Job<impl PipelineInfo>) -> Vec<Source> {
        self.0.iter().flat_map(|library| library.sources.clone()).chain(job.sources()).collect()
    }

    /// `None` if the job has no code of its own.
    pub(super) fn kind_of(&self, job: &Job<impl PipelineInfo>) -> Option<Kind> {
        let compiles = job.stages().next().is_some() || (job.optimizes() && self.has_code());
        compiles.then(|| match () {
            () if job.retains() => Kind::RetainingLibrary,
            () if job.is_library() => Kind::Library,
            () if self.0.is_empty() => Kind::Pipeline,
            () => Kind::Link,
        })
    }

    /// What the job is, if the store can neither serve nor record it.
    pub(super) fn obstacle(&self, job: &Job<impl PipelineInfo>) -> Option<&'static str> {
        let compiles = self.kind_of(job).is_some();
        if job.retains() && (self.has_code() || (compiles && job.links_fast())) {
            // RADV keeps these out of its caches or, on a hit, forgets the linked shaders.
            Some("libraries that link others and retain link-time information")
        } else if compiles && self.has_edit_for(job) {
            Some("links that add shaders to an edited library")
        } else {
            None
        }
    }

    /// Whether RADV takes the libraries' finished code, and does not compile their shaders again.
    fn takes_code(job: &Job<impl PipelineInfo>) -> bool {
        !job.optimizes() && !job.retains()
    }

    fn has_edit_for(&self, job: &Job<impl PipelineInfo>) -> bool {
        self.0.iter().any(|it| it.is_edited || (it.stand_in.is_some() && Self::takes_code(job)))
    }

    pub(super) fn bring_edits(&self, job: &mut Job<impl PipelineInfo>) {
        if Self::takes_code(job) && self.0.iter().any(|library| library.stand_in.is_some()) {
            let choose = |(library, &own): (&Arc<Library>, _)| {
                library.stand_in.as_ref().map_or(own, |stand_in| stand_in.handle)
            };
            let handles: Vec<_> = self.0.iter().zip(job.libraries()).map(choose).collect();
            // SAFETY: a stand-in has its library's create info, and lives as long as that does.
            unsafe { job.link_instead(&handles) };
        }
    }
}
