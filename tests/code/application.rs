//! A program that creates pipelines and reports what the driver holds for each.

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::khr::pipeline_executable_properties;
use ash::vk::{self, PipelineCreateFlags as Flags};
use serde::{Deserialize, Serialize};
use vkmend_formats::Digest;
use vkmend_gpu::{Device, Error, Extension, Instance, InstanceOptions};
use vkmend_testbed::{buffer_layouts, guest};

use crate::ways::{Objects, Way};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pipeline {
    pub stages: Vec<(u32, Vec<u32>)>,
    pub constant: Option<u32>,
    pub flags: u32,
    pub twist: Option<Twist>,
    pub way: Way,
}

/// Something other than the SPIR-V that the machine code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Twist {
    DynamicBuffer,
    Wave32,
    PackedVertices,
    NoColorWrites,
}

impl Pipeline {
    pub(crate) fn by(&self, way: Way) -> Self {
        Self { way, ..self.clone() }
    }

    pub(crate) fn with(&self, flags: Flags) -> Self {
        Self { flags: self.flags | flags.as_raw(), ..self.clone() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Application {
    pub pipelines: Vec<Pipeline>,
    /// Asks for this Vulkan 1.x and only what the pipelines need, in place of 1.3 and every shader feature.
    pub minor_version: Option<u32>,
    pub robust: bool,
}

impl Application {
    pub(crate) fn new(pipelines: impl Into<Vec<Pipeline>>) -> Self {
        Self { pipelines: pipelines.into(), ..Self::default() }
    }

    pub(crate) fn with(&self, flags: Flags) -> Self {
        Self { pipelines: self.pipelines.iter().map(|it| it.with(flags)).collect(), ..self.clone() }
    }

    /// Forbids compiling, so that a pipeline can only come from the store.
    pub(crate) fn impatient(&self) -> Self {
        self.with(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED)
    }

    fn device(&self) -> Device {
        use vk::StructureType as Tag;
        let api_version = vk::make_api_version(0, 1, self.minor_version.unwrap_or(3), 0);
        let instance = Instance::with(InstanceOptions { api_version, ..Default::default() });
        let adapter = instance.unwrap().first_adapter().unwrap();
        let robustness = Extension::new(vk::EXT_ROBUSTNESS2_NAME)
            .features(Tag::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
        let statistics = Extension::new(pipeline_executable_properties::NAME)
            .features(Tag::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
        let mut extra = Vec::from_iter(self.robust.then_some(robustness));
        let ways = self.pipelines.iter().map(|it| it.way).filter(|&way| way != Way::Whole);
        let (objects, libraries): (Vec<_>, Vec<_>) = ways.partition(|way| way.is_objects());
        extra.extend(
            objects.first().into_iter().chain(libraries.first()).flat_map(|way| way.extensions()),
        );
        match self.minor_version {
            Some(_) => adapter.open_only(&[statistics]),
            None => adapter.open_with(&extra),
        }
        .unwrap()
    }
}

/// RADV's statistics for each program of a pipeline. They travel in the blob, so they show whose code it is.
/// Shader objects have none, and give a hash of their binary.
pub(crate) type Statistics = Vec<BTreeMap<String, f64>>;

guest! {
    /// `None` stands for `VK_PIPELINE_COMPILE_REQUIRED`.
    pub(crate) fn create(application: Application) -> Vec<Option<Statistics>> {
        let device = application.device();
        let describe = |pipeline| match create_one(&device, pipeline) {
            Ok(Made::Pipelines(all)) => Some(statistics(&device, &all[0])),
            Ok(Made::Objects(objects)) => Some(objects.binaries().iter().map(|it| hash(it)).collect()),
            Err(Error::Call { result: vk::Result::PIPELINE_COMPILE_REQUIRED, .. }) => None,
            Err(error) => panic!("{error}"),
        };
        application.pipelines.iter().map(describe).collect()
    }

    /// RADV's own disassembly of each program of each pipeline.
    pub(crate) fn listings(application: Application) -> Vec<String> {
        let device = application.device();
        let pipelines = application.with(Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR).pipelines;
        let list = |pipeline| match create_one(&device, pipeline).unwrap() {
            Made::Pipelines(all) => assembly(&device, &all[0]),
            Made::Objects(_) => panic!("shader objects have no listings"),
        };
        pipelines.iter().flat_map(list).collect()
    }

    /// Whether the shim's video memory holds these bytes once the pipeline exists.
    pub(crate) fn is_uploaded((pipeline, wanted): (Pipeline, Vec<u8>)) -> bool {
        let device = Application::new([pipeline.clone()]).device();
        let _pipeline = create_one(&device, &pipeline).unwrap();
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        maps.lines().filter(|line| line.contains("memfd:") && line.contains(" rw")).any(|line| {
            let mut ends = line.split(['-', ' ']).map(|hex| usize::from_str_radix(hex, 16).unwrap());
            let (start, end) = (ends.next().unwrap(), ends.next().unwrap());
            // SAFETY: the mapping is readable, and stays while the device lives.
            let memory = unsafe { std::slice::from_raw_parts(start as *const u8, end - start) };
            (0..memory.len()).step_by(64).any(|at| memory[at..].starts_with(&wanted))
        })
    }
}

enum Made<'d> {
    /// The first is the one to bind.
    Pipelines(Vec<vkmend_gpu::Pipeline<'d>>),
    Objects(Box<Objects>),
}

fn hash(binary: &[u8]) -> BTreeMap<String, f64> {
    [(Digest::of(binary).to_string(), binary.len() as f64)].into()
}

fn create_one<'d>(device: &'d Device, wanted: &Pipeline) -> vkmend_gpu::Result<Made<'d>> {
    let is = |twist| wanted.twist == Some(twist);
    let flags = Flags::from_raw(wanted.flags) | Flags::CAPTURE_STATISTICS_KHR;
    let modules: Vec<_> =
        wanted.stages.iter().map(|(_, code)| device.module(code).unwrap()).collect();
    let mut stages: Vec<_> = (modules.iter().zip(&wanted.stages))
        .map(|(module, (bit, _))| module.stage(vk::ShaderStageFlags::from_raw(*bit)))
        .collect();

    let value = wanted.constant.unwrap_or_default().to_ne_bytes();
    let map = [vk::SpecializationMapEntry::default().size(4)];
    let constants = vk::SpecializationInfo::default().map_entries(&map).data(&value);
    if wanted.constant.is_some() {
        stages[0] = stages[0].specialization_info(&constants);
    }
    let mut wave32 =
        vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(32);
    if is(Twist::Wave32) {
        stages[0] = stages[0].push_next(&mut wave32);
    }

    let dynamic = is(Twist::DynamicBuffer)
        .then(|| buffer_layouts(device, vk::DescriptorType::STORAGE_BUFFER_DYNAMIC));
    let layout = dynamic.as_ref().map_or(device.layout(), |(layout, _)| layout.raw());
    if wanted.way.is_objects() {
        let sets = [dynamic.as_ref().map_or(device.set_layout(), |(_, set)| set.raw())];
        let mut infos: Vec<_> = (stages.iter().zip(&wanted.stages))
            .map(|(stage, (_, code))| vk::ShaderCreateInfoEXT {
                p_next: stage.p_next,
                p_specialization_info: stage.p_specialization_info,
                code_type: vk::ShaderCodeTypeEXT::SPIRV,
                ..vk::ShaderCreateInfoEXT::default()
                    .stage(stage.stage)
                    .name(c"main")
                    .code(bytemuck::cast_slice(code))
                    .set_layouts(&sets)
            })
            .collect();
        // SAFETY: the infos point to live locals.
        return Ok(Made::Objects(unsafe { Objects::new(device, wanted.way, &mut infos) }.into()));
    }
    if stages[0].stage == vk::ShaderStageFlags::COMPUTE {
        let info = device.compute_info(stages[0]).layout(layout).flags(flags);
        // SAFETY: the info points to live locals.
        return unsafe { device.create_compute(info, vk::PipelineCache::null()) }
            .map(|it| Made::Pipelines(vec![it]));
    }

    let format = match is(Twist::PackedVertices) {
        true => vk::Format::R16G16_SNORM,
        false => vk::Format::R32G32B32A32_SFLOAT,
    };
    let bindings = [vk::VertexInputBindingDescription::default().stride(16)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(format)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let patches = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::PATCH_LIST);
    let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
    let masked = [vk::PipelineColorBlendAttachmentState::default()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masked);

    let depth = vk::PipelineDepthStencilStateCreateInfo::default();
    let info = device.graphics_info(&stages).vertex_input_state(&input).depth_stencil_state(&depth);
    let mut info = info.layout(layout).flags(flags);
    if stages.len() > 2 {
        info = info.input_assembly_state(&patches).tessellation_state(&tessellation);
    }
    if is(Twist::NoColorWrites) {
        info = info.color_blend_state(&blend);
    }
    // SAFETY: the info points to live locals.
    unsafe { wanted.way.create(device, info, &stages) }.map(Made::Pipelines)
}

fn statistics(device: &Device, pipeline: &vkmend_gpu::Pipeline) -> Statistics {
    // SAFETY: the application has it capture them.
    let all = unsafe { device.executables(pipeline) }.unwrap();
    let mut all: Vec<_> = all.into_iter().map(|it| it.statistics).collect();
    // This one depends on the route.
    all.iter_mut().for_each(|statistics| _ = statistics.remove("Driver pipeline hash"));
    all
}

fn assembly(device: &Device, pipeline: &vkmend_gpu::Pipeline) -> Vec<String> {
    let functions =
        pipeline_executable_properties::Device::new(device.raw_instance(), device.raw());
    let list = |index| {
        let info = vk::PipelineExecutableInfoKHR::default()
            .pipeline(pipeline.raw())
            .executable_index(index);
        let mut texts = [(); 3].map(|()| vec![0_u8; 1 << 20]);
        let mut kinds = texts
            .each_mut()
            .map(|text| vk::PipelineExecutableInternalRepresentationKHR::default().data(text));
        let get = functions.fp().get_pipeline_executable_internal_representations_khr;
        // SAFETY: each of the three structs has a buffer of the size that it states.
        unsafe { get(device.raw().handle(), &info, &mut 3, kinds.as_mut_ptr()) }.result().unwrap();
        assert_eq!(kinds[2].name_as_c_str(), Ok(c"Assembly"));
        CStr::from_bytes_until_nul(&texts[2]).unwrap().to_string_lossy().into()
    };
    (0..statistics(device, pipeline).len() as u32).map(list).collect()
}
