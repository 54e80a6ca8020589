//! The ways in which a program gets from shaders to something that it can bind.

use ash::ext::shader_object;
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags as Flags};
use serde::{Deserialize, Serialize};
use vkmend_gpu::{Device, Extension, Pipeline};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Way {
    #[default]
    Whole,
    /// Four libraries, as DXVK makes them.
    FastLink,
    /// Four libraries that retain link-time information, linked without using it,
    RetainedFastLink,
    /// and with it.
    OptimizedLink,
    /// The two libraries with shaders are first linked into one.
    NestedFastLink,
    NestedOptimizedLink,
    /// Three libraries, and a link that brings the fragment shader.
    PartialLink,
    /// A whole pipeline with an empty list of libraries.
    EmptyLink,
    Objects,
    LinkedObjects,
}

impl Way {
    pub(crate) fn is_objects(self) -> bool {
        matches!(self, Self::Objects | Self::LinkedObjects)
    }

    pub(crate) fn extensions(self) -> Vec<Extension> {
        use vk::StructureType as Tag;
        match self {
            Self::Whole => Vec::new(),
            _ if self.is_objects() => vec![
                Extension::new(vk::EXT_SHADER_OBJECT_NAME)
                    .features(Tag::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT),
            ],
            _ => vec![
                Extension::new(vk::KHR_PIPELINE_LIBRARY_NAME),
                Extension::new(vk::EXT_GRAPHICS_PIPELINE_LIBRARY_NAME)
                    .features(Tag::PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT),
            ],
        }
    }

    /// The pipeline, and then the libraries that it needs.
    ///
    /// # Safety
    /// `whole` is valid, and its last stage is `stages`' fragment shader.
    pub(crate) unsafe fn create<'d>(
        self,
        device: &'d Device,
        whole: vk::GraphicsPipelineCreateInfo,
        stages: &[vk::PipelineShaderStageCreateInfo],
    ) -> vkmend_gpu::Result<Vec<Pipeline<'d>>> {
        let optimizes = matches!(self, Self::OptimizedLink | Self::NestedOptimizedLink);
        let mut as_library = whole.flags | Flags::LIBRARY_KHR;
        if optimizes || self == Self::RetainedFastLink {
            as_library |= Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        }
        // SAFETY: the caller's promise, and each info points to live locals.
        let send = |info| unsafe { device.create_graphics(info, vk::PipelineCache::null()) };
        let (geometry, fragment) = stages.split_at(stages.len() - 1);
        let library = |part, stages| {
            let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
            let info = whole.stages(stages).flags(as_library).push_next(&mut part);
            // SAFETY: as above.
            unsafe { device.create_graphics(info, vk::PipelineCache::null()) }
        };
        let link = |info: vk::GraphicsPipelineCreateInfo, libraries: &[Pipeline], own: Part| {
            let handles: Vec<_> = libraries.iter().map(Pipeline::raw).collect();
            let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
            let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(own);
            let info = info.push_next(&mut linked);
            let info = if own.is_empty() { info } else { info.push_next(&mut part) };
            // SAFETY: as above.
            unsafe { device.create_graphics(info, vk::PipelineCache::null()) }
        };
        let stateless = vk::GraphicsPipelineCreateInfo::default().layout(whole.layout);

        let mut libraries = match self {
            Self::Whole => return Ok(vec![send(whole)?]),
            Self::EmptyLink => return Ok(vec![link(whole, &[], Part::from_raw(0xf))?]),
            _ => vec![
                library(Part::VERTEX_INPUT_INTERFACE, &[])?,
                library(Part::FRAGMENT_OUTPUT_INTERFACE, &[])?,
                library(Part::PRE_RASTERIZATION_SHADERS, geometry)?,
            ],
        };
        if self == Self::PartialLink {
            let linked = link(whole.stages(fragment), &libraries, Part::FRAGMENT_SHADER)?;
            return Ok([linked].into_iter().chain(libraries).collect());
        }
        libraries.push(library(Part::FRAGMENT_SHADER, fragment)?);
        let mut inner = Vec::new();
        if matches!(self, Self::NestedFastLink | Self::NestedOptimizedLink) {
            inner = libraries.split_off(2);
            libraries.push(link(stateless.flags(as_library), &inner, Part::empty())?);
        }
        let extra = if optimizes { Flags::LINK_TIME_OPTIMIZATION_EXT } else { Flags::empty() };
        let linked = link(stateless.flags(whole.flags | extra), &libraries, Part::empty())?;
        Ok([linked].into_iter().chain(libraries).chain(inner).collect())
    }
}

/// The shader objects of one call.
pub(crate) struct Objects {
    functions: shader_object::Device,
    handles: Vec<vk::ShaderEXT>,
}

impl Objects {
    /// Unlinked, each may be followed by any stage that can, so that RADV makes all its variants.
    ///
    /// # Safety
    /// `infos` are valid but for their flags and next stages, and in the order of their stages.
    pub(crate) unsafe fn new(
        device: &Device,
        way: Way,
        infos: &mut [vk::ShaderCreateInfoEXT],
    ) -> Self {
        use vk::ShaderStageFlags as Stage;
        let stages: Vec<_> = infos.iter().map(|info| info.stage).collect();
        for (at, info) in infos.iter_mut().enumerate() {
            info.next_stage = match info.stage {
                _ if way == Way::LinkedObjects => stages.get(at + 1).copied().unwrap_or_default(),
                Stage::VERTEX => Stage::TESSELLATION_CONTROL | Stage::GEOMETRY | Stage::FRAGMENT,
                Stage::TESSELLATION_CONTROL => Stage::TESSELLATION_EVALUATION,
                Stage::TESSELLATION_EVALUATION => Stage::GEOMETRY | Stage::FRAGMENT,
                Stage::GEOMETRY => Stage::FRAGMENT,
                _ => Stage::empty(),
            };
            if way == Way::LinkedObjects && stages.len() > 1 {
                info.flags |= vk::ShaderCreateFlagsEXT::LINK_STAGE;
            }
        }
        let functions = shader_object::Device::new(device.raw_instance(), device.raw());
        // SAFETY: the caller's promise.
        let handles = unsafe { functions.create_shaders(infos, None) }.unwrap();
        Self { functions, handles }
    }

    pub(crate) fn binaries(&self) -> Vec<Vec<u8>> {
        // SAFETY: the objects are alive.
        let binary = |&object| unsafe { self.functions.get_shader_binary_data(object) }.unwrap();
        self.handles.iter().map(binary).collect()
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // SAFETY: they are this value's own.
        self.handles.iter().for_each(|&it| unsafe { self.functions.destroy_shader(it, None) });
    }
}
