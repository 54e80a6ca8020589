//! Layouts for tests that cannot use the device's own.

use vkmend_gpu::{Device, Owned, ash, vk};

/// Like the device's own, but the caller's to destroy, and with a buffer of this type.
pub fn buffer_layouts(
    device: &Device,
    buffer: vk::DescriptorType,
) -> (Owned<'_, vk::PipelineLayout>, Owned<'_, vk::DescriptorSetLayout>) {
    let bindings = [vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(buffer)
        .descriptor_count(1)
        .stage_flags(vk::ShaderStageFlags::ALL)];
    // SAFETY: each info borrows live locals, and each handle has one owner.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sets = [device.raw().create_descriptor_set_layout(&info, None).unwrap()];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let layout = device.raw().create_pipeline_layout(&info, None).unwrap();
        (
            device.own(layout, ash::Device::destroy_pipeline_layout),
            device.own(sets[0], ash::Device::destroy_descriptor_set_layout),
        )
    }
}
