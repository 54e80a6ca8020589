//! A client's side of `VK_EXT_descriptor_heap`, and buffers that are known by their addresses.

use std::ffi::c_void;
use std::ptr;

use ash::vk::{self, BufferUsageFlags2KHR as Usage};
use vkmend_gpu::{Device, Extension, Owned};

use crate::newer::{
    DescriptorSetAndBindingMappingEXT as Mapping,
    ShaderDescriptorSetAndBindingMappingInfoEXT as Mappings,
};
use crate::support::function;

pub(crate) const EXTENSION: Extension =
    Extension::new(c"VK_EXT_descriptor_heap").features(vk::StructureType::from_raw(1_000_135_009));
/// Where in the heap the descriptor is.
const OFFSET: usize = 1024;

/// A struct that is newer than `ash`: its type, and its members.
#[repr(C)]
pub(crate) struct Tagged<T>(pub i32, pub *const c_void, pub T);

/// A mapped buffer.
pub(crate) struct Buffer<'d> {
    /// Its address and its size.
    pub range: [u64; 2],
    words: *mut u32,
    _owned: (Owned<'d, vk::Buffer>, Owned<'d, vk::DeviceMemory>),
}

// Threads share a `Made` that could have one, and has none.
unsafe impl Sync for Buffer<'_> {}

impl<'d> Buffer<'d> {
    pub(crate) fn new(device: &'d Device, usage: Usage, words: &[u32]) -> Self {
        let (raw, size) = (device.raw(), size_of_val(words) as u64);
        let mut usage = vk::BufferUsageFlags2CreateInfoKHR::default()
            .usage(usage | Usage::SHADER_DEVICE_ADDRESS);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        unsafe {
            let buffer = raw
                .create_buffer(
                    &vk::BufferCreateInfo::default().size(size).push_next(&mut usage),
                    None,
                )
                .unwrap();
            // Lavapipe has one type of memory.
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(raw.get_buffer_memory_requirements(buffer).size);
            let memory = raw.allocate_memory(&info.push_next(&mut flags), None).unwrap();
            raw.bind_buffer_memory(buffer, memory, 0).unwrap();
            let start: *mut u32 =
                raw.map_memory(memory, 0, size, Default::default()).unwrap().cast();
            start.copy_from(words.as_ptr(), words.len());
            let address = raw
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
            let _owned = (
                device.own(buffer, ash::Device::destroy_buffer),
                device.own(memory, ash::Device::free_memory),
            );
            Self { range: [address, size], words: start, _owned }
        }
    }
}

/// A heap with the descriptor of one storage buffer.
pub(crate) struct Heap<'d> {
    device: &'d Device,
    descriptors: Buffer<'d>,
    data: Buffer<'d>,
}

impl<'d> Heap<'d> {
    pub(crate) fn new(device: &'d Device, words: &[u32]) -> Self {
        #[repr(C)]
        struct Resource(vk::DescriptorType, *const [u64; 2]);
        type Write = unsafe extern "system" fn(
            vk::Device,
            u32,
            &Tagged<Resource>,
            &[usize; 2],
        ) -> vk::Result;
        let data = Buffer::new(device, Usage::STORAGE_BUFFER, words);
        let descriptors = Buffer::new(device, Usage::from_raw(1 << 28), &vec![0; OFFSET]);
        let resource = Tagged(
            1_000_135_002,
            ptr::null(),
            Resource(vk::DescriptorType::STORAGE_BUFFER, &data.range),
        );
        let write: Write = function(device, c"vkWriteResourceDescriptorsEXT");
        let place = [descriptors.words.addr() + OFFSET, OFFSET];
        unsafe { write(device.raw().handle(), 1, &resource, &place) }.result().unwrap();
        Self { device, descriptors, data }
    }

    pub(crate) fn bind(&self, commands: vk::CommandBuffer) {
        type Bind = unsafe extern "system" fn(vk::CommandBuffer, &Tagged<[u64; 4]>);
        // Lavapipe needs no reserved range, and with one the validation layer reads freed buffers.
        let [address, size] = self.descriptors.range;
        let info = Tagged(1_000_135_003, ptr::null(), [address, size, 0, 0]);
        unsafe { function::<Bind>(self.device, c"vkCmdBindResourceHeapEXT")(commands, &info) };
    }

    /// The buffer's first word, which becomes 0.
    pub(crate) fn take(&self) -> u32 {
        unsafe { self.data.words.replace(0) }
    }
}

/// Gives `work` the chain of a stage that finds the heap's buffer at set 0, binding 0. Binding 1 has
/// an embedded sampler. All of it is spoilt afterwards.
pub(crate) fn with_mappings<T>(work: impl FnOnce(*const c_void) -> T) -> T {
    let mut sampler = vk::SamplerCreateInfo::default();
    let mapping = |first_binding, resource_mask, offset, sampler| {
        let mut it =
            Mapping { first_binding, binding_count: 1, resource_mask, ..Mapping::default() };
        it.source_data[..2].copy_from_slice(&[offset, sampler]);
        it
    };
    let mut all = [mapping(1, 1, 0, (&raw const sampler).addr()), mapping(0, 0xc0, OFFSET, 0)];
    let info = Mappings { mapping_count: 2, p_mappings: all.as_ptr(), ..Mappings::default() };
    let result = work((&raw const info).cast());
    unsafe {
        (&raw mut sampler).write_bytes(0xff, 1);
        all.as_mut_ptr().write_bytes(0xff, 2);
    }
    std::hint::black_box((&sampler, &all));
    result
}
