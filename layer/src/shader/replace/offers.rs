//! Whether a device and a pipeline have what a replacement asks for beyond its original.

use ash::vk::{self, DescriptorType as Type};
use spirv::{Capability, ExecutionMode};
use vkmend_spirv::reflect::features::Feature;
use vkmend_spirv::reflect::{Descriptor, DescriptorKind, Interface, Item, Role, Varying, feature};
use vkmend_spirv::{Binding, Kind, Mapping, Stage};

use crate::vulkan::enabled::Enabled;
use crate::vulkan::usage::Usage;

/// What every device has that has heaps, or mesh shaders, at all.
const LEAST_PUSH_DATA: u64 = 256;
const LEAST_MESH_INVOCATIONS: u32 = 128;
const LEAST_MESH_COMPONENTS: u32 = 128;

/// Fails if the device lacks it, whatever the pipeline.
pub(super) fn check_device(enabled: &Enabled, item: &Item) -> Result<(), String> {
    let (is_on, switch) = match &item.role {
        Role::Version(minor) if u32::from(*minor) > enabled.spirv_minor() => {
            return Err(format!("it is {item}, which is newer than the program's Vulkan"));
        }
        Role::Capability(it) => {
            (enabled.capability(*it), Capability::from_u32(*it).and_then(feature))
        }
        Role::Extension(name) => (enabled.spirv_extension(name), None),
        _ => return Ok(()),
    };
    match (is_on, switch) {
        (Some(true), _) => Ok(()),
        (_, Some(switch)) => Err(format!("it needs {switch}, which is not on, for {item}")),
        (_, None) => Err(format!("it needs {item}, which is not known to be on")),
    }
}

pub(super) struct Offers<'a> {
    pub enabled: &'a Enabled,
    pub limits: &'a vk::PhysicalDeviceLimits,
    pub usage: &'a Usage<'a>,
    pub attributes: &'a [vk::VertexInputAttributeDescription],
    pub original: &'a Interface,
}

impl Offers<'_> {
    /// All but what passes between stages.
    pub(super) fn check(&self, new: &Interface) -> Result<(), String> {
        new.beyond(self.original).try_for_each(|item| {
            check_device(self.enabled, item)?;
            let is_within_limits = match &item.role {
                Role::Version(_) | Role::Capability(_) | Role::Extension(_) => Some(true),
                Role::Descriptor(descriptor) => return self.descriptor(item, descriptor),
                Role::PushConstant(bytes) if !self.has_push_constants(bytes.start, bytes.end) => {
                    return Err(format!(
                        "it has push constants, which the original lacks and the pipeline does not give that stage: {item}"
                    ));
                }
                Role::Input(input) if new.stage == Stage::Vertex && !self.has_attribute(input) => {
                    return Err(format!("it reads {item}, which is no known attribute of the pipeline"));
                }
                Role::PushConstant(_) | Role::Input(_) | Role::SpecConstant(_) => Some(true),
                Role::Output(output) => self.has_room_for(output),
                Role::Workgroup(size) => size.and_then(|size| self.runs_workgroup(size)),
                Role::SharedBytes(bytes) => (bytes.filter(|_| new.stage == Stage::Compute))
                    .map(|bytes| bytes <= self.limits.max_compute_shared_memory_size.into()),
                Role::Mode(mode, operands) => self.allows_mode(*mode, operands, new),
                Role::Unknown(_) => None,
            };
            match is_within_limits {
                Some(true) => Ok(()),
                Some(false) => Err(format!("it has {item}, which is past the device's limits")),
                None => Err(format!("it has {item}, unlike the original, and whether that fits cannot be told")),
            }
        })
    }

    fn descriptor(&self, item: &Item, new: &Descriptor) -> Result<(), String> {
        let there = Vec::from_iter(self.original.used().filter_map(|it| match it.role {
            Role::Descriptor(old) if (old.set, old.binding) == (new.set, new.binding) => Some(old),
            _ => None,
        }));
        let is_there = there.iter().any(|old| (old.kind, old.view) == (new.kind, new.view));
        let (is_given, giver) = match self.usage.heap() {
            // A mapping does not say what the heap holds, so the original has the last word.
            Some(mappings) => (
                mappings.iter().any(|it| maps(it, new)) && (is_there || there.is_empty()),
                "the heap's mappings do",
            ),
            None => {
                let is_for_stage = |it: &&Binding| it.stages & self.usage.stage.as_raw() != 0;
                let mut bindings = self.usage.layout.bindings.iter().filter(is_for_stage);
                (bindings.any(|it| binds(it, new, is_there)), "the pipeline's layout does")
            }
        };
        let stores = match self.original.stage {
            Stage::Fragment => Some(Feature::FRAGMENT_STORES_AND_ATOMICS),
            stage => {
                (stage < Stage::Fragment).then_some(Feature::VERTEX_PIPELINE_STORES_AND_ATOMICS)
            }
        };
        if !is_given {
            let old = there.first().map_or("nothing".into(), |it| it.kind.to_string());
            Err(format!(
                "it uses {item}, which {giver} not give that stage; the original uses {old} there"
            ))
        } else if !is_there && there.iter().any(|old| old.kind == new.kind) {
            Err(format!("it uses {item}, where the original uses another type of image"))
        } else if let Some(off) =
            stores.filter(|&it| !new.is_read_only && !self.enabled.feature(it))
        {
            Err(format!("it uses {item} without `readonly`, and {} is not on", off.name))
        } else {
            Ok(())
        }
    }

    fn has_push_constants(&self, start: u64, end: u64) -> bool {
        let holds = |it: &vk::PushConstantRange| {
            it.stage_flags.contains(self.usage.stage)
                && u64::from(it.offset) <= start
                && end <= u64::from(it.offset) + u64::from(it.size)
        };
        let layout = self.usage.layout;
        layout.push_constants.iter().any(holds) || layout.is_heap && end <= LEAST_PUSH_DATA
    }

    fn has_attribute(&self, input: &Varying) -> bool {
        self.attributes.iter().filter(|it| it.location == input.location).any(|it| {
            // A format's name ends in how it is read. Nothing is known of one that has no name.
            let name = format!("{:?}", it.format);
            let kinds = [("UINT", Kind::Unsigned), ("SINT", Kind::Signed), ("_", Kind::Float)];
            let kind = kinds.into_iter().find(|it| name.contains(it.0)).map(|it| it.1);
            kind == Some(input.scalar.kind) && input.scalar.bits <= 32 && !name.contains("64")
        })
    }

    fn has_room_for(&self, new: &Varying) -> Option<bool> {
        let limits = self.limits;
        let components = match self.original.stage {
            Stage::Vertex => limits.max_vertex_output_components,
            Stage::TessellationControl if new.is_per_primitive => {
                limits.max_tessellation_control_per_patch_output_components
            }
            Stage::TessellationControl => limits.max_tessellation_control_per_vertex_output_components,
            Stage::TessellationEvaluation => limits.max_tessellation_evaluation_output_components,
            Stage::Geometry => limits.max_geometry_output_components,
            Stage::Mesh => LEAST_MESH_COMPONENTS,
            // The original tells the type of the attachment.
            Stage::Fragment if !self.original.used().any(|it| {
                matches!(it.role, Role::Output(old) if old.location == new.location && old.scalar.kind != new.scalar.kind)
            }) => limits.max_fragment_output_attachments.saturating_mul(4),
            _ => return None,
        };
        Some(new.location < components / 4)
    }

    fn runs_workgroup(&self, size: [u32; 3]) -> Option<bool> {
        // The pipeline chose these for the original's size.
        if self.usage.requires_full_subgroups || self.usage.required_subgroup_size().is_some() {
            return None;
        }
        let invocations = size.iter().fold(1u32, |product, &side| product.saturating_mul(side));
        if self.original.stage != Stage::Compute {
            return (1..=LEAST_MESH_INVOCATIONS).contains(&invocations).then_some(true);
        }
        let mut sides = size.iter().zip(&self.limits.max_compute_work_group_size);
        let most = self.limits.max_compute_work_group_invocations;
        Some((1..=most).contains(&invocations) && sides.all(|(side, most)| side <= most))
    }

    fn allows_mode(&self, mode: u32, operands: &[u32], new: &Interface) -> Option<bool> {
        match (new.stage, ExecutionMode::from_u32(mode)?, operands) {
            (Stage::Geometry, ExecutionMode::OutputVertices, &[count]) => {
                // With the position.
                let each = 4 + new.used().filter(|it| matches!(it.role, Role::Output(_))).count();
                Some(
                    (1..=self.limits.max_geometry_output_vertices).contains(&count)
                        && count.saturating_mul(each as u32)
                            <= self.limits.max_geometry_total_output_components,
                )
            }
            _ => None,
        }
    }
}

/// `is_proven` if the original uses the binding in the same way.
fn binds(binding: &Binding, wanted: &Descriptor, is_proven: bool) -> bool {
    use DescriptorKind::*;
    let types: &[Type] = match wanted.kind {
        Sampler => &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER],
        CombinedImage => &[Type::COMBINED_IMAGE_SAMPLER],
        SampledImage => &[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER],
        StorageImage => &[Type::STORAGE_IMAGE],
        UniformTexels => &[Type::UNIFORM_TEXEL_BUFFER],
        StorageTexels => &[Type::STORAGE_TEXEL_BUFFER],
        UniformBuffer => {
            &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC, Type::INLINE_UNIFORM_BLOCK]
        }
        StorageBuffer => &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC],
        AccelerationStructure => {
            &[Type::ACCELERATION_STRUCTURE_KHR, Type::ACCELERATION_STRUCTURE_NV]
        }
        // It would have to agree with the render pass too.
        InputAttachment => &[],
    };
    (binding.set, binding.binding) == (wanted.set, wanted.binding)
        && binding.count >= wanted.count
        && (is_proven || types.contains(&Type::from_raw(binding.descriptor_type)))
}

fn maps(mapping: &Mapping, wanted: &Descriptor) -> bool {
    use DescriptorKind::*;
    // `VkSpirvResourceTypeFlagBitsEXT`.
    let bit = match (wanted.kind, wanted.is_read_only) {
        (Sampler, _) => 0x1,
        (SampledImage | UniformTexels, _) => 0x2,
        (StorageImage | StorageTexels, true) => 0x4,
        (StorageImage | StorageTexels, false) => 0x8,
        (CombinedImage, _) => 0x10,
        (UniformBuffer, _) => 0x20,
        (StorageBuffer, true) => 0x40,
        (StorageBuffer, false) => 0x80,
        (AccelerationStructure, _) => 0x100,
        (InputAttachment, _) => 0,
    };
    // `VkDescriptorMappingSourceEXT`: descriptors in a heap, or the data or the address of one buffer.
    let suits_source = match mapping.source {
        0..=3 | 8 => true,
        4 | 5 | 9 => !wanted.is_array && wanted.kind == UniformBuffer,
        6 | 7 | 10 => {
            !wanted.is_array
                && matches!(wanted.kind, UniformBuffer | StorageBuffer | AccelerationStructure)
        }
        _ => false,
    };
    let index = wanted.binding.checked_sub(mapping.first_binding);
    mapping.set == wanted.set
        && index.is_some_and(|it| it.saturating_add(wanted.count) <= mapping.binding_count)
        && mapping.resource_mask & bit != 0
        && suits_source
}
