//! `VKMEND_LOG` and `VKMEND_LOG_FILE`.

use std::fs::File;
use std::io::{self, Write};
use std::mem::{self, ManuallyDrop};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{self, Path, PathBuf};
use std::process;

use log::{Level, LevelFilter, Log, Metadata, Record};
use vkmend_formats::printable;
use vkmend_host::env;
use vkmend_host::files::FileId;
use vkmend_host::logs::{self, StandardError};

use crate::process::fork::open_inert;
use crate::process::signals::without_write_signals;

/// It has no lock: a thread may be ended while it waits for a pipe.
struct Logger {
    filter: env_filter::Filter,
    /// In place of standard error.
    file: Option<LogFile>,
    standard_error: StandardError,
    /// For the lines that have no other place.
    state_dir: Option<PathBuf>,
    program: String,
}

/// It stays open, or the reader of a pipe would see its end.
struct LogFile {
    path: PathBuf,
    file: File,
    id: Option<FileId>,
}

impl LogFile {
    fn open(path: &Path) -> io::Result<Self> {
        let file = logs::open_to_append(path)?;
        Ok(Self { path: path::absolute(path)?, id: FileId::of(&file), file })
    }

    fn append(&self, line: &[u8]) -> io::Result<()> {
        // A daemon closes every descriptor, and then has a file of its own by that number.
        match FileId::of(&self.file) == self.id {
            true => (&self.file).write_all(line),
            false => logs::open_to_append(&self.path)?.write_all(line),
        }
    }
}

pub(crate) fn start(executable: &str) {
    let (mut filter, mut problems) = (env_filter::Builder::new(), Vec::new());
    filter.filter_level(LevelFilter::Warn);
    if let Some(asked) = env::path(env::LOG)
        && let Err(error) = filter.try_parse(&asked.to_string_lossy())
    {
        problems.push(format!("{}: {error}", env::LOG));
    }
    let file = env::path(env::LOG_FILE).and_then(|path| {
        let (variable, name) = (env::LOG_FILE, path.display());
        let note = |why| problems.push(format!("{variable}: cannot write to {name}: {why}"));
        LogFile::open(&path).map_err(note).ok()
    });
    let logger = Box::leak(Box::new(Logger {
        filter: filter.build(),
        file,
        standard_error: StandardError::from_env(),
        state_dir: env::state_dir(),
        program: executable.rsplit(['/', '\\']).next().unwrap_or_default().into(),
    }));
    if log::set_logger(logger).is_ok() {
        log::set_max_level(logger.filter.filter());
        problems.iter().for_each(|problem| log::warn!("{problem}"));
    }
}

/// The next file that anyone opens takes the place of a closed standard error. Then our warnings
/// would land in the game's files, and its output in ours.
pub(crate) fn reserve_standard_descriptors() {
    while let Some(filler) = open_inert().ok().filter(|it| it.as_raw_fd() <= libc::STDERR_FILENO) {
        mem::forget(filler);
    }
}

impl Logger {
    fn write(&self, text: &str) -> io::Result<()> {
        // No name that a program chose can start a line.
        let line = format!("vkmend: {}\n", text.replace('\n', "\n  "));
        if let Some(file) = &self.file {
            file.append(line.as_bytes())
        } else if self.standard_error.is_genuine() {
            // SAFETY: the descriptor is open, and is never closed through this.
            ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDERR_FILENO) })
                .write_all(line.as_bytes())
        } else {
            let text = format!("{} (process {}): {text}", printable(&self.program), process::id());
            self.state_dir.as_ref().map_or(Ok(()), |folder| logs::keep(folder, &text))
        }
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        self.filter.enabled(metadata)
    }

    fn log(&self, record: &Record) {
        if self.filter.matches(record) {
            let label = if record.level() <= Level::Warn { "warning: " } else { "" };
            let text = format!("{label}{}", record.args());
            _ = without_write_signals(|| self.write(&printable(&text)));
        }
    }

    fn flush(&self) {}
}
