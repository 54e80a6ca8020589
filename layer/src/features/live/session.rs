//! The process's live work: its files, its clients' overrides, and its devices.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fs, process};

use vkmend_formats::Subject;
use vkmend_formats::live::{Problem, Progress};
use vkmend_formats::rules::{Plan, Policy};
use vkmend_mend::Experiment;
use vkmend_passes::{PassKind, PassSet};

use super::rebuilder::Rebuilder;
use super::shader::Requests;
use crate::commands::clock;
use crate::process::fork::PerProcess;
use crate::process::guard::{guard, lock};
use crate::process::replacements::Replacements;
use crate::process::settings::Settings;
use crate::process::threads::spawn;
use crate::process::watch::Watch;
use crate::shader::Mender;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// A change that has not been bound this long after it was made is reported.
const PATIENCE: Duration = Duration::from_secs(2);

static SESSION: PerProcess<Session> = PerProcess::new();

pub(super) struct Session {
    pub settings: &'static Settings,
    /// Whoever works on a rebuilder from one of the session's threads holds this, so that its device
    /// cannot be destroyed meanwhile.
    pub state: Mutex<State>,
    pub socket: OnceLock<Option<PathBuf>>,
    pid: u32,
}

pub(super) struct State {
    pub rebuilders: Vec<Arc<Rebuilder>>,
    pub watch: Watch,
    /// The last good ones.
    policy: Policy,
    replacements: Option<Arc<Replacements>>,
    edition: u64,
    /// By client. A later one's go on top.
    pub overrides: BTreeMap<u64, Vec<(Vec<Subject>, Experiment)>>,
    /// Why the rules as they are now are not used, and likewise the replace folder and its texts.
    mistakes: [Vec<String>; 3],
    problems: BTreeSet<Problem>,
    /// When to say what came of the last change to the files.
    report_at: Option<Instant>,
}

impl Session {
    /// `None` unless the user wants live work.
    pub(super) fn get(settings: &'static Settings) -> Option<&'static Self> {
        let watch = settings.live.as_ref()?;
        Some(SESSION.get_or_init(|| {
            // Its call waits for this one.
            spawn("vkmend-watch", move || _ = Self::get(settings).map(Self::watch));
            let state = State {
                rebuilders: Vec::new(),
                watch: watch.clone(),
                policy: settings.policy.clone(),
                replacements: settings.replacements.clone(),
                edition: 0,
                overrides: BTreeMap::new(),
                mistakes: Default::default(),
                problems: BTreeSet::new(),
                report_at: None,
            };
            Self { settings, state: state.into(), socket: OnceLock::new(), pid: process::id() }
        }))
    }

    pub(super) fn join(&self, mender: Arc<Mender>) -> Arc<Rebuilder> {
        let mut state = lock(&self.state);
        if state.rebuilders.is_empty() {
            // Handlers run in reverse, so this one runs before those that the driver has by now.
            // SAFETY: the library is never unloaded, so the handler stays callable.
            unsafe { libc::atexit(at_exit) };
        }
        let requests = state.requests(state.policy.for_target(&mender.rewriter.gpu.target).into());
        state.rebuilders.push_mut(Arc::new(Rebuilder::new(mender, requests))).clone()
    }

    pub(super) fn leave(&self, rebuilder: &Arc<Rebuilder>) {
        lock(&self.state).rebuilders.retain(|known| !Arc::ptr_eq(known, rebuilder));
    }

    fn watch(&self) {
        let (mut next_look, mut was_noticed) = (Instant::now(), false);
        loop {
            clock::tick();
            guard(|| {
                let (mut state, start) = (lock(&self.state), Instant::now());
                if start >= next_look && !state.rebuilders.is_empty() {
                    let has_changed = state.watch.look() != state.watch.stamps;
                    // A whole dump takes a while to look at, and gets a tenth of a core.
                    next_look = start + start.elapsed() * 10;
                    // A file is read a turn after it changed, when its writer is likely done.
                    if has_changed && was_noticed {
                        state.reload();
                    }
                    was_noticed = has_changed && !was_noticed;
                }
                state.rebuilders.iter().for_each(|rebuilder| rebuilder.tidy());
                state.report();
            });
            thread::sleep(LOOK_EVERY);
        }
    }
}

/// A builder must not be in the driver while that is torn down.
extern "C" fn at_exit() {
    const LONGEST_COMPILE: Duration = Duration::from_secs(10);
    // The child of a bare `clone` has run no fork handler.
    let Some(session) = SESSION.get().filter(|session| session.pid == process::id()) else {
        return;
    };
    guard(|| {
        session.socket.get().and_then(Option::as_ref).map(fs::remove_file);
        let rebuilders = std::mem::take(&mut lock(&session.state).rebuilders);
        let builders = Vec::from_iter(rebuilders.iter().flat_map(|rebuilder| rebuilder.stop()));
        let start = Instant::now();
        while !builders.iter().all(JoinHandle::is_finished) && start.elapsed() < LONGEST_COMPILE {
            thread::sleep(Duration::from_millis(1));
        }
    });
}

impl State {
    fn requests(&self, plan: Arc<Plan>) -> Requests {
        let mut experiments = HashMap::<_, Experiment>::new();
        for (shaders, later) in self.overrides.values().flatten() {
            for shader in shaders {
                let all = experiments.entry(shader.clone()).or_default();
                *all = all.then(*later);
            }
        }
        let replacements = self.replacements.clone();
        Requests { plan, replacements, edition: self.edition, experiments: experiments.into() }
    }

    /// After the overrides have changed.
    pub(super) fn apply_overrides(&mut self) {
        self.report_at = None;
        for rebuilder in &self.rebuilders {
            rebuilder.change(self.requests(rebuilder.requests().plan), true);
        }
    }

    /// Reads the files that have changed.
    pub(super) fn reload(&mut self) {
        let before = self.watch.catch_up(&mut self.mistakes[2]);
        let stamps = self.watch.stamps;
        if stamps == before {
            return;
        }
        if stamps.rules != before.rules {
            // A file that was taken away is no mistake. Those of the variable were told at the start.
            let mut sources = self.watch.sources.clone();
            sources.polyfill.take_if(|path| !path.exists());
            let (policy, problems) = sources.load();
            let mistake = |problem| match problem {
                vkmend_host::rules::Problem::File(why) if !why.is_not_found() => {
                    Some(format!("the rules stay as they were: {why}"))
                }
                vkmend_host::rules::Problem::Polyfill(why) => {
                    Some(format!("the polyfill and the rules stay as they were: {why}"))
                }
                _ => None,
            };
            self.mistakes[0] = problems.into_iter().filter_map(mistake).collect();
            if self.mistakes[0].is_empty() {
                self.policy = policy;
            }
        }
        if stamps.replacements != before.replacements {
            self.mistakes[1].clear();
            let folder = self.watch.replace.as_deref().filter(|folder| folder.exists());
            match Replacements::scan(folder, self.watch.kept.as_deref(), false) {
                Ok(found) => self.replacements = found.map(Arc::new),
                Err(error) => self.mistakes[1]
                    .extend(folder.map(|it| format!("cannot read {}: {error}", it.display()))),
            }
        }
        self.edition += 1;

        let of_no_shader = |text| Problem { shader: None, text, is_partial: false };
        let mut problems =
            BTreeSet::from_iter(self.mistakes.concat().into_iter().map(of_no_shader));
        for rebuilder in &self.rebuilders {
            let gpu = &rebuilder.mender.rewriter.gpu;
            let plan = self.policy.for_target(&gpu.target);
            problems.extend(restart_for(&gpu.plan, &plan).map(of_no_shader));
            if rebuilder.change(self.requests(plan.into()), false) {
                self.report_at = Some(Instant::now() + PATIENCE);
            }
            problems.extend(rebuilder.refusals());
        }
        problems.difference(&self.problems).for_each(|new| log::warn!("{}", new.text));
        self.problems = problems;
    }

    pub(super) fn progress(&self) -> Progress {
        let problems = self.problems.iter().cloned().collect();
        let mut progress = Progress { problems, ..Progress::default() };
        self.rebuilders.iter().for_each(|rebuilder| rebuilder.add_progress(&mut progress));
        progress
    }

    fn report(&mut self) {
        let Some(due) = self.report_at else { return };
        let (progress, now) = (self.progress(), Instant::now());
        let pipelines = if progress.swapped == 1 { "pipeline has" } else { "pipelines have" };
        if progress.waiting > 0 {
            self.report_at = Some(now + PATIENCE);
        } else if !progress.is_unbound() {
            log::info!("{} {pipelines} changed", progress.swapped);
            self.report_at = None;
        } else if now >= due {
            log::warn!(
                "{} {pipelines} changed and not been bound since: \
                 a command buffer that was recorded earlier keeps the old shader",
                progress.swapped
            );
            self.report_at = None;
        }
    }
}

/// Which extensions a device has was settled when the program asked.
fn restart_for(at_start: &Plan, now: &Plan) -> Option<String> {
    let of_the_device = |plan: &Plan| {
        let usual = plan.usual();
        let emulating: PassSet = usual.iter().filter(|it| it.kind == PassKind::Emulating).collect();
        (emulating, usual.hidden_extensions())
    };
    (of_the_device(at_start) != of_the_device(now))
        .then(|| "a change to the extensions that are emulated or hidden needs a restart".into())
}
