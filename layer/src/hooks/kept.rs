//! What pipelines are made from. Layouts tell a pass how many descriptors each binding has, and
//! whether a replacement fits. All of these are kept while the layer may make a pipeline from one.

use std::sync::Arc;

use ash::vk;
use vkmend_spirv::Binding;

use super::NO_NEXT;
use crate::objects::{Kept, Table};
use crate::state::device::with_next;
use crate::vulkan::chain::{array, find};
use crate::vulkan::recipe::Subpass;
use crate::vulkan::stages::mask;

/// Defines the hooks of one kind of object, which `$describe` gives its entry in `$table`.
macro_rules! kept {
    ($table:ident: $handle:ty, $describe:expr; $($create:ident($info:ty) until $end:ident),+; $($destroy:ident),+) => {
        $(pub(crate) unsafe extern "system" fn $create(
            handle: vk::Device,
            info: *const $info,
            allocator: *const vk::AllocationCallbacks<'_>,
            out: *mut $handle,
        ) -> vk::Result {
            // SAFETY: valid usage. If it is kept, the next hook leaves the handle to the table,
            // which is emptied before the device goes.
            unsafe {
                let Some((device, next)) = with_next(handle, |next| next.$create) else { return NO_NEXT };
                let result = next(handle, info, device.allocator(allocator), out);
                if result == vk::Result::SUCCESS && device.needs_layouts() {
                    let describe: unsafe fn(&Table, &$info) -> _ = $describe;
                    let mut kept: Kept<$handle, _> = describe(&device.table, &*info);
                    kept.owned = device.remakes().then(|| device.next.own(*out, device.next.functions.$end));
                    device.table.$table.insert(*out, Arc::new(kept));
                }
                result
            }
        })+

        $(pub(crate) unsafe extern "system" fn $destroy(
            handle: vk::Device,
            object: $handle,
            allocator: *const vk::AllocationCallbacks<'_>,
        ) {
            // SAFETY: valid usage.
            unsafe {
                let Some((device, next)) = with_next(handle, |next| next.$destroy) else { return };
                if device.table.$table.remove(object).is_none_or(|it| it.owned.is_none()) {
                    next(handle, object, device.allocator(allocator));
                }
            }
        })+
    };
}

kept! {
    conversions: vk::SamplerYcbcrConversion, |_, _| Kept::new(());
    create_conversion(vk::SamplerYcbcrConversionCreateInfo<'_>) until destroy_conversion,
    create_conversion_khr(vk::SamplerYcbcrConversionCreateInfo<'_>) until destroy_conversion_khr;
    destroy_conversion, destroy_conversion_khr
}

kept! {
    samplers: vk::Sampler, |table, info| {
        let chained = find::<vk::SamplerYcbcrConversionInfo>(info.p_next);
        Kept::new(()).made_from(chained.and_then(|it| table.conversions.get(it.conversion)))
    };
    create_sampler(vk::SamplerCreateInfo<'_>) until destroy_sampler;
    destroy_sampler
}

kept! {
    set_layouts: vk::DescriptorSetLayout, |table, info| {
        let given = array(info.p_bindings, info.binding_count);
        // For other types, the pointer may dangle.
        let sampling = [vk::DescriptorType::SAMPLER, vk::DescriptorType::COMBINED_IMAGE_SAMPLER];
        let samplers = (given.iter().filter(|it| sampling.contains(&it.descriptor_type)))
            .flat_map(|it| array(it.p_immutable_samplers, it.descriptor_count));
        Kept::new(given.iter().map(binding).filter(|it| it.count > 0).collect())
            .made_from(samplers.filter_map(|&it| table.samplers.get(it)))
    };
    create_set_layout(vk::DescriptorSetLayoutCreateInfo<'_>) until destroy_set_layout;
    destroy_set_layout
}

fn binding(given: &vk::DescriptorSetLayoutBinding) -> Binding {
    Binding {
        set: 0,
        binding: given.binding,
        count: match given.descriptor_type {
            // Its count is of bytes.
            vk::DescriptorType::INLINE_UNIFORM_BLOCK => given.descriptor_count.min(1),
            _ => given.descriptor_count,
        },
        descriptor_type: given.descriptor_type.as_raw(),
        stages: given.stage_flags.as_raw(),
    }
}

kept! {
    layouts: vk::PipelineLayout, |table, info| {
        let ranges = array(info.p_push_constant_ranges, info.push_constant_range_count);
        table.layout_of(array(info.p_set_layouts, info.set_layout_count), ranges)
    };
    create_layout(vk::PipelineLayoutCreateInfo<'_>) until destroy_layout;
    destroy_layout
}

kept! {
    // The two kinds of create info have the same members, of other types.
    render_passes: vk::RenderPass, |_, info| {
        Kept::new(Vec::from_iter(array(info.p_subpasses, info.subpass_count).iter().map(|it| {
            let colors = array(it.p_color_attachments, it.color_attachment_count);
            let depth = it.p_depth_stencil_attachment.as_ref();
            Subpass {
                colors: mask(colors.iter().map(|it| it.attachment != vk::ATTACHMENT_UNUSED)),
                has_depth: depth.is_some_and(|it| it.attachment != vk::ATTACHMENT_UNUSED),
            }
        })))
    };
    create_render_pass(vk::RenderPassCreateInfo<'_>) until destroy_render_pass,
    create_render_pass2(vk::RenderPassCreateInfo2<'_>) until destroy_render_pass,
    create_render_pass2_khr(vk::RenderPassCreateInfo2<'_>) until destroy_render_pass;
    destroy_render_pass
}
