//! A dispatch or a draw, as plain data that can be sent to another process.

use std::ffi::CString;

use ash::vk::{self, PipelineBindPoint, ShaderStageFlags};
use serde::{Deserialize, Serialize};

use crate::resources::level_copy;
use crate::{Device, Error, Module, Owned, Pipeline, Result};

const TARGET: vk::Format = vk::Format::R32_SFLOAT;

/// Its shaders find the words at set 0, binding 0, and [`RESOURCES`](crate::RESOURCES) in set 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub work: Work,
    /// At least one.
    pub words: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    Dispatch {
        compute: Shader,
        workgroups: u32,
    },
    /// Three vertices, onto one channel of floats that start as -1.
    Draw {
        vertex: Shader,
        fragment: Shader,
        width: u32,
        height: u32,
    },
    /// As `Draw`, through any stages, each with its `VkShaderStageFlagBits`. Under tessellation the
    /// three vertices are a patch.
    DrawThrough {
        stages: Vec<(u32, Shader)>,
        width: u32,
        height: u32,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shader {
    pub code: Vec<u32>,
    pub entry: CString,
    /// The bytes for each `SpecId`.
    pub constants: Vec<(u32, Vec<u8>)>,
}

impl From<Vec<u32>> for Shader {
    fn from(code: Vec<u32>) -> Self {
        Self { code, entry: c"main".into(), constants: Vec::new() }
    }
}

/// What a job left.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Done {
    pub words: Vec<u32>,
    /// The bits of each pixel, row by row.
    pub pixels: Vec<u32>,
}

impl Device {
    /// Compiles the job's pipeline, and runs it if the device [executes](Self::executes).
    pub fn perform(&self, job: &Job) -> Result<Option<Done>> {
        let (device, resources_layout) = (self.raw(), self.resources_layout()?);
        let sets = [self.set_layout(), resources_layout.raw()];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: `info` borrows a live local, and the new handle has no other owner.
        let layout = unsafe {
            let layout = device.create_pipeline_layout(&info, None);
            self.created("vkCreatePipelineLayout", layout, ash::Device::destroy_pipeline_layout)?
        };
        let graphics = |stages: &[_]| {
            let pass = self.render_pass()?;
            let pipeline = self.compile_graphics(stages, layout.raw(), pass.raw())?;
            Ok((pipeline, Some(pass), PipelineBindPoint::GRAPHICS))
        };
        let (pipeline, canvas, point) = match &job.work {
            Work::Dispatch { compute, .. } => {
                (self.compile_compute(compute, layout.raw())?, None, PipelineBindPoint::COMPUTE)
            }
            Work::Draw { vertex, fragment, .. } => graphics(&[
                (ShaderStageFlags::VERTEX, vertex),
                (ShaderStageFlags::FRAGMENT, fragment),
            ])?,
            Work::DrawThrough { stages, .. } => {
                let stages = stages.iter().map(|(bit, it)| (ShaderStageFlags::from_raw(*bit), it));
                graphics(&Vec::from_iter(stages))?
            }
        };
        if !self.executes()? {
            return Ok(None);
        }
        let resources = self.resources(resources_layout.raw())?;
        // SAFETY: `commands` is recording, and all that is bound outlives the submission.
        let bind = |commands, words| unsafe {
            let sets = [words, resources.set];
            device.cmd_bind_pipeline(commands, point, pipeline.raw());
            device.cmd_bind_descriptor_sets(commands, point, layout.raw(), 0, &sets, &[]);
        };
        let done = match job.work {
            Work::Dispatch { workgroups, .. } => {
                let words = self.with_buffer(&job.words, |commands, words| {
                    bind(commands, words);
                    // SAFETY: as above.
                    unsafe { device.cmd_dispatch(commands, workgroups, 1, 1) };
                })?;
                Done { words, pixels: Vec::new() }
            }
            Work::Draw { width, height, .. } | Work::DrawThrough { width, height, .. } => {
                let pass = canvas.as_ref().map(Owned::raw).unwrap_or_default();
                self.draw(pass, vk::Extent2D { width, height }, &job.words, bind)?
            }
        };
        Ok(Some(done))
    }

    fn compile_compute(&self, shader: &Shader, layout: vk::PipelineLayout) -> Result<Pipeline<'_>> {
        let stage = Stage::new(self, shader)?;
        let constants = stage.constants();
        let info = self.compute_info(stage.info(ShaderStageFlags::COMPUTE, &constants));
        // SAFETY: the info holds only live handles of this device.
        unsafe { self.create_compute(info.layout(layout), vk::PipelineCache::null()) }
    }

    fn compile_graphics(
        &self,
        shaders: &[(ShaderStageFlags, &Shader)],
        layout: vk::PipelineLayout,
        pass: vk::RenderPass,
    ) -> Result<Pipeline<'_>> {
        if !self.draws() {
            return Err(Error::Lacks("a graphics queue, or fragmentStoresAndAtomics".into()));
        }
        let stages: Result<Vec<_>> = shaders.iter().map(|it| Stage::new(self, it.1)).collect();
        let stages = stages?;
        let constants = Vec::from_iter(stages.iter().map(Stage::constants));
        let infos =
            Vec::from_iter((0..stages.len()).map(|i| stages[i].info(shaders[i].0, &constants[i])));
        let mut info = self.graphics_info(&infos).layout(layout).render_pass(pass);
        let patches = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::PATCH_LIST);
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
        if shaders.iter().any(|it| it.0 == ShaderStageFlags::TESSELLATION_CONTROL) {
            info = info.input_assembly_state(&patches).tessellation_state(&tessellation);
        }
        // SAFETY: the info holds only live handles of this device.
        unsafe { self.create_graphics(info, vk::PipelineCache::null()) }
    }

    fn render_pass(&self) -> Result<Owned<'_, vk::RenderPass>> {
        let general = vk::ImageLayout::GENERAL;
        let attachments = [vk::AttachmentDescription::default()
            .format(TARGET)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .final_layout(general)];
        let colors = [vk::AttachmentReference::default().layout(general)];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
        let info =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        // SAFETY: `info` borrows live locals, and the new handle has no other owner.
        unsafe {
            let pass = self.raw().create_render_pass(&info, None);
            self.created("vkCreateRenderPass", pass, ash::Device::destroy_render_pass)
        }
    }

    fn draw(
        &self,
        pass: vk::RenderPass,
        size: vk::Extent2D,
        words: &[u32],
        bind: impl FnOnce(vk::CommandBuffer, vk::DescriptorSet),
    ) -> Result<Done> {
        let (device, general) = (self.raw(), vk::ImageLayout::GENERAL);
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
        let target = self.image(TARGET, size, [1, 1], usage)?;
        let view = self.view(&target, 0, 1)?;
        let pixels = self.buffer(&vec![0; (size.width * size.height) as usize])?;
        let views = [view.raw()];
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(size.width)
            .height(size.height)
            .layers(1);
        let clear = [vk::ClearValue { color: vk::ClearColorValue { float32: [-1.0; 4] } }];
        let viewport = vk::Viewport::default().width(size.width as f32).height(size.height as f32);
        // SAFETY: each info borrows live locals, `commands` is recording, and every handle outlives
        // the submission.
        let words = unsafe {
            let framebuffer = device.create_framebuffer(&info, None);
            let framebuffer =
                self.created("vkCreateFramebuffer", framebuffer, ash::Device::destroy_framebuffer)?;
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(pass)
                .framebuffer(framebuffer.raw())
                .render_area(size.into())
                .clear_values(&clear);
            self.with_buffer(words, |commands, words| {
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                bind(commands, words);
                device.cmd_set_viewport(commands, 0, &[viewport]);
                device.cmd_set_scissor(commands, 0, &[size.into()]);
                device.cmd_draw(commands, 3, 1, 0, 0);
                device.cmd_end_render_pass(commands);
                self.settle(commands, &target, general);
                let (from, to) = (target.handle.raw(), pixels.handle.raw());
                let copy = [level_copy(0, 1, size)];
                device.cmd_copy_image_to_buffer(commands, from, general, to, &copy);
            })?
        };
        Ok(Done { words, pixels: pixels.read() })
    }
}

/// What a stage's create info points to.
struct Stage<'a> {
    module: Module<'a>,
    shader: &'a Shader,
    entries: Vec<vk::SpecializationMapEntry>,
    data: Vec<u8>,
}

impl<'a> Stage<'a> {
    fn new(device: &'a Device, shader: &'a Shader) -> Result<Self> {
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for &(constant_id, ref bytes) in &shader.constants {
            let (offset, size) = (data.len() as u32, bytes.len());
            entries.push(vk::SpecializationMapEntry { constant_id, offset, size });
            data.extend(bytes);
        }
        Ok(Self { module: device.module(&shader.code)?, shader, entries, data })
    }

    fn constants(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.data)
    }

    fn info(
        &'a self,
        stage: ShaderStageFlags,
        constants: &'a vk::SpecializationInfo,
    ) -> vk::PipelineShaderStageCreateInfo<'a> {
        self.module.stage(stage).name(&self.shader.entry).specialization_info(constants)
    }
}
