//! `VKMEND_LOG` and `VKMEND_LOG_FILE`.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::{mem, ptr};

use env_logger::{Builder, Target};
use log::{Level, LevelFilter};
use vkmend_core::env;

use crate::common::guard::catch;

pub(crate) fn start() {
    let mut builder = Builder::new();
    builder.filter_level(LevelFilter::Warn).format(|out, record| {
        let label = if record.level() <= Level::Warn { "warning: " } else { "" };
        writeln!(out, "vkmend: {label}{}", record.args())
    });
    if let Some(filter) = std::env::var(env::LOG).ok().filter(|filter| !filter.is_empty()) {
        // A bad filter is reported with `eprintln!`, which panics when nobody listens.
        let _ = without_sigpipe(|| catch(|| _ = builder.parse_filters(&filter)));
    }

    let mut out: Box<dyn Write + Send> = Box::new(io::stderr());
    let mut problem = None;
    if let Some(path) = env::path(env::LOG_FILE) {
        // Appended to, since a game is often several processes. A pipe must not hold the game up.
        match File::options().create(true).append(true).custom_flags(libc::O_NONBLOCK).open(&path) {
            Ok(file) => out = Box::new(file),
            Err(error) => problem = Some(format!("cannot write to {}: {error}", path.display())),
        }
    }
    let started = builder.target(Target::Pipe(Box::new(Harmless(out)))).try_init();
    if let (Ok(()), Some(problem)) = (started, problem) {
        log::warn!("{}: {problem}", env::LOG_FILE);
    }
}

/// A writer that cannot end the process.
struct Harmless<W>(W);

impl<W: Write> Write for Harmless<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        without_sigpipe(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writing to a closed pipe kills a C program. Its handlers are not ours to change, so this blocks
/// the signal on the current thread, and discards it if `work` raised it.
fn without_sigpipe<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the calls are given valid sets, and the thread's mask is restored.
    unsafe {
        let (mut sigpipe, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigemptyset(&mut sigpipe);
        libc::sigaddset(&mut sigpipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &sigpipe, &mut before);
        let result = work();
        if libc::sigismember(&before, libc::SIGPIPE) == 0 {
            libc::sigtimedwait(&sigpipe, ptr::null_mut(), &mem::zeroed());
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &sigpipe, ptr::null_mut());
        }
        result
    }
}
