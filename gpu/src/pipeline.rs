//! Shader modules, pipelines and their statistics.

use std::collections::BTreeMap;

use ash::khr::pipeline_executable_properties;
use ash::{Device as Raw, vk};
use serde::{Deserialize, Serialize};

use crate::{Device, Error, Owned, Result, failed, text};

pub type Module<'d> = Owned<'d, vk::ShaderModule>;
pub type Pipeline<'d> = Owned<'d, vk::Pipeline>;

impl Module<'_> {
    /// A pipeline stage that starts at `main`.
    pub fn stage(&self, stage: vk::ShaderStageFlags) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(self.raw()).name(c"main")
    }
}

/// One of the programs that the driver made of a pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Executable {
    pub name: String,
    /// By the driver's own names, such as RADV's "Instructions" and "Code size".
    pub statistics: BTreeMap<String, f64>,
}

impl Device {
    pub fn module(&self, code: &[u32]) -> Result<Module<'_>> {
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        // SAFETY: `info` borrows the code.
        unsafe {
            self.create(
                "vkCreateShaderModule",
                &info,
                Raw::create_shader_module,
                Raw::destroy_shader_module,
            )
        }
    }

    /// One storage buffer at binding 0, visible to all stages.
    pub fn set_layout(&self) -> vk::DescriptorSetLayout {
        self.fixtures.set_layout
    }

    /// [`Self::set_layout`] as set 0.
    pub fn layout(&self) -> vk::PipelineLayout {
        self.fixtures.layout
    }

    /// Clears one attachment of [`Canvas::FORMAT`](crate::Canvas::FORMAT).
    pub fn render_pass(&self) -> vk::RenderPass {
        self.fixtures.render_pass
    }

    pub fn compute_pipeline(&self, code: &[u32]) -> Result<Pipeline<'_>> {
        self.compute_pipeline_with(code, vk::PipelineCreateFlags::empty())
    }

    /// Compiles a compute shader for its statistics.
    pub fn statistics(&self, code: &[u32]) -> Result<Vec<Executable>> {
        let pipeline =
            self.compute_pipeline_with(code, vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)?;
        // SAFETY: it is this device's, and captures them.
        unsafe { self.executables(&pipeline) }
    }

    fn compute_pipeline_with(
        &self,
        code: &[u32],
        flags: vk::PipelineCreateFlags,
    ) -> Result<Pipeline<'_>> {
        let module = self.module(code)?;
        let info = self.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE)).flags(flags);
        // SAFETY: `info` holds only the module and this device's layout.
        unsafe { self.create_compute(info, vk::PipelineCache::null()) }
    }

    pub fn graphics_pipeline(&self, vertex: &[u32], fragment: &[u32]) -> Result<Pipeline<'_>> {
        let (vertex, fragment) = (self.module(vertex)?, self.module(fragment)?);
        let stages = [
            vertex.stage(vk::ShaderStageFlags::VERTEX),
            fragment.stage(vk::ShaderStageFlags::FRAGMENT),
        ];
        // SAFETY: the info holds only the modules and this device's fixtures.
        unsafe { self.create_graphics(self.graphics_info(&stages), vk::PipelineCache::null()) }
    }

    /// A create info to adjust and pass to [`Self::create_compute`].
    pub fn compute_info<'a>(
        &self,
        stage: vk::PipelineShaderStageCreateInfo<'a>,
    ) -> vk::ComputePipelineCreateInfo<'a> {
        vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout())
    }

    /// A create info to adjust and pass to [`Self::create_graphics`]: triangles with no vertex
    /// input, a dynamic viewport and scissor, and one `R8G8B8A8_UNORM` attachment.
    pub fn graphics_info<'a>(
        &'a self,
        stages: &'a [vk::PipelineShaderStageCreateInfo<'a>],
    ) -> vk::GraphicsPipelineCreateInfo<'a> {
        let state = &self.fixtures.state;
        vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&state.vertex_input)
            .input_assembly_state(&state.input_assembly)
            .viewport_state(&state.viewport)
            .rasterization_state(&state.rasterization)
            .multisample_state(&state.multisample)
            .color_blend_state(&state.color_blend)
            .dynamic_state(&state.dynamic)
            .layout(self.layout())
            .render_pass(self.fixtures.render_pass)
    }

    /// Any result but `VK_SUCCESS`, `VK_PIPELINE_COMPILE_REQUIRED` included, is an [`Error::Call`].
    ///
    /// # Safety
    /// The handles and pointers in `info` and `cache` are valid for this device.
    pub unsafe fn create_compute(
        &self,
        info: vk::ComputePipelineCreateInfo,
        cache: vk::PipelineCache,
    ) -> Result<Pipeline<'_>> {
        // SAFETY: the caller's promise; the new handle has no other owner.
        unsafe {
            let created = self.raw().create_compute_pipelines(cache, &[info], None);
            Ok(self.own(only(created, "vkCreateComputePipelines")?, Raw::destroy_pipeline))
        }
    }

    /// # Safety
    /// As for [`Self::create_compute`].
    pub unsafe fn create_graphics(
        &self,
        info: vk::GraphicsPipelineCreateInfo,
        cache: vk::PipelineCache,
    ) -> Result<Pipeline<'_>> {
        // SAFETY: the caller's promise; the new handle has no other owner.
        unsafe {
            let created = self.raw().create_graphics_pipelines(cache, &[info], None);
            Ok(self.own(only(created, "vkCreateGraphicsPipelines")?, Raw::destroy_pipeline))
        }
    }

    /// # Safety
    /// The pipeline is this device's, and was created with `CAPTURE_STATISTICS_KHR`.
    pub unsafe fn executables(&self, pipeline: &Pipeline) -> Result<Vec<Executable>> {
        if !self.adapter().has_extension(pipeline_executable_properties::NAME) {
            return Err(Error::Lacks(text(Ok(pipeline_executable_properties::NAME))));
        }
        let functions =
            pipeline_executable_properties::Device::new(self.raw_instance(), self.raw());
        let info = vk::PipelineInfoKHR::default().pipeline(pipeline.raw());
        // SAFETY: the pipeline is alive, and `Adapter::open` turns the extension on.
        let all = unsafe { functions.get_pipeline_executable_properties(&info) }
            .map_err(failed("vkGetPipelineExecutablePropertiesKHR"))?;
        let describe = |(index, properties): (u32, &vk::PipelineExecutablePropertiesKHR)| {
            let info = vk::PipelineExecutableInfoKHR::default()
                .pipeline(pipeline.raw())
                .executable_index(index);
            // SAFETY: as above, and the index is one that the driver listed.
            let statistics = unsafe { functions.get_pipeline_executable_statistics(&info) }
                .map_err(failed("vkGetPipelineExecutableStatisticsKHR"))?;
            let statistics =
                statistics.iter().map(|one| (text(one.name_as_c_str()), value(one))).collect();
            Ok(Executable { name: text(properties.name_as_c_str()), statistics })
        };
        (0..).zip(&all).map(describe).collect()
    }
}

type Batch = std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

fn only(batch: Batch, function: &'static str) -> Result<vk::Pipeline> {
    batch.map(|pipelines| pipelines[0]).map_err(|(_, result)| failed(function)(result))
}

fn value(statistic: &vk::PipelineExecutableStatisticKHR) -> f64 {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    // SAFETY: `format` says which member of the union the driver wrote.
    unsafe {
        match statistic.format {
            Format::BOOL32 => statistic.value.b32.into(),
            Format::INT64 => statistic.value.i64 as f64,
            Format::UINT64 => statistic.value.u64 as f64,
            _ => statistic.value.f64,
        }
    }
}
