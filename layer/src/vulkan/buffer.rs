//! Buffers of the layer's own, which a shader reaches by their address and so with no descriptor.

use std::sync::atomic::AtomicU32;
use std::{ptr, slice};

use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags as Property};

use super::owned::{Next, Owned};
use super::physical::Physical;

/// The device has `bufferDeviceAddress` on.
pub(crate) struct Buffer {
    pub address: u64,
    words: &'static [AtomicU32],
    _buffer: Owned<vk::Buffer>,
    _memory: Owned<vk::DeviceMemory>,
}

#[derive(Clone, Copy)]
pub(crate) enum Backing<'a> {
    /// So many bytes of zeros, if possible in memory that has this property.
    New(usize, Property),
    /// These pages, for a device that is the CPU and has `VK_EXT_external_memory_host` on.
    Host(&'a [AtomicU32]),
}

impl Buffer {
    /// # Safety
    /// The result is dropped before the device is destroyed, and before any pages that it is made of.
    pub(crate) unsafe fn new(next: &Next, physical: &Physical, backing: Backing) -> VkResult<Self> {
        fn there<F>(function: Option<F>) -> VkResult<F> {
            function.ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)
        }
        let (device, functions) = (next.device, &next.functions);
        let (bytes, wanted, pages) = match backing {
            Backing::New(bytes, wanted) => (bytes, wanted, None),
            Backing::Host(pages) => (size_of_val(pages), Property::empty(), Some(pages)),
        };
        let of_the_host = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(of_the_host);
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(of_the_host);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let usage =
            vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let mut info = vk::BufferCreateInfo::default().size(bytes as u64).usage(usage);
        let mut allocation = vk::MemoryAllocateInfo::default().push_next(&mut flags);
        if let Some(pages) = pages {
            import.p_host_pointer = pages.as_ptr().cast_mut().cast();
            (info, allocation) = (info.push_next(&mut external), allocation.push_next(&mut import));
        }

        let (mut buffer, mut memory, mut needs) = Default::default();
        // SAFETY: the infos are valid, each new handle has one owner, and the caller's promise.
        unsafe {
            there(functions.create_buffer)?(device, &info, ptr::null(), &mut buffer).result()?;
            let _buffer = next.own(buffer, functions.destroy_buffer);
            there(functions.get_buffer_needs)?(device, buffer, &mut needs);
            let vk::MemoryRequirements { size, memory_type_bits, .. } = needs;
            let types = (0..).zip(physical.memory_types()).filter(|(index, it)| {
                memory_type_bits >> index & 1 == 1
                    && it.property_flags.contains(Property::HOST_VISIBLE | Property::HOST_COHERENT)
            });
            let (index, _) = there(types.min_by_key(|it| !it.1.property_flags.contains(wanted)))?;
            let allocation = allocation.allocation_size(size).memory_type_index(index);
            there(functions.allocate_memory)?(device, &allocation, ptr::null(), &mut memory)
                .result()?;
            let _memory = next.own(memory, functions.free_memory);
            there(functions.bind_memory)?(device, buffer, memory, 0).result()?;

            let mut start: *mut std::ffi::c_void =
                pages.map_or(ptr::null_mut(), |it| it.as_ptr().cast_mut().cast());
            if start.is_null() {
                there(functions.map_memory)?(device, memory, 0, size, <_>::default(), &mut start)
                    .result()?;
                start.cast::<u8>().write_bytes(0, bytes);
            }
            let get = if physical.minor() >= 2 {
                functions.get_address
            } else {
                functions.get_address_khr
            };
            let address =
                there(get)?(device, &vk::BufferDeviceAddressInfo::default().buffer(buffer));
            Ok(Self {
                address,
                words: slice::from_raw_parts(start.cast(), bytes / 4),
                _buffer,
                _memory,
            })
        }
    }

    pub(crate) fn words(&self) -> &[AtomicU32] {
        self.words
    }
}
