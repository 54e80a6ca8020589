//! Layouts, which tell a pass how many descriptors each binding has, and whether a replacement
//! fits. Live work also needs them for as long as it may rebuild a pipeline that had one.

use std::sync::Arc;

use ash::vk;
use vkmend_spirv::Binding;

use super::NO_NEXT;
use crate::objects::{Layout, SetLayout};
use crate::state::device::with_next;
use crate::vulkan::chain::array;

pub(crate) unsafe extern "system" fn create_set_layout(
    handle: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.create_set_layout) else {
            return NO_NEXT;
        };
        let result = next(handle, info, device.allocator(allocator), out);
        if result == vk::Result::SUCCESS && device.needs_layouts() {
            let describe = |it: &vk::DescriptorSetLayoutBinding| Binding {
                set: 0,
                binding: it.binding,
                count: match it.descriptor_type {
                    // Its count is of bytes.
                    vk::DescriptorType::INLINE_UNIFORM_BLOCK => it.descriptor_count.min(1),
                    _ => it.descriptor_count,
                },
                descriptor_type: it.descriptor_type.as_raw(),
                stages: it.stage_flags.as_raw(),
            };
            let given = array((*info).p_bindings, (*info).binding_count);
            let bindings = given.iter().map(describe).filter(|it| it.count > 0).collect();
            let _samplers = given.iter().flat_map(|it| immutable_samplers(it));
            let _samplers = _samplers.filter_map(|&it| device.table.samplers.get(it)).collect();
            let held = device.hold(*out, device.next.destroy_set_layout);
            device
                .table
                .set_layouts
                .insert(*out, Arc::new(SetLayout { bindings, held, _samplers }));
        }
        result
    }
}

/// # Safety
/// `binding` is valid.
unsafe fn immutable_samplers<'a>(binding: &'a vk::DescriptorSetLayoutBinding) -> &'a [vk::Sampler] {
    match binding.descriptor_type {
        // SAFETY: the caller's promise. For other types, the pointer may dangle.
        vk::DescriptorType::SAMPLER | vk::DescriptorType::COMBINED_IMAGE_SAMPLER => unsafe {
            array(binding.p_immutable_samplers, binding.descriptor_count)
        },
        _ => &[],
    }
}

pub(crate) unsafe extern "system" fn destroy_set_layout(
    handle: vk::Device,
    layout: vk::DescriptorSetLayout,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.destroy_set_layout) else {
            return;
        };
        if device.table.set_layouts.remove(layout).is_none_or(|it| it.held.is_none()) {
            next(handle, layout, device.allocator(allocator));
        }
    }
}

pub(crate) unsafe extern "system" fn create_layout(
    handle: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::PipelineLayout,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.create_layout) else {
            return NO_NEXT;
        };
        let result = next(handle, info, device.allocator(allocator), out);
        if result == vk::Result::SUCCESS && device.needs_layouts() {
            let sets = array((*info).p_set_layouts, (*info).set_layout_count);
            let held = device.hold(*out, device.next.destroy_layout);
            let layout = Layout { held, ..device.table.layout_of(sets) };
            device.table.layouts.insert(*out, Arc::new(layout));
        }
        result
    }
}

pub(crate) unsafe extern "system" fn destroy_layout(
    handle: vk::Device,
    layout: vk::PipelineLayout,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.destroy_layout) else { return };
        if device.table.layouts.remove(layout).is_none_or(|it| it.held.is_none()) {
            next(handle, layout, device.allocator(allocator));
        }
    }
}

/// Only for live work. A compiler may read a layout's immutable samplers.
pub(crate) unsafe extern "system" fn create_sampler(
    handle: vk::Device,
    info: *const vk::SamplerCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::Sampler,
) -> vk::Result {
    // SAFETY: valid usage, and `destroy_sampler` leaves the handle to the table.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.create_sampler) else {
            return NO_NEXT;
        };
        let result = next(handle, info, device.allocator(allocator), out);
        if result == vk::Result::SUCCESS
            && let Some(held) = device.hold(*out, device.next.destroy_sampler)
        {
            device.table.samplers.insert(*out, Arc::new(held));
        }
        result
    }
}

pub(crate) unsafe extern "system" fn destroy_sampler(
    handle: vk::Device,
    sampler: vk::Sampler,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.destroy_sampler) else { return };
        if device.table.samplers.remove(sampler).is_none() {
            next(handle, sampler, device.allocator(allocator));
        }
    }
}
