//! The textures and buffers that every [`Job`](crate::Job) finds in set 1.

use ash::Device as Raw;
use ash::vk::{self, DescriptorType as Type};

use crate::{Device, Owned, Result, failed};

/// The type and count of each binding. A texel is `(level, layer, x, y)`, and nothing is filtered.
pub const RESOURCES: [(Type, u32); 7] = [
    // Each word of buffer `i` is 10 + `i`, and 100 more after every four.
    (Type::UNIFORM_BUFFER, 4),
    // A 2D texture, and a 2D array texture.
    (Type::COMBINED_IMAGE_SAMPLER, 1),
    (Type::COMBINED_IMAGE_SAMPLER, 1),
    // 2D textures, each of which is one layer.
    (Type::COMBINED_IMAGE_SAMPLER, LAYERS),
    (Type::SAMPLED_IMAGE, LAYERS),
    (Type::SAMPLER, 1),
    // 20 + `i`. With the one in set 0, these are as many as Vulkan promises a stage.
    (Type::STORAGE_BUFFER, 3),
];
const ARRAY_TEXTURE: u32 = 2;
const BUFFER_WORDS: usize = 16;

const LAYERS: u32 = 4;
const LEVELS: u32 = 7;
const SIDE: u32 = 1 << (LEVELS - 1);
const FORMAT: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

pub(crate) struct Image<'d> {
    pub(crate) handle: Owned<'d, vk::Image>,
    format: vk::Format,
    _memory: Owned<'d, vk::DeviceMemory>,
}

/// Every level of these layers.
fn layers(first: u32, count: u32) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(vk::REMAINING_MIP_LEVELS)
        .base_array_layer(first)
        .layer_count(count)
}

/// A copy of one level, tightly packed in the buffer.
pub(crate) fn level_copy(level: u32, layers: u32, size: vk::Extent2D) -> vk::BufferImageCopy {
    let part = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    vk::BufferImageCopy::default()
        .image_subresource(part.mip_level(level).layer_count(layers))
        .image_extent(size.into())
}

impl Device {
    pub(crate) fn resources_layout(&self) -> Result<Owned<'_, vk::DescriptorSetLayout>> {
        let bindings = Vec::from_iter((0..).zip(RESOURCES).map(|(binding, (ty, count))| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(ty)
                .descriptor_count(count)
                .stage_flags(vk::ShaderStageFlags::ALL)
        }));
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let (create, destroy) =
            (Raw::create_descriptor_set_layout, Raw::destroy_descriptor_set_layout);
        // SAFETY: `info` borrows a live local.
        unsafe { self.create("vkCreateDescriptorSetLayout", &info, create, destroy) }
    }

    /// Gives `work` a set of [`Self::resources_layout`], which lives until that returns.
    pub(crate) fn with_resources<T>(
        &self,
        work: impl FnOnce(vk::DescriptorSet) -> Result<T>,
    ) -> Result<T> {
        let (texture, sampler) = (self.texture()?, self.sampler()?);
        let sizes =
            RESOURCES.map(|(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count });
        let layout = self.resources_layout()?;
        // SAFETY: both come from `RESOURCES`.
        let (_pool, set) = unsafe { self.descriptor_set(layout.raw(), &sizes) }?;
        let (mut buffers, mut views) = (Vec::new(), Vec::new());
        for (binding, (ty, count)) in (0..).zip(RESOURCES) {
            for element in 0..count {
                let (mut range, mut image) = ([Default::default()], [Default::default()]);
                if let Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER = ty {
                    let (first, step) =
                        if ty == Type::UNIFORM_BUFFER { (10, 100) } else { (20, 0) };
                    let word = |index: usize| first + element + index as u32 / 4 * step;
                    let buffer = self.buffer(&std::array::from_fn::<_, BUFFER_WORDS, _>(word))?;
                    range = [buffer.whole()];
                    buffers.push(buffer);
                } else {
                    let count = if binding == ARRAY_TEXTURE { LAYERS } else { 1 };
                    let view = self.view(&texture, element, count)?;
                    image = [vk::DescriptorImageInfo {
                        sampler: sampler.raw(),
                        image_view: view.raw(),
                        image_layout: vk::ImageLayout::GENERAL,
                    }];
                    views.push(view);
                }
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .dst_array_element(element)
                    .descriptor_type(ty)
                    .buffer_info(&range)
                    .image_info(&image);
                // SAFETY: the info that the type selects holds live handles, and the other is ignored.
                unsafe { self.raw().update_descriptor_sets(&[write], &[]) };
            }
        }
        work(set)
    }

    fn sampler(&self) -> Result<Owned<'_, vk::Sampler>> {
        let info = vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: `info` holds only numbers.
        unsafe { self.create("vkCreateSampler", &info, Raw::create_sampler, Raw::destroy_sampler) }
    }

    fn texture(&self) -> Result<Image<'_>> {
        let square = |side| vk::Extent2D { width: side, height: side };
        let (mut texels, mut copies) = (Vec::new(), Vec::new());
        for level in 0..LEVELS {
            let (side, offset) = (SIDE >> level, size_of_val(&texels[..]) as u64);
            copies.push(level_copy(level, LAYERS, square(side)).buffer_offset(offset));
            for i in 0..LAYERS * side * side {
                let texel = [level, i / (side * side), i % side, i / side % side];
                texels.extend(texel.map(|channel| (channel as f32).to_bits()));
            }
        }
        let source = self.buffer(&texels)?;
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let image = self.image(FORMAT, square(SIDE), [LEVELS, LAYERS], usage)?;
        let (handle, general) = (image.handle.raw(), vk::ImageLayout::GENERAL);
        // SAFETY: `commands` is recording, and the buffer and the image outlive the submission.
        self.submit(|commands| unsafe {
            self.settle(commands, &image, vk::ImageLayout::UNDEFINED);
            let source = source.handle.raw();
            self.raw().cmd_copy_buffer_to_image(commands, source, handle, general, &copies);
            self.settle(commands, &image, general);
        })?;
        Ok(image)
    }

    /// Waits for all that has touched the image, and leaves it in the general layout.
    ///
    /// # Safety
    /// `commands` is recording, and the image outlives its submission.
    pub(crate) unsafe fn settle(
        &self,
        commands: vk::CommandBuffer,
        image: &Image,
        from: vk::ImageLayout,
    ) {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(vk::ImageLayout::GENERAL)
            .image(image.handle.raw())
            .subresource_range(layers(0, vk::REMAINING_ARRAY_LAYERS));
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, Default::default());
        // SAFETY: the caller's promise.
        unsafe { self.raw().cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[barrier]) };
    }

    pub(crate) fn image(
        &self,
        format: vk::Format,
        size: vk::Extent2D,
        [levels, layers]: [u32; 2],
        usage: vk::ImageUsageFlags,
    ) -> Result<Image<'_>> {
        let device = self.raw();
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(size.into())
            .mip_levels(levels)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        // SAFETY: the new handles have no other owner, and the memory is what the image asked for.
        unsafe {
            let handle =
                self.create("vkCreateImage", &info, Raw::create_image, Raw::destroy_image)?;
            let needs = device.get_image_memory_requirements(handle.raw());
            let memory = self.allocate(needs.size, needs.memory_type_bits.trailing_zeros())?;
            (device.bind_image_memory(handle.raw(), memory.raw(), 0))
                .map_err(failed("vkBindImageMemory"))?;
            Ok(Image { handle, format, _memory: memory })
        }
    }

    pub(crate) fn view(
        &self,
        image: &Image,
        first_layer: u32,
        count: u32,
    ) -> Result<Owned<'_, vk::ImageView>> {
        let ty =
            if count == 1 { vk::ImageViewType::TYPE_2D } else { vk::ImageViewType::TYPE_2D_ARRAY };
        let info = vk::ImageViewCreateInfo::default()
            .image(image.handle.raw())
            .view_type(ty)
            .format(image.format)
            .subresource_range(layers(first_layer, count));
        let (create, destroy) = (Raw::create_image_view, Raw::destroy_image_view);
        // SAFETY: the image is alive.
        unsafe { self.create("vkCreateImageView", &info, create, destroy) }
    }
}
