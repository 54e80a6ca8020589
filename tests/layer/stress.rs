//! Many threads, devices and loads. `VKMEND_STRESS=full` gives the full size.

use std::thread;
use std::time::Duration;

use ash::vk;
use serde::{Deserialize, Serialize};
use vkmend_gpu::{Device, Instance};
use vkmend_host::record::{self, Detail};
use vkmend_testbed::{Driver, Run, Tools, guest, is_full, need, program};

use crate::spy::{self, Stack};
use crate::support::{faulty, inline, installed, log, module_info, sound, variant};

const THREADS: u32 = 16;

#[derive(Clone, Serialize, Deserialize)]
struct Load {
    /// One that is mended and one that is not.
    shaders: [Vec<u32>; 2],
    count: u32,
}

impl Load {
    fn new(tools: &Tools, small: u32, full: u32) -> Self {
        let count = if is_full() { full } else { small };
        Self { shaders: [faulty(tools, "comp"), sound(tools, "comp")], count }
    }

    /// A module and a pipeline, from a shader that no other `n` gives.
    fn create(&self, device: &Device, n: u32) {
        let code = variant(&self.shaders[n as usize % 2], n);
        let (module, mut info) = (device.module(&code).unwrap(), module_info(&code));
        let compute = vk::ShaderStageFlags::COMPUTE;
        let stage =
            if n.is_multiple_of(3) { inline(compute, &mut info) } else { module.stage(compute) };
        unsafe { device.create_compute(device.compute_info(stage), vk::PipelineCache::null()) }
            .unwrap();
    }
}

/// The bytes that are allocated.
pub(crate) fn heap() -> i64 {
    let heap = unsafe { libc::mallinfo2() };
    (heap.uordblks + heap.hblkhd) as i64
}

/// How many more bytes the heap holds after the whole of `0..count` than after its first fifth.
fn growth(count: u32, work: impl Fn(std::ops::Range<u32>)) -> i64 {
    let [warm, done] = [0..count / 5, count / 5..count].map(|part| {
        work(part);
        heap()
    });
    done - warm
}

guest! {
    fn churn(load: Load) -> i64 {
        let adapters = [(); 2].map(|()| Instance::new().unwrap().first_adapter().unwrap());
        let devices = [0, 0, 1, 1].map(|index| adapters[index].open().unwrap());
        growth(load.count, |numbers| {
            thread::scope(|scope| {
                let work = |thread: u32| {
                    // Devices and instances come and go while the other threads look theirs up.
                    drop(Device::first().unwrap());
                    for n in numbers.clone().filter(|n| n % THREADS == thread) {
                        load.create(&devices[(n / THREADS) as usize % devices.len()], n);
                    }
                };
                let threads: Vec<_> = (0..THREADS).map(|thread| scope.spawn(move || work(thread))).collect();
                // Unlike the end of the scope, this waits until the thread has freed its storage.
                threads.into_iter().for_each(|thread| thread.join().unwrap());
            });
        })
    }

    fn churn_over_the_spy(load: Load) {
        let shared = Stack::new();
        let work = |thread: u32| {
            for n in (thread..load.count).step_by(THREADS as usize) {
                let own = n.is_multiple_of(5).then(Stack::new);
                let stack = own.as_ref().unwrap_or(&shared);
                let code = variant(&load.shaders[n as usize % 2], n);
                let (mut module, mut ahead) = (module_info(&code), vk::PipelineRobustnessCreateInfoEXT::default());
                stack.module(&module);
                let stage = inline(vk::ShaderStageFlags::COMPUTE, &mut module).push_next(&mut ahead);
                let infos = [vk::ComputePipelineCreateInfo::default().stage(stage)];
                unsafe { stack.device.create_compute_pipelines(vk::PipelineCache::null(), &infos, None) }.unwrap();
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|thread| _ = scope.spawn(move || work(thread))));
    }

    fn reload(load: Load) -> i64 {
        growth(load.count, |numbers| numbers.for_each(|n| load.create(&Device::first().unwrap(), n)))
    }
}

fn measured(run: Run) -> Run {
    // RADV's own cache would grow, and glibc's counts as in use.
    let run = run.env("RADV_DEBUG", "nocache").env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    record::prepare(&run.home().join("record"), Detail::Compiling).unwrap();
    let limit = Duration::from_secs(if is_full() { 3600 } else { 120 });
    run.env("VKMEND_RECORD", "record").time_limit(limit)
}

/// On lavapipe: RADV on its shim crashes under this load, with or without the layer.
#[test]
fn threads_sharing_devices_keep_memory_flat() {
    let load = Load::new(&need!(Tools::find()), 1_000, 100_000);
    let run = measured(installed(need!(Driver::named("lavapipe-25.0")).bare()));
    let growth = run.guest(churn, load.clone()).unwrap();
    println!("{} modules and pipelines: the heap grew by {growth} bytes", load.count);
    assert!(growth < 16_384);

    // The log counts them, but keeps a name for each.
    let load = Load { count: 100, ..load };
    let outcome = run.env("VKMEND_LOG", "info").guest(churn, load.clone());
    let totals =
        log(&outcome).into_iter().filter_map(|line| line.split_once(" of ")?.1.split(' ').next());
    let seen: u32 = totals.map(|count| count.parse::<u32>().unwrap()).sum();
    assert_eq!(seen, load.count + load.count.div_ceil(3));
}

#[test]
fn loading_and_unloading_leaks_no_more_than_without_the_layer() {
    let (load, driver) =
        (Load::new(&need!(Tools::find()), 20, 1_000), need!(Driver::named("radv-25.0")));
    let [bare, layered] = [driver.bare(), installed(driver.bare())]
        .map(|run| measured(run).guest(reload, load.clone()).unwrap());
    println!(
        "{} loads: the heap grew by {layered} bytes, and by {bare} without the layer",
        load.count
    );
    assert!(layered - bare < 1_024);
}

/// Over the spy, so that whatever valgrind finds is ours.
#[test]
fn valgrind_finds_nothing() {
    let valgrind = need!(program("valgrind"));
    let load = Load::new(&need!(Tools::find()), 64, 4_000);
    let run = measured(spy::run()).env("VKMEND_DUMP", "dump").env("VKMEND_LOG", "info");
    let options =
        ["-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=definite"];
    let mut line = run.guest_line(churn_over_the_spy, load);
    // After `env` and its two variables.
    line.splice(3..3, [valgrind.into()].into_iter().chain(options.map(Into::into)));
    assert!(run.command(line).assert_success().stderr.contains("bitops"));
}
