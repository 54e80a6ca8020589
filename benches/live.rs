//! What live work costs, on RADV 25 without a GPU. Needs `scripts/setup`.
//!
//! As in `layer.rs`, one process has a device with the layer and one without.

use std::ffi::CString;
use std::sync::Barrier;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{fs, thread};

use vkmend_formats::ShaderId;
use vkmend_formats::live::{self, Effect, Override};
use vkmend_gpu::{Device, Instance, InstanceOptions, Pipeline, vk};
use vkmend_host::files::write_atomically;
use vkmend_host::live::Client;
use vkmend_testbed::{Driver, LAYER, Tools, guest, need};

const PIPELINES: u32 = 20_000;
const IN_USE: usize = 500;
/// A constant in the fragment shader, for which each pipeline has another.
const MARK: u32 = 0x1234_5678;

fn device(layers: &[&std::ffi::CStr]) -> Device {
    let instance = Instance::with(InstanceOptions { layers, ..Default::default() });
    instance.and_then(|it| it.first_adapter()?.open()).expect("RADV starts")
}

fn variant(code: &[u32], n: u32) -> Vec<u32> {
    code.iter().map(|&word| if word == MARK { MARK + n } else { word }).collect()
}

fn heap() -> usize {
    // SAFETY: it only reads the allocator's counts.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The time of one bind: the median of many frames, on the slowest of the threads.
fn bind(device: &Device, pipelines: &[Pipeline], threads: usize, frames: usize) -> f64 {
    let (raw, together) = (device.raw(), Barrier::new(threads));
    // SAFETY: each thread has its own pool, which goes before the pipelines do.
    let record = || unsafe {
        let flags = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
        let pool =
            raw.create_command_pool(&vk::CommandPoolCreateInfo::default().flags(flags), None);
        let pool = device.own(pool.expect("there is memory"), ash::Device::destroy_command_pool);
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw());
        let commands = raw.allocate_command_buffers(&info.command_buffer_count(1));
        let commands = commands.expect("there is memory")[0];
        together.wait();
        let frame = |_| {
            raw.begin_command_buffer(commands, &Default::default()).expect("there is memory");
            let took = time(|| {
                for pipeline in pipelines {
                    raw.cmd_bind_pipeline(
                        commands,
                        vk::PipelineBindPoint::GRAPHICS,
                        pipeline.raw(),
                    );
                }
            });
            raw.end_command_buffer(commands).expect("there is memory");
            took
        };
        let mut times = Vec::from_iter((0..frames).map(frame));
        *times.select_nth_unstable(frames / 2).1
    };
    let slowest = thread::scope(|scope| {
        let threads = Vec::from_iter((0..threads).map(|_| scope.spawn(record)));
        threads.into_iter().flat_map(|thread| thread.join()).max()
    });
    slowest.unwrap_or_default().as_nanos() as f64 / pipelines.len() as f64
}

fn wait(client: &mut Client, done: impl Fn(live::Progress) -> bool) {
    while !done(client.progress().expect("the program is this one")) {
        thread::sleep(Duration::from_micros(500));
    }
}

guest! {
    fn measure([vertex, fragment]: [Vec<u32>; 2]) {
        let layer = CString::new(LAYER).expect("the name has no NUL");
        let devices = [device(&[]), device(&[&layer])];
        let [(bare, bare_bytes), (layered, layered_bytes)] = devices.each_ref().map(|device| {
            let make = |n| device.graphics_pipeline(&vertex, &variant(&fragment, n)).expect("it compiles");
            let before = heap();
            (Vec::from_iter((0..PIPELINES).map(make)), heap() - before)
        });
        let each = (layered_bytes - bare_bytes) / PIPELINES as usize - size_of_val(&fragment[..]);
        println!("| held for each of {PIPELINES} pipelines, beyond its SPIR-V | {each} bytes |");

        for threads in [1, thread::available_parallelism().map_or(2, usize::from)] {
            // By turns, since a virtual machine's cores are at times two threads of one.
            let rounds = [(); 100].map(|()| {
                [(&devices[0], &bare), (&devices[1], &layered)]
                    .map(|(device, pipelines)| bind(device, &pipelines[..IN_USE], threads, 100))
            });
            let median = |mut all: [f64; 100]| *all.select_nth_unstable_by(50, f64::total_cmp).1;
            let without = median(rounds.map(|[without, _]| without));
            let added = median(rounds.map(|[without, with]| with - without));
            println!("| added to a bind of {without:.0} ns, on {threads} thread(s) | {added:.1} ns |");
        }

        let mut client = vkmend_host::live::programs().pop().and_then(Result::ok).expect("it listens");
        let codes = Vec::from_iter((0..IN_USE as u32).map(|n| variant(&fragment, n)));
        let painted = Vec::from_iter(codes.iter().flat_map(|code| vkmend_passes::paint(code, vkmend_spirv::Stage::Fragment)));
        let mut paint = |codes: &[Vec<u32>]| {
            let shaders = codes.iter().map(|code| ShaderId::of(code).into()).collect();
            client.set(vec![Override { shaders, effect: Effect::Paint }]).expect("it is taken");
            wait(&mut client, |now| now.waiting_in_use == 0);
        };
        for count in [IN_USE / 2, IN_USE / 16] {
            let compile = |code: &Vec<u32>| drop(devices[0].graphics_pipeline(&vertex, code));
            let rounds = [(); 9].map(|()| {
                paint(&[]);
                [time(|| paint(&codes[..count])), time(|| painted[..count].iter().for_each(compile))]
            });
            let [step, bare] = [0, 1].map(|which| rounds.iter().map(|it| it[which]).min().unwrap_or_default());
            println!("| painting {count} of {IN_USE} in use | {step:.1?}; compiling them bare takes {bare:.1?} |");
        }

        let is_done = AtomicBool::new(false);
        let meanwhile = thread::scope(|scope| {
            scope.spawn(|| while !is_done.load(Relaxed) {
                codes.chunks(IN_USE / 2).for_each(&mut paint);
            });
            let meanwhile = bind(&devices[1], &layered[..IN_USE], 1, 20_000);
            is_done.store(true, Relaxed);
            meanwhile
        });
        println!("| a whole bind, while those in use are rebuilt over and over | {meanwhile:.0} ns |");
        paint(&[]);

        let edited = variant(&fragment, IN_USE as u32 - 1);
        let before = client.progress().expect("the program is this one").swapped;
        let shown = time(|| {
            let path = format!("replace/{}.spv", ShaderId::of(&edited));
            write_atomically(path.as_ref(), bytemuck::cast_slice(&painted[0])).expect("home is writable");
            wait(&mut client, |now| now.swapped == 1);
        });
        assert_ne!(before, 1);
        println!("| from saving a replacement to its swap | {shown:.0?} |");
    }
}

fn main() {
    vkmend_testbed::serve_guest();
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("radv-25.0")).bare());
    let vertex =
        tools.glsl("vert", "#version 460\nvoid main() { gl_Position = vec4(gl_VertexIndex); }");
    let fragment = format!(
        "#version 460
        layout(location = 0) out vec4 colour;
        void main() {{ colour = sin(gl_FragCoord) * float(uint(gl_FragCoord.x) ^ {MARK}u); }}"
    );
    run.vkmend(["install"]).assert_success();
    fs::create_dir(run.home().join("replace")).expect("home is writable");
    let run =
        run.env("VKMEND_LIVE", "1").env("VKMEND_REPLACE", "replace").env("RADV_DEBUG", "nocache");
    let outcome = run.guest(measure, [vertex, tools.glsl("frag", &fragment)]);
    print!("| | |\n| --- | --- |\n{}", outcome.assert_success().stdout);
}
