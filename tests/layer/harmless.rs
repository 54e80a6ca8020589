//! Programs that run bare however roughly they treat their threads and files, and so must here.

use std::ffi::{c_int, c_void};
use std::os::fd::IntoRawFd;
use std::{fs, mem, ptr};

use ash::vk;
use vkmend_gpu::Device;
use vkmend_host::record::{self, Detail};
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::support::{faulty, inline, installed, log, module_info, variant};

/// What a thread calls. Its own frames have nothing to drop, like those of a C program.
struct Doomed<'a> {
    device: vk::Device,
    functions: &'a ash::DeviceFnV1_0,
    module: *const vk::ShaderModuleCreateInfo<'a>,
    /// Null if the module is to be created.
    pipeline: *const vk::ComputePipelineCreateInfo<'a>,
    allocator: *const vk::AllocationCallbacks<'a>,
}

extern "C" fn call_the_driver(doomed: *mut c_void) -> *mut c_void {
    unsafe {
        let Doomed { device, functions, module, pipeline, allocator } = *(doomed as *const Doomed);
        let mut made = 0_u64;
        let out = &raw mut made;
        let _ = if pipeline as usize == 0 {
            (functions.create_shader_module)(device, module, allocator, out as _)
        } else {
            (functions.create_compute_pipelines)(device, NO_CACHE, 1, pipeline, allocator, out as _)
        };
    }
    doomed
}

const NO_CACHE: vk::PipelineCache = vk::PipelineCache::null();

extern "system" fn allocate_and_quit(
    user: *mut c_void,
    _: usize,
    _: usize,
    _: vk::SystemAllocationScope,
) -> *mut c_void {
    unsafe { libc::raise(libc::SIGQUIT) };
    user
}

/// As Wine's handler does.
extern "C" fn end_thread(_: c_int) {
    unsafe { libc::pthread_exit(NOTHING) }
}

const NOTHING: *mut c_void = ptr::null_mut();

guest! {
    fn end_threads_inside_the_driver(code: Vec<u32>) {
        let device = Device::first().unwrap();
        let (module, mut inlined) = (module_info(&code), module_info(&code));
        let pipeline = device.compute_info(inline(vk::ShaderStageFlags::COMPUTE, &mut inlined));
        let allocator = &vk::AllocationCallbacks::default().pfn_allocation(Some(allocate_and_quit));
        for pipeline in [ptr::null(), &raw const pipeline] {
            let (device, functions) = (device.raw().handle(), device.raw().fp_v1_0());
            let mut doomed = Doomed { device, functions, module: &module, pipeline, allocator };
            let (mut thread, mut returned) = (0, NOTHING);
            unsafe {
                libc::signal(libc::SIGQUIT, end_thread as *const () as usize);
                libc::pthread_create(&mut thread, ptr::null(), call_the_driver, (&raw mut doomed).cast());
                libc::pthread_join(thread, &mut returned);
            }
            assert!(returned.is_null(), "the thread outlived its call");
        }
        device.compute_pipeline(&code).unwrap();
    }

    /// Opens its save file before or after it starts Vulkan, and then complains.
    fn save_with_standard_error_closed(opens_first: bool) {
        unsafe { libc::close(libc::STDERR_FILENO) };
        let first = opens_first.then(|| fs::File::create("save").unwrap().into_raw_fd());
        let device = Device::first().unwrap();
        let save = first.unwrap_or_else(|| unsafe { libc::creat(c"save".as_ptr(), 0o600) });
        unsafe { libc::write(save, c"saved".as_ptr().cast(), 5) };
        if !opens_first {
            unsafe { libc::write(libc::STDERR_FILENO, c"oops".as_ptr().cast(), 4) };
        }
        drop(device);
    }

    fn compile_and_destroy_nothing(shaders: Vec<Vec<u32>>) {
        let device = Device::first().unwrap();
        shaders.iter().for_each(|code| mem::forget(device.compute_pipeline(code).unwrap()));
        mem::forget(device);
    }

    fn compile_within((most_bytes, shaders): (u64, Vec<Vec<u32>>)) {
        let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
        unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit(most_bytes)) };
        let device = Device::first().unwrap();
        shaders.iter().for_each(|code| drop(device.compute_pipeline(code).unwrap()));
        unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit(libc::RLIM_INFINITY)) };
    }
}

#[test]
fn a_thread_may_end_inside_the_driver() {
    let code = faulty(&need!(Tools::find()), "comp");
    for driver in need!(Driver::each(&["radv-22.3", "radv-25.0"])) {
        for store in ["", "store"] {
            let run = installed(driver.bare()).env("VKMEND_CODE", store);
            let folder = run.home().join("record");
            record::prepare(&folder, Detail::EveryShader).unwrap();
            let run = run.env("VKMEND_RECORD", &folder).env("VKMEND_DUMP", "dump");
            run.guest(end_threads_inside_the_driver, code.clone()).unwrap();
            assert_eq!(record::read(&folder).unwrap()[0].calls, []);
        }
    }
}

#[test]
fn with_standard_error_closed_no_file_takes_its_place() {
    let run = installed(need!(Driver::named("radv-22.3")).bare()).env("VKMEND_LOG", "info");
    for (opens_first, dump) in [(false, ""), (false, "dump"), (true, "dump")] {
        let run = run.clone().env("VKMEND_DUMP", dump);
        run.guest(save_with_standard_error_closed, opens_first).unwrap();
        assert_eq!(fs::read_to_string(run.home().join("save")).unwrap(), "saved");
    }
    assert_eq!(fs::read_to_string(run.home().join("dump/index.jsonl")).unwrap(), "");
}

#[test]
fn a_limit_on_file_size_fails_the_layers_writes_and_no_more() {
    let code = faulty(&need!(Tools::find()), "comp");
    let shaders: Vec<_> = (0..20).map(|n| variant(&code, n)).collect();
    let run = installed(need!(Driver::named("radv-22.3")).bare()).env("VKMEND_LOG", "info");
    record::prepare(&run.home().join("record"), Detail::Compiling).unwrap();
    let outputs = [("RECORD", "record"), ("DUMP", "dump"), ("CODE", "store"), ("LOG_FILE", "log")];
    let run = outputs.iter().fold(run, |run, (name, path)| run.env(format!("VKMEND_{name}"), path));
    run.guest(compile_within, (700, shaders)).unwrap();
    let log = fs::read_to_string(run.home().join("log")).unwrap();
    assert!(log.contains("VKMEND_RECORD: cannot use") && log.contains("too large"), "{log}");
}

#[test]
fn the_totals_come_at_exit_if_the_device_is_never_destroyed() {
    let code = faulty(&need!(Tools::find()), "comp");
    let run = installed(need!(Driver::named("radv-25.0")).bare()).env("VKMEND_LOG", "info");
    let outcome = run.env("VKMEND_CODE", "store").guest(compile_and_destroy_nothing, vec![code]);
    for total in ["changed 1 of 1 shaders in total", "0 hits, 1 misses, 0 refusals, 1 recorded"] {
        assert_eq!(log(&outcome).iter().filter(|it| it.ends_with(total)).count(), 1, "{outcome}");
    }
}
