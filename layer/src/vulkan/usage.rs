//! How a pipeline's stage, or a shader object, uses its code.

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, ShaderStageFlags as Bit};
use vkmend_spirv::{Binding, Mapping, Pipeline, Stage};

use super::chain::{Chain, Copies, array, find};
use super::newer::ShaderDescriptorSetAndBindingMappingInfoEXT as Mappings;

/// It is `VkShaderRequiredSubgroupSizeCreateInfoEXT` as well.
type RequiredSize = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'static>;

/// What a pipeline's layout, or a shader object's own, offers its shaders.
#[derive(Default)]
pub(crate) struct Resources {
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<vk::PushConstantRange>,
    /// On a descriptor heap there is neither, and each stage has its mappings.
    pub is_heap: bool,
}

impl Resources {
    pub(crate) const NONE: &'static Self =
        &Self { bindings: Vec::new(), push_constants: Vec::new(), is_heap: false };
}

/// It borrows a valid create info, which is what makes its methods safe.
pub(crate) struct Usage<'a> {
    pub stage: Bit,
    pub is_object: bool,
    pub requires_full_subgroups: bool,
    entry: *const c_char,
    specialization: *const vk::SpecializationInfo<'a>,
    chain: *const c_void,
    pub layout: &'a Resources,
}

impl Usage<'_> {
    pub(crate) fn with_pipeline<T>(&self, work: impl FnOnce(Pipeline) -> T) -> T {
        // SAFETY: the create info is valid.
        unsafe {
            let given = self.specialization.as_ref().copied().unwrap_or_default();
            let data = array(given.p_data.cast::<u8>(), given.data_size as u32);
            let constants: Vec<_> = (array(given.p_map_entries, given.map_entry_count).iter())
                .filter_map(|it| {
                    Some((it.constant_id, data.get(it.offset as usize..)?.get(..it.size)?))
                })
                .collect();
            let name = self.entry.as_ref().map(|_| CStr::from_ptr(self.entry).to_bytes());
            let entry = name.map(|name| (stage_of(self.stage), name));
            work(Pipeline { entry, constants: &constants, bindings: &self.layout.bindings })
        }
    }

    /// The stage's mappings, if it is on a descriptor heap.
    pub(crate) fn heap(&self) -> Option<Vec<Mapping>> {
        // SAFETY: the create info is valid.
        let given = self.layout.is_heap.then(|| unsafe {
            find::<Mappings>(self.chain)
                .map_or(&[][..], |it| array(it.p_mappings, it.mapping_count))
        })?;
        Some(Vec::from_iter(given.iter().map(|it| Mapping {
            set: it.descriptor_set,
            first_binding: it.first_binding,
            binding_count: it.binding_count,
            resource_mask: it.resource_mask,
            source: it.source,
        })))
    }

    /// Whether overruns of buffers are defined, if the stage or else its pipeline has a say in that.
    ///
    /// # Safety
    /// `of_pipeline` is null or starts a valid chain.
    pub(crate) unsafe fn is_robust(&self, of_pipeline: *const c_void) -> Option<bool> {
        use vk::PipelineRobustnessBufferBehaviorEXT as Behaviour;
        // SAFETY: the create info is valid, and the caller's promise.
        let stated = |chain| unsafe { find::<vk::PipelineRobustnessCreateInfoEXT>(chain) };
        match stated(self.chain)
            .or(stated(of_pipeline))
            .map(|it| [it.storage_buffers, it.uniform_buffers])?
        {
            [Behaviour::DISABLED, Behaviour::DISABLED] => Some(false),
            [
                Behaviour::DISABLED | Behaviour::DEVICE_DEFAULT,
                Behaviour::DISABLED | Behaviour::DEVICE_DEFAULT,
            ] => None,
            _ => Some(true),
        }
    }

    pub(crate) fn required_subgroup_size(&self) -> Option<u32> {
        // SAFETY: the create info is valid.
        unsafe { find::<RequiredSize>(self.chain) }.map(|it| it.required_subgroup_size)
    }
}

/// What a stage is to require of its subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Subgroups {
    pub size: u32,
    pub are_full: bool,
}

/// The create info of one shader. The methods are unsafe because they need a valid one.
pub(crate) trait ShaderInfo: Copy {
    unsafe fn usage<'a>(&self, layout: &'a Resources) -> Usage<'a>;

    /// For the layer's own copy, which requires no size yet. `copies` outlives its use.
    unsafe fn require(&mut self, subgroups: Subgroups, copies: &mut Copies);
}

macro_rules! shader_info {
    ($($type:ty: $flags:ty),*) => {$(
        impl ShaderInfo for $type {
            unsafe fn usage<'a>(&self, layout: &'a Resources) -> Usage<'a> {
                Usage {
                    stage: self.stage,
                    is_object: self.s_type == vk::StructureType::SHADER_CREATE_INFO_EXT,
                    requires_full_subgroups: self.flags.contains(<$flags>::REQUIRE_FULL_SUBGROUPS),
                    entry: self.p_name,
                    specialization: self.p_specialization_info.cast(),
                    chain: self.p_next,
                    layout,
                }
            }

            unsafe fn require(&mut self, subgroups: Subgroups, copies: &mut Copies) {
                self.flags &= !<$flags>::ALLOW_VARYING_SUBGROUP_SIZE;
                if subgroups.are_full {
                    self.flags |= <$flags>::REQUIRE_FULL_SUBGROUPS;
                }
                let required = RequiredSize::default().required_subgroup_size(subgroups.size);
                // SAFETY: the caller's promise.
                unsafe { Chain::new(&mut self.p_next, copies) }.prepend(required);
            }
        }
    )*};
}

shader_info!(
    vk::PipelineShaderStageCreateInfo<'_>: vk::PipelineShaderStageCreateFlags,
    vk::ShaderCreateInfoEXT<'_>: vk::ShaderCreateFlagsEXT
);

pub(crate) fn stage_of(bit: Bit) -> Stage {
    match bit {
        Bit::VERTEX => Stage::Vertex,
        Bit::TESSELLATION_CONTROL => Stage::TessellationControl,
        Bit::TESSELLATION_EVALUATION => Stage::TessellationEvaluation,
        Bit::GEOMETRY => Stage::Geometry,
        Bit::FRAGMENT => Stage::Fragment,
        Bit::COMPUTE => Stage::Compute,
        Bit::TASK_EXT => Stage::Task,
        Bit::MESH_EXT => Stage::Mesh,
        Bit::RAYGEN_KHR => Stage::RayGeneration,
        Bit::INTERSECTION_KHR => Stage::Intersection,
        Bit::ANY_HIT_KHR => Stage::AnyHit,
        Bit::CLOSEST_HIT_KHR => Stage::ClosestHit,
        Bit::MISS_KHR => Stage::Miss,
        Bit::CALLABLE_KHR => Stage::Callable,
        _ => Stage::Other,
    }
}
