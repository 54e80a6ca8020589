//! A picture to draw on, for callers that record their own draws.

use ash::vk;

use crate::resources::{Image, level_copy};
use crate::{Device, Done, Owned, Result};

/// One colour attachment, in the general layout while it is drawn on.
pub struct Canvas<'d> {
    pub view: Owned<'d, vk::ImageView>,
    pub size: vk::Extent2D,
    image: Image<'d>,
    device: &'d Device,
}

impl Device {
    pub fn canvas(&self, size: vk::Extent2D) -> Result<Canvas<'_>> {
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
        let image = self.image(Canvas::FORMAT, size, [1, 1], usage)?;
        Ok(Canvas { view: self.view(&image, 0, 1)?, size, image, device: self })
    }
}

impl Canvas<'_> {
    pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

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
}
