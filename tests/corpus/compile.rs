//! Compiles each module on RADV, as shipped and rewritten, and compares the times.

use std::ffi::CString;
use std::path::PathBuf;
use std::sync::LazyLock;

use ash::vk;
use vkmend_gpu::{Device, Extension, Instance};
use vkmend_mend::Offline;
use vkmend_passes::PassSet;
use vkmend_passes::check::{Fault, Faults};
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::Summary;
use vkmend_testbed::{Driver, guest, read_spirv};

use crate::check::instrumented;
use crate::layout::bindings;

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) enum Rewrite {
    All,
    /// For every kind but races. ggml and DXVK, whose modules are nine in ten, make robust devices.
    Check {
        is_robust: bool,
    },
}

const CPU_SECONDS: u32 = 60;

const SHADER_OBJECT: Extension = Extension::new(vk::EXT_SHADER_OBJECT_NAME)
    .features(vk::StructureType::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT);

guest! {
    /// Seconds of CPU: the least of a few tries, while they are short.
    fn compile((path, rewrite): (PathBuf, Option<Rewrite>)) -> Option<f64> {
        static DEVICE: LazyLock<Device> = LazyLock::new(|| {
            Instance::new().unwrap().first_adapter().unwrap().open_with(&[SHADER_OBJECT]).unwrap()
        });
        let code = read_spirv(path);
        let faults = Faults::ALL.iter().filter(|&it| it != Fault::Race).collect();
        let code = match rewrite {
            None => code,
            Some(Rewrite::All) => Offline::default().mend(&code, PassSet::ALL).unwrap().code.unwrap_or(code),
            Some(Rewrite::Check { is_robust }) => instrumented(&code, faults, is_robust).map_or(code, |it| it.code),
        };
        let first = compile_once(&DEVICE, &code)?;
        let again = (0..2).take_while(|_| first < 0.005).filter_map(|_| compile_once(&DEVICE, &code));
        Some(again.fold(first, f64::min))
    }
}

/// As a shader object, which needs no other stage.
fn compile_once(device: &Device, code: &[u32]) -> Option<f64> {
    use vk::ShaderStageFlags as Flags;
    let entry = Summary::of(code).ok()?.entry_points.into_iter().next()?;
    let (stage, next) = match entry.stage {
        Stage::Compute => (Flags::COMPUTE, Flags::empty()),
        Stage::Fragment => (Flags::FRAGMENT, Flags::empty()),
        Stage::Vertex | Stage::Geometry => (
            if entry.stage == Stage::Vertex { Flags::VERTEX } else { Flags::GEOMETRY },
            Flags::FRAGMENT,
        ),
        _ => return None,
    };
    let (raw, name) = (device.raw(), CString::new(entry.name).ok()?);
    let objects = ash::ext::shader_object::Device::new(device.raw_instance(), raw);
    let push_constants = [vk::PushConstantRange { stage_flags: stage, offset: 0, size: 256 }];
    // SAFETY: each info borrows live locals, and each handle is destroyed once, after its last use.
    unsafe {
        let set = |it: &Vec<_>| {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(it);
            raw.create_descriptor_set_layout(&info, None).unwrap()
        };
        let sets = Vec::from_iter(bindings(code).iter().map(set));
        let info = vk::ShaderCreateInfoEXT::default()
            .stage(stage)
            .next_stage(next)
            .code_type(vk::ShaderCodeTypeEXT::SPIRV)
            .code(bytemuck::cast_slice(code))
            .name(&name)
            .set_layouts(&sets)
            .push_constant_ranges(&push_constants);
        let start = cpu_seconds();
        let shaders = objects.create_shaders(&[info], None);
        let time = cpu_seconds() - start;
        sets.into_iter().for_each(|set| raw.destroy_descriptor_set_layout(set, None));
        objects.destroy_shader(shaders.ok()?[0], None);
        Some(time)
    }
}

/// The thread's, since under a CPU limit the process's clock moves only with the scheduler's ticks.
fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a live local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// Returns whether all is within the limits.
pub(crate) fn compare(paths: &[PathBuf], rewrite: Rewrite) -> bool {
    let (most_at_the_median, most_at_worst) = match rewrite {
        Rewrite::All => (1.5, 5.0),
        Rewrite::Check { is_robust: true } => (3.0, f64::MAX),
        Rewrite::Check { is_robust: false } => (4.0, f64::MAX),
    };
    let driver = Driver::named("radv-25.0").unwrap();
    // By turns, so that both meet the same load on the machine.
    let times = |paths: &[PathBuf]| {
        let both = |path: &PathBuf| [None, Some(rewrite)].map(|rewrite| (path.clone(), rewrite));
        let inputs = Vec::from_iter(paths.iter().flat_map(both));
        let run = driver
            .bare()
            .env("RADV_DEBUG", "nocache")
            .time_limit(std::time::Duration::from_secs(7200));
        let outcomes = run.guest_each(compile, &inputs, CPU_SECONDS).into_iter();
        Vec::from_iter(outcomes.map(|it| it.value.flatten())).as_chunks::<2>().0.to_vec()
    };

    let mut ratios = Vec::new();
    for (path, [bare, mut mended]) in paths.iter().zip(times(paths)) {
        let Some(bare) = bare else { continue };
        // A long compile is timed once, and a busy machine can double it.
        if mended.is_some_and(|mended| mended / bare > most_at_worst) {
            let again = times(&vec![path.clone(); 3]).into_iter().filter_map(|[_, mended]| mended);
            mended = again.chain(mended).reduce(f64::min);
        }
        let ratio = mended.map_or(f64::INFINITY, |mended| mended / bare);
        if ratio > most_at_worst {
            eprintln!(
                "{}: {bare:.4} s as shipped, and {mended:.4?} under {rewrite:?}",
                path.display()
            );
        }
        ratios.push(ratio);
    }
    ratios.sort_by(f64::total_cmp);
    let (Some(&median), Some(&worst)) = (ratios.get(ratios.len() / 2), ratios.last()) else {
        eprintln!("{driver} compiles none of the modules");
        return false;
    };
    let (count, compiled) = (ratios.len(), ratios.iter().filter(|it| it.is_finite()).count());
    println!("\n{driver} compiles {count} as shipped, and {compiled} of them under {rewrite:?},");
    println!("in {median:.2} times the time at the median and {worst:.2} at worst");
    median <= most_at_the_median && worst <= most_at_worst
}
