//! The instrumentation of `check`, straight on the driver: it names each planted fault and nothing
//! else, and leaves the results of correct shaders as they are.

use ash::vk;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use vkmend_gpu::{Device, Done, Job, Shader, Work};
use vkmend_passes::check::table::{self, Report};
use vkmend_passes::check::{Check, Checked, Fault, Faults, Number, Site, instrument};
use vkmend_spirv::Op;
use vkmend_spirv::reflect::Summary;
use vkmend_spirv::{Module, Pipeline, Stage};
use vkmend_testbed::{Driver, Outcome, Tools, guest, need};

use crate::planted::{self, Case};
use crate::{attempt, file, partners, report, values};

const TICK: Duration = Duration::from_millis(10);

/// A job, and which of its shaders to instrument.
#[derive(Serialize, Deserialize)]
struct Trial {
    job: Job,
    stage: Stage,
    hang_after: u32,
}

fn subject(work: &mut Work) -> &mut Shader {
    match work {
        Work::Dispatch { compute, .. } => compute,
        Work::Draw { stages, .. } => &mut stages.last_mut().unwrap().1,
    }
}

fn checked(
    shader: &Shader,
    stage: Stage,
    [table, races]: [u64; 2],
    hang_after: u32,
) -> Result<Checked, String> {
    let constants = Vec::from_iter(shader.constants.iter().map(|(id, bytes)| (*id, &bytes[..])));
    let pipeline = Pipeline {
        entry: Some((stage, shader.entry.as_bytes())),
        constants: &constants,
        ..Pipeline::default()
    };
    let check = Check {
        faults: Faults::ALL,
        table,
        races: Some(races),
        variant: 7,
        hang_after,
        is_robust: false,
        has_votes: true,
        shared_memory: 32 << 10,
        consumed: None,
    };
    instrument(&shader.code, pipeline, &check)
}

/// Zeros that last as long as the process, and their address.
fn buffer(device: &Device, bytes: usize) -> (&'static [AtomicU32], u64) {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    let mut flags =
        vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    // SAFETY: nothing is ever destroyed, and lavapipe's one memory type is the host's.
    unsafe {
        let (raw, size) = (device.raw(), bytes as u64);
        let buffer = raw
            .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)
            .unwrap();
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).push_next(&mut flags);
        let memory = raw.allocate_memory(&info, None).unwrap();
        raw.bind_buffer_memory(buffer, memory, 0).unwrap();
        let start = raw.map_memory(memory, 0, size, Default::default()).unwrap();
        start.cast::<u8>().write_bytes(0, bytes);
        let address =
            raw.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
        (std::slice::from_raw_parts(start.cast(), bytes / 4), address)
    }
}

static DEVICE: LazyLock<(Device, &[AtomicU32], [u64; 2])> = LazyLock::new(|| {
    let device = Device::first().unwrap();
    let ((words, table), (_, races)) =
        (buffer(&device, 4 * table::WORDS), buffer(&device, table::RACE_BYTES));
    std::thread::spawn(|| {
        loop {
            words[table::CLOCK].fetch_add(1, Relaxed);
            std::thread::sleep(TICK);
        }
    });
    (device, words, [table, races])
});

guest! {
    /// What it left, and the words of the table that it set.
    fn run_checked(trial: Trial) -> (Done, Vec<(usize, u32)>) {
        let (Trial { mut job, stage, hang_after }, (device, words, addresses)) = (trial, &*DEVICE);
        let shader = subject(&mut job.work);
        shader.code = checked(shader, stage, *addresses, hang_after).unwrap().code;
        words[16..].iter().for_each(|word| word.store(0, Relaxed));
        let done = device.perform(&job).unwrap().unwrap();
        (done, words.iter().map(|word| word.load(Relaxed)).enumerate().filter(|it| it.1 != 0).collect())
    }
}

fn run(driver: &Driver, trials: Vec<Trial>) -> Vec<Result<(Done, Vec<Report>), String>> {
    let outcomes = driver.bare().guest_each(run_checked, &trials, 20).into_iter();
    let read = |outcome: Outcome<(Done, Vec<(usize, u32)>)>| {
        let ((done, set), mut words) =
            (outcome.value.clone().ok_or_else(|| outcome.to_string())?, vec![0; table::WORDS]);
        set.into_iter().for_each(|(at, word)| words[at] = word);
        Ok((done, table::reports(&words).collect()))
    };
    outcomes.map(read).collect()
}

fn valid(tools: &Tools, trial: &mut Trial) -> Result<Checked, String> {
    let checked = checked(subject(&mut trial.job.work), trial.stage, [1 << 40, 2 << 40], 1)?;
    tools.validate_with(&checked.code, &["--target-env", "vulkan1.3", "--scalar-block-layout"])?;
    Ok(checked)
}

#[test]
fn a_correct_shader_stays_valid_and_gives_its_values() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let (mut problems, mut trials, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for file in file::chosen(&tools).iter().flatten().filter(|it| !it.directives.is_invalid) {
        let directives = &file.directives;
        let Ok((_, job)) = attempt(&file.name, || values::job(&tools, file)) else { continue };
        let mut trial = Trial { job, stage: file.stage, hang_after: 6000 };
        let runs = directives.has_values()
            && directives.fails_bare.is_none()
            && directives.not_on.is_empty();
        match valid(&tools, &mut trial) {
            Err(why) => problems.push(format!("{}: {why}", file.name)),
            Ok(checked)
                if runs && driver.can_run(&file.name, &vkmend_spirv::capabilities(&file.code)) =>
            {
                trials.push(trial);
                files.push((file, checked.sites));
            }
            Ok(_) => {}
        }
    }
    for ((file, sites), seen) in files.into_iter().zip(run(&driver, trials)) {
        let problem = seen.and_then(|(done, reports)| {
            let found = Vec::from_iter(reports.iter().map(|it| describe(&sites[it.site], it)));
            if !found.is_empty() {
                println!("{}: {found:?}", file.name);
            }
            let pairs = file
                .directives
                .values
                .iter()
                .zip(&done.words)
                .chain(file.directives.pixels.iter().zip(&done.pixels));
            let is_right = pairs.into_iter().all(|(word, &bits)| word.admits(bits));
            if is_right || !found.is_empty() { Ok(()) } else { Err(format!("it gives {done:?}")) }
        });
        problems.extend(problem.err().map(|why| format!("{}: {why}", file.name)));
    }
    report(problems);
}

fn describe(site: &Site, report: &Report) -> [String; 5] {
    let show = |number: &Number| match number {
        Number::Integer(number) => number.to_string(),
        Number::Float(number) => format!("{number:?}"),
        Number::Double(number) => format!("{number:?}"),
    };
    let operands = report.operands.map(|words| site.decode(&words).concat()).unwrap_or_default();
    let [x, y, _] = report.invocation;
    [
        site.fault.to_string(),
        site.instruction.clone(),
        if y == 0 { x.to_string() } else { format!("{x},{y}") },
        Vec::from_iter(operands.iter().map(show)).join(","),
        report.count.to_string(),
    ]
}

fn judge(case: &Case, sites: &[Site], mut reports: Vec<Report>) -> Result<(), String> {
    vkmend_passes::check::drop_consequences(sites, &mut reports);
    let module = Module::new(&case.code).unwrap();
    let line = |site: &Site| {
        let is_global = site.offset < module.functions_offset();
        let lines = module.functions().take_while(|it| it.offset <= site.offset && !is_global);
        lines.filter(|it| it.is(Op::Line)).last().map(|it| it.operands()[1])
    };
    let found = Vec::from_iter(
        reports.iter().map(|it| (line(&sites[it.site]), describe(&sites[it.site], it))),
    );
    let is_found = |expected: &planted::Expected| {
        found.iter().any(|(line, [kind, instruction, details @ ..])| {
            let mut details = ["at", "of", "times"].into_iter().zip(details);
            line.is_none_or(|it| it == expected.line)
                && (kind, instruction) == (&expected.kind, &expected.instruction)
                && details
                    .all(|(key, found)| expected.details.get(key).is_none_or(|it| it == found))
        })
    };
    match found.len() == case.expected.len() && case.expected.iter().all(is_found) {
        true => Ok(()),
        false => Err(format!("expected {:?}\n  found {found:?}", case.expected)),
    }
}

fn find_planted_faults(driver: &str) {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named(driver)));
    let (mut problems, mut trials, mut cases) = (Vec::new(), Vec::new(), Vec::new());
    for case in planted::cases(&tools) {
        let (stage, shader) =
            (Summary::of(&case.code).unwrap().entry_points[0].stage, case.code.clone().into());
        let work = match stage {
            Stage::Compute => Work::Dispatch { compute: shader, workgroups: 1 },
            _ => {
                Work::Draw { stages: partners::around(&tools, stage, shader), width: 4, height: 2 }
            }
        };
        let hangs = case.expected.iter().any(|it| it.kind == Fault::Hang.to_string());
        let mut trial = Trial {
            job: Job { work, words: planted::words() },
            stage,
            hang_after: if hangs { 20 } else { 6000 },
        };
        match valid(&tools, &mut trial) {
            Ok(checked) => {
                trials.push(trial);
                cases.push((case, checked.sites));
            }
            Err(why) => problems.push(format!("{}: {why}", case.name)),
        }
    }
    for ((case, sites), seen) in cases.into_iter().zip(run(&driver, trials)) {
        let problem = seen.and_then(|(_, reports)| judge(&case, &sites, reports)).err();
        problems.extend(problem.map(|why| format!("{}: {why}", case.name)));
    }
    report(problems);
}

#[test]
fn planted_faults_are_named_on_lavapipe_26() {
    find_planted_faults("lavapipe-26.2");
}
