//! Mending the stages of pipeline create infos, and shader objects.

use std::borrow::Cow;
use std::ffi::c_void;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use vkmend_formats::case::{StageUse, State};
use vkmend_formats::rules::Shader;
use vkmend_passes::{Pass, empty_fragment};

use super::batch::{Batch, KnownStage};
use super::replace::{self, Neighbour, Place};
use super::seen::{Seen, Source};
use super::{Mender, Purpose, blueprint, words};
use crate::vulkan::chain::{Chain, UnknownStruct, array, find};
use crate::vulkan::stages::{HasStages, PipelineInfo, Stage};
use crate::vulkan::usage::{Resources, ShaderInfo, Usage};

type Inline = vk::ShaderModuleCreateInfo<'static>;
type ByIdentifier = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'static>;
type ShaderGroups = vk::GraphicsPipelineShaderGroupsCreateInfoNV<'static>;
type Name = vk::DebugUtilsObjectNameInfoEXT<'static>;
type Object = vk::ShaderCreateInfoEXT<'static>;

impl Mender {
    /// For `is_deferred`, see [`Place::is_deferred`].
    ///
    /// # Safety
    /// `infos` are valid.
    pub(crate) unsafe fn mend_batch<'a, Info: PipelineInfo>(
        &self,
        infos: &'a [Info],
        purpose: Purpose,
        is_deferred: bool,
    ) -> VkResult<Batch<'a, Info>> {
        self.walk(infos, purpose, |walk, info| {
            walk.is_deferred = is_deferred;
            // SAFETY: the caller's promise.
            unsafe { walk.mend_pipeline(info) }
        })
    }

    /// # Safety
    /// `infos` are valid.
    pub(crate) unsafe fn mend_objects<'a>(
        &self,
        infos: &'a [Object],
    ) -> VkResult<Batch<'a, Object>> {
        // SAFETY: the caller's promise.
        self.walk(infos, Purpose::Compile, |walk, info| unsafe { walk.mend_object(info) })
    }

    /// `None` if the layer has not seen its code.
    ///
    /// # Safety
    /// `stage` is valid.
    pub(crate) unsafe fn source(&self, stage: &Stage) -> Option<Arc<Source>> {
        // SAFETY: the caller's promise.
        unsafe {
            match find::<Inline>(stage.p_next) {
                Some(inline) if stage.module == vk::ShaderModule::null() => Some(
                    self.modules.source(&Shader::new(&words(inline.p_code, inline.code_size)?)),
                ),
                _ => self.modules.by_handle.get(stage.module)?.seen.source.clone(),
            }
        }
    }

    /// # Safety
    /// `stage` is valid for `'a`.
    unsafe fn neighbour<'a>(&self, stage: &Stage, layout: &'a Resources) -> Option<Neighbour<'a>> {
        // SAFETY: the caller's promise.
        let (source, usage) = unsafe { (self.source(stage)?, stage.usage(layout)) };
        let replacements = replace::at_start(self.settings(), &source.shader());
        Some(Neighbour { source, usage, replacements })
    }

    fn walk<'a, Info: Copy>(
        &self,
        infos: &'a [Info],
        purpose: Purpose,
        mend: impl Fn(&mut Walk<'_, 'a, Info>, &mut Info) -> VkResult<bool>,
    ) -> VkResult<Batch<'a, Info>> {
        let batch = infos.into();
        let mut walk = Walk {
            mender: self,
            purpose,
            is_deferred: false,
            batch,
            index: 0,
            is_unoptimized: false,
            adds_fragment: false,
            described: Vec::new(),
        };
        walk.batch.infos = edit_each(infos, |index, info| {
            (walk.index, walk.is_unoptimized, walk.adds_fragment) = (index, false, false);
            mend(&mut walk, info)
        })?;
        Ok(walk.batch)
    }
}

/// Turns an identifier into one that no cache holds, however often this is done to it. The driver
/// then answers `VK_PIPELINE_COMPILE_REQUIRED`, and the application sends the code.
pub(crate) fn spoil(identifier: &mut [u8]) {
    identifier.iter_mut().for_each(|byte| *byte = byte.wrapping_add(1));
}

/// Gives `edit` a copy of each item, to say whether it changed. Allocates only if one did.
fn edit_each<T: Copy>(
    items: &[T],
    mut edit: impl FnMut(usize, &mut T) -> VkResult<bool>,
) -> VkResult<Cow<'_, [T]>> {
    let mut edited = Cow::from(items);
    for (index, mut item) in items.iter().copied().enumerate() {
        if edit(index, &mut item)? {
            edited.to_mut()[index] = item;
        }
    }
    Ok(edited)
}

/// The state of mending one batch. The methods are unsafe because they need valid structs. Each
/// edits the layer's own copy of one, and returns whether that changed.
struct Walk<'m, 'a, Info: Clone> {
    mender: &'m Mender,
    purpose: Purpose<'m>,
    is_deferred: bool,
    batch: Batch<'a, Info>,
    /// Of the create info at hand,
    index: usize,
    /// and whether one of its stages has `no-optimization`, or `empty-fragment`.
    is_unoptimized: bool,
    adds_fragment: bool,
    /// Its stages, for a report.
    described: Vec<StageUse>,
}

impl<Info: Copy> Walk<'_, '_, Info> {
    unsafe fn mend_pipeline(&mut self, info: &mut impl PipelineInfo) -> VkResult<bool> {
        let table = &self.mender.table;
        // SAFETY: the caller's promise, and the copies outlive `info`.
        unsafe {
            let layout = table.layout_of_pipeline(info);
            let layout = layout.as_ref().map_or(Resources::NONE, |it| &it.about);
            let changed = self.mend(info, layout)? | self.add_fragment(info);
            self.describe(layout, || {
                (info.state(), info.flags().contains(Flags::DISABLE_OPTIMIZATION))
            });
            let inherits =
                || info.libraries().iter().any(|&it| table.unoptimized.get(it).is_some());
            if !(self.mender.rewriter.needs_pipelines && (self.is_unoptimized || inherits())) {
                return Ok(changed);
            }
            let flags = info.flags() | Flags::DISABLE_OPTIMIZATION;
            if let Err(unknown) = info.set_flags(flags, &mut self.batch.copies) {
                self.mender
                    .settings()
                    .warn_once(format_args!("{} is skipped: {unknown}", Pass::NO_OPTIMIZATION));
            } else if flags.contains(Flags::LIBRARY) {
                self.batch.unoptimized.push(self.index);
            }
            Ok(true)
        }
    }

    /// `own` gives the state, and whether the application has turned optimization off.
    fn describe(&mut self, layout: &Resources, own: impl FnOnce() -> (State, bool)) {
        if !self.described.is_empty() {
            let (stages, (state, is_unoptimized)) = (std::mem::take(&mut self.described), own());
            self.mender.describe(stages, layout, state, is_unoptimized || self.is_unoptimized);
        }
    }

    unsafe fn add_fragment(&mut self, info: &mut impl PipelineInfo) -> bool {
        let (mender, setting) = (self.mender, Pass::EMPTY_FRAGMENT);
        // SAFETY: the caller's promise, and the copies and the module outlive `info`.
        unsafe {
            // A library may have the fragment state and no shader at all, which no rule can name.
            let is_shaderless = || info.stages().is_empty() && info.lacks_fragment();
            if !(self.adds_fragment
                || is_shaderless() && mender.rewriter.gpu.plan.usual().contains(setting))
            {
                return false;
            }
            let made = mender.next.module(&empty_fragment()).map_err(|it| format!("VK_{it:?}"));
            let added = made.and_then(|made| {
                let module = self.batch.modules.push_mut(made).handle;
                info.add_fragment(module, &mut self.batch.copies).map_err(|it| it.to_string())
            });
            let warn = |why: &String| {
                mender.settings().warn_once(format_args!("{setting} is skipped: {why}"))
            };
            added.inspect_err(warn).is_ok()
        }
    }

    unsafe fn mend(&mut self, holder: &mut impl HasStages, layout: &Resources) -> VkResult<bool> {
        // SAFETY: the caller's promise, and the copies outlive `holder`.
        unsafe {
            let mut changed = false;
            let chain = *holder.chain();
            let (mender, all) = (self.mender, holder.stages());
            let attributes =
                if mender.settings().replacements.is_some() { holder.attributes() } else { &[] };
            let of_subpass = |pass, subpass| mender.table.render_passes.get(pass)?.colors(subpass);
            let colors = mender.is_checked().then(|| holder.colors(of_subpass)).flatten();
            let lacks_fragment = mender.rewriter.needs_pipelines && holder.lacks_fragment();
            let stages = edit_each(all, |index, stage| {
                let others = all[..index].iter().chain(&all[index + 1..]);
                // With one of them unknown, it is not known which are next to each other.
                let known = || others.clone().map(|it| mender.neighbour(it, layout)).collect();
                let neighbours = || Option::unwrap_or_default(known());
                let usage = &stage.usage(layout);
                let is_robust = mender.is_checked().then(|| usage.is_robust(chain)).flatten();
                self.mend_stage(
                    stage,
                    Place {
                        usage,
                        neighbours: &neighbours,
                        attributes,
                        colors,
                        is_robust,
                        lacks_fragment,
                        is_deferred: self.is_deferred,
                    },
                )
            })?;
            if let Cow::Owned(stages) = stages {
                holder.set_stages(self.batch.copies.keep_slice(&stages));
                changed = true;
            }
            Ok(self.mend_groups(holder.chain(), layout)? || changed)
        }
    }

    /// Mends the stages that hang from a graphics pipeline's chain.
    unsafe fn mend_groups(
        &mut self,
        chain: &mut *const c_void,
        layout: &Resources,
    ) -> VkResult<bool> {
        // SAFETY: the caller's promise, and the copies outlive the chain.
        unsafe {
            let Some(found) = find::<ShaderGroups>(*chain) else { return Ok(false) };
            let groups = array(found.p_groups, found.group_count);
            let Cow::Owned(groups) = edit_each(groups, |_, group| self.mend(group, layout))? else {
                return Ok(false);
            };
            let groups = self.batch.copies.keep_slice(&groups);
            match Chain::new(chain, &mut self.batch.copies).edit::<ShaderGroups>() {
                Ok(copy) => Ok(copy.map(|copy| copy.p_groups = groups).is_some()),
                Err(unknown) => {
                    self.mender.settings().warn_once(format_args!(
                        "shader groups are forwarded untouched: {unknown}"
                    ));
                    Ok(false)
                }
            }
        }
    }

    unsafe fn mend_stage(&mut self, stage: &mut Stage, place: Place) -> VkResult<bool> {
        let before = (stage.p_next, stage.module);
        // SAFETY: the caller's promise, and the copies outlive `stage`.
        unsafe {
            let seen = if stage.module != vk::ShaderModule::null() {
                self.mend_module(&mut stage.module, place)?
            } else if let Some(inline) = find::<Inline>(stage.p_next) {
                let (code, copies) = ((inline.p_code, inline.code_size), &mut self.batch.copies);
                self.mender.receive(code, Some(place), self.purpose, |code| {
                    let code = copies.keep_code(code);
                    if let Some(copy) = Chain::new(&mut stage.p_next, copies).edit::<Inline>()? {
                        (copy.p_code, copy.code_size) = code;
                    }
                    Ok(())
                })?
            } else {
                if let Err(unknown) = self.spoil_identifier(stage) {
                    self.mender
                        .settings()
                        .warn_once(format_args!("a cached shader may stay hidden: {unknown}"));
                }
                Seen::default()
            };
            // Code that has no module is named in its stage.
            if let (Some(compiles), Some(identity)) = (&self.mender.account.compiles, seen.identity)
                && let Some(name) = find::<Name>(before.0).and_then(|it| it.object_name_as_c_str())
            {
                compiles.name_module(identity.id, &name.to_string_lossy());
            }
            self.finish(stage, place.usage, seen);
        }
        Ok((stage.p_next, stage.module) != before)
    }

    /// A module that awaited its pipeline holds what could be mended without. So the path starts
    /// again from the application's code, and ends in a module for this call alone.
    fn mend_module(&mut self, handle: &mut vk::ShaderModule, place: Place) -> VkResult<Seen> {
        let Some(module) = self.mender.modules.by_handle.get(*handle) else {
            return Ok(Seen::default());
        };
        let Some(source) = module.seen.source.as_ref().filter(|_| module.seen.awaits_pipeline)
        else {
            return Ok(module.seen.clone());
        };
        let purpose = match self.purpose {
            Purpose::Query => Purpose::Query,
            _ => Purpose::Again(&module.is_counted),
        };
        let mut mended = None;
        let seen = self.mender.mend(&source.shader(), Some(place), purpose, |code| {
            mended = Some(code);
            Ok(())
        })?;
        let made = (self.mender.next.module(mended.as_deref().unwrap_or(&source.code)))
            .inspect_err(|&error| self.mender.account.note_error(error, [&seen].into_iter()))?;
        *handle = self.batch.modules.push_mut(made).handle;
        Ok(seen)
    }

    unsafe fn mend_object(&mut self, info: &mut Object) -> VkResult<bool> {
        if info.code_type != vk::ShaderCodeTypeEXT::SPIRV {
            return Ok(false);
        }
        let before = (info.p_next, info.p_code);
        // SAFETY: the caller's promise, and the copies outlive `info`.
        unsafe {
            let layout = self.mender.table.layout_of_object(info);
            let (code, usage) = ((info.p_code.cast(), info.code_size), info.usage(&layout.about));
            let place = Place {
                usage: &usage,
                neighbours: &Vec::new,
                attributes: &[],
                colors: None,
                is_robust: None,
                lacks_fragment: false,
                is_deferred: false,
            };
            let seen = self.mender.receive(code, Some(place), self.purpose, |code| {
                let (code, size) = self.batch.copies.keep_code(code);
                (info.p_code, info.code_size) = (code.cast(), size);
                Ok(())
            })?;
            self.finish(info, &usage, seen);
            self.describe(&layout.about, Default::default);
        }
        Ok((info.p_next, info.p_code) != before)
    }

    unsafe fn finish(&mut self, info: &mut impl ShaderInfo, usage: &Usage, seen: Seen) {
        self.described.extend(blueprint::stage(usage, &seen));
        if let Some(subgroups) = seen.tuning.subgroups {
            // SAFETY: the caller's promise, and the copies outlive `info`.
            unsafe { info.require(subgroups, &mut self.batch.copies) };
        }
        self.is_unoptimized |= seen.tuning.is_unoptimized;
        self.adds_fragment |= seen.tuning.adds_fragment;
        if let Some(identity) = seen.identity {
            self.batch.stages.push(KnownStage {
                pipeline: self.index,
                stage: usage.stage,
                identity,
                seen,
            });
        }
    }

    /// While the user wants to see every shader, no identifier may find a pipeline.
    unsafe fn spoil_identifier(&mut self, stage: &mut Stage) -> Result<(), UnknownStruct> {
        if matches!(self.purpose, Purpose::Query) || !self.mender.settings().wants_every_shader() {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the copies outlive `stage`.
        unsafe {
            let Some(given) = find::<ByIdentifier>(stage.p_next) else { return Ok(()) };
            let mut bytes = array(given.p_identifier, given.identifier_size).to_vec();
            spoil(&mut bytes);
            let spoiled = self.batch.copies.keep_slice(&bytes);
            if let Some(copy) =
                Chain::new(&mut stage.p_next, &mut self.batch.copies).edit::<ByIdentifier>()?
            {
                copy.p_identifier = spoiled;
            }
        }
        Ok(())
    }
}
