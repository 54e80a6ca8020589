//! `VKMEND_LOG` and `VKMEND_LOG_FILE`.

use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::OpenOptionsExt;

use log::{Level, LevelFilter, Log, Metadata, Record};
use vkmend_formats::printable;
use vkmend_host::env;

use crate::process::guard::catch;
use crate::process::signals::harmlessly;

/// It has no lock: a thread may be ended while it waits for a pipe.
struct Logger {
    filter: env_logger::Logger,
    /// In place of standard error.
    file: Option<File>,
}

pub(crate) fn start() {
    reserve_standard_descriptors();
    let mut builder = env_logger::Builder::new();
    builder.filter_level(LevelFilter::Warn);
    if let Some(filter) = std::env::var(env::LOG).ok().filter(|filter| !filter.is_empty()) {
        // A bad filter is reported with `eprintln!`, which panics when nobody listens.
        let _ = harmlessly(|| catch(|| _ = builder.parse_filters(&filter)));
    }

    let opened = env::path(env::LOG_FILE).map(|path| {
        // Appended to, since a game is often several processes. A pipe must not hold the game up.
        let file =
            File::options().create(true).append(true).custom_flags(libc::O_NONBLOCK).open(&path);
        file.map_err(|error| format!("cannot write to {}: {error}", path.display()))
    });
    let (file, problem) = match opened.transpose() {
        Ok(file) => (file, None),
        Err(problem) => (None, Some(problem)),
    };
    let logger = Box::leak(Box::new(Logger { filter: builder.build(), file }));
    if log::set_logger(logger).is_ok() {
        log::set_max_level(logger.filter.filter());
        problem.inspect(|problem| log::warn!("{}: {problem}", env::LOG_FILE));
    }
}

/// The next file that anyone opens takes the place of a closed standard error. Then our warnings
/// would land in the game's files, and its output in ours. What fills the gap here can be neither
/// read nor written, just as before, and no other program inherits it.
fn reserve_standard_descriptors() {
    // SAFETY: the path is a C string, and only a descriptor that was just opened is closed.
    unsafe {
        let open = || libc::open(c"/".as_ptr(), libc::O_PATH | libc::O_CLOEXEC);
        let mut descriptor = open();
        while (0..=libc::STDERR_FILENO).contains(&descriptor) {
            descriptor = open();
        }
        libc::close(descriptor);
    }
}

/// `None` if it is closed, or is a file of the program's own. An inherited descriptor never closes
/// on `exec`, nor does one that was put in place with `dup2`.
fn standard_error() -> Option<ManuallyDrop<File>> {
    // SAFETY: the descriptor is open, and is never closed through the result.
    unsafe {
        let is_inherited = libc::fcntl(libc::STDERR_FILENO, libc::F_GETFD) == 0;
        is_inherited.then(|| ManuallyDrop::new(File::from_raw_fd(libc::STDERR_FILENO)))
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        self.filter.enabled(metadata)
    }

    fn log(&self, record: &Record) {
        if !self.filter.matches(record) {
            return;
        }
        let label = if record.level() <= Level::Warn { "warning: " } else { "" };
        let line = printable(&format!("vkmend: {label}{}\n", record.args()));
        let standard = standard_error();
        if let Some(mut out) = self.file.as_ref().or(standard.as_deref()) {
            let _ = harmlessly(|| out.write_all(line.as_bytes()));
        }
    }

    fn flush(&self) {}
}
