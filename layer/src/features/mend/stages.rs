//! Mending the inline stages of pipeline create infos.

use std::borrow::Cow;
use std::ffi::c_void;

use ash::prelude::VkResult;
use ash::vk;

use super::{Mender, Purpose};
use crate::common::batch::{Batch, KnownStage};
use crate::vulkan::chain::{Chain, Copies, UnknownStruct, array, find};
use crate::vulkan::stages::{HasStages, Stage};

type Inline = vk::ShaderModuleCreateInfo<'static>;
type ByIdentifier = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'static>;
type ShaderGroups = vk::GraphicsPipelineShaderGroupsCreateInfoNV<'static>;

impl Mender {
    /// # Safety
    /// `infos` are valid.
    pub(crate) unsafe fn mend_batch<'a, Info: HasStages>(
        &self,
        infos: &'a [Info],
        purpose: Purpose,
    ) -> VkResult<Batch<'a, Info>> {
        let mut walk =
            Walk { mender: self, purpose, pipeline: 0, known: vec![], copies: Copies::default() };
        let infos = edit_each(infos, |index, info| {
            walk.pipeline = index;
            // SAFETY: the caller's promise.
            unsafe { walk.mend(info) }
        })?;
        Ok(Batch { infos, stages: walk.known, _copies: walk.copies })
    }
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

/// The state of mending one batch. The methods are unsafe because they need valid structs.
struct Walk<'a> {
    mender: &'a Mender,
    purpose: Purpose,
    pipeline: usize,
    known: Vec<KnownStage>,
    copies: Copies,
}

impl Walk<'_> {
    /// Returns whether `holder`, the layer's own copy, changed.
    unsafe fn mend(&mut self, holder: &mut impl HasStages) -> VkResult<bool> {
        // SAFETY: the caller's promise, and the copies outlive `holder`.
        unsafe {
            let mut changed = false;
            if let Cow::Owned(stages) = edit_each(holder.stages(), |_, it| self.mend_stage(it))? {
                holder.set_stages(self.copies.keep_slice(&stages));
                changed = true;
            }
            Ok(self.mend_groups(holder.chain())? || changed)
        }
    }

    /// Mends the stages that hang from a graphics pipeline's chain. Returns whether that changed.
    unsafe fn mend_groups(&mut self, chain: &mut *const c_void) -> VkResult<bool> {
        // SAFETY: the caller's promise, and the copies outlive the chain.
        unsafe {
            let Some(found) = find::<ShaderGroups>(*chain) else { return Ok(false) };
            let groups = array(found.p_groups, found.group_count);
            let Cow::Owned(groups) = edit_each(groups, |_, group| self.mend(group))? else {
                return Ok(false);
            };
            let groups = self.copies.keep_slice(&groups);
            match Chain::new(chain, &mut self.copies).edit::<ShaderGroups>() {
                Ok(copy) => Ok(copy.map(|copy| copy.p_groups = groups).is_some()),
                Err(unknown) => {
                    self.mender
                        .warn(format_args!("shader groups are forwarded untouched: {unknown}"));
                    Ok(false)
                }
            }
        }
    }

    unsafe fn mend_stage(&mut self, stage: &mut Stage) -> VkResult<bool> {
        let before = stage.p_next;
        // SAFETY: the caller's promise, and the copies outlive `stage`.
        let identity = unsafe {
            if stage.module != vk::ShaderModule::null() {
                self.mender.recall(stage.module)
            } else if let Some(inline) = find::<Inline>(stage.p_next) {
                self.mender.mend((inline.p_code, inline.code_size), self.purpose, |code| {
                    let code = self.copies.keep_code(code);
                    if let Some(copy) =
                        Chain::new(&mut stage.p_next, &mut self.copies).edit::<Inline>()?
                    {
                        (copy.p_code, copy.code_size) = code;
                    }
                    Ok(())
                })?
            } else {
                if let Err(unknown) = self.spoil_identifier(stage) {
                    self.mender.warn(format_args!("a cached shader may stay hidden: {unknown}"));
                }
                None
            }
        };
        let (pipeline, bit) = (self.pipeline, stage.stage);
        self.known.extend(identity.map(|identity| KnownStage { pipeline, stage: bit, identity }));
        Ok(stage.p_next != before)
    }

    /// While the user wants to see every shader, turns an identifier into one that no cache holds.
    /// The driver then answers `VK_PIPELINE_COMPILE_REQUIRED`, and treats the rest of the batch as
    /// the specification says.
    unsafe fn spoil_identifier(&mut self, stage: &mut Stage) -> Result<(), UnknownStruct> {
        if self.purpose != Purpose::Compile || !self.mender.gpu.settings.wants_every_shader() {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the copies outlive `stage`.
        unsafe {
            let Some(given) = find::<ByIdentifier>(stage.p_next) else { return Ok(()) };
            let bytes = array(given.p_identifier, given.identifier_size);
            let spoiled =
                self.copies.keep_slice(&bytes.iter().map(|byte| !byte).collect::<Vec<_>>());
            if let Some(copy) =
                Chain::new(&mut stage.p_next, &mut self.copies).edit::<ByIdentifier>()?
            {
                copy.p_identifier = spoiled;
            }
        }
        Ok(())
    }
}
