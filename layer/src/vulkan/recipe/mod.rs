//! Whole copies of create infos, from which a pipeline or a shader object can be made again.
//!
//! A copy has no code, and nothing that served only the application's own call: no feedback, no
//! base pipeline, no binaries. The handles in it are kept alive by whoever keeps the copy.

mod copier;
mod reading;
#[cfg(test)]
mod tests;

use std::ptr;

use ash::prelude::VkResult;
use ash::vk::{self, Handle, PipelineCreateFlags2KHR as Flags, TaggedStructure};

use self::copier::copy;
use self::reading::Reading;
pub(crate) use self::reading::{Subpass, Surroundings};
use super::chain::{Chain, Copies, UnknownStruct, find};
use super::newer;
use super::owned::{Next, Owned};
use super::stages::{HasStages, PipelineInfo};
use super::usage::{Resources, ShaderInfo, Subgroups, Usage};

type Compute = vk::ComputePipelineCreateInfo<'static>;
type Graphics = vk::GraphicsPipelineCreateInfo<'static>;
type Object = vk::ShaderCreateInfoEXT<'static>;

const BY_THE_DEVICE: &str = "the device binds it by itself";

pub(crate) struct Recipe {
    info: Info,
    /// Whether it draws nothing, so that a pipeline linked from it reads no fragment state.
    pub discards: bool,
    _copies: Copies,
}

// SAFETY: the pointers lead only into the copies, which nothing writes to.
unsafe impl Send for Recipe {}
// SAFETY: as above.
unsafe impl Sync for Recipe {}

enum Info {
    Compute(Compute),
    Graphics(Graphics),
    Object(Object),
}

/// A create info of the application's.
pub(crate) trait Repeatable {
    fn render_pass(&self) -> (vk::RenderPass, u32) {
        Default::default()
    }

    /// Fails with the reason why the layer cannot make it again.
    ///
    /// # Safety
    /// The info is valid, in these surroundings.
    unsafe fn recipe(&self, _: &Surroundings) -> Result<Recipe, String> {
        Err("it is in a ray-tracing pipeline".into())
    }
}

impl Repeatable for vk::RayTracingPipelineCreateInfoKHR<'static> {}
impl Repeatable for vk::RayTracingPipelineCreateInfoNV<'static> {}

impl Repeatable for Compute {
    unsafe fn recipe(&self, _: &Surroundings) -> Result<Recipe, String> {
        // SAFETY: the caller's promise.
        unsafe { stand_alone(*self, &Reading::default(), Info::Compute) }
    }
}

impl Repeatable for Graphics {
    fn render_pass(&self) -> (vk::RenderPass, u32) {
        (self.render_pass, self.subpass)
    }

    unsafe fn recipe(&self, around: &Surroundings) -> Result<Recipe, String> {
        // SAFETY: the caller's promise.
        unsafe {
            if find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>(self.p_next).is_some() {
                return Err(BY_THE_DEVICE.into());
            }
            stand_alone(*self, &Reading::of(self, around)?, Info::Graphics)
        }
    }
}

impl Repeatable for Object {
    unsafe fn recipe(&self, _: &Surroundings) -> Result<Recipe, String> {
        if self.flags.contains(newer::SHADER_CREATE_INDIRECT_BINDABLE_EXT) {
            return Err(BY_THE_DEVICE.into());
        }
        // SAFETY: the caller's promise.
        let (info, _copies) = unsafe { copy(*self, &Reading::default()) }?;
        Ok(Recipe { info: Info::Object(info), discards: false, _copies })
    }
}

/// Copies a pipeline's valid info, without the flags that tie it to the application's call.
unsafe fn stand_alone<T: PipelineInfo + TaggedStructure>(
    mut original: T,
    reading: &Reading,
    wrap: fn(T) -> Info,
) -> Result<Recipe, String> {
    let of_the_call = Flags::DERIVATIVE
        | Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED
        | Flags::EARLY_RETURN_ON_FAILURE
        | newer::PIPELINE_CREATE_2_CAPTURE_DATA_KHR;
    // SAFETY: the caller's promise, and the recipe keeps the copies.
    unsafe {
        let flags = original.flags();
        if flags.intersects(
            Flags::INDIRECT_BINDABLE_NV | newer::PIPELINE_CREATE_2_INDIRECT_BINDABLE_EXT,
        ) {
            return Err(BY_THE_DEVICE.into());
        }
        let binaries = find::<newer::PipelineBinaryInfoKHR>(*original.chain());
        if binaries.is_some_and(|it| it.binary_count > 0)
            && flags.contains(newer::PIPELINE_CREATE_2_DESCRIPTOR_HEAP_EXT)
        {
            return Err("it was made from binaries, and so need not have its mappings".into());
        }
        let (mut info, mut copies) = copy(original, reading)?;
        *info.shared().base_index = -1;
        info.set_flags(flags & !of_the_call, &mut copies).map_err(|unknown| unknown.to_string())?;
        Ok(Recipe { info: wrap(info), discards: reading.discards, _copies: copies })
    }
}

/// What a recipe lacks.
pub(crate) struct Ingredients<'a> {
    /// In the order of [`Recipe::usages`].
    pub stages: Vec<(&'a [u32], Option<Subgroups>)>,
    /// In place of the application's, and in their order.
    pub libraries: Vec<vk::Pipeline>,
    pub is_unoptimized: bool,
    /// The code of a fragment stage to add.
    pub fragment: Option<Vec<u32>>,
}

pub(crate) enum Made {
    Pipeline(Owned<vk::Pipeline>),
    Object(Owned<vk::ShaderEXT>),
}

impl Made {
    pub(crate) fn raw(&self) -> u64 {
        match self {
            Self::Pipeline(it) => it.handle.as_raw(),
            Self::Object(it) => it.handle.as_raw(),
        }
    }
}

impl Recipe {
    pub(crate) fn usages<'a>(&'a self, layout: &'a Resources) -> Vec<Usage<'a>> {
        // SAFETY: the copy is valid, and the result borrows it.
        unsafe {
            match &self.info {
                Info::Compute(info) => vec![info.stage.usage(layout)],
                Info::Graphics(info) => info.stages().iter().map(|it| it.usage(layout)).collect(),
                Info::Object(info) => vec![info.usage(layout)],
            }
        }
    }

    pub(crate) fn attributes(&self) -> &[vk::VertexInputAttributeDescription] {
        // SAFETY: the copy is valid, and the result borrows it.
        if let Info::Graphics(info) = &self.info { unsafe { info.attributes() } } else { &[] }
    }

    pub(crate) fn lacks_fragment(&self) -> bool {
        // SAFETY: the copy is valid.
        matches!(&self.info, Info::Graphics(info) if unsafe { info.lacks_fragment() })
    }

    pub(crate) fn is_robust(&self, usage: &Usage) -> Option<bool> {
        let chain = match &self.info {
            Info::Compute(info) => info.p_next,
            Info::Graphics(info) => info.p_next,
            Info::Object(_) => ptr::null(),
        };
        // SAFETY: the copy is valid.
        unsafe { usage.is_robust(chain) }
    }

    pub(crate) fn colors(&self, of_subpass: impl Fn(u32) -> Option<u32>) -> Option<u32> {
        let Info::Graphics(info) = &self.info else { return None };
        // SAFETY: the copy is valid.
        unsafe { info.colors(|_, subpass| of_subpass(subpass)) }
    }

    /// # Safety
    /// The recipe's handles and the libraries are alive, and the result goes before they do.
    pub(crate) unsafe fn make(&self, next: &Next, with: &Ingredients) -> VkResult<Made> {
        let functions = &next.functions;
        // SAFETY: the caller's promise.
        unsafe {
            match self.info {
                Info::Compute(info) => pipeline(info, functions.create_compute, next, with),
                Info::Graphics(info) => pipeline(info, functions.create_graphics, next, with),
                Info::Object(info) => object(info, next, with),
            }
        }
    }
}

type Create<Info> = unsafe extern "system" fn(
    vk::Device,
    vk::PipelineCache,
    u32,
    *const Info,
    *const vk::AllocationCallbacks<'_>,
    *mut vk::Pipeline,
) -> vk::Result;

/// With no cache: the application's may be gone, or not be safe to share between threads.
unsafe fn pipeline<Info: PipelineInfo>(
    mut info: Info,
    create: Option<Create<Info>>,
    next: &Next,
    with: &Ingredients,
) -> VkResult<Made> {
    // A recipe holds no struct that the layer does not know.
    let impossible = |_: UnknownStruct| vk::Result::ERROR_UNKNOWN;
    let create = create.ok_or(vk::Result::ERROR_UNKNOWN)?;
    let (mut copies, mut modules) = (Copies::default(), Vec::new());
    // SAFETY: the caller's promise, and the copies and modules outlive the call.
    unsafe {
        let mut stages = info.stages().to_vec();
        for (stage, &(code, subgroups)) in stages.iter_mut().zip(&with.stages) {
            stage.module = modules.push_mut(next.module(code)?).handle;
            subgroups.inspect(|&it| stage.require(it, &mut copies));
        }
        if !stages.is_empty() {
            info.set_stages(stages.as_ptr());
        }
        if let Some(code) = &with.fragment {
            let module = modules.push_mut(next.module(code)?).handle;
            info.add_fragment(module, &mut copies).map_err(impossible)?;
        }
        let mut chain = Chain::new(info.chain(), &mut copies);
        if let Some(linked) =
            chain.edit::<vk::PipelineLibraryCreateInfoKHR>().map_err(impossible)?
        {
            linked.p_libraries = with.libraries.as_ptr();
        }
        if with.is_unoptimized {
            let flags = info.flags() | Flags::DISABLE_OPTIMIZATION;
            info.set_flags(flags, &mut copies).map_err(impossible)?;
        }
        let mut made = vk::Pipeline::null();
        create(next.device, vk::PipelineCache::null(), 1, &info, ptr::null(), &mut made)
            .result()?;
        Ok(Made::Pipeline(next.own(made, next.functions.destroy_pipeline)))
    }
}

unsafe fn object(mut info: Object, next: &Next, with: &Ingredients) -> VkResult<Made> {
    let (Some(create), &[(code, subgroups)]) = (next.functions.create_shaders, &with.stages[..])
    else {
        return Err(vk::Result::ERROR_UNKNOWN);
    };
    (info.p_code, info.code_size) = (code.as_ptr().cast(), size_of_val(code));
    let (mut copies, mut made) = (Copies::default(), vk::ShaderEXT::null());
    // SAFETY: the caller's promise, and the copies outlive the call.
    unsafe {
        subgroups.inspect(|&it| info.require(it, &mut copies));
        create(next.device, 1, &info, ptr::null(), &mut made).result()?;
        Ok(Made::Object(next.own(made, next.functions.destroy_shader)))
    }
}
