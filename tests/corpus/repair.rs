//! Spoils each module in each way. `repair` must make it valid, and a compute shader must then leave
//! the same words as the original.

use std::path::PathBuf;
use std::sync::LazyLock;

use spirv::Decoration;
use vkmend_gpu::{Device, vk};
use vkmend_mend::Offline;
use vkmend_passes::Pass;
use vkmend_spirv::reflect::{DescriptorKind, Interface, Role};
use vkmend_spirv::{Module, Op, Stage};
use vkmend_testbed::{Driver, guest};

use crate::spoil::{WAYS, spoil};

const CPU_SECONDS: u32 = 5;
/// Every push constant: as a size or a stride, it keeps the work inside the buffer.
const PUSHED: u32 = 4;

guest! {
    /// Runs one workgroup over seeded floats. Returns the words that changed, with their places.
    fn changes(code: Vec<u32>) -> Vec<(usize, u32)> {
        static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::first().unwrap());
        let (device, raw, compute) = (&*DEVICE, DEVICE.raw(), vk::PipelineBindPoint::COMPUTE);
        let mut rng = fastrand::Rng::with_seed(1);
        let before = Vec::from_iter((0..1 << 14).map(|_| (rng.f32() + 0.5).to_bits()));
        let (stage, sets) = (vk::ShaderStageFlags::COMPUTE, [device.set_layout()]);
        let ranges = [vk::PushConstantRange::default().stage_flags(stage).size(256)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        let module = device.module(&code).unwrap();
        // SAFETY: the handles are this device's and outlive the submission. Lavapipe bounds each access.
        let after = unsafe {
            let layout = raw.create_pipeline_layout(&info, None).unwrap();
            let layout = device.own(layout, ash::Device::destroy_pipeline_layout);
            let info = device.compute_info(module.stage(stage)).layout(layout.raw());
            let pipeline = device.create_compute(info, vk::PipelineCache::null()).unwrap();
            device.with_buffer(&before, |commands, set| {
                raw.cmd_bind_pipeline(commands, compute, pipeline.raw());
                raw.cmd_bind_descriptor_sets(commands, compute, layout.raw(), 0, &[set], &[]);
                raw.cmd_push_constants(commands, layout.raw(), stage, 0, bytemuck::bytes_of(&[PUSHED; 64]));
                raw.cmd_dispatch(commands, 1, 1, 1);
            })
        };
        after.unwrap().into_iter().enumerate().filter(|&(at, word)| word != before[at]).collect()
    }
}

/// A compute shader that has only storage buffers, with all of them at the one binding that is filled.
fn runnable(code: &[u32]) -> Option<Vec<u32>> {
    let [interface] = &Interface::each(code).ok()?[..] else { return None };
    let fits = |role: &Role| match role {
        Role::Descriptor(it) => it.kind == DescriptorKind::StorageBuffer && !it.is_array,
        _ => true,
    };
    if interface.stage != Stage::Compute || !interface.used().all(|it| fits(&it.role)) {
        return None;
    }
    let (mut rebound, places) = (code.to_vec(), [Decoration::DescriptorSet, Decoration::Binding]);
    for decoration in Module::new(code).ok()?.preamble().filter(|it| it.is(Op::Decorate)) {
        if places.iter().any(|&it| it as u32 == decoration.operands()[1]) {
            rebound[decoration.end() - 1] = 0;
        }
    }
    Some(rebound)
}

#[derive(Clone, Copy, Default)]
struct Tally {
    spoiled: usize,
    repaired: usize,
    run: usize,
    alike: usize,
}

/// Takes the valid modules. Returns whether all went well.
pub(crate) fn sweep<'a>(
    modules: impl Iterator<Item = (&'a PathBuf, &'a Vec<u32>)>,
    validate: impl Fn(&[u32]) -> Result<(), String>,
) -> bool {
    let run = Driver::named("lavapipe-26.2").unwrap().bare();
    let repair = |code: &[u32]| {
        let outcome =
            Offline::default().mend(code, Pass::REPAIR.into()).map_err(|it| it.to_string())?;
        let repaired = outcome.code.ok_or(format!("it is left as it is: {:?}", outcome.skipped))?;
        validate(&repaired).map(|()| repaired)
    };
    let (mut tallies, mut wrongly_changed) = ([Tally::default(); WAYS.len()], 0);
    for (path, code) in modules {
        if Offline::default().mend(code, Pass::REPAIR.into()).unwrap().code.is_some() {
            eprintln!("{}: it is valid, and was changed", path.display());
            wrongly_changed += 1;
        }
        let mut repaired = Vec::new();
        for (index, &(name, way)) in WAYS.iter().enumerate() {
            let Some(spoiled) = spoil(code, way).filter(|it| validate(it).is_err()) else {
                continue;
            };
            tallies[index].spoiled += 1;
            match repair(&spoiled) {
                Ok(code) => repaired.push((index, code)),
                Err(why) => eprintln!("{}, {name}: {why}", path.display()),
            }
        }
        repaired.iter().for_each(|&(index, _)| tallies[index].repaired += 1);

        // One that writes nothing, or that the driver cannot run, shows nothing.
        let outcome =
            runnable(code).map(|it| run.guest_each(changes, &[it], CPU_SECONDS).remove(0));
        let Some(expected) = outcome.and_then(|it| it.value).filter(|it| !it.is_empty()) else {
            continue;
        };
        let inputs = Vec::from_iter(repaired.iter().map(|(_, code)| runnable(code).unwrap()));
        for ((index, _), outcome) in
            repaired.iter().zip(run.guest_each(changes, &inputs, 2 * CPU_SECONDS))
        {
            tallies[*index].run += 1;
            if outcome.value.as_ref() == Some(&expected) {
                tallies[*index].alike += 1;
            } else {
                eprintln!(
                    "{}, {}: it computes otherwise\n{outcome}",
                    path.display(),
                    WAYS[*index].0
                );
            }
        }
    }
    println!("\n| mistake | spoiled | repaired | run | alike |\n| --- | --: | --: | --: | --: |");
    for ((name, _), Tally { spoiled, repaired, run, alike }) in WAYS.iter().zip(tallies) {
        println!("| {name} | {spoiled} | {repaired} | {run} | {alike} |");
    }
    wrongly_changed == 0 && tallies.iter().all(|it| it.spoiled == it.repaired && it.run == it.alike)
}
