//! Standard output and standard error.
//!
//! The macros here take the place of the standard ones in the whole command. They never panic, and
//! no name that they print can carry a command for the terminal.

use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use rustix::io::Errno;
use vkmend_formats::printable;

macro_rules! print {
    ($($text:tt)+) => { $crate::ui::output::write(format!($($text)+).as_str()) };
}

macro_rules! println {
    () => { print!("\n") };
    ($($line:tt)+) => { print!("{}\n", format_args!($($line)+)) };
}

macro_rules! eprintln {
    ($($line:tt)+) => { $crate::ui::output::tell(&(format!($($line)+) + "\n")) };
}

/// Why standard output takes no more. A verb still finishes its work, and then fails.
static FAILURE: OnceLock<io::Error> = OnceLock::new();
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// To be called before Rust's runtime puts /dev/null in the place of a closed descriptor.
pub(crate) fn note_if_closed() {
    if rustix::io::fcntl_getfd(rustix::stdio::stdout()) == Err(Errno::BADF) {
        IS_CLOSED.store(true, Relaxed);
    }
}

pub(crate) fn tell(text: &str) {
    _ = io::stderr().write_all(printable(text).as_bytes());
}

pub(crate) fn write(text: &str) {
    write_bytes(printable(text).as_bytes());
}

pub(crate) fn write_bytes(bytes: &[u8]) {
    if FAILURE.get().is_none()
        && let Err(error) = stdout().and_then(|mut file| file.write_all(bytes))
    {
        _ = FAILURE.set(error);
    }
}

/// Unlike [`io::Stdout`], it does not hide that the descriptor is not for writing.
fn stdout() -> io::Result<File> {
    if IS_CLOSED.load(Relaxed) {
        return Err(io::Error::other("it is closed"));
    }
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// Fails if anything that was printed has been lost.
pub(crate) fn check() -> Result<()> {
    match FAILURE.get() {
        Some(error) => bail!("cannot write to standard output: {error}"),
        None => Ok(()),
    }
}

/// Prints rules, which people append to their own: on a fresh line, and to a file whole or not at all.
pub(crate) fn append(rules: impl fmt::Display) -> Result<()> {
    let file = stdout().and_then(|file| file.metadata()).ok();
    let length = file.filter(|it| it.is_file()).map(|it| it.len());
    // What a file ends with, or where a pipe leads, cannot be known.
    let is_start = length == Some(0) || io::stdout().is_terminal();
    print!("{}{rules}", if is_start { "" } else { "\n" });
    check().inspect_err(|_| _ = length.map(|length| stdout()?.set_len(length)))
}
