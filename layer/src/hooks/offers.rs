//! The queries in which an [`Offer`](crate::features::emulate::Offer) shows, and a hidden extension does not.

use std::ffi::c_char;
use std::sync::Arc;

use ash::vk;

use super::NO_NEXT;
use crate::features::emulate::Distances;
use crate::state::instance::{Adapter, INSTANCES, Instance};
use crate::vulkan::functions::InstanceFunctions;

/// The next layer's function that `pick` chooses, and what the layer knows of the device.
///
/// # Safety
/// `physical` is alive.
unsafe fn with_next<F>(
    physical: vk::PhysicalDevice,
    pick: impl FnOnce(&InstanceFunctions) -> Option<F>,
) -> Option<(F, Option<Arc<Adapter>>)> {
    // SAFETY: the caller's promise.
    unsafe {
        let instance = INSTANCES.get(physical)?;
        Some((pick(&instance.next)?, instance.adapter(physical)))
    }
}

/// Answers a count-then-fill query with what `next` lists, followed by `added`.
///
/// # Safety
/// `count` and `out` are valid for such a query.
unsafe fn append<T>(
    (count, out): (*mut u32, *mut T),
    next: impl FnOnce() -> vk::Result,
    added: &[T],
    assign: impl Fn(&mut T, &T),
) -> vk::Result {
    // SAFETY: the caller's promise, and no more than `room` elements are touched.
    unsafe {
        let room = if out.is_null() { u32::MAX } else { *count };
        let result = next();
        if result != vk::Result::SUCCESS {
            return result;
        }
        for item in added {
            if *count >= room {
                return vk::Result::INCOMPLETE;
            }
            if !out.is_null() {
                assign(&mut *out.add(*count as usize), item);
            }
            *count += 1;
        }
        result
    }
}

pub(crate) unsafe extern "system" fn enumerate_extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((next, adapter)) = with_next(physical, |next| next.enumerate_extensions) else {
            return NO_NEXT;
        };
        // They are listed as the driver's. A layer's own would be those of every device.
        let adapter = adapter.filter(|_| layer.is_null() || *layer == 0);
        let Some(adapter) = adapter else { return next(physical, layer, count, out) };
        let added = adapter.offer.extensions();
        if adapter.hidden.is_empty() {
            let next = || next(physical, layer, count, out);
            return append((count, out), next, &added, Clone::clone_from);
        }
        let mut shown = [&adapter.gpu.physical.extensions[..], &added].concat();
        shown.retain(|extension| !adapter.hidden.has(extension));
        let none = || {
            *count = 0;
            vk::Result::SUCCESS
        };
        append((count, out), none, &shown, Clone::clone_from)
    }
}

pub(crate) unsafe extern "system" fn get_matrices(
    physical: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::CooperativeMatrixPropertiesKHR<'_>,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((next, adapter)) = with_next(physical, |next| next.get_matrices) else {
            return NO_NEXT;
        };
        let added = adapter.as_ref().map_or(&[][..], |it| &it.offer.matrices);
        append(
            (count, out),
            || next(physical, count, out),
            added,
            |slot, item| {
                *slot = vk::CooperativeMatrixPropertiesKHR { p_next: slot.p_next, ..*item };
            },
        )
    }
}

unsafe fn features(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures2<'_>,
    pick: fn(&InstanceFunctions) -> Option<vk::PFN_vkGetPhysicalDeviceFeatures2>,
) {
    // SAFETY: valid usage, and the chain is an output.
    unsafe {
        let Some((next, adapter)) = with_next(physical, pick) else { return };
        next(physical, out);
        if let Some(adapter) = adapter {
            adapter.offer.show_features((*out).p_next);
            adapter.offer.distances.show(&mut (*out).features);
            adapter.hidden.clear_features((*out).p_next);
        }
    }
}

pub(crate) unsafe extern "system" fn get_core_features(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some(instance) = INSTANCES.get(physical) else { return };
        let Some(next) = instance.next.get_features else { return };
        next(physical, out);
        // Asked first, so that a device which a program only lists is not described.
        if (*out).shader_clip_distance & (*out).shader_cull_distance == vk::FALSE {
            instance.adapter(physical).inspect(|it| it.offer.distances.show(&mut *out));
        }
    }
}

pub(crate) unsafe extern "system" fn get_core_properties(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some(instance) = INSTANCES.get(physical) else { return };
        let Some(next) = instance.next.get_properties else { return };
        next(physical, out);
        show_limits(instance, physical, &mut (*out).limits);
    }
}

/// # Safety
/// `physical` belongs to `instance`.
pub(super) unsafe fn show_limits(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    limits: &mut vk::PhysicalDeviceLimits,
) {
    if limits.max_clip_distances.min(limits.max_cull_distances) < Distances::LEAST {
        // SAFETY: the caller's promise.
        unsafe { instance.adapter(physical) }.inspect(|it| it.offer.distances.show_limits(limits));
    }
}

pub(crate) unsafe extern "system" fn get_features(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures2<'_>,
) {
    // SAFETY: valid usage.
    unsafe { features(physical, out, |next| next.get_features2) }
}

pub(crate) unsafe extern "system" fn get_features_khr(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures2<'_>,
) {
    // SAFETY: valid usage.
    unsafe { features(physical, out, |next| next.get_features2_khr) }
}
