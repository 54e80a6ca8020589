//! A dispatch or a draw, as plain data that can be sent to another process.

use std::ffi::CString;

use ash::Device as Raw;
use ash::vk::{self, PipelineBindPoint, ShaderStageFlags};
use serde::{Deserialize, Serialize};

use crate::fixtures::render_pass;
use crate::{Device, Done, Error, Module, Owned, Pipeline, Result};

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
    /// Three vertices, onto one channel of floats that start as -1. Each stage comes with its
    /// `VkShaderStageFlagBits`. Under tessellation the three vertices are a patch. A mesh
    /// shader runs as one workgroup.
    Draw {
        stages: Vec<(u32, Shader)>,
        width: u32,
        height: u32,
    },
}

fn has_mesh(stages: &[(u32, Shader)]) -> bool {
    stages.iter().any(|it| it.0 == ShaderStageFlags::MESH_EXT.as_raw())
}

impl Work {
    /// Whether its device needs [`Extension::MESH_SHADER`](crate::Extension::MESH_SHADER).
    pub fn has_mesh(&self) -> bool {
        matches!(self, Self::Draw { stages, .. } if has_mesh(stages))
    }

    pub fn draw(vertex: Shader, fragment: Shader, [width, height]: [u32; 2]) -> Self {
        let stages = [(ShaderStageFlags::VERTEX, vertex), (ShaderStageFlags::FRAGMENT, fragment)];
        Self::Draw { stages: stages.map(|(bit, it)| (bit.as_raw(), it)).into(), width, height }
    }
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

impl Device {
    /// Compiles the job's pipeline, and runs it if the device [executes](Self::executes).
    pub fn perform(&self, job: &Job) -> Result<Option<Done>> {
        let (device, resources_layout) = (self.raw(), self.resources_layout()?);
        let sets = [self.set_layout(), resources_layout.raw()];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let (create, destroy) = (Raw::create_pipeline_layout, Raw::destroy_pipeline_layout);
        // SAFETY: `info` borrows a live local.
        let layout = unsafe { self.create("vkCreatePipelineLayout", &info, create, destroy) }?;
        // SAFETY: the new handle has no other owner.
        let pass = unsafe { self.own(render_pass(device, TARGET)?, Raw::destroy_render_pass) };
        let pipeline = self.compile(&job.work, &layout, &pass)?;
        let is_drawn = matches!(job.work, Work::Draw { .. });
        let point = if is_drawn { PipelineBindPoint::GRAPHICS } else { PipelineBindPoint::COMPUTE };
        if !self.executes()? {
            return Ok(None);
        }
        // SAFETY: `commands` is recording, and all that is bound outlives the submission.
        let bind = |commands, sets: [_; 2]| unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline.raw());
            device.cmd_bind_descriptor_sets(commands, point, layout.raw(), 0, &sets, &[]);
        };
        let done = self.with_resources(|resources| match job.work {
            Work::Dispatch { workgroups, .. } => {
                let words = self.with_buffer(&job.words, |commands, words| {
                    bind(commands, [words, resources]);
                    // SAFETY: as above.
                    unsafe { device.cmd_dispatch(commands, workgroups, 1, 1) };
                })?;
                Ok(Done { words, pixels: Vec::new() })
            }
            // SAFETY: as above, and the pass has the canvas's format.
            Work::Draw { ref stages, width, height } => unsafe {
                let canvas = self.canvas_of(TARGET, vk::Extent2D { width, height })?;
                canvas.draw_in(pass.raw(), -1.0, &job.words, |commands, words| {
                    bind(commands, [words, resources]);
                    self.draw_once(commands, stages);
                })
            },
        });
        done.map(Some)
    }

    /// # Safety
    /// `commands` is ready to draw with a pipeline of these stages.
    pub(crate) unsafe fn draw_once(&self, commands: vk::CommandBuffer, stages: &[(u32, Shader)]) {
        // SAFETY: the caller's promise, and a device that made such a pipeline has the extension.
        unsafe {
            if has_mesh(stages) {
                let functions = ash::ext::mesh_shader::Device::new(self.raw_instance(), self.raw());
                functions.cmd_draw_mesh_tasks(commands, 1, 1, 1);
            } else {
                self.raw().cmd_draw(commands, 3, 1, 0, 0);
            }
        }
    }

    fn compile(
        &self,
        work: &Work,
        layout: &Owned<vk::PipelineLayout>,
        pass: &Owned<vk::RenderPass>,
    ) -> Result<Pipeline<'_>> {
        let shaders = match work {
            Work::Dispatch { compute, .. } => {
                let stage = Stage::new(self, compute)?;
                let constants = stage.constants();
                let info = self.compute_info(stage.info(ShaderStageFlags::COMPUTE, &constants));
                // SAFETY: the info holds only live handles of this device.
                return unsafe { self.create_compute(info.layout(layout.raw()), <_>::default()) };
            }
            Work::Draw { stages, .. } if self.draws() => stages,
            _ => return Err(Error::Lacks("a graphics queue, or fragmentStoresAndAtomics".into())),
        };
        let stages: Result<Vec<_>> = shaders.iter().map(|it| Stage::new(self, &it.1)).collect();
        let stages = stages?;
        let constants = Vec::from_iter(stages.iter().map(Stage::constants));
        let info =
            |i: usize| stages[i].info(ShaderStageFlags::from_raw(shaders[i].0), &constants[i]);
        let infos = Vec::from_iter((0..stages.len()).map(info));
        let mut info = self.graphics_info(&infos).layout(layout.raw()).render_pass(pass.raw());
        let patches = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::PATCH_LIST);
        let tessellation =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
        if shaders.iter().any(|it| it.0 == ShaderStageFlags::TESSELLATION_CONTROL.as_raw()) {
            info = info.input_assembly_state(&patches).tessellation_state(&tessellation);
        }
        // SAFETY: the info holds only live handles of this device.
        unsafe { self.create_graphics(info, vk::PipelineCache::null()) }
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
        let (entries, data) = pack_constants(&shader.constants);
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

/// The entries and the bytes of a `VkSpecializationInfo`.
pub fn pack_constants(constants: &[(u32, Vec<u8>)]) -> (Vec<vk::SpecializationMapEntry>, Vec<u8>) {
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for &(constant_id, ref bytes) in constants {
        let (offset, size) = (data.len() as u32, bytes.len());
        entries.push(vk::SpecializationMapEntry { constant_id, offset, size });
        data.extend(bytes);
    }
    (entries, data)
}
