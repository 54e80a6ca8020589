//! The user's editor, and telling them of each save while it may hold the terminal.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{self, Path};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context, Result, ensure};
use rustix::termios::{LocalModes, tcgetattr};
use vkmend_formats::Digest;
use vkmend_host::env;
use vkmend_host::process::Signals;
use vkmend_host::tools::Source;

use crate::launch::child;
use crate::ui::one_line;

/// How often the text is looked at. It is read a turn after it changed, when its writer is likely done.
const TURN: Duration = Duration::from_millis(40);

/// Runs the editor on `source`. Calls `saved` after each save, and at the start if `is_earlier`.
/// Shows what is `printed` meanwhile. Returns whether the last of those calls went well.
pub(super) fn attend(
    source: &Path,
    is_earlier: bool,
    printed: &dyn Fn() -> Vec<String>,
    saved: impl FnMut() -> Result<String>,
) -> Result<bool> {
    let editor = env::path("EDITOR").or_else(|| env::path("VISUAL")).unwrap_or("vi".into());
    let (told, seen) = (contents(source), contents(source));
    let mut watch =
        Watch { source, printed, saved, told, seen, was_saved: false, is_good: true, unread: None };
    if is_earlier {
        watch.tell();
    }

    // The variable may hold arguments too.
    let parts = ["trap : INT QUIT; ".as_ref(), editor.as_os_str(), " \"$1\"".as_ref()];
    let script = OsString::from_iter(parts);
    let mut command = Command::new("sh");
    command.arg("-c").arg(script).arg("sh").arg(path::absolute(source)?);
    // The terminal sends these to the editor too, and while that runs they are meant for it.
    let keys = Signals::of([libc::SIGINT, libc::SIGQUIT]);
    let mask = keys.block();
    mask.start_with(&mut command);
    let (mut child, start) = (command.spawn().context("cannot run sh")?, Instant::now());
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None => watch.look(),
        }
    };
    while keys.take(Duration::ZERO).is_some() {}
    mask.set_mask();
    let was_quick = status.success() && start.elapsed() < Duration::from_secs(2);
    watch.catch_up();
    if was_quick && !watch.was_saved && io::stdin().is_terminal() {
        eprintln!("vkmend: still following the file, in case the editor is open; Enter ends that");
        let enter = thread::spawn(|| io::stdin().lines().next());
        while !enter.is_finished() {
            watch.look();
        }
        watch.catch_up();
    }
    watch.unread.iter().for_each(|message| eprintln!("vkmend: {message}"));
    ensure!(
        status.success(),
        "the editor, {editor:?}, {}; EDITOR chooses it",
        child::describe(status)
    );
    Ok(watch.is_good)
}

struct Watch<'a, F> {
    source: &'a Path,
    printed: &'a dyn Fn() -> Vec<String>,
    saved: F,
    /// The text as the user was last told of it, and as it was a turn ago.
    told: Option<Digest>,
    seen: Option<Digest>,
    was_saved: bool,
    is_good: bool,
    /// The last message, if only its first line was shown.
    unread: Option<String>,
}

impl<F: FnMut() -> Result<String>> Watch<'_, F> {
    fn look(&mut self) {
        thread::sleep(TURN);
        let before = mem::replace(&mut self.seen, contents(self.source));
        if before.is_some() && before == self.seen && mem::replace(&mut self.told, before) != before
        {
            self.was_saved = true;
            self.tell();
        }
        for line in (self.printed)().iter().map(|it| one_line(it)) {
            match is_terminal_taken() {
                // It would hide a mistake in the text.
                true if !self.is_good => {}
                true => show_beneath_editor(&line),
                false => eprintln!("vkmend: {line}"),
            }
        }
    }

    /// Looks once to see the last save, and once to know that it is whole.
    fn catch_up(&mut self) {
        (0..2).for_each(|_| self.look());
    }

    fn tell(&mut self) {
        let outcome = (self.saved)();
        self.is_good = outcome.is_ok();
        let message = outcome.unwrap_or_else(|error| format!("{error:#}"));
        if !is_terminal_taken() {
            self.unread = None;
            return eprintln!("vkmend: {message}");
        }
        // The editor shows the folder, and the line is short.
        let folder = self.source.with_file_name("");
        let line = message.lines().next().unwrap_or_default();
        let line = one_line(line.strip_prefix(&*folder.to_string_lossy()).unwrap_or(line));
        show_beneath_editor(&line);
        self.unread = Some(message);
    }
}

/// On the bottom row, inverted and unwrapped, and then back to the editor's cursor.
fn show_beneath_editor(line: &str) {
    eprint!("\x1b7\x1b[999;1H\x1b[2K\x1b[?7l\x1b[7mvkmend: {line}\x1b[0m\x1b[?7h\x1b8");
}

/// Whether a full-screen editor has the terminal, which it then reads key by key.
fn is_terminal_taken() -> bool {
    tcgetattr(io::stderr()).is_ok_and(|it| !it.local_modes.contains(LocalModes::ICANON))
}

/// With those of the files that it includes.
fn contents(source: &Path) -> Option<Digest> {
    Source::read(source).ok().map(|it| it.digest())
}
