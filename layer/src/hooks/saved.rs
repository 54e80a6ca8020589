//! Identifiers, keys and binaries, which an application saves so as not to send SPIR-V again.
//!
//! Each comes with a UUID or a global key that tells the application whether what it saved still
//! holds. The layer mixes its settings into those.

use std::convert::identity;
use std::ffi::c_void;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use ash::vk::{self, TaggedStructure};

use super::NO_NEXT;
use crate::shader::gpu::Gpu;
use crate::shader::{Mender, Purpose};
use crate::state::device::with_next;
use crate::state::instance::INSTANCES;
use crate::vulkan::chain::{array, fill, find_output, walk};
use crate::vulkan::functions::InstanceFunctions;
use crate::vulkan::newer::{
    PipelineBinaryCreateInfoKHR, PipelineBinaryHandlesInfoKHR, PipelineBinaryKHR,
    PipelineBinaryKeyKHR, PipelineCreateInfoKHR,
};
use crate::vulkan::stages::PipelineInfo;

fn mix(bytes: &mut [u8], digest: Option<u64>) {
    let digest = digest.unwrap_or(0).to_le_bytes();
    bytes.iter_mut().zip(digest).for_each(|(byte, mask)| *byte ^= mask);
}

/// A binary cannot be answered with "compile required" as an identifier can. So while the user
/// wants to see every shader, no other process's binaries hold.
fn digest_for_binaries(gpu: &Gpu) -> Option<u64> {
    static THIS_PROCESS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let digest = gpu.settings_digest();
    if gpu.settings.wants_every_shader() { Some(THIS_PROCESS.hash_one(digest)) } else { digest }
}

unsafe fn properties(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2<'_>,
    pick: fn(&InstanceFunctions) -> Option<vk::PFN_vkGetPhysicalDeviceProperties2>,
) {
    // SAFETY: valid usage.
    unsafe {
        let Some(instance) = INSTANCES.get(physical) else { return };
        let Some(next) = pick(&instance.next) else { return };
        next(physical, out);
        super::offers::show_limits(instance, physical, &mut (*out).properties.limits);

        // A driver leaves alone the struct of an extension that it lacks.
        let gpu_with = |extension| {
            let gpu = instance.adapter(physical)?.gpu.clone();
            gpu.physical.has_extension(extension).then_some(gpu)
        };
        let chain = (*out).p_next;
        if let Some(it) =
            find_output::<vk::PhysicalDeviceShaderModuleIdentifierPropertiesEXT>(chain)
            && let Some(gpu) = gpu_with(ash::ext::shader_module_identifier::NAME)
        {
            mix(&mut it.shader_module_identifier_algorithm_uuid, gpu.settings_digest());
        }
        if let Some(it) = find_output::<vk::PhysicalDeviceShaderObjectPropertiesEXT>(chain)
            && let Some(gpu) = gpu_with(ash::ext::shader_object::NAME)
        {
            mix(&mut it.shader_binary_uuid, digest_for_binaries(&gpu));
        }
    }
}

pub(crate) unsafe extern "system" fn get_properties(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2<'_>,
) {
    // SAFETY: valid usage.
    unsafe { properties(physical, out, |next| next.get_properties2) }
}

pub(crate) unsafe extern "system" fn get_properties_khr(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2<'_>,
) {
    // SAFETY: valid usage.
    unsafe { properties(physical, out, |next| next.get_properties2_khr) }
}

/// Calls `query` with `info` as the driver would get it at pipeline creation.
unsafe fn with_mended(
    mender: &Mender,
    info: &PipelineCreateInfoKHR,
    purpose: Purpose,
    query: impl FnOnce(&PipelineCreateInfoKHR) -> vk::Result,
) -> Result<vk::Result, vk::Result> {
    unsafe fn as_type<Info: PipelineInfo>(
        (mender, purpose): (&Mender, Purpose),
        pipeline: *mut c_void,
        query: impl FnOnce(*mut c_void) -> vk::Result,
    ) -> Result<vk::Result, vk::Result> {
        // SAFETY: valid usage, and the caller has checked the tag.
        let batch =
            unsafe { mender.mend_batch::<Info>(array(pipeline.cast(), 1), purpose, false) }?;
        Ok(query(batch.infos.as_ptr().cast_mut().cast()))
    }
    type Compute = vk::ComputePipelineCreateInfo<'static>;
    type Graphics = vk::GraphicsPipelineCreateInfo<'static>;
    type RayTracing = vk::RayTracingPipelineCreateInfoKHR<'static>;

    let how = (mender, purpose);
    let query = |p_next| query(&PipelineCreateInfoKHR { p_next, ..*info });
    // SAFETY: valid usage puts the pipeline's create info first in the chain.
    unsafe {
        match walk(info.p_next).next() {
            Some((Compute::STRUCTURE_TYPE, it)) => as_type::<Compute>(how, it, query),
            Some((Graphics::STRUCTURE_TYPE, it)) => as_type::<Graphics>(how, it, query),
            Some((RayTracing::STRUCTURE_TYPE, it)) => as_type::<RayTracing>(how, it, query),
            _ => Ok(query(info.p_next)),
        }
    }
}

pub(crate) unsafe extern "system" fn get_pipeline_key(
    handle: vk::Device,
    info: *const PipelineCreateInfoKHR,
    out: *mut PipelineBinaryKeyKHR,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.get_pipeline_key) else {
            return NO_NEXT;
        };
        let Some(mender) = &device.mender else { return next(handle, info, out) };
        if let Some(info) = info.as_ref() {
            let query = |info: &PipelineCreateInfoKHR| next(handle, info, out);
            return with_mended(mender, info, Purpose::Query, query).unwrap_or_else(identity);
        }
        let result = next(handle, info, out);
        if result == vk::Result::SUCCESS {
            mix(&mut (*out).key, digest_for_binaries(&mender.rewriter.gpu));
        }
        result
    }
}

pub(crate) unsafe extern "system" fn create_pipeline_binaries(
    handle: vk::Device,
    info: *const PipelineBinaryCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks<'_>,
    out: *mut PipelineBinaryHandlesInfoKHR,
) -> vk::Result {
    // SAFETY: valid usage.
    unsafe {
        let Some((device, next)) = with_next(handle, |next| next.create_pipeline_binaries) else {
            return NO_NEXT;
        };
        let (Some(mender), Some(pipeline)) =
            (&device.mender, (*info).p_pipeline_create_info.as_ref())
        else {
            return next(handle, info, allocator, out);
        };
        // The binaries come from the driver's own cache, and the code may never be sent again.
        let created = with_mended(mender, pipeline, Purpose::Compile, |pipeline| {
            let info = PipelineBinaryCreateInfoKHR { p_pipeline_create_info: pipeline, ..*info };
            next(handle, &info, allocator, out)
        });
        created.unwrap_or_else(|refusal| {
            let PipelineBinaryHandlesInfoKHR { p_pipeline_binaries, pipeline_binary_count, .. } =
                *out;
            fill(p_pipeline_binaries, pipeline_binary_count, PipelineBinaryKHR::default());
            refusal
        })
    }
}
