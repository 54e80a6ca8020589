//! Layouts, which tell a pass how many descriptors each binding has. Live work also needs them
//! for as long as it may rebuild a pipeline that had one.

use std::sync::Arc;

use ash::vk;

use super::NO_NEXT;
use crate::common::table::{Layout, SetLayout};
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
            let count = |it: &vk::DescriptorSetLayoutBinding| match it.descriptor_type {
                _ if it.descriptor_count == 0 => None,
                // Its count is of bytes.
                vk::DescriptorType::INLINE_UNIFORM_BLOCK => Some((it.binding, 1)),
                _ => Some((it.binding, it.descriptor_count)),
            };
            let bindings = array((*info).p_bindings, (*info).binding_count);
            let counts = bindings.iter().filter_map(count).collect();
            let held = device.hold(*out, device.next.destroy_set_layout);
            device.table.set_layouts.insert(*out, Arc::new(SetLayout { counts, held }));
        }
        result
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
