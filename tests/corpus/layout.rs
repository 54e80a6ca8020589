//! A layout that fits a module. rspirv's parser would refuse a sixth of the corpus.

use std::collections::HashMap;

use ash::vk::{self, DescriptorType as Descriptor};
use spirv::{Decoration, Dim, Op, StorageClass};

/// By set.
pub(crate) fn bindings(code: &[u32]) -> Vec<Vec<vk::DescriptorSetLayoutBinding<'static>>> {
    let (mut decorations, mut definitions, mut variables) =
        (HashMap::new(), HashMap::new(), Vec::new());
    let mut rest = &code[5..];
    while let [first, ..] = rest {
        let (instruction, later) = rest.split_at((first >> 16) as usize);
        match (Op::from_u32(first & 0xffff), &instruction[1..]) {
            (Some(Op::Decorate), [id, which, value @ ..]) => {
                decorations.insert((*id, *which), value.first().copied().unwrap_or(0));
            }
            (Some(Op::Variable), &[ty, id, class, ..]) => variables.push((id, ty, class)),
            (Some(op @ Op::Constant), [_, id, operands @ ..]) => {
                _ = definitions.insert(*id, (op, operands))
            }
            (Some(op), [id, operands @ ..]) if op.is_type() => {
                _ = definitions.insert(*id, (op, operands))
            }
            _ => {}
        }
        rest = later;
    }

    let decoration = |id, which: Decoration| decorations.get(&(id, which as u32)).copied();
    let mut sets = Vec::<Vec<vk::DescriptorSetLayoutBinding>>::new();
    for (id, pointer, class) in variables {
        let place =
            decoration(id, Decoration::DescriptorSet).zip(decoration(id, Decoration::Binding));
        let Some((set, binding)) = place else { continue };
        let (mut ty, mut count) = (definitions[&pointer].1[1], 1);
        if let (Op::TypeArray | Op::TypeRuntimeArray, &[element, ref length @ ..]) =
            definitions[&ty]
        {
            (ty, count) = (
                element,
                length.first().and_then(|it| definitions.get(it)).map_or(16, |it| it.1[0]),
            );
        }
        let descriptor = match definitions[&ty] {
            (Op::TypeSampler, _) => Descriptor::SAMPLER,
            (Op::TypeAccelerationStructureKHR, _) => Descriptor::ACCELERATION_STRUCTURE_KHR,
            (Op::TypeSampledImage, &[image])
                if definitions[&image].1[1] == Dim::DimBuffer as u32 =>
            {
                Descriptor::UNIFORM_TEXEL_BUFFER
            }
            (Op::TypeSampledImage, _) => Descriptor::COMBINED_IMAGE_SAMPLER,
            (Op::TypeImage, &[_, dim, _, _, _, usage, ..]) => match (Dim::from_u32(dim), usage) {
                (Some(Dim::DimSubpassData), _) => Descriptor::INPUT_ATTACHMENT,
                (Some(Dim::DimBuffer), 1) => Descriptor::UNIFORM_TEXEL_BUFFER,
                (Some(Dim::DimBuffer), _) => Descriptor::STORAGE_TEXEL_BUFFER,
                (_, 1) => Descriptor::SAMPLED_IMAGE,
                _ => Descriptor::STORAGE_IMAGE,
            },
            _ if class == StorageClass::Uniform as u32
                && decoration(ty, Decoration::Block).is_some() =>
            {
                Descriptor::UNIFORM_BUFFER
            }
            _ => Descriptor::STORAGE_BUFFER,
        };
        sets.resize(sets.len().max(set as usize + 1), Vec::new());
        if sets[set as usize].iter().all(|it| it.binding != binding) {
            let binding =
                vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_count(count);
            sets[set as usize]
                .push(binding.descriptor_type(descriptor).stage_flags(vk::ShaderStageFlags::ALL));
        }
    }
    sets
}
