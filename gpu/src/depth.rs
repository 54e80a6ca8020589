//! Drawing onto a depth attachment alone.

use ash::Device as Raw;
use ash::vk::{self, ImageAspectFlags as Aspect, ImageLayout as Layout, ImageUsageFlags as Usage};

use crate::resources::level_copy;
use crate::{Device, Owned, Result, Shader};

const FORMAT: vk::Format = vk::Format::D32_SFLOAT;

impl Device {
    /// Draws as [`Work::Draw`](crate::Work::Draw) does, with no resource and no specialization, onto
    /// depths that start as 0.5. Returns them, row by row.
    pub fn depths(&self, stages: &[(u32, Shader)], size: vk::Extent2D) -> Result<Vec<f32>> {
        let (device, pass) = (self.raw(), self.depth_pass()?);
        let image = self.image(
            FORMAT,
            size,
            [1, 1],
            Usage::DEPTH_STENCIL_ATTACHMENT | Usage::TRANSFER_SRC,
        )?;
        let depths = self.buffer(&vec![0; (size.width * size.height) as usize])?;
        let modules: Result<Vec<_>> = stages.iter().map(|it| self.module(&it.1.code)).collect();
        let modules = modules?;
        let infos = Vec::from_iter(stages.iter().zip(&modules).map(|((bit, shader), module)| {
            module.stage(vk::ShaderStageFlags::from_raw(*bit)).name(&shader.entry)
        }));
        let test = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::ALWAYS);
        let no_colours = vk::PipelineColorBlendStateCreateInfo::default();
        let info = self.graphics_info(&infos).render_pass(pass.raw());
        let info = info.depth_stencil_state(&test).color_blend_state(&no_colours);
        let whole = vk::ImageSubresourceRange::default().aspect_mask(Aspect::DEPTH);
        let view = vk::ImageViewCreateInfo::default()
            .image(image.handle.raw())
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(FORMAT)
            .subresource_range(whole.level_count(1).layer_count(1));
        let mut copy = level_copy(0, 1, size);
        copy.image_subresource.aspect_mask = Aspect::DEPTH;
        let clear = [vk::ClearValue {
            depth_stencil: vk::ClearDepthStencilValue { depth: 0.5, stencil: 0 },
        }];
        let viewport = vk::Viewport::default().width(size.width as f32).height(size.height as f32);
        // SAFETY: each info borrows live locals, and every handle outlives the submission.
        unsafe {
            let pipeline = self.create_graphics(info, vk::PipelineCache::null())?;
            let view = self.create(
                "vkCreateImageView",
                &view,
                Raw::create_image_view,
                Raw::destroy_image_view,
            )?;
            let views = [view.raw()];
            let info =
                vk::FramebufferCreateInfo::default().render_pass(pass.raw()).attachments(&views);
            let info = info.width(size.width).height(size.height).layers(1);
            let target = self.create(
                "vkCreateFramebuffer",
                &info,
                Raw::create_framebuffer,
                Raw::destroy_framebuffer,
            )?;
            let begin = vk::RenderPassBeginInfo::default().render_pass(pass.raw());
            let begin =
                begin.framebuffer(target.raw()).render_area(size.into()).clear_values(&clear);
            self.submit(|commands| {
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline.raw());
                device.cmd_set_viewport(commands, 0, &[viewport.max_depth(1.0)]);
                device.cmd_set_scissor(commands, 0, &[size.into()]);
                self.draw_once(commands, stages);
                device.cmd_end_render_pass(commands);
                let (from, to) = (image.handle.raw(), depths.handle.raw());
                device.cmd_copy_image_to_buffer(commands, from, Layout::GENERAL, to, &[copy]);
            })?;
        }
        Ok(depths.read().into_iter().map(f32::from_bits).collect())
    }

    /// It clears the attachment, and leaves it ready to be copied.
    fn depth_pass(&self) -> Result<Owned<'_, vk::RenderPass>> {
        let attachments = [vk::AttachmentDescription::default()
            .format(FORMAT)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .final_layout(Layout::GENERAL)];
        let depth = vk::AttachmentReference::default().layout(Layout::GENERAL);
        let subpasses = [vk::SubpassDescription::default().depth_stencil_attachment(&depth)];
        let to_copy = [vk::SubpassDependency::default()
            .dst_subpass(vk::SUBPASS_EXTERNAL)
            .src_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
            .src_access_mask(vk::AccessFlags::DEPTH_STENCIL_ATTACHMENT_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags::TRANSFER)
            .dst_access_mask(vk::AccessFlags::TRANSFER_READ)];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments);
        let info = info.subpasses(&subpasses).dependencies(&to_copy);
        // SAFETY: `info` borrows live locals.
        unsafe {
            self.create(
                "vkCreateRenderPass",
                &info,
                Raw::create_render_pass,
                Raw::destroy_render_pass,
            )
        }
    }
}
