//! `subgroup-size=N`: which sizes a device and a workgroup allow.

use ash::vk::{self, ShaderStageFlags as Bit};
use vkmend_spirv::reflect::workgroup_size;

use crate::vulkan::needs::Need;
use crate::vulkan::physical::Physical;
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::usage::{Subgroups, Usage, stage_of};

/// What a device allows, once its feature is on.
pub(super) struct SizeControl {
    least: u32,
    most: u32,
    stages: Bit,
    most_in_a_workgroup: u32,
    can_fill: bool,
}

impl SizeControl {
    pub(super) fn request(
        physical: &Physical,
        request: &mut DeviceRequest<'_>,
    ) -> Result<Self, String> {
        if physical.version() < vk::API_VERSION_1_1 {
            return Err("it needs Vulkan 1.1, and the program runs on 1.0".into());
        }
        Need::SUBGROUP_SIZE_CONTROL.request(physical, request)?;
        let mut limits = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        physical
            .fill_properties(&mut vk::PhysicalDeviceProperties2::default().push_next(&mut limits));
        Ok(Self {
            least: limits.min_subgroup_size,
            most: limits.max_subgroup_size,
            stages: limits.required_subgroup_size_stages,
            most_in_a_workgroup: limits.max_compute_workgroup_subgroups,
            can_fill: Need::FULL_SUBGROUPS.request(physical, request).is_ok(),
        })
    }

    pub(super) fn allows(&self, size: u32, stage: Bit) -> Result<(), String> {
        let Self { least, most, .. } = *self;
        if least == most && size != least {
            Err(format!("the device's only size is {least}"))
        } else if !(least..=most).contains(&size) {
            Err(format!("the device's sizes are {least} to {most}"))
        } else if !self.stages.contains(stage) {
            Err(format!("the device cannot be told a size for {} shaders", stage_of(stage)))
        } else {
            Ok(())
        }
    }

    /// For a size that the device [allows](Self::allows).
    pub(super) fn fit(&self, size: u32, code: &[u32], usage: &Usage) -> Result<Subgroups, String> {
        if !usage.stage.intersects(Bit::COMPUTE | Bit::TASK_EXT | Bit::MESH_EXT) {
            return Ok(Subgroups { size, are_full: false });
        }
        let [x, y, z] = usage.with_pipeline(|pipeline| workgroup_size(code, pipeline))?;
        let most = self.most_in_a_workgroup;
        if x.saturating_mul(y).saturating_mul(z).div_ceil(size) > most {
            return Err(format!("its workgroup would pass the device's limit of {most} subgroups"));
        }
        let are_full = x.is_multiple_of(size);
        if usage.requires_full_subgroups && !are_full {
            return Err(format!("it requires full subgroups, and its workgroup is {x} wide"));
        }
        Ok(Subgroups { size, are_full: are_full && self.can_fill })
    }
}
