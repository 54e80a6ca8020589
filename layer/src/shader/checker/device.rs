//! What a device must have on for a check, and what it then allows in each stage.

use std::time::Duration;

use ash::ext;
use ash::vk::{self, ShaderStageFlags as Bit};
use spirv::Capability;
use vkmend_formats::check::Request;

use crate::process::tables::TICK;
use crate::shader::gpu::Gpu;
use crate::vulkan::enabled::Enabled;
use crate::vulkan::needs::Need;
use crate::vulkan::request::DeviceRequest;

pub(super) struct Support {
    /// Each with the stages that need it.
    needs: Vec<(Bit, Result<(), String>)>,
    votes: Bit,
    pub has_wide_atomics: bool,
    /// Shaders write straight to the table's file, so a process that is killed loses no report.
    pub shares_pages: bool,
}

impl Support {
    pub(super) fn request(gpu: &Gpu, request: &mut DeviceRequest) -> Self {
        let physical = &gpu.physical;
        let refused = |why: &str| {
            let needs = vec![(Bit::ALL, Err(why.into()))];
            Self { needs, votes: Bit::empty(), has_wide_atomics: false, shares_pages: false }
        };
        if !gpu.settings.may_check() {
            return refused("the device was made without its features");
        } else if physical.version() < vk::API_VERSION_1_1 {
            return refused("the device lacks Vulkan 1.1");
        } else if request.has_extension(ext::buffer_device_address::NAME) {
            return refused("the program's VK_EXT_buffer_device_address rules out the newer one");
        }
        let needs_scope = Enabled::new(physical, request).forbids_device_scope();
        let mut ask = |need: Option<Need>| need.map_or(Ok(()), |it| it.request(physical, request));
        let addresses = ask(Need::of(Capability::PhysicalStorageBufferAddresses));
        if let Err(why) = addresses {
            return refused(&why);
        }
        let scope = Need::of(Capability::VulkanMemoryModelDeviceScope).filter(|_| needs_scope);
        let needs = vec![
            (Bit::ALL, ask(scope)),
            (Bit::ALL_GRAPHICS & !Bit::FRAGMENT, ask(Some(Need::VERTEX_STORES))),
            (Bit::FRAGMENT, ask(Some(Need::FRAGMENT_STORES))),
        ];
        let has_wide_atomics =
            ask(Need::of(Capability::Int64)).and_then(|()| ask(Some(Need::WIDE_ATOMICS))).is_ok();
        let name = ext::external_memory_host::NAME.to_string_lossy();
        let is_hidden =
            gpu.plan.usual().hidden_extensions().iter().any(|it| it.eq_ignore_ascii_case(&name));
        let shares_pages = is_cpu(gpu) && !is_hidden && ask(Some(Need::HOST_MEMORY)).is_ok();
        let (subgroups, _) = physical.subgroups();
        let can_vote = subgroups.supported_operations.contains(vk::SubgroupFeatureFlags::VOTE);
        let votes = if can_vote { subgroups.supported_stages } else { Bit::empty() };
        Self { needs, votes, has_wide_atomics, shares_pages }
    }

    pub(super) fn allows(&self, stage: Bit) -> Result<(), String> {
        self.needs.iter().filter(|it| it.0.contains(stage)).try_for_each(|it| it.1.clone())
    }

    pub(super) fn has_votes(&self, stage: Bit) -> bool {
        self.votes.contains(stage)
    }
}

fn is_cpu(gpu: &Gpu) -> bool {
    gpu.physical.properties.device_type == vk::PhysicalDeviceType::CPU
}

/// In ticks. A kernel resets a GPU after as little as two seconds.
pub(super) fn hang_after(gpu: &Gpu, request: &Request) -> u32 {
    let usual = Duration::from_secs(if is_cpu(gpu) { 3 } else { 1 });
    request.hang_after.unwrap_or(usual).div_duration_f64(TICK).ceil() as u32
}

pub(super) fn shared_memory(gpu: &Gpu, stage: Bit) -> u32 {
    match stage {
        Bit::COMPUTE => gpu.physical.properties.limits.max_compute_shared_memory_size,
        // It shares its limit with the payload and the outputs, and no device leaves less.
        _ => 12 << 10,
    }
}
