//! More functions for the spy's driver. Each object is on the heap and is read wherever it is used,
//! so that valgrind sees any that is used too late, destroyed twice or never.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use ash::vk::{self, Handle};

/// Whether the driver fails to compile.
pub(super) static REFUSES: AtomicBool = AtomicBool::new(false);

/// How many more compiles may end. The rest wait.
pub(super) static PERMITS: AtomicUsize = AtomicUsize::new(usize::MAX);
/// How many compiles have begun.
pub(super) static BEGUN: AtomicUsize = AtomicUsize::new(0);

type Any = *const c_void;

#[repr(C)]
struct Commands {
    dispatch: usize,
    bound: Vec<u64>,
}

pub(crate) fn function(name: &str) -> Option<*const ()> {
    std::env::var_os("VKMEND_LIVE")?;
    Some(match name {
        "vkCreateShaderModule" | "vkCreateSamplerYcbcrConversion" => create as _,
        "vkCreateSampler" => create_sampler as _,
        "vkDestroySamplerYcbcrConversion" => destroy as _,
        "vkCreateDescriptorSetLayout" => create_set_layout as _,
        "vkCreatePipelineLayout" => create_layout as _,
        "vkDestroySampler" | "vkDestroyDescriptorSetLayout" => destroy as _,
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

/// Its own address, the object that it was made from or 0, and how often it was handed out.
type Object = [u64; 3];

fn count(object: u64) -> &'static AtomicU64 {
    unsafe { AtomicU64::from_ptr((object as *mut u64).add(2)) }
}

fn read(object: u64) {
    assert_eq!(unsafe { (*(object as *const Object))[0] }, object);
}

fn read_with_parts(object: u64) {
    if object != 0 {
        read(object);
        read_with_parts(unsafe { (*(object as *const Object))[1] });
    }
}

/// Reads what the buffer has bound, as a GPU would.
pub(super) fn execute(commands: vk::CommandBuffer) -> Vec<u64> {
    let bound = unsafe { &(*(commands.as_raw() as *const Commands)).bound };
    bound.iter().copied().inspect(|&object| read(object)).collect()
}

fn create_from(part: u64, out: &mut u64) -> vk::Result {
    let object = Box::leak(Box::new([0, part, 1]));
    *out = object.as_ptr() as u64;
    object[0] = *out;
    vk::Result::SUCCESS
}

extern "system" fn create(_: Any, _: Any, _: Any, out: &mut u64) -> vk::Result {
    create_from(0, out)
}

/// Every second one of a thread's is the one before again, as a driver may have it for equal samplers.
extern "system" fn create_sampler(
    _: Any,
    info: &vk::SamplerCreateInfo,
    _: Any,
    out: &mut u64,
) -> vk::Result {
    thread_local!(static EQUAL: Cell<Option<u64>> = const { Cell::new(None) });
    if let Some(equal) = EQUAL.take() {
        count(equal).fetch_add(1, Relaxed);
        *out = equal;
        return vk::Result::SUCCESS;
    }
    let chained = unsafe { *info.p_next.cast::<vk::SamplerYcbcrConversionInfo>() };
    let result = create_from(chained.conversion.as_raw(), out);
    EQUAL.set(Some(*out));
    result
}

extern "system" fn create_set_layout(
    _: Any,
    info: &vk::DescriptorSetLayoutCreateInfo,
    _: Any,
    out: &mut u64,
) -> vk::Result {
    create_from(unsafe { *(*info.p_bindings).p_immutable_samplers }.as_raw(), out)
}

extern "system" fn create_layout(
    _: Any,
    info: &vk::PipelineLayoutCreateInfo,
    _: Any,
    out: &mut u64,
) -> vk::Result {
    create_from(unsafe { *info.p_set_layouts }.as_raw(), out)
}

extern "system" fn destroy(_: Any, object: u64, _: Any) {
    read(object);
    if count(object).fetch_sub(1, AcqRel) == 1 {
        drop(unsafe { Box::from_raw(object as *mut Object) });
    }
}

extern "system" fn create_compute(
    _: Any,
    _: u64,
    _: u32,
    info: &vk::ComputePipelineCreateInfo,
    _: Any,
    out: &mut u64,
) -> vk::Result {
    BEGUN.fetch_add(1, Relaxed);
    std::thread::yield_now();
    super::until(|| PERMITS.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok());
    [info.layout.as_raw(), info.stage.module.as_raw()].into_iter().for_each(read_with_parts);
    assert_eq!(unsafe { std::ffi::CStr::from_ptr(info.stage.p_name) }, c"main");
    if REFUSES.load(Relaxed) {
        return vk::Result::ERROR_UNKNOWN;
    }
    create_from(0, out)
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
