//! The crash record, as a process leaves it.

use std::ffi::c_void;
use std::sync::Barrier;
use std::{ptr, thread};

use ash::{ext, vk};
use vkmend_formats::ShaderId;
use vkmend_formats::record::Process;
use vkmend_gpu::{Device, Instance};
use vkmend_host::dump;
use vkmend_host::record::{self, Detail};
use vkmend_passes::Pass;
use vkmend_testbed::{Driver, Run, Tools, guest, need};

use crate::entry_points::SHADER_OBJECT;
use crate::support::{create_modules, faulty, inline, installed, module_info, sound, variant};

fn recording(driver: &Driver, detail: Detail) -> Run {
    let run = installed(driver.bare()).env("VKMEND_RECORD", "record");
    record::prepare(&run.home().join("record"), detail).unwrap();
    run
}

fn processes(run: &Run) -> Vec<Process> {
    record::read(&run.home().join("record")).unwrap()
}

/// Holds its caller inside the driver.
extern "system" fn allocate_never(
    everyone: *mut c_void,
    _: usize,
    _: usize,
    _: vk::SystemAllocationScope,
) -> *mut c_void {
    unsafe { &*everyone.cast::<Barrier>() }.wait();
    loop {
        thread::park();
    }
}

guest! {
    fn compile_each(shaders: Vec<Vec<u32>>) {
        let device = Device::first().unwrap();
        let modules: Vec<_> = shaders.iter().map(|code| device.module(code).unwrap()).collect();
        for module in &modules {
            let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE));
            unsafe { device.create_compute(info, vk::PipelineCache::null()) }.unwrap();
        }
    }

    /// Is killed with a thread inside each kind of call.
    fn die_compiling([module, first, second, object]: [Vec<u32>; 4]) {
        let device = Instance::new().unwrap().first_adapter().unwrap().open_with(&[SHADER_OBJECT]).unwrap();
        let everyone = Barrier::new(4);
        let stuck = || vk::AllocationCallbacks::default()
            .user_data(ptr::from_ref(&everyone).cast_mut().cast())
            .pfn_allocation(Some(allocate_never));
        thread::scope(|scope| unsafe {
            scope.spawn(|| device.raw().create_shader_module(&module_info(&module), Some(&stuck())));
            scope.spawn(|| {
                let (first, mut second) = (device.module(&first).unwrap(), module_info(&second));
                let compute = vk::ShaderStageFlags::COMPUTE;
                let infos = [first.stage(compute), inline(compute, &mut second)].map(|it| device.compute_info(it));
                device.raw().create_compute_pipelines(vk::PipelineCache::null(), &infos, Some(&stuck()))
            });
            scope.spawn(|| {
                let info = vk::ShaderCreateInfoEXT::default()
                    .stage(vk::ShaderStageFlags::COMPUTE)
                    .code_type(vk::ShaderCodeTypeEXT::SPIRV)
                    .code(bytemuck::cast_slice(&object));
                let functions = ext::shader_object::Device::new(device.raw_instance(), device.raw());
                functions.create_shaders(&[info], Some(&stuck()))
            });
            everyone.wait();
            libc::raise(libc::SIGKILL);
        });
    }
}

#[test]
fn the_shader_that_crashes_the_driver_is_recorded_and_dumped() {
    let tools = need!(Tools::find());
    let cases = Pass::named("carry").unwrap().cases();
    let wide_multiply = cases.iter().find(|case| case.name.contains("UMulExtended")).unwrap();
    let (culprit, innocent) = (wide_multiply.shader(1, 3), sound(&tools, "comp"));
    let mut shaders: Vec<_> = (0..20).map(|n| variant(&innocent, n)).collect();
    shaders[13] = culprit.clone();

    let run =
        recording(&need!(Driver::named("radv-20.3")), Detail::Compiling).env("VKMEND_DUMP", "dump");
    let outcome = run.clone().passes("none").guest(compile_each, shaders.clone());
    assert!(outcome.crashed(), "{outcome}");
    let [process] = &processes(&run)[..] else { panic!("one process ran") };
    let id = ShaderId::of(&culprit);
    assert_eq!(Vec::from_iter(process.calls.iter().map(|it| &it.shaders)), [&[id]]);
    assert!(!process.running && !process.exited && process.shaders.is_empty());
    assert_eq!(process.devices[0].driver.to_string(), "radv 20.3.5");
    assert!(dump::original(&run.home().join("dump"), id).exists());

    run.guest(compile_each, shaders).unwrap();
    let finished = processes(&run).into_iter().filter(|it| it.exited && it.calls.is_empty());
    assert_eq!(finished.count(), 1);
}

#[test]
fn a_killed_process_leaves_every_threads_call() {
    let code = faulty(&need!(Tools::find()), "comp");
    let shaders = [0, 1, 2, 3].map(|n| variant(&code, n));
    let ids = shaders.each_ref().map(|code| ShaderId::of(code));
    let run = recording(&need!(Driver::named("radv-25.0")), Detail::Compiling);
    let outcome = run.guest(die_compiling, shaders);
    assert!(outcome.crashed(), "{outcome}");
    let calls = Vec::from_iter(processes(&run).remove(0).calls.into_iter().map(|it| it.shaders));
    assert_eq!(calls.len(), 3);
    for shaders in [&ids[..1], &ids[1..3], &ids[3..]] {
        assert!(calls.contains(&shaders.to_vec()), "{calls:?}");
    }
}

#[test]
fn for_bisecting_every_shader_is_listed() {
    let tools = need!(Tools::find());
    let shaders = vec![faulty(&tools, "comp"), sound(&tools, "comp")];
    let run = recording(&need!(Driver::named("radv-25.0")), Detail::EveryShader);
    run.clone().env("DISABLE_VKMEND", "1").guest(create_modules, shaders.clone()).unwrap();
    assert_eq!(processes(&run), []);

    run.guest(create_modules, shaders.clone()).unwrap();
    let expected = shaders.iter().map(|code| ShaderId::of(code)).collect();
    assert_eq!(processes(&run)[0].shaders, expected);
}
