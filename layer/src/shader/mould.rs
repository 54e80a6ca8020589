//! Making one of the application's pipelines or shader objects again, with its stages mended anew.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use vkmend_host::replacement::Replacement;
use vkmend_spirv::reflect::features::Feature;

use super::replace::{Neighbour, Place};
use super::seen::{Seen, Source};
use super::{Mender, Purpose};
use crate::objects::{Layout, RenderPass};
use crate::vulkan::recipe::{Ingredients, Made, Recipe, Repeatable, Surroundings};
use crate::vulkan::usage::Resources;

/// A recipe, with the objects that it names. What is made from it must go before it does.
pub(crate) struct Mould {
    pub recipe: Recipe,
    layout: Option<Arc<Layout>>,
    render_pass: Option<Arc<RenderPass>>,
}

/// What is asked for one stage.
pub(crate) struct Asked<'a> {
    pub source: &'a Arc<Source>,
    pub replacements: Vec<Arc<Replacement>>,
    pub purpose: Purpose<'a>,
}

pub(crate) struct Mended {
    source: Arc<Source>,
    /// `None` if it is the application's.
    code: Option<Vec<u32>>,
    pub seen: Seen,
}

impl Mould {
    /// `linked` has the stages of the libraries that `info` links, and whether one draws nothing.
    ///
    /// # Safety
    /// `info` is valid.
    pub(crate) unsafe fn of(
        mender: &Mender,
        info: &impl Repeatable,
        layout: Option<Arc<Layout>>,
        (linked_stages, is_linked_discarding): (vk::ShaderStageFlags, bool),
    ) -> Result<Self, String> {
        let (pass, subpass) = info.render_pass();
        let (render_pass, enabled) =
            (mender.table.render_passes.get(pass), &mender.rewriter.enabled);
        let around = Surroundings {
            has_advanced_blending: enabled.feature(Feature::ADVANCED_BLEND_COHERENT_OPERATIONS),
            subpass: render_pass.as_ref().and_then(|it| it.about.get(subpass as usize).copied()),
            linked_stages,
            is_linked_discarding,
        };
        // SAFETY: the caller's promise.
        Ok(Self { recipe: unsafe { info.recipe(&around) }?, layout, render_pass })
    }

    /// `None` if one of them is not fit for the driver.
    pub(crate) fn mend(&self, mender: &Mender, stages: &[Asked]) -> Option<Vec<Mended>> {
        let (recipe, layout) = (&self.recipe, self.layout.as_ref());
        let usages = || recipe.usages(layout.map_or(Resources::NONE, |it| &it.about));
        let all = || stages.iter().zip(usages()).enumerate();
        let mend = |(index, (stage, usage)): (_, (&Asked, _))| {
            let neighbours = || {
                let others = all().filter(|(other, _)| *other != index);
                Vec::from_iter(others.map(|(_, (stage, usage))| Neighbour {
                    source: stage.source.clone(),
                    usage,
                    replacements: stage.replacements.clone(),
                }))
            };
            let place = Place {
                usage: &usage,
                neighbours: &neighbours,
                attributes: recipe.attributes(),
                is_robust: recipe.is_robust(&usage),
                lacks_fragment: recipe.lacks_fragment(),
                colors: recipe.colors(|subpass| self.render_pass.as_ref()?.colors(subpass)),
                is_deferred: false,
            };
            let (source, mut code) = (stage.source.clone(), None);
            let seen = mender.mend(&source.shader(), Some(place), stage.purpose, |it| {
                code = Some(it);
                Ok(())
            });
            Some(Mended { source, code, seen: seen.ok()? })
        };
        all().map(mend).collect()
    }

    /// # Safety
    /// The result goes before the mould and the `libraries` do.
    pub(crate) unsafe fn make(
        &self,
        mender: &Mender,
        stages: &[Mended],
        libraries: Vec<vk::Pipeline>,
        is_unoptimized: bool,
    ) -> VkResult<Made> {
        let code = stages.iter().map(|it| it.code.as_deref().unwrap_or(&it.source.code));
        let tunings = || stages.iter().map(|it| it.seen.tuning);
        let ingredients = Ingredients {
            stages: code.zip(tunings().map(|it| it.subgroups)).collect(),
            libraries,
            is_unoptimized: is_unoptimized || tunings().any(|it| it.is_unoptimized),
            fragment: tunings().any(|it| it.adds_fragment).then(vkmend_passes::empty_fragment),
        };
        let _compiling = mender.account.compiling(stages.iter().filter_map(|it| it.seen.identity));
        // SAFETY: the caller's promise, and the mould keeps the recipe's handles alive.
        unsafe { self.recipe.make(&mender.next, &ingredients) }
    }
}
