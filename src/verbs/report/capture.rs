//! Runs the program, and takes its first fault out of it.

use std::mem::discriminant;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use vkmend_formats::ShaderId;
use vkmend_formats::case::{Blueprint, Case, Fault, StageUse, VERSION};
use vkmend_formats::record::Process;
use vkmend_formats::rules::Target;
use vkmend_gpu::{AdapterInfo, vk};
use vkmend_host::files::read_module;
use vkmend_host::process::interrupt;
use vkmend_host::record::{self, Detail};
use vkmend_host::{dump, tools};
use vkmend_passes::record::Watch;
use vkmend_passes::reduce::kernel;
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::Interface;

use crate::judge::case::{self, CannotRun, Exhibit, interface, stage_bit, stand_in_vertex};
use crate::judge::replay::{self, Pursuit, Rounds};
use crate::launch::inspect::Patient;
use crate::launch::report::{Charge, Ending, blame};
use crate::launch::{child, layer, state};
use crate::ui::Cannot;
use crate::ui::findings::{counted, unchecked_lines};

/// One call may have built thousands.
const MOST_TRIED: usize = 256;
const MOST_TURNS: u32 = 1 << 22;

pub(super) struct Capture {
    /// As the driver got it. Unless the case is confirmed, its fault is the one that the program had.
    pub exhibit: Exhibit,
    /// Each stage's code as the program sent it.
    pub originals: Vec<Vec<u32>>,
    pub target: Target,
    pub adapter: Option<AdapterInfo>,
    pub pursuit: Option<Pursuit>,
    /// Why the fault did not show outside the program, if that is known.
    pub obstacle: Option<String>,
    /// It shows once the pipeline is made, at a dispatch.
    pub is_late: bool,
}

/// `None` if there is nothing to report, which the user has then been told.
pub(super) fn capture(patient: &Patient, limit: Duration) -> Result<Option<Capture>> {
    tools::first_fault(&vkmend_passes::empty_fragment()).map_err(anyhow::Error::msg)?;
    let (folder, mut command) =
        (tempfile::tempdir_in(state::state_dir("checks")?)?, child::command(&patient.command));
    patient.resolve()?.apply(&mut command)?;
    layer::without_driver_cache(&mut command);
    layer::record_in(&mut command, folder.path(), Detail::Pipelines)?;
    let ran = match patient.timeout {
        timeout @ Some(_) => child::supervise(&mut command, patient.wait, timeout, || {})
            .map(|it| (it.status, it.was_killed)),
        None => child::attend(&mut command, patient.wait, || {})
            .map(|it| (it, interrupt::caught().is_some())),
    };
    let (status, was_stopped) = ran.cannot("run", command.get_program())?;
    interrupt::listen_again();
    // That one was for the program.
    interrupt::forget();
    let (ending, processes) = (Ending::of(status, was_stopped), record::read(folder.path())?);
    ensure!(
        processes.iter().any(|it| !it.devices.is_empty()),
        "the program made no Vulkan device under the layer; `vkmend doctor` says whether that loads"
    );

    for process in &processes {
        let refusal = process
            .refusals
            .first()
            .map(|it| (Fault::Refusal { result: it.result }, it.shaders.clone()));
        let end = blame(process, ending).map(|(charge, shaders)| match charge {
            Charge::Died => {
                (Fault::Crash { signal: None, frames: Vec::new() }, Vec::from_iter(shaders))
            }
            Charge::Stuck(_) => {
                (Fault::Hang { seconds: limit.as_secs_f64() }, Vec::from_iter(shaders))
            }
        });
        if let Some((fault, shaders)) = refusal.or(end) {
            return of_compile(process, folder.path(), fault, &shaders, limit).map(Some);
        }
    }
    if let Some(capture) = of_late_compile(&processes, folder.path(), ending, limit)? {
        return Ok(Some(capture));
    }

    eprintln!(
        "vkmend: no compile has failed. Running it again, to verify what the driver computes"
    );
    let mut rounds = Rounds::new(patient, &[], Duration::ZERO, false)?;
    let verdict = replay::verify(&mut rounds)?;
    let Some(pursuit) = verdict.miscompiles.into_iter().next() else {
        unchecked_lines(&verdict.unchecked, "verified").into_iter().for_each(|it| println!("{it}"));
        verdict.failure.inspect(|it| eprintln!("vkmend: {it}, outside any compile"));
        let compiles = if ending.crashed {
            "no pipeline crashes outside the program"
        } else {
            "no compile failed"
        };
        println!(
            "Nothing to report: {compiles}, and {} verified. `vkmend check` looks for faults in the shaders.",
            counted(verdict.shaders.len() as u64, "shader")
        );
        return Ok(None);
    };
    interrupt::forget();
    of_miscompile(&processes, folder.path(), pursuit, limit).map(Some)
}

fn code(folder: &Path, id: ShaderId) -> Result<Vec<u32>> {
    let code = read_module(&dump::original(folder, id)).ok().filter(|it| ShaderId::of(it) == id);
    code.with_context(|| format!("the layer could not save shader {id}"))
}

/// The first of the pipelines with these `shaders` that fails alone in that way.
fn of_compile(
    process: &Process,
    folder: &Path,
    fault: Fault,
    shaders: &[ShaderId],
    limit: Duration,
) -> Result<Capture> {
    let is_suspect = |it: &&Blueprint| it.stages.iter().all(|it| shaders.contains(&it.shader));
    let mut suspects = Vec::from_iter(process.pipelines.iter().rev().filter(is_suspect).cloned());
    // A module may fail before any pipeline has it.
    for stage in process.modules.iter().filter(|it| shaders.contains(&it.shader)) {
        for Interface { stage: kind, entry, .. } in
            Interface::each(&code(folder, stage.sent)?).unwrap_or_default()
        {
            let (bit, entry) = (
                stage_bit(|it, _| it == kind).map_or(0, |it| it.2),
                String::from_utf8_lossy(&entry).into(),
            );
            suspects.push(Blueprint {
                stages: vec![StageUse { stage: bit, entry, ..stage.clone() }],
                ..Blueprint::default()
            });
        }
    }
    let mut first = None;
    for pipeline in suspects.into_iter().take(MOST_TRIED) {
        let capture = Capture::of(process, folder, pipeline, fault.clone())?.confirmed(limit)?;
        if capture.exhibit.case.is_confirmed {
            return Ok(capture);
        }
        first.get_or_insert(capture);
    }
    match first {
        Some(capture) => Ok(capture),
        None => bail!(
            "{}, on a pipeline whose shaders were not seen, or cannot be read",
            case::describe(&fault)
        ),
    }
}

/// A driver may compile at a dispatch or on a thread of its own, so after any crash the latest pipelines are tried.
fn of_late_compile(
    processes: &[Process],
    folder: &Path,
    ending: Ending,
    limit: Duration,
) -> Result<Option<Capture>> {
    for process in processes.iter().filter(|it| ending.crashed && !it.exited) {
        eprintln!("vkmend: the program crashed outside any compile. Trying its pipelines alone");
        let is_wanted = |_: &_| interrupt::caught().is_none();
        for pipeline in process.pipelines.iter().rev().take(MOST_TRIED).take_while(is_wanted) {
            let fault = Fault::Crash { signal: None, frames: Vec::new() };
            let capture =
                Capture::of(process, folder, pipeline.clone(), fault)?.confirmed(limit)?;
            if capture.exhibit.case.is_confirmed {
                return Ok(Some(capture));
            }
        }
    }
    Ok(None)
}

fn of_miscompile(
    processes: &[Process],
    folder: &Path,
    pursuit: Pursuit,
    limit: Duration,
) -> Result<Capture> {
    let sent = processes
        .iter()
        .find_map(|it| Some((it, it.modules.iter().rfind(|it| it.shader == pursuit.note.shader)?)));
    let (process, stage) =
        sent.context("the shader that is miscompiled was not sent in the first run")?;
    let stage = StageUse {
        stage: vk::ShaderStageFlags::COMPUTE.as_raw(),
        entry: "main".into(),
        ..stage.clone()
    };
    let pipeline = Blueprint { stages: vec![stage], ..Blueprint::default() };
    let mut capture =
        Capture::of(process, folder, pipeline, Fault::Miscompile { turns: MOST_TURNS })?;
    let made =
        kernel(&pursuit.code, &pursuit.layout, &pursuit.recording).map_err(|it| it.to_string());
    let checked =
        made.and_then(|it| tools::first_fault(&it.code)?.map_or(Ok(it), |(_, why)| Err(why)));
    capture.pursuit = Some(pursuit);
    match checked {
        Ok(kernel) => {
            (capture.exhibit.codes[0], capture.exhibit.inputs) = (kernel.code, kernel.inputs)
        }
        Err(why) => {
            return Ok(Capture {
                obstacle: Some(format!("no compute shader could be made of it: {why}")),
                ..capture
            });
        }
    }
    // A step may spoil a loop, and that must not pass for the fault, or hang the GPU.
    if let Ok(turns) = capture.exhibit.count_turns(limit, MOST_TURNS) {
        capture.exhibit.case.fault =
            Fault::Miscompile { turns: turns.saturating_mul(2).clamp(1024, MOST_TURNS) };
    }
    capture.confirmed(limit)
}

impl Capture {
    fn of(process: &Process, folder: &Path, mut pipeline: Blueprint, fault: Fault) -> Result<Self> {
        pipeline.stages.sort_by_key(|stage| stage_bit(|_, bit| bit == stage.stage).map(|it| it.0));
        let read = |pick: fn(&StageUse) -> ShaderId| {
            pipeline.stages.iter().map(|it| code(folder, pick(it))).collect::<Result<Vec<_>>>()
        };
        let (mut codes, mut originals) = (read(|it| it.sent)?, read(|it| it.shader)?);
        let first = pipeline.stages.first().and_then(|it| interface(it, &codes[0]));
        let needs_vertex = |it: &Interface| {
            matches!(it.stage, Stage::TessellationControl | Stage::Geometry | Stage::Fragment)
        };
        if let Some(vertex) =
            first.filter(needs_vertex).map(|it| stand_in_vertex(&it)).transpose()?
        {
            pipeline
                .stages
                .insert(0, StageUse::plain(vk::ShaderStageFlags::VERTEX.as_raw(), &vertex, "main"));
            codes.insert(0, vertex.clone());
            originals.insert(0, vertex);
        }
        let target = process.devices.last().context("it made no device")?.clone();
        let (device, main) = ([target.vendor_id, target.device_id], codes.len().saturating_sub(1));
        let case = Case { version: VERSION, fault, is_confirmed: false, device, pipeline, main };
        let exhibit = Exhibit { case, codes, inputs: vec![0] };
        Ok(Self {
            exhibit,
            originals,
            target,
            adapter: None,
            pursuit: None,
            obstacle: None,
            is_late: false,
        })
    }

    fn confirmed(mut self, limit: Duration) -> Result<Self> {
        let outcome = match self.exhibit.try_out(limit, Watch::Nothing) {
            Err(error) if error.is::<CannotRun>() => {
                return Ok(Self { obstacle: Some(error.to_string()), ..self });
            }
            outcome => outcome?,
        };
        (self.adapter, self.is_late) = (Some(outcome.adapter), outcome.is_built);
        let seen = &self.exhibit.case.fault;
        let is_alike = |it: &Fault| {
            it == seen
                || matches!(it, Fault::Crash { .. }) && discriminant(it) == discriminant(seen)
        };
        let Some(mut fault) = outcome.fault.filter(is_alike) else { return Ok(self) };
        // A compiler that has corrupted its memory dies in another place each time.
        if matches!(fault, Fault::Crash { .. })
            && self.exhibit.try_out(limit, Watch::Nothing)?.fault.as_ref() != Some(&fault)
            && let Fault::Crash { frames, .. } = &mut fault
        {
            frames.clear();
        }
        (self.exhibit.case.fault, self.exhibit.case.is_confirmed) = (fault, true);
        Ok(self)
    }
}
