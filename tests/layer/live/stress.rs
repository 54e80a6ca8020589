//! Swaps while eight threads record, create and destroy. `VKMEND_STRESS=full` makes 1,000 of each.

use std::ffi::CString;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, Handle};
use vkmend_testbed::{guest, is_full, need, program};

use super::*;
use crate::routes::{self, Made, Route};
use crate::spy::{self, Stack};
use crate::stress::heap;

const THREADS: usize = 8;

/// Runs `work` over and over on each thread, until the client has made that many more swaps. Every
/// other change comes before the last one is through.
fn swap_during(swaps: usize, shaders: &Shaders, work: impl Fn(usize) + Sync) {
    let (is_done, mut client) = (AtomicBool::new(false), connect());
    let both = [&shaders.compute[..], &shaders.fragment];
    thread::scope(|scope| {
        let (work, is_done) = (&work, &is_done);
        let threads = Vec::from_iter((0..THREADS).map(|index| {
            scope.spawn(move || {
                while !is_done.load(Relaxed) {
                    work(index);
                }
            })
        }));
        let (mut made, mut turn) = (0, 0);
        while made < swaps && !threads.iter().any(|thread| thread.is_finished()) {
            turn += 1;
            let shaders = both.map(|code| ShaderId::of(code).into()).into();
            client.set(vec![Override { shaders, effect: Effect::Hide }]).unwrap();
            let passes = format!("cap-loops={}", 100 + turn % 3);
            made += usize::from(apply(&mut client, Effect::Passes(passes), &both).swapped > 0);
        }
        is_done.store(true, Relaxed);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
    client.set(Vec::new()).unwrap();
    rebuilt(&mut client);
}

struct Program {
    stack: Stack,
    code: Vec<u32>,
}

impl Program {
    /// All that it was made from is gone when this returns.
    fn pipeline(&self) -> vk::Pipeline {
        let (device, name) = (&self.stack.device, CString::from(c"main"));
        unsafe {
            let conversion =
                device.create_sampler_ycbcr_conversion(&Default::default(), None).unwrap();
            let mut chained = vk::SamplerYcbcrConversionInfo::default().conversion(conversion);
            let info = vk::SamplerCreateInfo::default().push_next(&mut chained);
            let [equal, samplers] = [(); 2].map(|()| [device.create_sampler(&info, None).unwrap()]);
            device.destroy_sampler(equal[0], None);
            let bindings =
                [vk::DescriptorSetLayoutBinding::default().immutable_samplers(&samplers)];
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&info, None).unwrap()];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let layout = device.create_pipeline_layout(&info, None).unwrap();
            let info = vk::ShaderModuleCreateInfo::default().code(&self.code);
            let module = device.create_shader_module(&info, None).unwrap();
            let stage = vk::PipelineShaderStageCreateInfo::default().module(module).name(&name);
            let stage = stage.stage(vk::ShaderStageFlags::COMPUTE);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            device.destroy_shader_module(module, None);
            device.destroy_pipeline_layout(layout, None);
            device.destroy_descriptor_set_layout(sets[0], None);
            device.destroy_sampler(samplers[0], None);
            device.destroy_sampler_ycbcr_conversion(conversion, None);
            made.unwrap()[0]
        }
    }

    /// What the driver runs in their place, a while after they were bound.
    fn run(&self, pipelines: &[vk::Pipeline], wait: Duration) -> Vec<u64> {
        let device = &self.stack.device;
        let info = vk::CommandBufferAllocateInfo::default().command_buffer_count(1);
        unsafe {
            let commands = device.allocate_command_buffers(&info).unwrap()[0];
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            for &pipeline in pipelines {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            }
            device.end_command_buffer(commands).unwrap();
            thread::sleep(wait);
            let bound = stand_in::execute(commands);
            device.free_command_buffers(info.command_pool, &[commands]);
            bound
        }
    }
}

/// How much more the heap holds after all the swaps than after their first fifth.
fn growth(swaps: usize, swap: impl Fn(usize)) -> i64 {
    let [warm, done] = [swaps / 5, swaps - swaps / 5].map(|part| {
        swap(part);
        // What was swapped out goes within a tenth of a second.
        thread::sleep(Duration::from_millis(500));
        heap()
    });
    done - warm
}

guest! {
    fn swap_on_the_driver((shaders, swaps): (Shaders, usize)) -> i64 {
        let device = routes::open();
        let shared = Route::ALL.map(|route| Made::new(&device, route, &shaders, 10));
        growth(swaps, |swaps| swap_during(swaps, &shaders, |_| {
            let index = fastrand::usize(..shared.len());
            let own = Made::new(&device, Route::ALL[index], &shaders, 10);
            let made = if fastrand::bool() { &own } else { &shared[index] };
            assert!([0, 10].contains(&made.run().0));
        }))
    }

    fn swap_on_the_stand_in((shaders, swaps): (Shaders, usize)) -> i64 {
        let program = Program { stack: Stack::new(), code: shaders.compute.clone() };
        let destroy = |pipeline| unsafe { program.stack.device.destroy_pipeline(pipeline, None) };
        let shared = program.pipeline();
        let growth = growth(swaps, |swaps| swap_during(swaps, &shaders, |thread| {
            let own = program.pipeline();
            program.run(&[shared, own], Duration::from_millis(1 << thread));
            destroy(own);
        }));
        destroy(shared);
        growth
    }

    fn rebuild_slowly(code: Vec<u32>) {
        /// As many as there can be builders.
        const FIRST: usize = 4;
        let program = Program { stack: Stack::new(), code };
        let (all, mut client) = (Vec::from_iter((0..100).map(|_| program.pipeline())), connect());
        let (in_use, idle) = all.split_at(FIRST);
        let run = || program.run(in_use, Duration::ZERO);
        let own = run();

        stand_in::PERMITS.store(0, Relaxed);
        stand_in::BEGUN.store(0, Relaxed);
        let shaders = vec![ShaderId::of(&program.code).into()];
        client.set(vec![Override { shaders, effect: Effect::Hide }]).unwrap();
        until(|| stand_in::BEGUN.load(Relaxed) > 0);
        assert_eq!(run(), own);

        // A builder that is done early goes on to an idle one, and takes a permit for that too.
        let mut permitted = 0;
        while client.progress().unwrap().waiting_in_use > 0 {
            stand_in::PERMITS.store(1, Relaxed);
            until(|| stand_in::PERMITS.load(Relaxed) == 0);
            permitted += 1;
        }
        assert!(permitted < 50 && run().iter().all(|it| !own.contains(it)), "{permitted}");

        // Some are in the driver's compiler now.
        idle.iter().for_each(|&it| unsafe { program.stack.device.destroy_pipeline(it, None) });
        stand_in::PERMITS.store(usize::MAX, Relaxed);
        assert_eq!(rebuilt(&mut client).swapped, FIRST);
    }

    fn come_into_use(code: Vec<u32>) {
        let program = Program { stack: Stack::new(), code };
        let (all, mut client) = (Vec::from_iter((0..8).map(|_| program.pipeline())), connect());
        stand_in::PERMITS.store(0, Relaxed);
        stand_in::BEGUN.store(0, Relaxed);
        let shaders = vec![ShaderId::of(&program.code).into()];
        client.set(vec![Override { shaders, effect: Effect::Hide }]).unwrap();
        until(|| stand_in::BEGUN.load(Relaxed) > 0);
        assert_eq!(client.progress().unwrap().waiting_in_use, 0);

        // With two or three cores, the second builder has found nothing for it and sleeps.
        thread::sleep(Duration::from_millis(200));
        program.run(&all, Duration::ZERO);
        let builders = thread::available_parallelism().map_or(1, usize::from).min(2);
        until(|| stand_in::BEGUN.load(Relaxed) >= builders);
        stand_in::PERMITS.store(usize::MAX, Relaxed);
        assert_eq!(rebuilt(&mut client).swapped, all.len());
    }

    fn fail_to_compile(code: Vec<u32>) -> String {
        let program = Program { stack: Stack::new(), code };
        let (pipeline, mut client) = (program.pipeline(), connect());
        let run = || program.run(&[pipeline], Duration::ZERO);
        apply(&mut client, Effect::Hide, &[&program.code]);
        let hidden = run();
        stand_in::REFUSES.store(true, Relaxed);
        let mut failed = apply(&mut client, Effect::Passes("cap-loops=4".into()), &[&program.code]);
        assert!(run() == hidden && hidden != [pipeline.as_raw()]);
        apply(&mut client, Effect::Hide, &[]);
        assert_eq!(run(), [pipeline.as_raw()]);
        failed.problems.remove(0).text
    }
}

fn over_the_stand_in() -> Run {
    spy::run().env("VKMEND_LIVE", "1").env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
}

#[test]
fn swaps_give_no_validation_error() {
    let (swaps, limit) = if is_full() { (1_000, 3600) } else { (10, 300) };
    let run = live(&need!(Driver::named("lavapipe-26.2"))).time_limit(Duration::from_secs(limit));
    let growth = run.guest(swap_on_the_driver, (counting(&need!(Tools::find())), swaps)).unwrap();
    println!("{swaps} swaps on lavapipe: the heap grew by {growth} bytes");
}

#[test]
fn swaps_keep_memory_flat() {
    let (shaders, swaps) = (counting(&need!(Tools::find())), if is_full() { 1_000 } else { 200 });
    let growth = over_the_stand_in().guest(swap_on_the_stand_in, (shaders, swaps)).unwrap();
    println!("{swaps} swaps on the stand-in: the heap grew by {growth} bytes");
    assert!(growth < 12_288, "{growth}");
}

#[test]
fn valgrind_finds_nothing_in_swaps() {
    let valgrind = need!(program("valgrind"));
    let (run, swaps) = (over_the_stand_in(), if is_full() { 1_000 } else { 10 });
    let options = ["-q", "--error-exitcode=9", "--fair-sched=yes", "--leak-check=full"];
    let options = options.into_iter().chain(["--errors-for-leak-kinds=definite"]);
    let mut line = run.guest_line(swap_on_the_stand_in, (counting(&need!(Tools::find())), swaps));
    // After `env` and its two variables.
    line.splice(3..3, [valgrind.into()].into_iter().chain(options.map(Into::into)));
    run.time_limit(Duration::from_secs(3600)).command(line).assert_success();
}

#[test]
fn a_failed_compile_keeps_the_last_good_version() {
    let code = counting(&need!(Tools::find())).compute;
    let problem = over_the_stand_in().guest(fail_to_compile, code).unwrap();
    assert!(
        problem.ends_with("stays as it was: the driver answered VK_ERROR_UNKNOWN"),
        "{problem}"
    );
}

#[test]
fn those_in_use_come_first_and_neither_a_frame_nor_a_destroy_waits_for_the_compiler() {
    over_the_stand_in().guest(rebuild_slowly, counting(&need!(Tools::find())).compute).unwrap();
}

#[test]
fn one_that_comes_into_use_does_not_wait_for_the_compile_of_an_idle_one() {
    over_the_stand_in().guest(come_into_use, counting(&need!(Tools::find())).compute).unwrap();
}
