//! What the environment asks for, read once for the process, and again in the child of a fork.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Once};
use std::{fs, io, process};

use vkmend_formats::ShaderId;
use vkmend_formats::marks::Marks;
use vkmend_formats::record::Compiling;
use vkmend_formats::rules::{Plan, Policy};
use vkmend_host::check::Check;
use vkmend_host::dump::Dump;
use vkmend_host::record::Detail;
use vkmend_host::rules::Sources;
use vkmend_host::{env, fixes};

use crate::process::fork::{self, Birth, PerProcess};
use crate::process::guard::{guard, lock};
use crate::process::record::Record;
use crate::process::replacements::Replacements;
use crate::process::signals::{SignalsBlocked, without_write_signals};
use crate::process::watch::Watch;
use crate::process::{logging, prints, tables, total};

static SETTINGS: PerProcess<Settings> = PerProcess::new();

#[cfg_attr(test, derive(Default))]
pub(crate) struct Settings {
    pub policy: Policy,
    pub executable: String,
    pub replacements: Option<Arc<Replacements>>,
    pub live: Option<Watch>,
    /// The one that `vkmend check` makes of the whole run.
    pub check: Option<Check>,
    /// Those of a `vkmend hunt` that restarts the program.
    pub marks: Option<Marks>,
    pub dump: Option<Output<Dump>>,
    record: Option<Output<Record>>,
    pub birth: Birth,
    pid: u32,
    /// The plan of the last device that was given a shader, for the report at exit.
    plan_in_use: Mutex<Option<Plan>>,
    pub warned: Mutex<BTreeSet<String>>,
}

impl Settings {
    /// `None` if the layer is disabled. The loader does not check that for a layer that was named.
    pub(crate) fn get() -> Option<&'static Self> {
        (!env::is_disabled()).then(|| SETTINGS.get_or_init(|| without_write_signals(Self::start)))
    }

    /// This process's, for an object that may have been made before a fork.
    pub(crate) fn own(&'static self) -> &'static Self {
        if self.birth.is_inherited() { Self::get().unwrap_or(self) } else { self }
    }

    fn start() -> Self {
        static INHERITED_BY_FORKS: Once = Once::new();
        let executable = executable();
        logging::reserve_standard_descriptors();
        INHERITED_BY_FORKS.call_once(|| {
            logging::start(&executable);
            fork::watch();
            // SAFETY: the library is never unloaded, so the handler stays callable.
            unsafe { libc::atexit(at_exit) };
        });
        let kept = fixes::edits_of(&executable);
        let live = Watch::from_env(kept.clone());
        let (policy, problems) = Sources::from_env().load();
        for problem in problems {
            log::warn!("{problem}");
        }
        let scan = |folder: Option<&Path>| Replacements::scan(folder, kept.as_deref(), true);
        let replacements = open(env::REPLACE, |it| scan(Some(it))).or_else(|| scan(None).ok());
        Self {
            policy,
            replacements: replacements.flatten().map(Arc::new),
            marks: open(env::MARKS, |it| Marks::decode(&fs::read(it)?).map_err(io::Error::other)),
            live,
            check: open(env::CHECK, Check::open),
            dump: Output::open(env::DUMP, Dump::open),
            record: Output::open(env::RECORD, |folder| Record::create(folder, &executable)),
            executable,
            birth: Birth::now(),
            pid: process::id(),
            plan_in_use: Mutex::default(),
            warned: Mutex::default(),
        }
    }

    /// Whether the application's own objects may hold addresses that mean nothing in its next run.
    pub(crate) fn is_instrumented(&self) -> bool {
        self.check.is_some() || self.replacements.as_ref().is_some_and(|it| it.prints)
    }

    /// Whether shaders may be instrumented, now or later.
    pub(crate) fn may_check(&self) -> bool {
        self.is_instrumented() || self.live.is_some()
    }

    /// Whether a check of every shader may wait with a pipeline until that is bound.
    pub(crate) fn may_defer(&self) -> bool {
        let is_of_all = |it: &Check| it.request.looks_inside() && it.request.shaders.is_empty();
        self.live.is_none() && self.check.as_ref().is_some_and(is_of_all)
    }

    /// Whether anything can show how long compiles take, and what the program calls its shaders.
    pub(crate) fn times_compiles(&self) -> bool {
        self.dump.is_some() || self.live.is_some() || log::log_enabled!(log::Level::Info)
    }

    /// Whether the user is looking at shaders, so that no warm cache may hide one.
    pub(crate) fn wants_every_shader(&self) -> bool {
        self.dump.is_some()
            || self.marks.is_some()
            || self.may_check()
            || self.record.as_ref().is_some_and(|it| it.inner.writer.detail() != Detail::Compiling)
    }

    pub(crate) fn describes_pipelines(&self) -> bool {
        self.record.as_ref().is_some_and(|it| it.inner.writer.detail() == Detail::Pipelines)
    }

    /// This process's, even for a device that it has from before a fork.
    pub(crate) fn record(&'static self) -> Option<&'static Output<Record>> {
        static INHERITED: PerProcess<()> = PerProcess::new();
        let record = self.record.as_ref()?;
        if !self.birth.is_inherited() {
            return Some(record);
        }
        let own = self.own().record.as_ref()?;
        INHERITED.get_or_init(|| own.write(|own| own.writer.inherit(&record.inner.writer)));
        Some(own)
    }

    /// Enters `shaders` in the crash record, if there is one, until the result is dropped.
    pub(crate) fn compiling(
        &'static self,
        shaders: impl Iterator<Item = ShaderId>,
    ) -> Option<Compiling<'static>> {
        Some(self.record()?.inner.enter(&Vec::from_iter(shaders)))
    }

    pub(crate) fn note_plan_in_use(&self, plan: &Plan) {
        *lock(&self.plan_in_use) = Some(plan.clone());
    }

    /// Warns, unless the same was said before: a program may send one shader thousands of times.
    pub(crate) fn warn_once(&self, message: impl Display) {
        let message = message.to_string();
        let is_new = lock(&self.warned).insert(message.clone());
        if is_new {
            log::warn!("{message}");
        }
    }

    /// A launcher or a tool that sent no shader has nothing to report.
    fn report_unmatched(&self) {
        let Some(plan) = lock(&self.plan_in_use).take() else { return };
        let replacements = self.replacements.as_deref().and_then(Replacements::unmatched);
        let functions = plan.polyfill().into_iter().flat_map(|it| it.unmatched());
        let rules =
            if self.record.is_some() { plan.unmatched_but_kept() } else { plan.unmatched() };
        for message in rules.into_iter().chain(functions).chain(replacements) {
            log::warn!("{message}");
        }
    }
}

/// The end is the process's, not a device's: games make several, and often destroy none.
extern "C" fn at_exit() {
    // The child of a bare `clone` has run no fork handler.
    if let Some(settings) = SETTINGS.get().filter(|settings| settings.pid == process::id()) {
        guard(|| {
            if let Some(record) = &settings.record {
                record.write(Record::exit);
            }
            tables::save_all();
            prints::flush();
            total::log_all();
            settings.report_unmatched();
        });
    }
}

/// The program's path. Wine's preloader and loader put the Windows program's in `argv[0]`.
fn executable() -> String {
    let arguments = fs::read("/proc/self/cmdline").unwrap_or_default();
    let first = String::from_utf8_lossy(arguments.split(|&byte| byte == 0).next().unwrap_or(&[]));
    let is_windows = first.to_ascii_lowercase().ends_with(".exe") || first.get(1..3) == Some(":\\");
    let is_wine = |path: &Path| {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        matches!(name.trim_end_matches("-preloader"), "wine" | "wine64")
    };
    match std::env::current_exe() {
        Ok(path) if !is_windows && !is_wine(&path) => path.to_string_lossy().into(),
        _ => first.into(),
    }
}

/// Opens the folder that `variable` names, if any. A failure costs a warning.
fn open<T>(variable: &str, open: impl FnOnce(&Path) -> io::Result<T>) -> Option<T> {
    let folder = folder(variable)?;
    let warn = |error: &_| log::warn!("{variable}: cannot use {}: {error}", folder.display());
    open(&folder).inspect_err(warn).ok()
}

/// The absolute path in `variable`, since the program may change its directory later.
pub(crate) fn folder(variable: &str) -> Option<PathBuf> {
    env::path(variable).map(|path| path::absolute(&path).unwrap_or(path))
}

/// Something that the layer writes to, until that first fails.
pub(crate) struct Output<T> {
    pub inner: T,
    variable: &'static str,
    failed: AtomicBool,
}

impl<T> Output<T> {
    fn open(variable: &'static str, with: impl FnOnce(&Path) -> io::Result<T>) -> Option<Self> {
        open(variable, with).map(|inner| Self { inner, variable, failed: false.into() })
    }

    pub(crate) fn write(&self, write: impl FnOnce(&T) -> io::Result<()>) {
        // Both kinds of output have a lock of their own.
        let _blocked = SignalsBlocked::new();
        if !self.failed.load(Relaxed)
            && let Err(error) = without_write_signals(|| write(&self.inner))
            && !self.failed.swap(true, Relaxed)
        {
            log::warn!("{}: nothing more will be written: {error}", self.variable);
        }
    }
}
