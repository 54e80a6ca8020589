//! Says what became of a run: which shader the compiler died on or refused, or that the layer was not there.
//!
//! Each `vkmend run` has a folder for the layer's crash record. It reads that when its program
//! ends. If it cannot, because Steam killed it too or the game outlived its launcher, the next
//! `run` or `doctor` does.

mod blame;
mod validity;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use vkmend_formats::record::Process;
use vkmend_formats::{Changes, ShaderId};
use vkmend_gpu::vk;
use vkmend_host::files::read_module;
use vkmend_host::record::{self, Detail};
use vkmend_host::{dump, env};
use vkmend_spirv::reflect::Summary;

pub(crate) use self::blame::{Charge, Ending, blame, suspects};
pub(crate) use self::validity::Invalid;
use crate::launch::child::Wait;
use crate::launch::fixes::{self, Fix};
use crate::launch::layer;
use crate::launch::load_check::{self, MissingLayer};
use crate::launch::settings::Settings;
use crate::launch::state::{is_from_steam, save_report, state_dir, warn};
use crate::ui::{joined, quoted};

const RUNS: &str = "runs";
const LAUNCH: &str = "launch-1.json";
const SUGGESTED_DUMP: &str = "shaders";
/// One call can hold thousands of pipelines.
const MOST_SHOWN: usize = 40;
const UNSEEN: &str = "  a pipeline from a cache or from libraries; a dump brings back its shaders";

/// What a report needs to know besides the record.
#[derive(Serialize, Deserialize)]
struct Launch {
    /// The flags and the program, quoted for a shell.
    arguments: String,
    from_steam: bool,
    /// The dump folder, or the one to suggest.
    #[serde(with = "vkmend_formats::stored_path")]
    dump: Option<PathBuf>,
    is_dumping: bool,
}

/// The record of one run.
pub(crate) struct Reporter {
    folder: PathBuf,
    launch: Launch,
    missing_layer: MissingLayer,
    /// As they were at the start, when the layer read them.
    fixes: Vec<Fix>,
    /// Ctrl-C is the usual way to end a check.
    is_check: bool,
    /// Held while this run can still make its own report.
    _lock: File,
}

impl Reporter {
    pub(crate) fn start(
        command: &mut Command,
        line: &[OsString],
        settings: &Settings,
        Wait { wait }: Wait,
    ) -> Result<Self> {
        sweep();
        let from_steam = is_from_steam();
        let program = if from_steam { "%command%".into() } else { shell_words(line) };
        let flags = shell_words(
            &[settings.flags(), Vec::from_iter(wait.then(|| "--wait".into()))].concat(),
        );
        let launch = Launch {
            arguments: format!("{flags} -- {program}").trim_start().into(),
            from_steam,
            dump: settings.dump.clone().or_else(|| path::absolute(SUGGESTED_DUMP).ok()),
            is_dumping: settings.dump.is_some(),
        };

        let folder = tempfile::tempdir_in(state_dir(RUNS)?)?;
        // Locked before it has its name, or another run's sweep could take the folder.
        let file = tempfile::NamedTempFile::new_in(&folder)?;
        file.as_file().lock()?;
        serde_json::to_writer(&file, &launch)?;
        let lock = file.persist(folder.path().join(LAUNCH))?;
        layer::record_in(command, folder.path(), Detail::Compiling)?;
        Ok(Self {
            missing_layer: MissingLayer::new(folder.path()),
            fixes: fixes::all().unwrap_or_default(),
            folder: folder.keep(),
            launch,
            is_check: layer::get(command, env::CHECK).is_some(),
            _lock: lock,
        })
    }

    /// To be called now and then while the program runs.
    pub(crate) fn look(&mut self) {
        self.missing_layer.look();
    }

    /// Prints and saves the report, if there is anything to report.
    pub(crate) fn finish(self, ending: Ending) -> Result<()> {
        let processes = record::read(&self.folder).context("cannot read the crash record")?;
        let report = self.launch.report(&processes, ending, &self.folder);
        let is_traced = processes.iter().any(|it| blame::blame(it, ending).is_some());
        // With no process yet, or one still running, a launcher has left its game behind.
        if is_traced || !(processes.is_empty() || processes.iter().any(|p| p.running)) {
            fs::remove_dir_all(&self.folder).ok();
        }
        for finding in [self.missing_layer.finding(&processes), load_check::other_copy(&processes)]
            .iter()
            .flatten()
        {
            warn(finding);
        }
        // A program that crashed may not have come to their shaders.
        let has_ended_well = report.is_none() && !ending.crashed;
        fixes::idle(&self.fixes, &processes).filter(|_| has_ended_well).inspect(|it| warn(it));
        let has_device = processes.iter().any(|process| !process.devices.is_empty());
        if !is_traced && has_device && (ending.crashed || ending.interrupted && !self.is_check) {
            let end = if ending.crashed { "crashed" } else { "was interrupted" };
            eprintln!("vkmend: {}", self.launch.untraced(&processes, end));
        }
        let Some(report) = report else { return Ok(()) };
        // Saved first: the terminal may be gone.
        let saved = save_report(&report);
        eprintln!("vkmend: {}", report.trim_end());
        saved
    }
}

/// Saves the reports of earlier runs that could not make them, and removes their folders.
pub(crate) fn sweep() {
    let runs = env::state_dir().and_then(|state| fs::read_dir(state.join(RUNS)).ok());
    for folder in runs.into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Ok(file) = File::open(folder.join(LAUNCH)) else { continue };
        if file.try_lock().is_err() {
            continue;
        }
        let processes = record::read(&folder).unwrap_or_default();
        if processes.iter().any(|process| process.running) {
            continue;
        }
        let launch = serde_json::from_reader::<_, Launch>(&file).ok();
        if let Some(report) =
            launch.and_then(|launch| launch.report(&processes, Ending::default(), &folder))
        {
            save_report(&report).ok();
        }
        fs::remove_dir_all(folder).ok();
    }
}

impl Launch {
    /// Of an end that came while no call was compiling.
    fn untraced(&self, processes: &[Process], end: &str) -> String {
        let changed: usize =
            processes.iter().filter(|it| !it.exited).map(|it| it.changed.len()).sum();
        let mut lines = vec![format!(
            "the program {end} outside any call that compiles. A driver may also compile later, \
             at a draw or a dispatch or on a thread of its own, so its compiler is not ruled out"
        )];
        if changed > 0 {
            lines.push(format!(
                "vkmend had changed {changed} of its shaders. {}",
                self.try_without()
            ));
        }
        lines.join("\n")
    }

    fn try_without(&self) -> String {
        format!("To try without:\n  {}=1 {} run {}", env::DISABLE, self.vkmend(), self.arguments)
    }

    /// Steam does not search the PATH of the user's shell.
    fn vkmend(&self) -> String {
        let path = std::env::current_exe().ok().filter(|_| self.from_steam);
        shell_words(&[path.map_or("vkmend".into(), PathBuf::into_os_string)])
    }

    /// `folder` holds the record.
    fn report(&self, processes: &[Process], ending: Ending, folder: &Path) -> Option<String> {
        let dump = self.dump.as_deref().unwrap_or(Path::new(SUGGESTED_DUMP));
        let (mut lines, mut changed, mut hung) = (Vec::new(), BTreeSet::new(), false);
        let mut named = BTreeSet::new();
        for process in processes {
            let drivers = BTreeSet::from_iter(process.devices.iter().map(|d| d.driver.to_string()));
            let (program, driver) = (&process.executable, Vec::from_iter(drivers).join(" or "));
            let mut list = |heading, shaders: BTreeSet<_>, changes: Vec<&BTreeMap<_, Changes>>| {
                lines.push(heading);
                if shaders.is_empty() {
                    lines.push(UNSEEN.into());
                }
                lines.extend(list_shaders(&shaders, Some(dump).filter(|_| self.is_dumping)));
                let changes = changes.into_iter().flatten().filter(|(id, _)| shaders.contains(*id));
                let told = changes.map(|(id, how)| format!("vkmend had changed {id}: {how}."));
                changed.extend(told.take(MOST_SHOWN));
                named.extend(shaders);
            };
            for result in BTreeSet::from_iter(process.refusals.iter().map(|it| it.result)) {
                let alike = process.refusals.iter().filter(|it| it.result == result);
                let result = result_name(result);
                list(
                    format!("{driver} refused shaders of {program:?}, with {result}:"),
                    alike.clone().flat_map(|it| &it.shaders).copied().collect(),
                    alike.map(|it| &it.changes).collect(),
                );
            }
            let Some((charge, shaders)) = blame::blame(process, ending) else { continue };
            hung |= matches!(charge, Charge::Stuck(_));
            let fate = match charge {
                Charge::Died => "died".into(),
                Charge::Stuck(time) if ending.interrupted => {
                    format!("was interrupted after {} s", time.as_secs())
                }
                Charge::Stuck(time) => format!("ended after {} s", time.as_secs()),
            };
            list(
                format!(
                    "{program:?} {fate} inside the compiler of {driver}, which was working on:"
                ),
                shaders,
                process.calls.iter().map(|call| &call.changes).collect(),
            );
        }
        if lines.is_empty() {
            return None;
        }

        let folders = [&[folder], self.is_dumping.then_some(dump).as_slice()].concat();
        let named = named.into_iter().take(MOST_SHOWN);
        lines.extend(named.flat_map(|id| validity::describe(id, &folders)));
        if !changed.is_empty() {
            lines.extend(changed);
            lines.push(format!("So the fault may lie in that change. {}", self.try_without()));
        }
        let (arguments, vkmend) = (&self.arguments, self.vkmend());
        if !self.is_dumping {
            lines.push(format!("To get the code, as {}:", dump.join("<id>.spv").display()));
            lines
                .push(format!("  {vkmend} run --dump {} {arguments}", shell_words(&[dump.into()])));
        }
        let (place, flag) = match (self.from_steam, hung) {
            (true, _) => (", set the game's launch options to", "--step "),
            (false, true) => ("", "--timeout 60 "),
            (false, false) => ("", ""),
        };
        lines.push(format!("To look for a pass that cures it{place}:"));
        lines.push(format!("  {vkmend} bisect {flag}{arguments}"));
        lines.push("To make a small case for the driver's makers:".into());
        // Steam starts a game in its own folder, and shows no output.
        let output = if self.from_steam { dump.with_file_name("report") } else { "report".into() };
        lines.push(format!("  {vkmend} report -o {} {arguments}", shell_words(&[output.into()])));
        Some(lines.join("\n") + "\n")
    }
}

/// As the specification spells a `VkResult`.
pub(crate) fn result_name(result: i32) -> String {
    let name = format!("{:?}", vk::Result::from_raw(result));
    if name.starts_with(char::is_uppercase) {
        format!("VK_{name}")
    } else {
        format!("VkResult {result}")
    }
}

/// An indented line for each shader: its id and, if it is in `dump`, its stage, name and file.
pub(crate) fn list_shaders(shaders: &BTreeSet<ShaderId>, dump: Option<&Path>) -> Vec<String> {
    let line = |&id: &ShaderId| {
        let mut parts = vec![format!("  {id}")];
        if let Some(path) = dump.map(|dump| dump::original(dump, id)).filter(|path| path.exists()) {
            let summary = read_module(&path).ok().and_then(|code| Summary::of(&code).ok());
            let summary = summary.unwrap_or_default();
            parts.extend(summary.entry_points.first().map(|entry| entry.stage.to_string()));
            parts.extend(summary.name.map(|name| format!("{name:?}")));
            parts.push(path.display().to_string());
        }
        parts.join("  ")
    };
    let more = shaders.len().saturating_sub(MOST_SHOWN);
    let more = (more > 0).then(|| format!("  and {more} more"));
    shaders.iter().take(MOST_SHOWN).map(line).chain(more).collect()
}

fn shell_words(words: &[OsString]) -> String {
    joined(words.iter().map(quoted), " ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_1_of_a_launch_opens() {
        let json = r#"{"arguments":"-- game","from_steam":false,"dump":"/d","is_dumping":true}"#;
        let launch: super::Launch = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&launch).unwrap(), json);
    }
}
