//! Running commands over one storage buffer.

use std::sync::PoisonError;

use ash::{Device as Raw, vk};

use crate::{Device, Error, Owned, Pipeline, Result, failed};

/// A mapped buffer of words.
pub(crate) struct Buffer<'d> {
    pub(crate) handle: Owned<'d, vk::Buffer>,
    _memory: Owned<'d, vk::DeviceMemory>,
    words: *mut [u32],
}

impl Buffer<'_> {
    pub(crate) fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo::default().buffer(self.handle.raw()).range(vk::WHOLE_SIZE)
    }

    pub(crate) fn read(&self) -> Vec<u32> {
        // SAFETY: the memory stays mapped while it is owned, and `submit` has waited for the
        // device.
        unsafe { &*self.words }.to_vec()
    }
}

impl Device {
    /// Whether submitted commands have any effect. RADV without a GPU only compiles: under a forced
    /// family it has no memory, and under the DRM shim it drops what is submitted.
    pub fn executes(&self) -> Result<bool> {
        const MARK: u32 = 0x600d;
        if self.host_memory_type(u32::MAX).is_none() {
            return Ok(false);
        }
        let buffer = self.buffer(&[0])?;
        self.submit(|commands| {
            // SAFETY: `commands` is recording, and the buffer outlives the submission.
            unsafe {
                self.raw().cmd_fill_buffer(commands, buffer.handle.raw(), 0, vk::WHOLE_SIZE, MARK)
            }
        })?;
        Ok(buffer.read() == [MARK])
    }

    /// Compiles and dispatches a compute shader.
    pub fn run(&self, code: &[u32], words: &[u32], workgroups: u32) -> Result<Vec<u32>> {
        let pipeline = self.compute_pipeline(code)?;
        // SAFETY: it is this device's, and has its layout.
        unsafe { self.dispatch(&pipeline, words, workgroups) }
    }

    /// Runs a compute pipeline over a storage buffer that starts as `words`, and returns what the
    /// buffer then holds.
    ///
    /// # Safety
    /// It is a compute pipeline of this device, with [`Self::layout`].
    pub unsafe fn dispatch(
        &self,
        pipeline: &Pipeline,
        words: &[u32],
        workgroups: u32,
    ) -> Result<Vec<u32>> {
        self.with_buffer(words, |commands, set| {
            let (device, compute) = (self.raw(), vk::PipelineBindPoint::COMPUTE);
            // SAFETY: `commands` is recording, and the pipeline and the set outlive the submission.
            unsafe {
                device.cmd_bind_pipeline(commands, compute, pipeline.raw());
                device.cmd_bind_descriptor_sets(commands, compute, self.layout(), 0, &[set], &[]);
                device.cmd_dispatch(commands, workgroups, 1, 1);
            }
        })
    }

    /// As [`Self::dispatch`], with the caller's own commands. `record` gets a set of
    /// [`Self::set_layout`] to bind.
    pub fn with_buffer(
        &self,
        words: &[u32],
        record: impl FnOnce(vk::CommandBuffer, vk::DescriptorSet),
    ) -> Result<Vec<u32>> {
        let ty = vk::DescriptorType::STORAGE_BUFFER;
        let buffer = self.buffer(words)?;
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
        // SAFETY: the layout is this device's, and has that one descriptor.
        let (_pool, set) = unsafe { self.descriptor_set(self.set_layout(), &sizes) }?;
        let ranges = [buffer.whole()];
        let write =
            vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty).buffer_info(&ranges);
        // SAFETY: the write borrows a live local, and the buffer outlives the submission.
        unsafe { self.raw().update_descriptor_sets(&[write], &[]) };
        self.submit(|commands| record(commands, set))?;
        Ok(buffer.read())
    }

    /// A set, which lives as long as its pool.
    ///
    /// # Safety
    /// `layout` is this device's, and has the descriptors of `sizes`.
    pub(crate) unsafe fn descriptor_set(
        &self,
        layout: vk::DescriptorSetLayout,
        sizes: &[vk::DescriptorPoolSize],
    ) -> Result<(Owned<'_, vk::DescriptorPool>, vk::DescriptorSet)> {
        let (device, layouts) = (self.raw(), [layout]);
        // SAFETY: each info borrows live locals, and the new pool has no other owner.
        unsafe {
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(sizes);
            let (create, destroy) = (Raw::create_descriptor_pool, Raw::destroy_descriptor_pool);
            let pool = self.create("vkCreateDescriptorPool", &info, create, destroy)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool.raw())
                .set_layouts(&layouts);
            let sets = device.allocate_descriptor_sets(&info);
            Ok((pool, sets.map_err(failed("vkAllocateDescriptorSets"))?[0]))
        }
    }

    /// Records, submits and waits, leaving every write visible to the host.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let device = self.raw();
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (all, host) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
        // SAFETY: each info borrows live locals, the queue is locked, and the pool goes only once
        // the queue is idle.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.queue_family);
            let (create, destroy) = (Raw::create_command_pool, Raw::destroy_command_pool);
            let pool = self.create("vkCreateCommandPool", &info, create, destroy)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool.raw())
                .command_buffer_count(1);
            let commands = device
                .allocate_command_buffers(&info)
                .map_err(failed("vkAllocateCommandBuffers"))?[0];
            device
                .begin_command_buffer(commands, &Default::default())
                .map_err(failed("vkBeginCommandBuffer"))?;
            record(commands);
            device.cmd_pipeline_barrier(commands, all, host, <_>::default(), &[to_host], &[], &[]);
            device.end_command_buffer(commands).map_err(failed("vkEndCommandBuffer"))?;

            let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
            let batch = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&commands));
            device
                .queue_submit(*queue, &[batch], vk::Fence::null())
                .map_err(failed("vkQueueSubmit"))?;
            device.queue_wait_idle(*queue).map_err(failed("vkQueueWaitIdle"))
        }
    }

    pub(crate) fn buffer(&self, words: &[u32]) -> Result<Buffer<'_>> {
        let device = self.raw();
        let no_memory = || Error::Lacks("host-visible memory".into());
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::UNIFORM_BUFFER
            | vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST;
        // SAFETY: the new handles have no other owner, and the mapping is aligned and at least as
        // long as `words`.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size_of_val(words) as u64).usage(usage);
            let handle =
                self.create("vkCreateBuffer", &info, Raw::create_buffer, Raw::destroy_buffer)?;
            let needs = device.get_buffer_memory_requirements(handle.raw());
            let memory_type =
                self.host_memory_type(needs.memory_type_bits).ok_or_else(no_memory)?;
            let memory = self.allocate(needs.size, memory_type)?;
            device
                .bind_buffer_memory(handle.raw(), memory.raw(), 0)
                .map_err(failed("vkBindBufferMemory"))?;
            let start =
                device.map_memory(memory.raw(), 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
            let start = start.map_err(failed("vkMapMemory"))?.cast::<u32>();
            start.copy_from_nonoverlapping(words.as_ptr(), words.len());
            let words = std::ptr::slice_from_raw_parts_mut(start, words.len());
            Ok(Buffer { handle, _memory: memory, words })
        }
    }

    pub(crate) fn allocate(&self, size: u64, ty: u32) -> Result<Owned<'_, vk::DeviceMemory>> {
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(ty);
        // SAFETY: the type is one of this device's.
        unsafe { self.create("vkAllocateMemory", &info, Raw::allocate_memory, Raw::free_memory) }
    }

    fn host_memory_type(&self, allowed: u32) -> Option<u32> {
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the adapter came from this instance.
        let memory = unsafe {
            self.raw_instance().get_physical_device_memory_properties(self.adapter().raw())
        };
        (0..memory.memory_type_count).find(|&index| {
            allowed >> index & 1 == 1
                && memory.memory_types[index as usize].property_flags.contains(wanted)
        })
    }
}
