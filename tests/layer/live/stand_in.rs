//! More functions for the spy's driver. Each object is on the heap and is read wherever it is used,
//! so that valgrind sees any that is used too late, destroyed twice or never.

use std::ffi::c_void;
use std::hint::black_box;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle};

/// Whether the driver fails to compile.
pub(super) static REFUSES: AtomicBool = AtomicBool::new(false);

type Any = *const c_void;

#[repr(C)]
struct Commands {
    dispatch: usize,
    bound: Vec<u64>,
}

pub(crate) fn function(name: &str) -> Option<*const ()> {
    std::env::var_os("VKMEND_LIVE")?;
    Some(match name {
        "vkCreateShaderModule" | "vkCreatePipelineLayout" => create as _,
        "vkDestroyShaderModule" | "vkDestroyPipelineLayout" | "vkDestroyPipeline" => destroy as _,
        "vkCreateComputePipelines" => create_compute as _,
        "vkAllocateCommandBuffers" => allocate as _,
        "vkFreeCommandBuffers" => free as _,
        "vkBeginCommandBuffer" => begin as _,
        "vkEndCommandBuffer" => end as _,
        "vkCmdBindPipeline" => bind as _,
        _ => return None,
    })
}

fn read(object: u64) {
    assert_eq!(black_box(unsafe { *(object as *const u64) }), object);
}

/// Reads what the buffer has bound, as a GPU would.
pub(super) fn execute(commands: vk::CommandBuffer) -> Vec<u64> {
    let bound = unsafe { &(*(commands.as_raw() as *const Commands)).bound };
    bound.iter().copied().inspect(|&object| read(object)).collect()
}

extern "system" fn create(_: Any, _: Any, _: Any, out: &mut u64) -> vk::Result {
    let object = Box::leak(Box::new(0));
    *object = &raw const *object as u64;
    *out = *object;
    vk::Result::SUCCESS
}

extern "system" fn destroy(_: Any, object: u64, _: Any) {
    read(object);
    drop(unsafe { Box::from_raw(object as *mut u64) });
}

extern "system" fn create_compute(
    device: Any,
    _: u64,
    _: u32,
    info: &vk::ComputePipelineCreateInfo,
    allocator: Any,
    out: &mut u64,
) -> vk::Result {
    std::thread::yield_now();
    [info.layout.as_raw(), info.stage.module.as_raw()].into_iter().for_each(read);
    assert_eq!(unsafe { std::ffi::CStr::from_ptr(info.stage.p_name) }, c"main");
    if REFUSES.load(Relaxed) {
        return vk::Result::ERROR_UNKNOWN;
    }
    create(device, allocator, allocator, out)
}

extern "system" fn allocate(device: &usize, _: Any, out: &mut *mut Commands) -> vk::Result {
    *out = Box::into_raw(Box::new(Commands { dispatch: *device, bound: Vec::new() }));
    vk::Result::SUCCESS
}

extern "system" fn free(_: Any, _: u64, _: u32, commands: &*mut Commands) {
    drop(unsafe { Box::from_raw(*commands) });
}

extern "system" fn begin(commands: &mut Commands, _: Any) -> vk::Result {
    commands.bound.clear();
    vk::Result::SUCCESS
}

extern "system" fn end(_: Any) -> vk::Result {
    vk::Result::SUCCESS
}

extern "system" fn bind(commands: &mut Commands, _: i32, pipeline: u64) {
    read(pipeline);
    commands.bound.push(pipeline);
}
