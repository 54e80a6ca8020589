//! A picture to draw on, for callers that record their own draws.

use ash::{Device as Raw, vk};
use serde::{Deserialize, Serialize};

use crate::resources::{Image, level_copy};
use crate::{Device, Owned, Result, fixtures};

/// What a dispatch or a draw left.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Done {
    pub words: Vec<u32>,
    /// The bits of each pixel, row by row.
    pub pixels: Vec<u32>,
}

/// One colour attachment, in the general layout while it is drawn on.
pub struct Canvas<'d> {
    pub view: Owned<'d, vk::ImageView>,
    pub size: vk::Extent2D,
    image: Image<'d>,
    device: &'d Device,
}

impl Device {
    pub fn canvas(&self, size: vk::Extent2D) -> Result<Canvas<'_>> {
        self.canvas_of(Canvas::FORMAT, size)
    }

    pub(crate) fn canvas_of(&self, format: vk::Format, size: vk::Extent2D) -> Result<Canvas<'_>> {
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
        let image = self.image(format, size, [1, 1], usage)?;
        Ok(Canvas { view: self.view(&image, 0, 1)?, size, image, device: self })
    }
}

impl Canvas<'_> {
    pub const FORMAT: vk::Format = fixtures::FORMAT;

    /// As [`Device::with_buffer`], and reads the picture afterwards.
    pub fn draw(
        &self,
        words: &[u32],
        record: impl FnOnce(vk::CommandBuffer, vk::DescriptorSet),
    ) -> Result<Done> {
        let Self { device, image, size, .. } = self;
        let pixels = device.buffer(&vec![0; (size.width * size.height) as usize])?;
        let (general, copy) = (vk::ImageLayout::GENERAL, [level_copy(0, 1, *size)]);
        let (from, to) = (image.handle.raw(), pixels.handle.raw());
        // SAFETY: `commands` is recording, and every handle outlives the submission.
        let words = device.with_buffer(words, |commands, set| unsafe {
            device.settle(commands, image, vk::ImageLayout::UNDEFINED);
            record(commands, set);
            device.settle(commands, image, general);
            device.raw().cmd_copy_image_to_buffer(commands, from, general, to, &copy);
        })?;
        Ok(Done { words, pixels: pixels.read() })
    }

    /// As [`Self::draw`], inside `pass`, with the viewport and the scissor set to the whole picture.
    ///
    /// # Safety
    /// `pass` is this device's, and has one attachment of the picture's format.
    pub unsafe fn draw_in(
        &self,
        pass: vk::RenderPass,
        background: f32,
        words: &[u32],
        record: impl FnOnce(vk::CommandBuffer, vk::DescriptorSet),
    ) -> Result<Done> {
        let (device, size, views) = (self.device.raw(), self.size, [self.view.raw()]);
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let info = info.width(size.width).height(size.height).layers(1);
        let clear = [vk::ClearValue { color: vk::ClearColorValue { float32: [background; 4] } }];
        let viewport = vk::Viewport::default().width(size.width as f32).height(size.height as f32);
        // SAFETY: each info borrows live locals, `commands` is recording, and every handle outlives
        // the submission.
        unsafe {
            let (create, destroy) = (Raw::create_framebuffer, Raw::destroy_framebuffer);
            let target = self.device.create("vkCreateFramebuffer", &info, create, destroy)?;
            let begin =
                vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(target.raw());
            let begin = begin.render_area(size.into()).clear_values(&clear);
            self.draw(words, |commands, set| {
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                device.cmd_set_viewport(commands, 0, &[viewport]);
                device.cmd_set_scissor(commands, 0, &[size.into()]);
                record(commands, set);
                device.cmd_end_render_pass(commands);
            })
        }
    }
}
