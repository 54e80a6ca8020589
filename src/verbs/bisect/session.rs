//! A search on disk, saved after every run, so that any later process can take it up.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Debug;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use vkmend_formats::ShaderId;
use vkmend_formats::rules::{Change, Rule, file_name};
use vkmend_host::dump;
use vkmend_host::files::{read_module, write_atomically};
use vkmend_host::record::{self, Detail};
use vkmend_passes::PassSet;

use super::search::{self, Step};
use super::state::State;
use super::survey::Survey;
use super::trial::{Run, Switch, Trial};
use super::variants::{self, Variants};
use crate::judge::Answer;
use crate::launch::cure::{self, Culprit, Cure};
use crate::launch::report::{self, Ending};
use crate::launch::settings::Settings;
use crate::launch::state::{state_dir, warn};
use crate::launch::{child, layer, load_check};
use crate::ui::Cannot;

const SEARCHES: &str = "bisect";
/// The rules of the last run but the first: the caller's, and then the trial's.
const TRIAL: &str = "trial.toml";
/// Holds the name of the folder that `--step` last used.
const LAST_STEPPED: &str = "last-stepped";

pub(super) struct Session {
    folder: PathBuf,
    state: State,
}

impl Session {
    /// The search under these settings and terms from this folder, be it new or unfinished.
    pub(super) fn open(settings: Settings, terms: impl Debug) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        format!("{:?}", (settings.flags(), terms, std::env::current_dir().ok())).hash(&mut hasher);
        let folder = state_dir(format!("{SEARCHES}/{:016x}", hasher.finish()))?;
        let state = match State::read(&folder)? {
            Some(saved) => State { settings, ..saved },
            None => State::new(settings),
        };
        Ok(Self { folder, state })
    }

    /// For the rule of a search that was made in a running program.
    pub(super) fn unsaved(state: State) -> Self {
        Self { folder: PathBuf::new(), state }
    }

    pub(super) fn is_live(&self) -> bool {
        self.folder.as_os_str().is_empty()
    }

    pub(super) fn last_stepped() -> Result<Self> {
        const NONE: &str = "no search is under way: start one with `vkmend bisect --step -- CMD`";
        let searches = state_dir(SEARCHES)?;
        let folder =
            searches.join(fs::read_to_string(searches.join(LAST_STEPPED)).ok().context(NONE)?);
        Ok(Self { state: State::read(&folder)?.context(NONE)?, folder })
    }

    /// Keeps another process from making the same search, while the result lives.
    pub(super) fn lock(&self) -> Result<File> {
        let folder = File::open(&self.folder)?;
        folder.try_lock().ok().context("this search is already running")?;
        Ok(folder)
    }

    pub(super) fn next(&self) -> Step {
        search::next(&search::candidates(), &self.state.runs, self.state.thorough)
    }

    /// From now on, the search tries each pass alone before it gives up.
    pub(super) fn be_thorough(&mut self) {
        self.state.thorough = true;
    }

    pub(super) fn runs_made(&self) -> usize {
        self.state.runs.len()
    }

    pub(super) fn awaits_answer(&self) -> bool {
        self.state.awaits_answer
    }

    /// The trial that the last launch made, which may not be the one that this build would make.
    pub(super) fn launched(&self) -> Result<Trial> {
        if self.state.runs.is_empty() {
            return Ok(Trial::default());
        }
        let rules = vkmend_host::rules::read(&self.folder.join(TRIAL))?;
        // Names do not say which ids a trial had, but this build made only the trial that is due.
        if let Step::Try(next) = self.next()
            && self.by_name(next.trial.rule()).last() == rules.rules().last()
        {
            return Ok(next.trial);
        }
        rules.rules().last().map(Trial::of_rule).context("the last launch left no trial")
    }

    pub(super) fn callers_rules(&self) -> Option<&Path> {
        self.state.settings.choice.rules.as_deref()
    }

    fn record_folder(&self) -> PathBuf {
        self.folder.join("record")
    }

    fn dump_folder(&self) -> PathBuf {
        self.state.settings.dump.clone().unwrap_or_else(|| self.folder.join("dump"))
    }

    /// The program, set up for `trial`: under the caller's settings, with one more rule at the end.
    pub(super) fn command(&self, line: &[OsString], trial: &Trial) -> Result<Command> {
        let mut settings = self.state.settings.clone();
        if !trial.passes.is_empty() {
            let mut rules =
                self.callers_rules().map(vkmend_host::rules::read).transpose()?.unwrap_or_default();
            self.by_name(trial.rule()).into_iter().for_each(|rule| rules.push(rule));
            write(settings.choice.rules.insert(self.folder.join(TRIAL)), rules.to_string())?;
        }
        if trial.shaders.is_empty() {
            settings.dump = Some(self.dump_folder());
        }
        let mut command = child::command(line);
        settings.apply(&mut command)?;
        layer::record_in(&mut command, &self.record_folder(), Detail::EveryShader)?;
        Ok(command)
    }

    /// Makes this the search that `good` and `bad` speak of.
    pub(super) fn note_step(&mut self, awaits_answer: bool) -> Result<()> {
        self.state.awaits_answer = awaits_answer;
        self.save()?;
        let name = self.folder.file_name().unwrap_or_default();
        write(&self.folder.with_file_name(LAST_STEPPED), name.as_encoded_bytes())
    }

    /// Adds the run that was just made, with what the layer recorded of it.
    pub(super) fn record(&mut self, trial: &Trial, answer: Answer, ending: Ending) -> Result<()> {
        let mut processes = record::read(&self.record_folder())?;
        processes.retain(|process| !process.shaders.is_empty());
        let busiest = processes.iter().max_by_key(|process| process.shaders.len()).context(
            "the layer saw no shader in that run, so it does not count. \
             Does the program use Vulkan? `vkmend doctor` says whether the layer loads",
        )?;
        load_check::other_copy(&processes).inspect(|message| warn(message));
        // The rule is for sharing, and the path may have the user's name in it.
        self.state.executable = file_name(&busiest.executable).into();
        for process in &processes {
            let sent = self.state.senders.entry(file_name(&process.executable).into());
            sent.or_default().extend(&process.shaders);
        }
        for device in processes.iter().flat_map(|process| &process.devices) {
            if !self.state.drivers.contains(&device.driver) {
                self.state.drivers.push(device.driver.clone());
            }
        }

        let dump = self.dump_folder();
        let suspects = report::suspects(&processes, ending);
        let needs_variants = trial.shaders.is_empty() || !suspects.is_empty();
        let mut variants = Variants::of(if needs_variants { &self.state.runs } else { &[] }, &dump);
        let sizes = processes.iter().flat_map(|process| &process.subgroup_sizes);
        let mut survey = Survey::new(&self.state.runs, sizes.copied().collect());
        // Once the search is among shaders, newcomers no longer matter.
        if trial.shaders.is_empty() {
            survey.add(&processes, &self.state.settings, &dump, &mut variants)?;
        }
        let suspects = suspects.into_iter().map(|id| variants.find(id, &dump)).collect();
        let (reach, surveyed) = survey.finish();
        let (good, changed) = (answer == Answer::Yes, answer == Answer::Changed);
        self.state.runs.push(Run { trial: trial.key(), good, changed, suspects, reach, surveyed });
        self.state.awaits_answer = false;
        self.save()
    }

    pub(super) fn undo(&mut self) -> Result<()> {
        ensure!(self.state.runs.pop().is_some(), "there is no answer to take back");
        self.state.awaits_answer = false;
        self.save()
    }

    pub(super) fn restart(&mut self) {
        self.state = State::new(self.state.settings.clone());
    }

    fn by_name(&self, rule: Rule) -> Vec<Rule> {
        variants::by_name(rule, &self.dump_folder())
    }

    pub(super) fn rules(&self, cure: &Trial, narrow: bool) -> Vec<Rule> {
        let everywhere = Trial { shaders: BTreeSet::new(), ..cure.clone() }.key();
        let harms_others = self.state.runs.iter().any(|run| run.trial == everywhere && !run.good);
        self.cure(cure, narrow).rules(narrow || harms_others)
    }

    /// A `narrow` one names the drivers that it ran on, whoever is at fault.
    fn cure(&self, trial: &Trial, narrow: bool) -> Cure {
        let State { executable, senders, drivers, runs, .. } = &self.state;
        let change = match trial.switch {
            Switch::On => Change::enable(self.with_values(trial.pass_set())),
            Switch::Off => trial.rule().change,
        };
        let senders = senders.iter().filter(|(_, sent)| !sent.is_disjoint(&trial.shaders));
        let mut programs = Vec::from_iter(senders.map(|(program, _)| program.clone()));
        if programs.is_empty() {
            programs.push(executable.clone());
        }
        // A compiler may die on a module that is invalid, or that a pass of ours has spoilt.
        let died_compiling = runs.first().is_some_and(|bad| !bad.suspects.is_empty())
            && trial.switch == Switch::On
            && !trial.passes.contains("repair");
        let is_drivers = narrow || died_compiling || cure::blames_driver(change);
        let dump = self.dump_folder();
        let code = |id| read_module(&dump::original(&dump, id)).unwrap_or_default();
        let culprit = |&id| Culprit::new(id, None, &code(id));
        Cure {
            verb: "bisect",
            programs,
            drivers: if is_drivers { drivers.clone() } else { Vec::new() },
            culprits: trial.shaders.iter().map(culprit).collect(),
            change,
        }
    }

    /// Spells out the values that the runs used: the defaults, unless the caller had a say.
    fn with_values(&self, passes: PassSet) -> PassSet {
        passes.iter().fold(passes, |passes, pass| {
            let mut reaches = self.state.runs.iter().filter_map(|run| run.reach.get(pass.name));
            let is_unsaid = passes.value(pass).is_none() && reaches.all(|it| it.on.is_empty());
            match pass.parameter.filter(|_| is_unsaid) {
                Some(parameter) => passes.with_value(pass, parameter.default),
                None => passes,
            }
        })
    }

    /// A folder with these shaders in it that outlives the search.
    pub(super) fn keep_shaders(&self, shaders: &BTreeSet<ShaderId>) -> Result<PathBuf> {
        if let Some(callers) = &self.state.settings.dump {
            return Ok(callers.clone());
        }
        let kept = state_dir("culprits")?;
        for &id in shaders {
            fs::copy(dump::original(&self.dump_folder(), id), dump::original(&kept, id))?;
        }
        Ok(kept)
    }

    pub(super) fn remove(self) -> Result<()> {
        fs::remove_dir_all(&self.folder).cannot("remove", &self.folder)
    }

    fn save(&self) -> Result<()> {
        write(&State::path(&self.folder), serde_json::to_vec(&self.state)?)
    }
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    write_atomically(path, contents.as_ref()).cannot("write", path)
}
