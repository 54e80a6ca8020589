//! What the store of AMD code saves on a large pipeline, library, link and shader object, and what a large store adds to start-up.
//!
//! Each figure is the best of several fresh processes, with Mesa's disk cache off and the kernel's file cache warm.

use std::fmt::Write;
use std::time::{Duration, Instant};

use ash::vk;
use vkmend_gpu::{Extension, Instance};
use vkmend_store::{Entry, Store};
use vkmend_testbed::{Driver, Run, Tools, guest, need};

const ENTRIES: u32 = 50_000;
const PARTS: [&str; 4] = ["library", "retaining library", "optimised link", "shader object"];

guest! {
    /// The time to the first pipeline from `vkCreateDevice`, from `vkCreateShaderModule`, and in its own call.
    fn first_pipeline(code: Vec<u32>) -> [Duration; 3] {
        let adapter = Instance::new().unwrap().first_adapter().unwrap();
        // The layer first looks at the store here.
        let device_start = Instant::now();
        let device = adapter.open().unwrap();
        let module_start = Instant::now();
        let module = device.module(&code).unwrap();
        let info = device.compute_info(module.stage(vk::ShaderStageFlags::COMPUTE));
        let pipeline_start = Instant::now();
        // SAFETY: the info holds only the module and the device's layout.
        let _pipeline = unsafe { device.create_compute(info, vk::PipelineCache::null()) }.unwrap();
        [device_start, module_start, pipeline_start].map(|start| start.elapsed())
    }

    /// The time of each call in `PARTS`.
    fn parts((vertex, fragment): (Vec<u32>, Vec<u32>)) -> [Duration; 4] {
        use vk::{GraphicsPipelineLibraryFlagsEXT as Part, PipelineCreateFlags as Flags, StructureType as Tag};
        let extensions = [
            Extension::new(vk::KHR_PIPELINE_LIBRARY_NAME),
            Extension::new(vk::EXT_GRAPHICS_PIPELINE_LIBRARY_NAME)
                .features(Tag::PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT),
            Extension::new(vk::EXT_SHADER_OBJECT_NAME).features(Tag::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT),
        ];
        let device = Instance::new().unwrap().first_adapter().unwrap().open_with(&extensions).unwrap();
        let create = |info: vk::GraphicsPipelineCreateInfo| {
            let start = Instant::now();
            // SAFETY: each info points to live locals.
            (unsafe { device.create_graphics(info, vk::PipelineCache::null()) }.unwrap(), start.elapsed())
        };
        let library = |part, stages: &[_], flags| {
            let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
            create(device.graphics_info(stages).flags(Flags::LIBRARY_KHR | flags).push_next(&mut part))
        };
        let modules = [&vertex, &fragment].map(|code| device.module(code).unwrap());
        let stages = [modules[0].stage(vk::ShaderStageFlags::VERTEX), modules[1].stage(vk::ShaderStageFlags::FRAGMENT)];
        let retain = Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        let others = Part::VERTEX_INPUT_INTERFACE | Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_OUTPUT_INTERFACE;
        let (rest, _) = library(others, &stages[..1], retain);
        // Gone before the next, which would otherwise come from RADV's memory.
        let plain = library(Part::FRAGMENT_SHADER, &stages[1..], Flags::empty()).1;
        let (kept, retaining) = library(Part::FRAGMENT_SHADER, &stages[1..], retain);
        let both = [rest.raw(), kept.raw()];
        let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&both);
        let link = vk::GraphicsPipelineCreateInfo::default().layout(device.layout()).push_next(&mut linked);
        let link = create(link.flags(Flags::LINK_TIME_OPTIMIZATION_EXT)).1;

        let (functions, sets) = (ash::ext::shader_object::Device::new(device.raw_instance(), device.raw()), [device.set_layout()]);
        let info = vk::ShaderCreateInfoEXT::default().stage(vk::ShaderStageFlags::FRAGMENT).name(c"main").set_layouts(&sets);
        let info = info.code_type(vk::ShaderCodeTypeEXT::SPIRV).code(bytemuck::cast_slice(&fragment));
        let start = Instant::now();
        // SAFETY: the info points to live locals, and the handle is destroyed once.
        unsafe {
            let object = functions.create_shaders(&[info], None).unwrap()[0];
            let times = [plain, retaining, link, start.elapsed()];
            functions.destroy_shader(object, None);
            times
        }
    }
}

/// A hash of `steps` rounds, with a branch and a load in each.
fn shader(tools: &Tools, stage: &str, steps: u32) -> Vec<u32> {
    let (head, seed) = match stage {
        "comp" => ("layout(local_size_x = 64) in;", "gl_GlobalInvocationID.x"),
        _ => ("", "uint(gl_FragCoord.x)"),
    };
    let mut source = format!(
        "#version 450
        {head} layout(binding = 0) buffer B {{ uint data[]; }};
        void main() {{ uint x = {seed};"
    );
    for step in 0..steps {
        let (factor, shift) = (2 * step + 40_503, step % 13 + 3);
        writeln!(
            source,
            "x = x * {factor}u ^ x >> {shift}; if (x > {step}u) x += data[x & 1023u];"
        )
        .unwrap();
    }
    tools.glsl(stage, &(source + "data[0] = x; }"))
}

/// For each run, the best of each of the guest's times in milliseconds. The runs take turns.
fn measure<const N: usize, const TIMES: usize>(
    runs: [&Run; N],
    guest: impl Fn(&Run) -> [Duration; TIMES],
    rounds: usize,
) -> [[f64; TIMES]; N] {
    let mut best = [[f64::MAX; TIMES]; N];
    for _ in 0..rounds {
        for (run, best) in runs.iter().zip(&mut best) {
            for (best, time) in best.iter_mut().zip(guest(run)) {
                *best = best.min(time.as_secs_f64() * 1e3);
            }
        }
    }
    best
}

/// A run whose store holds `code`, and as many other entries as asked for.
fn with_store(driver: &Driver, code: &[u32], others: u32) -> Run {
    let run = driver.mended().env("VKMEND_CODE", "store");
    run.guest(first_pipeline, code.to_vec()).unwrap();
    let store = Store::new(run.home().join("store"));
    let Entry { driver, sources, blobs, .. } = store.read(&store.files().unwrap()[0]).unwrap();
    for other in 0..others {
        let key = driver.key(&other.to_le_bytes());
        store.write(&Entry::new(driver.clone(), key, sources.clone(), blobs.clone())).unwrap();
    }
    run
}

fn main() {
    vkmend_testbed::serve_guest();
    let drivers = need!(Driver::each(&["radv-22.3", "radv-25.0"]));
    let tools = need!(Tools::find());
    let (large, small) = (shader(&tools, "comp", 500), shader(&tools, "comp", 1));

    let first = |code: &Vec<u32>| {
        let code = code.clone();
        move |run: &Run| run.guest(first_pipeline, code.clone()).unwrap()
    };

    println!("A compute shader of {} KB, in ms:\n", 4 * large.len() / 1000);
    println!("| driver | compiled | from the store | ratio | ratio with module creation |");
    println!("| --- | --: | --: | --: | --: |");
    for driver in &drivers {
        let [compiled, stored] =
            measure([&driver.bare(), &with_store(driver, &large, 0)], first(&large), 10);
        let [_, with_module, alone] = [0, 1, 2].map(|which| compiled[which] / stored[which]);
        println!(
            "| {driver} | {:.1} | {:.2} | {alone:.0} | {with_module:.0} |",
            compiled[2], stored[2]
        );
    }

    let vertex = tools.glsl("vert", "#version 450\nvoid main() { gl_Position = vec4(1); }");
    let fragment = shader(&tools, "frag", 500);
    println!("\nA fragment shader of {} KB on {}, in ms:\n", 4 * fragment.len() / 1000, drivers[1]);
    println!("| as | compiled | from the store | ratio |\n| --- | --: | --: | --: |");
    let guest = |run: &Run| run.guest(parts, (vertex.clone(), fragment.clone())).unwrap();
    let store = drivers[1].mended().env("VKMEND_CODE", "store");
    guest(&store);
    let [compiled, stored] = measure([&drivers[1].bare(), &store], guest, 10);
    for ((part, compiled), stored) in PARTS.iter().zip(compiled).zip(stored) {
        println!("| {part} | {compiled:.1} | {stored:.2} | {:.0} |", compiled / stored);
    }

    println!("\nFrom vkCreateDevice to a first small pipeline under the layer, in ms:\n");
    println!("| driver | no store | 1 entry | {ENTRIES} entries |\n| --- | --: | --: | --: |");
    for driver in &drivers {
        let stores = [0, ENTRIES - 1].map(|others| with_store(driver, &small, others));
        let [none, one, many] =
            measure([&driver.mended(), &stores[0], &stores[1]], first(&small), 40);
        println!("| {driver} | {:.1} | {:.1} | {:.1} |", none[0], one[0], many[0]);
    }
}
