//! What the layer adds to RADV 25's own calls. Needs `scripts/setup` and `scripts/corpus`.
//!
//! Each measurement has two instances in one process, one with the layer and one without. They take
//! turns, and the fastest of many rounds counts. A dump is timed once.

use std::ffi::CString;
use std::fs;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use vkmend_gpu::{Device, Instance, InstanceOptions, vk};
use vkmend_host::record::{self, Detail};
use vkmend_passes::{PassSet, mend};
use vkmend_testbed::{Driver, LAYER, Run, guest, need, read_spirv};

const SHADERS_TO_DUMP: u32 = 10_000;

/// Without the layer, and with it.
fn devices() -> [Device; 2] {
    let layer = CString::new(LAYER).expect("the name has no NUL");
    [&[][..], &[&*layer]].map(|layers| {
        let instance = Instance::with(InstanceOptions { layers, ..Default::default() });
        instance.and_then(|it| it.first_adapter()?.open()).expect("RADV starts")
    })
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// For each of two contestants, the sum of each step's fastest time. Steps are short, so that most
/// escape interruption; a round takes them in order, so that none finds its data in the cache.
fn fastest<T>(
    rounds: usize,
    contestants: &[T; 2],
    steps: usize,
    untimed: impl Fn(usize),
    step: impl Fn(&T, usize),
) -> [Duration; 2] {
    let mut best = [0, 1].map(|_| vec![Duration::MAX; steps]);
    for _ in 0..rounds {
        for (contestant, best) in contestants.iter().zip(&mut best) {
            for (index, best) in best.iter_mut().enumerate() {
                untimed(index);
                *best = time(|| step(contestant, index)).min(*best);
            }
        }
    }
    best.map(|times| times.iter().sum())
}

guest! {
    /// `just_read` puts each module in the CPU's cache first, as loading or translating it would.
    fn create_modules((paths, just_read): (Vec<PathBuf>, bool)) -> [Duration; 2] {
        let modules: Vec<_> = paths.iter().map(read_spirv).collect();
        let read = |index: usize| {
            black_box(just_read.then(|| modules[index].iter().max()));
        };
        fastest(25, &devices(), modules.len(), read, |device, index| {
            device.module(&modules[index]).expect("RADV takes any code");
        })
    }

    /// The time of one pipeline that RADV declines to compile, so that its compiler adds no noise.
    fn ask_for_pipelines(code: Vec<u32>) -> [Duration; 2] {
        const CALLS: u32 = 100;
        let devices = devices();
        let sides = devices.each_ref().map(|it| (it, it.module(&code).expect("RADV takes any code")));
        let best = fastest(2_000, &sides, 1, drop, |(device, module), _| {
            let flags = vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
            let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE)).flags(flags);
            for _ in 0..CALLS {
                // SAFETY: the info holds only the module and this device's layout.
                assert!(unsafe { device.create_compute(info, vk::PipelineCache::null()) }.is_err());
            }
        });
        best.map(|round| round / CALLS)
    }

    /// The fastest of many.
    fn compile(code: Vec<u32>) -> Duration {
        let device = Device::first().expect("RADV starts");
        let module = device.module(&code).expect("RADV takes any code");
        // Without one that stays, RADV frees its code memory each time, and the shim runs out.
        let _anchor = device.compute_pipeline(&code).expect("it compiles");
        // This keeps it out of RADV's cache in memory.
        let flags = vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE)).flags(flags);
        // SAFETY: the info holds only the module and this device's layout.
        let once = || drop(unsafe { device.create_compute(info, vk::PipelineCache::null()) }.expect("it compiles"));
        (0..2_000).map(|_| time(once)).min().unwrap_or_default()
    }

    fn start_up(mut code: Vec<u32>) -> [Duration; 2] {
        const GENERATOR: usize = 2;
        devices().map(|device| time(|| {
            for n in 0..SHADERS_TO_DUMP {
                code[GENERATOR] = n;
                device.module(&code).expect("RADV takes any code");
            }
        }))
    }
}

fn print_row(what: &str, [bare, layered]: [Duration; 2]) {
    let (added, ratio) = (layered.saturating_sub(bare), layered.div_duration_f64(bare));
    println!("| {what} | {bare:.2?} | {layered:.2?} | {added:.2?} | {ratio:.2} |");
}

fn main() {
    vkmend_testbed::serve_guest();
    let run = need!(Driver::named("radv-25.0")).bare().time_limit(Duration::from_secs(900));
    let mut corpus = need!(vkmend_testbed::corpus());
    corpus.sort_by_cached_key(|path| fs::metadata(path).map(|file| file.len()).ok());
    let median = read_spirv(&corpus[corpus.len() / 2]);
    let (rewritten, untouched): (Vec<_>, Vec<_>) = corpus.iter().cloned().partition(|path| {
        mend(&read_spirv(path), PassSet::DEFAULT, &Default::default())
            .is_ok_and(|mended| mended.code.is_some())
    });

    run.vkmend(["install"]).assert_success();
    record::prepare(&run.home().join("record"), Detail::Compiling).expect("home is writable");
    let recording = run.clone().env("VKMEND_RECORD", "record");

    println!("| | bare | under the layer | added | ratio |\n| --- | --- | --- | --- | --- |");
    let modules = |what: &str, run: &Run, paths: &[PathBuf], just_read| {
        let times = run.guest(create_modules, (paths.into(), just_read)).unwrap();
        print_row(&format!("create and destroy {} modules: {what}", paths.len()), times);
    };
    modules("the whole corpus", &run, &corpus, false);
    modules("the whole corpus, each just read", &run, &corpus, true);
    modules("those that need nothing", &run, &untouched, false);
    modules("those that are rewritten", &run, &rewritten, false);
    modules("the whole corpus, with the crash record", &recording, &corpus, false);

    let compute = vkmend_passes::Pass::named("carry").expect("it exists").cases()[0].shader(1, 3);
    for (what, run) in [("one pipeline", &run), ("one pipeline, with the crash record", &recording)]
    {
        print_row(what, run.guest(ask_for_pipelines, compute.clone()).unwrap());
    }
    for (what, variable, value) in
        [("the log", "VKMEND_LOG", "info"), ("a dump", "VKMEND_DUMP", "times")]
    {
        let untimed = run.clone().env("VKMEND", "1").passes("none");
        let runs = [untimed.clone(), untimed.env(variable, value)];
        let times = runs.map(|run| run.guest(compile, compute.clone()).unwrap());
        print_row(&format!("one compile under the layer, and timed for {what}"), times);
    }

    let dumping = run.env("VKMEND_DUMP", "dump");
    for what in ["into an empty folder", "again"] {
        let what =
            format!("dump {SHADERS_TO_DUMP} modules of {} KB {what}", median.len() * 4 / 1000);
        print_row(&what, dumping.guest(start_up, median.clone()).unwrap());
    }
}
