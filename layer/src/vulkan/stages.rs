//! The shader stages of pipeline create infos.

use std::ffi::c_void;
use std::slice;

use ash::vk;

use super::chain::{array, find};

pub(crate) type Stage = vk::PipelineShaderStageCreateInfo<'static>;

/// A struct that holds stages. The methods are unsafe because they need a valid one.
pub(crate) trait HasStages: Copy {
    /// The stages that the driver will read.
    unsafe fn stages(&self) -> &[Stage];

    /// `stages` points to as many as there were.
    unsafe fn set_stages(&mut self, stages: *const Stage);

    fn chain(&mut self) -> &mut *const c_void;
}

impl HasStages for vk::ComputePipelineCreateInfo<'static> {
    unsafe fn stages(&self) -> &[Stage] {
        slice::from_ref(&self.stage)
    }

    unsafe fn set_stages(&mut self, stages: *const Stage) {
        // SAFETY: there is one.
        self.stage = unsafe { *stages };
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }
}

macro_rules! has_stage_array {
    ($($type:ty),*) => {$(
        impl HasStages for $type {
            unsafe fn stages(&self) -> &[Stage] {
                // SAFETY: the struct is valid.
                unsafe { array(self.p_stages, self.stage_count) }
            }

            unsafe fn set_stages(&mut self, stages: *const Stage) {
                self.p_stages = stages;
            }

            fn chain(&mut self) -> &mut *const c_void {
                &mut self.p_next
            }
        }
    )*};
}

has_stage_array!(
    vk::RayTracingPipelineCreateInfoKHR<'static>,
    vk::RayTracingPipelineCreateInfoNV<'static>,
    vk::GraphicsShaderGroupCreateInfoNV<'static>
);

impl HasStages for vk::GraphicsPipelineCreateInfo<'static> {
    /// Where the pipeline has no shader state of its own, `pStages` is ignored and may dangle.
    unsafe fn stages(&self) -> &[Stage] {
        use vk::GraphicsPipelineLibraryFlagsEXT as Part;
        // SAFETY: the struct is valid.
        unsafe {
            let has_shaders = match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(self.p_next) {
                Some(it) => {
                    it.flags.intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER)
                }
                None => {
                    let linked = find::<vk::PipelineLibraryCreateInfoKHR>(self.p_next);
                    linked.is_none_or(|linked| linked.library_count == 0)
                        && !flags(self.flags, self.p_next)
                            .contains(vk::PipelineCreateFlags2KHR::LIBRARY)
                }
            };
            if has_shaders { array(self.p_stages, self.stage_count) } else { &[] }
        }
    }

    unsafe fn set_stages(&mut self, stages: *const Stage) {
        self.p_stages = stages;
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }
}

/// A pipeline's flags. Those in its chain, if any, stand in for its own.
///
/// # Safety
/// `chain` is valid.
pub(crate) unsafe fn flags(
    own: vk::PipelineCreateFlags,
    chain: *const c_void,
) -> vk::PipelineCreateFlags2KHR {
    // SAFETY: the caller's promise.
    let chained = unsafe { find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain) };
    chained.map_or(vk::PipelineCreateFlags2KHR::from_raw(own.as_raw().into()), |it| it.flags)
}
