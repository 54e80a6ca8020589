//! Has the driver build a case's pipeline. The [archive](super::foz) asks for the same.

use std::ffi::CString;

use vkmend_gpu::ash::Device as Raw;
use vkmend_gpu::{Device, Result, pack_constants, vk};

use super::Exhibit;
use super::plan::{ATTRIBUTE_BYTES, Plan};

/// `try_compute` is lent the pipeline, if that computes.
pub(super) fn build(
    device: &Device,
    Exhibit { case, codes, .. }: &Exhibit,
    plan: &Plan,
    try_compute: impl FnOnce(vk::Pipeline) -> Result<()>,
) -> Result<()> {
    let uses = &case.pipeline.stages;
    let modules = codes.iter().map(|it| device.module(it)).collect::<Result<Vec<_>>>()?;
    let names = Vec::from_iter(uses.iter().map(|it| CString::new(&*it.entry).unwrap_or_default()));
    let packed = Vec::from_iter(uses.iter().map(|it| pack_constants(&it.constants)));
    let constants = Vec::from_iter(
        packed.iter().map(|it| vk::SpecializationInfo::default().map_entries(&it.0).data(&it.1)),
    );
    let size = |size| {
        vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(size)
    };
    let mut sizes = Vec::from_iter(uses.iter().map(|it| it.subgroup_size.map(size)));
    let stages = Vec::from_iter(sizes.iter_mut().enumerate().map(|(index, size)| {
        let stage = modules[index].stage(vk::ShaderStageFlags::from_raw(uses[index].stage));
        let stage = stage.name(&names[index]).specialization_info(&constants[index]);
        let stage = stage.flags(vk::PipelineShaderStageCreateFlags::from_raw(uses[index].flags));
        size.as_mut().map_or(stage, |it| stage.push_next(it))
    }));
    let flags = vk::PipelineCreateFlags::from_raw(case.pipeline.is_unoptimized.into());

    // SAFETY: each info borrows live locals, and holds only this device's handles. Where its numbers
    // are not valid for the device, this process is there to die.
    unsafe {
        let mut sets = Vec::new();
        for slots in &plan.sets {
            let bindings = Vec::from_iter(slots.iter().map(|it| {
                let binding = vk::DescriptorSetLayoutBinding::default()
                    .binding(it.binding)
                    .descriptor_count(it.count);
                binding
                    .descriptor_type(vk::DescriptorType::from_raw(it.kind))
                    .stage_flags(Plan::visibility(it))
            }));
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            sets.push(device.create(
                "vkCreateDescriptorSetLayout",
                &info,
                Raw::create_descriptor_set_layout,
                Raw::destroy_descriptor_set_layout,
            )?);
        }
        let handles = Vec::from_iter(sets.iter().map(|it| it.raw()));
        let range = vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(plan.push_constant_bytes);
        let ranges = Vec::from_iter((range.size > 0).then_some(range));
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&handles)
            .push_constant_ranges(&ranges);
        let layout = device.create(
            "vkCreatePipelineLayout",
            &info,
            Raw::create_pipeline_layout,
            Raw::destroy_pipeline_layout,
        )?;
        if plan.is_compute {
            let info = device.compute_info(stages[0]).layout(layout.raw()).flags(flags);
            return try_compute(device.create_compute(info, vk::PipelineCache::null())?.raw());
        }

        let general = vk::ImageLayout::GENERAL;
        let attachments = Vec::from_iter(plan.attachments.iter().map(|&it| {
            vk::AttachmentDescription::default()
                .format(it)
                .samples(plan.samples)
                .initial_layout(general)
                .final_layout(general)
        }));
        let references = Vec::from_iter(
            (0..attachments.len() as u32)
                .map(|attachment| vk::AttachmentReference { attachment, layout: general }),
        );
        let (others, depth) = references.split_at(references.len() - 1);
        let (colors, inputs) = others.split_at(plan.colors as usize);
        let subpasses = [vk::SubpassDescription::default()
            .color_attachments(colors)
            .input_attachments(inputs)
            .depth_stencil_attachment(&depth[0])];
        let info =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let pass = device.create(
            "vkCreateRenderPass",
            &info,
            Raw::create_render_pass,
            Raw::destroy_render_pass,
        )?;

        let attributes = Vec::from_iter(plan.attributes.iter().map(|(&location, &format)| {
            vk::VertexInputAttributeDescription {
                location,
                binding: 0,
                format,
                offset: location * ATTRIBUTE_BYTES,
            }
        }));
        let buffers = [vk::VertexInputBindingDescription::default().stride(Plan::STRIDE)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_attribute_descriptions(&attributes)
            .vertex_binding_descriptions(&buffers);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(plan.topology);
        let patches = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(plan.patch_points);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(plan.samples);
        let samples = samples
            .sample_shading_enable(case.pipeline.state.shades_samples)
            .min_sample_shading(1.0);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        let written = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let written = vec![written; colors.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&written);
        let info = (device
            .graphics_info(&stages)
            .flags(flags)
            .layout(layout.raw())
            .render_pass(pass.raw()))
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .tessellation_state(&patches)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend);
        device.create_graphics(info, vk::PipelineCache::null()).map(drop)
    }
}
