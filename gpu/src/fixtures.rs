//! What all pipelines of a device share.

use ash::vk;

use crate::{Result, failed};

pub(crate) const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

#[derive(Default)]
pub(crate) struct Fixtures {
    pub(crate) set_layout: vk::DescriptorSetLayout,
    pub(crate) layout: vk::PipelineLayout,
    pub(crate) render_pass: vk::RenderPass,
    pub(crate) state: GraphicsState,
}

impl Fixtures {
    /// Fills in the handles. After an error, those not yet made are null, which `destroy` accepts.
    pub(crate) fn create(&mut self, device: &ash::Device) -> Result<()> {
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::ALL)];
        // SAFETY: each info borrows live locals.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            self.set_layout = device
                .create_descriptor_set_layout(&info, None)
                .map_err(failed("vkCreateDescriptorSetLayout"))?;
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(std::slice::from_ref(&self.set_layout));
            self.layout = device
                .create_pipeline_layout(&info, None)
                .map_err(failed("vkCreatePipelineLayout"))?;
        }
        self.render_pass = render_pass(device, FORMAT)?;
        Ok(())
    }

    /// # Safety
    /// `device` is the one that `create` had, and the handles are not used again.
    pub(crate) unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: the caller's promise.
        unsafe {
            device.destroy_render_pass(self.render_pass, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

pub(crate) struct GraphicsState {
    pub(crate) vertex_input: vk::PipelineVertexInputStateCreateInfo<'static>,
    pub(crate) input_assembly: vk::PipelineInputAssemblyStateCreateInfo<'static>,
    pub(crate) viewport: vk::PipelineViewportStateCreateInfo<'static>,
    pub(crate) rasterization: vk::PipelineRasterizationStateCreateInfo<'static>,
    pub(crate) multisample: vk::PipelineMultisampleStateCreateInfo<'static>,
    pub(crate) color_blend: vk::PipelineColorBlendStateCreateInfo<'static>,
    pub(crate) dynamic: vk::PipelineDynamicStateCreateInfo<'static>,
}

impl Default for GraphicsState {
    fn default() -> Self {
        const OPAQUE: vk::PipelineColorBlendAttachmentState =
            vk::PipelineColorBlendAttachmentState {
                blend_enable: vk::FALSE,
                src_color_blend_factor: vk::BlendFactor::ONE,
                dst_color_blend_factor: vk::BlendFactor::ZERO,
                color_blend_op: vk::BlendOp::ADD,
                src_alpha_blend_factor: vk::BlendFactor::ONE,
                dst_alpha_blend_factor: vk::BlendFactor::ZERO,
                alpha_blend_op: vk::BlendOp::ADD,
                color_write_mask: vk::ColorComponentFlags::RGBA,
            };
        Self {
            vertex_input: vk::PipelineVertexInputStateCreateInfo::default(),
            input_assembly: vk::PipelineInputAssemblyStateCreateInfo::default()
                .topology(vk::PrimitiveTopology::TRIANGLE_LIST),
            viewport: vk::PipelineViewportStateCreateInfo::default()
                .viewport_count(1)
                .scissor_count(1),
            rasterization: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            multisample: vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(vk::SampleCountFlags::TYPE_1),
            color_blend: vk::PipelineColorBlendStateCreateInfo::default().attachments(&[OPAQUE]),
            dynamic: vk::PipelineDynamicStateCreateInfo::default()
                .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]),
        }
    }
}

/// One that clears an attachment of `format`, and leaves it in the general layout.
pub(crate) fn render_pass(device: &ash::Device, format: vk::Format) -> Result<vk::RenderPass> {
    let general = vk::ImageLayout::GENERAL;
    let attachments = [vk::AttachmentDescription::default()
        .format(format)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .final_layout(general)];
    let colors = [vk::AttachmentReference::default().layout(general)];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: `info` borrows live locals.
    unsafe { device.create_render_pass(&info, None) }.map_err(failed("vkCreateRenderPass"))
}
