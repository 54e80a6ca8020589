//! Plays the loader above the built library, and a driver beneath it that notes what it is given.
//!
//! It stands in where no real driver can tell: which pointer arrived, a deferred operation, an NV
//! extension, a damaged module.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::{env, ptr, slice};

use ash::vk::{self, Handle};
use libloading::Library;
use vkmend_testbed::Run;

use crate::support::install;

const LIBRARY: &str = "SPY_LIBRARY";

/// A run whose guests can use [`Stack::new`].
pub(crate) fn run() -> Run {
    let run = Run::new();
    let library = install(&run);
    run.env(LIBRARY, library)
}

/// A shader as it reached the driver.
#[derive(Debug)]
pub(crate) struct Received {
    pub code: Vec<u32>,
    pub address: *const u32,
    /// The structs in its stage's chain, with their addresses.
    pub chain: Vec<(vk::StructureType, *const c_void)>,
}

thread_local! {
    static RECEIVED: RefCell<Vec<Received>> = const { RefCell::new(Vec::new()) };
    /// What the driver answers when asked to create something from shaders.
    pub(crate) static ANSWER: Cell<vk::Result> = const { Cell::new(vk::Result::SUCCESS) };
    /// The array of create infos that it was last given.
    pub(crate) static INFOS: Cell<*const c_void> = const { Cell::new(ptr::null()) };
}

/// The shaders since the last call.
pub(crate) fn received() -> Vec<Received> {
    RECEIVED.take()
}

#[repr(C)]
pub(crate) struct Negotiation {
    s_type: u32,
    p_next: usize,
    pub version: u32,
    pub instance: Option<vk::PFN_vkGetInstanceProcAddr>,
    pub device: Option<vk::PFN_vkGetDeviceProcAddr>,
    pub physical_device: Option<vk::PFN_vkGetInstanceProcAddr>,
}

pub(crate) fn open() -> Library {
    unsafe { Library::new(env::var_os(LIBRARY).unwrap()) }.unwrap()
}

pub(crate) fn negotiate(library: &Library, version: u32) -> Result<Negotiation, vk::Result> {
    type Negotiate = unsafe extern "system" fn(&mut Negotiation) -> vk::Result;
    let mut offer = Negotiation {
        s_type: 1,
        p_next: 0,
        version,
        instance: None,
        device: None,
        physical_device: None,
    };
    let function = unsafe { library.get::<Negotiate>(b"vkNegotiateLoaderLayerInterfaceVersion") };
    unsafe { function.unwrap()(&mut offer) }.result_with_success(offer)
}

/// `VkLayerInstanceCreateInfo` or `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LinkInfo {
    s_type: vk::StructureType,
    p_next: usize,
    function: u32,
    link: Cell<*const [*const c_void; 3]>,
}

/// Calls `create` with the chain that a loader would build, and checks that the link was advanced.
fn linked<T>(
    s_type: vk::StructureType,
    get_proc_addr: *const c_void,
    create: impl FnOnce(*const c_void) -> T,
) -> T {
    let link = [ptr::null(), get_instance_proc_addr as _, get_proc_addr];
    let info = LinkInfo { s_type, p_next: 0, function: 0, link: Cell::new(&link) };
    let created = create((&raw const info).cast());
    assert!(info.link.get().is_null());
    created
}

/// An instance and a device, made through the layer.
pub(crate) struct Stack {
    pub layer: Negotiation,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    _library: Library,
}

impl Stack {
    pub(crate) fn new() -> Self {
        use vk::StructureType as Tag;
        let library = open();
        let layer = negotiate(&library, 2).unwrap();
        let get_instance_proc_addr = layer.instance.unwrap();
        let entry = unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) };
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let next = self::get_instance_proc_addr as _;
        let instance = linked(Tag::LOADER_INSTANCE_CREATE_INFO, next, |p_next| {
            let info = vk::InstanceCreateInfo { p_next, ..Default::default() };
            unsafe { entry.create_instance(&info.application_info(&application), None) }.unwrap()
        });
        // The second word of the instance, which repeats its dispatch pointer.
        let physical =
            vk::PhysicalDevice::from_raw(instance.handle().as_raw() + size_of::<usize>() as u64);
        let device = linked(Tag::LOADER_DEVICE_CREATE_INFO, get_device_proc_addr as _, |p_next| {
            let info = vk::DeviceCreateInfo { p_next, ..Default::default() };
            unsafe { instance.create_device(physical, &info, None) }.unwrap()
        });
        Self { layer, instance, physical, device, _library: library }
    }

    pub(crate) fn module(&self, info: &vk::ShaderModuleCreateInfo) -> Received {
        unsafe { self.device.create_shader_module(info, None) }.unwrap();
        received().remove(0)
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

pub(crate) unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap();
    let function: *const () = match name {
        _ if let Some(function) = crate::live::stand_in::function(name) => function,
        "vkCreateInstance" => create_instance as _,
        _ if instance.is_null() => ptr::null(),
        "vkCreateDevice" => create_device as _,
        "vkDestroyInstance" | "vkDestroyDevice" => destroy as _,
        "vkEnumerateDeviceExtensionProperties" => enumerate_extensions as _,
        "vkGetPhysicalDeviceProperties" => get_properties::<0> as _,
        "vkGetPhysicalDeviceProperties2" => get_properties::<1> as _,
        "vkGetPhysicalDeviceProperties2KHR" => get_properties::<2> as _,
        "vkGetDeviceProcAddr" => get_device_proc_addr as _,
        "vkCreateShaderModule" => create_module as _,
        "vkCreateComputePipelines" => create_compute as _,
        "vkCreateGraphicsPipelines" => create_graphics as _,
        "vkCreateRayTracingPipelinesKHR" => create_ray_tracing as _,
        "vkCreateRayTracingPipelinesNV" => create_ray_tracing_nv as _,
        "vkCmdDraw" | "vkQueueSubmit" => never_called as _,
        _ => ptr::null(),
    };
    unsafe { transmute(function) }
}

unsafe extern "system" fn get_device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    unsafe { get_instance_proc_addr(vk::Instance::from_raw(device.as_raw()), name) }
}

type Any = *const c_void;
type Object = [usize; 2];

extern "system" fn never_called() {}

/// The object's own address serves as its dispatch pointer.
extern "system" fn create_instance(_: Any, _: Any, out: &mut *mut Object) -> vk::Result {
    *out = Box::into_raw(Box::default());
    unsafe { **out = [*out as usize; 2] };
    vk::Result::SUCCESS
}

extern "system" fn create_device(_: Any, info: Any, _: Any, out: &mut *mut Object) -> vk::Result {
    create_instance(info, ptr::null(), out)
}

extern "system" fn destroy(_: Option<Box<Object>>, _: Any) {}

extern "system" fn enumerate_extensions(_: Any, _: Any, count: &mut u32, _: Any) -> vk::Result {
    *count = 0;
    vk::Result::SUCCESS
}

/// Each alias gives its own number as the vendor.
extern "system" fn get_properties<const ALIAS: u32>(
    _: Any,
    out: *mut vk::PhysicalDeviceProperties2,
) {
    if ALIAS != 0 {
        unsafe { (*out).properties.vendor_id = ALIAS };
    }
}

fn note_code(info: &vk::ShaderModuleCreateInfo, chain: Vec<(vk::StructureType, Any)>) {
    let code = (0..info.code_size / 4).map(|at| unsafe { info.p_code.add(at).read_unaligned() });
    let received = Received { code: code.collect(), address: info.p_code, chain };
    RECEIVED.with_borrow_mut(|all| all.push(received));
}

fn links(mut next: Any) -> Vec<(vk::StructureType, Any)> {
    let mut chain = Vec::new();
    while let Some(header) = unsafe { next.cast::<vk::BaseInStructure>().as_ref() } {
        chain.push((header.s_type, next));
        next = header.p_next.cast();
    }
    chain
}

fn find<'a, T: vk::TaggedStructure>(head: Any) -> Option<&'a T> {
    let (_, found) = links(head).into_iter().find(|(tag, _)| *tag == T::STRUCTURE_TYPE)?;
    Some(unsafe { &*found.cast() })
}

fn note_stages(first: *const vk::PipelineShaderStageCreateInfo, count: u32) {
    for stage in (0..count as usize).map(|index| unsafe { &*first.add(index) }) {
        find(stage.p_next).inspect(|code| note_code(code, links(stage.p_next)));
    }
}

fn note_each<T>(infos: *const T, count: u32, note: impl Fn(&T)) -> vk::Result {
    INFOS.set(infos.cast());
    unsafe { slice::from_raw_parts(infos, count as usize) }.iter().for_each(note);
    ANSWER.get()
}

extern "system" fn create_module(
    _: Any,
    info: &vk::ShaderModuleCreateInfo,
    _: Any,
    out: &mut u64,
) -> vk::Result {
    *out = 1;
    note_each(info, 1, |info| note_code(info, links(info.p_next)))
}

extern "system" fn create_compute(
    _: Any,
    _: u64,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: Any,
    out: *mut u64,
) -> vk::Result {
    unsafe { out.write_bytes(1, count as usize) };
    note_each(infos, count, |info| note_stages(&info.stage, 1))
}

extern "system" fn create_graphics(
    _: Any,
    _: u64,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    _: Any,
    _: Any,
) -> vk::Result {
    note_each(infos, count, |info| {
        if !info.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR) {
            note_stages(info.p_stages, info.stage_count);
        }
        if let Some(it) = find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV>(info.p_next) {
            let groups = unsafe { slice::from_raw_parts(it.p_groups, it.group_count as usize) };
            groups.iter().for_each(|group| note_stages(group.p_stages, group.stage_count));
        }
    })
}

extern "system" fn create_ray_tracing_nv(
    _: Any,
    _: u64,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoNV,
    _: Any,
    _: Any,
) -> vk::Result {
    note_each(infos, count, |info| note_stages(info.p_stages, info.stage_count))
}

/// Defers whenever it may.
extern "system" fn create_ray_tracing(
    _: Any,
    deferred: u64,
    _: u64,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    _: Any,
    _: Any,
) -> vk::Result {
    let answer = note_each(infos, count, |info| note_stages(info.p_stages, info.stage_count));
    if deferred == 0 { answer } else { vk::Result::OPERATION_DEFERRED_KHR }
}
