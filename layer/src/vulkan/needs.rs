//! The device features behind the SPIR-V capabilities that mended code may declare.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use spirv::Capability;

use super::chain::UnknownStruct;
use super::physical::Physical;
use super::request::DeviceRequest;

/// Where a feature comes from.
#[derive(Clone, Copy)]
enum Source {
    Core,
    /// An extension, or the Vulkan version `core` that took it in. Under Vulkan 1.0 the extension
    /// depends on those in `beside`.
    Promoted {
        extension: &'static CStr,
        core: u32,
        beside: &'static [&'static CStr],
    },
    /// An extension without which no shader can need the feature.
    WhereUsed(&'static CStr),
}

/// What a device must have turned on before a shader may declare a capability.
pub(crate) struct Need {
    /// As Vulkan names it.
    pub name: &'static str,
    source: Source,
    /// For a device that has the `source`.
    query: fn(&Physical) -> vk::Bool32,
    enable: fn(&mut DeviceRequest<'_>) -> Result<(), UnknownStruct>,
}

/// A feature of Vulkan 1.0; or one in the struct `$own`, and in `$version` if a version took it in.
macro_rules! need {
    ($name:literal, $field:ident) => {
        Need {
            name: $name,
            source: Source::Core,
            query: |physical| physical.core_features().$field,
            enable: |request| request.enable_core(|it| &mut it.$field),
        }
    };
    ($name:literal, $source:expr, $own:ident.$field:ident $(, $version:ident)?) => {
        Need {
            name: $name,
            source: $source,
            query: |physical| physical.features::<$own>().$field,
            enable: |request| need!(@enable request, $own.$field $(, $version)?),
        }
    };
    (@enable $request:ident, $own:ident.$field:ident) => {
        $request.enable::<$own>(|it| &mut it.$field)
    };
    (@enable $request:ident, $own:ident.$field:ident, $version:ident) => {
        $request.enable_promoted::<$version, $own>(|it| &mut it.$field, |it| &mut it.$field)
    };
}

type Core11 = vk::PhysicalDeviceVulkan11Features<'static>;
type Core12 = vk::PhysicalDeviceVulkan12Features<'static>;
type Core13 = vk::PhysicalDeviceVulkan13Features<'static>;
type Demote = vk::PhysicalDeviceShaderDemoteToHelperInvocationFeatures<'static>;
type Sizes = vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>;
type Narrow = vk::PhysicalDeviceShaderFloat16Int8Features<'static>;
type Storage8 = vk::PhysicalDevice8BitStorageFeatures<'static>;
type Storage16 = vk::PhysicalDevice16BitStorageFeatures<'static>;
type Workgroup = vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>;
type Indexing = vk::PhysicalDeviceDescriptorIndexingFeatures<'static>;

const NARROW: Source = Source::Promoted {
    extension: khr::shader_float16_int8::NAME,
    core: vk::API_VERSION_1_2,
    beside: &[],
};
const STORAGE_8: Source = Source::Promoted {
    extension: khr::_8bit_storage::NAME,
    core: vk::API_VERSION_1_2,
    beside: &[khr::storage_buffer_storage_class::NAME],
};
const STORAGE_16: Source = Source::Promoted {
    extension: khr::_16bit_storage::NAME,
    core: vk::API_VERSION_1_1,
    beside: &[khr::storage_buffer_storage_class::NAME],
};
const INDEXING: Source = Source::Promoted {
    extension: ext::descriptor_indexing::NAME,
    core: vk::API_VERSION_1_2,
    beside: &[khr::maintenance3::NAME],
};
const DEMOTE: Source = Source::Promoted {
    extension: ext::shader_demote_to_helper_invocation::NAME,
    core: vk::API_VERSION_1_3,
    beside: &[],
};
const SIZES: Source = Source::Promoted {
    extension: ext::subgroup_size_control::NAME,
    core: vk::API_VERSION_1_3,
    beside: &[],
};
const WORKGROUP: Source = Source::WhereUsed(khr::workgroup_memory_explicit_layout::NAME);

impl Need {
    pub(crate) const SUBGROUP_SIZE_CONTROL: Self =
        need!("subgroupSizeControl", SIZES, Sizes.subgroup_size_control, Core13);
    pub(crate) const FULL_SUBGROUPS: Self =
        need!("computeFullSubgroups", SIZES, Sizes.compute_full_subgroups, Core13);

    /// `None` for a capability that the layer cannot turn on.
    #[rustfmt::skip]
    pub(crate) fn of(capability: Capability) -> Option<Self> {
        use Capability::*;
        Some(match capability {
            Float16 => need!("shaderFloat16", NARROW, Narrow.shader_float16, Core12),

            Int8 => need!("shaderInt8", NARROW, Narrow.shader_int8, Core12),
            StorageBuffer8BitAccess => need!("storageBuffer8BitAccess", STORAGE_8, Storage8.storage_buffer8_bit_access, Core12),
            UniformAndStorageBuffer8BitAccess => need!("uniformAndStorageBuffer8BitAccess", STORAGE_8, Storage8.uniform_and_storage_buffer8_bit_access, Core12),
            StoragePushConstant8 => need!("storagePushConstant8", STORAGE_8, Storage8.storage_push_constant8, Core12),
            WorkgroupMemoryExplicitLayout8BitAccessKHR => need!("workgroupMemoryExplicitLayout8BitAccess", WORKGROUP, Workgroup.workgroup_memory_explicit_layout8_bit_access),

            Int16 => need!("shaderInt16", shader_int16),
            StorageBuffer16BitAccess => need!("storageBuffer16BitAccess", STORAGE_16, Storage16.storage_buffer16_bit_access, Core11),
            UniformAndStorageBuffer16BitAccess => need!("uniformAndStorageBuffer16BitAccess", STORAGE_16, Storage16.uniform_and_storage_buffer16_bit_access, Core11),
            StoragePushConstant16 => need!("storagePushConstant16", STORAGE_16, Storage16.storage_push_constant16, Core11),
            WorkgroupMemoryExplicitLayout16BitAccessKHR => need!("workgroupMemoryExplicitLayout16BitAccess", WORKGROUP, Workgroup.workgroup_memory_explicit_layout16_bit_access),

            // The extension or the version is enough.
            ShaderNonUniform => Self { name: "VK_EXT_descriptor_indexing", source: INDEXING, query: |_| vk::TRUE, enable: |_| Ok(()) },
            UniformBufferArrayNonUniformIndexing => need!("shaderUniformBufferArrayNonUniformIndexing", INDEXING, Indexing.shader_uniform_buffer_array_non_uniform_indexing, Core12),
            SampledImageArrayNonUniformIndexing => need!("shaderSampledImageArrayNonUniformIndexing", INDEXING, Indexing.shader_sampled_image_array_non_uniform_indexing, Core12),
            StorageBufferArrayNonUniformIndexing => need!("shaderStorageBufferArrayNonUniformIndexing", INDEXING, Indexing.shader_storage_buffer_array_non_uniform_indexing, Core12),
            StorageImageArrayNonUniformIndexing => need!("shaderStorageImageArrayNonUniformIndexing", INDEXING, Indexing.shader_storage_image_array_non_uniform_indexing, Core12),
            InputAttachmentArrayNonUniformIndexing => need!("shaderInputAttachmentArrayNonUniformIndexing", INDEXING, Indexing.shader_input_attachment_array_non_uniform_indexing, Core12),
            UniformTexelBufferArrayNonUniformIndexing => need!("shaderUniformTexelBufferArrayNonUniformIndexing", INDEXING, Indexing.shader_uniform_texel_buffer_array_non_uniform_indexing, Core12),
            StorageTexelBufferArrayNonUniformIndexing => need!("shaderStorageTexelBufferArrayNonUniformIndexing", INDEXING, Indexing.shader_storage_texel_buffer_array_non_uniform_indexing, Core12),

            UniformBufferArrayDynamicIndexing => need!("shaderUniformBufferArrayDynamicIndexing", shader_uniform_buffer_array_dynamic_indexing),
            SampledImageArrayDynamicIndexing => need!("shaderSampledImageArrayDynamicIndexing", shader_sampled_image_array_dynamic_indexing),
            StorageBufferArrayDynamicIndexing => need!("shaderStorageBufferArrayDynamicIndexing", shader_storage_buffer_array_dynamic_indexing),
            StorageImageArrayDynamicIndexing => need!("shaderStorageImageArrayDynamicIndexing", shader_storage_image_array_dynamic_indexing),

            Int64 => need!("shaderInt64", shader_int64),
            Float64 => need!("shaderFloat64", shader_float64),
            SampleRateShading | InterpolationFunction => need!("sampleRateShading", sample_rate_shading),
            ImageGatherExtended => need!("shaderImageGatherExtended", shader_image_gather_extended),
            MinLod => need!("shaderResourceMinLod", shader_resource_min_lod),
            SparseResidency => need!("shaderResourceResidency", shader_resource_residency),
            StorageImageExtendedFormats => need!("shaderStorageImageExtendedFormats", shader_storage_image_extended_formats),

            DemoteToHelperInvocation => need!("shaderDemoteToHelperInvocation", DEMOTE, Demote.shader_demote_to_helper_invocation, Core13),
            TessellationPointSize | GeometryPointSize => need!("shaderTessellationAndGeometryPointSize", shader_tessellation_and_geometry_point_size),

            _ => return None,
        })
    }

    pub(crate) fn is_met(&self, physical: &Physical) -> bool {
        match self.source {
            Source::WhereUsed(extension) if !physical.has_extension(extension) => true,
            Source::Promoted { extension, core, .. }
                if physical.version() < core && !physical.has_extension(extension) =>
            {
                false
            }
            _ => (self.query)(physical) != vk::FALSE,
        }
    }

    /// Turns the feature on, or leaves `request` as it is and says why not.
    pub(crate) fn request(
        &self,
        physical: &Physical,
        request: &mut DeviceRequest<'_>,
    ) -> Result<(), String> {
        if !self.is_met(physical) {
            return Err(format!("the device lacks {}", self.name));
        }
        (request.attempt(|request| self.turn_on(physical, request)))
            .map_err(|unknown| format!("{} cannot be turned on: {unknown}", self.name))
    }

    /// For a need that [is met](Self::is_met).
    pub(crate) fn turn_on(
        &self,
        physical: &Physical,
        request: &mut DeviceRequest<'_>,
    ) -> Result<(), UnknownStruct> {
        let version = physical.version();
        match self.source {
            Source::WhereUsed(extension) if !request.has_extension(extension) => return Ok(()),
            Source::Promoted { extension, core, beside } if version < core => {
                request.add_extension(extension);
                if version < vk::API_VERSION_1_1 {
                    beside.iter().for_each(|name| request.add_extension(name));
                }
            }
            _ => {}
        }
        (self.enable)(request)
    }
}

/// The needs behind `capabilities`.
pub(crate) fn behind(capabilities: &[Capability]) -> impl Iterator<Item = Need> {
    capabilities.iter().copied().filter_map(Need::of)
}

/// The names of the features behind `capabilities` that the device lacks.
pub(crate) fn lacking(capabilities: &[Capability], physical: &Physical) -> Vec<&'static str> {
    behind(capabilities).filter(|need| !need.is_met(physical)).map(|need| need.name).collect()
}
