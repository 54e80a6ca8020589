//! The signals that would end the command while a child of it still runs.
//!
//! This changes the whole process's actions, which in the layer are the application's.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::sync::{Once, OnceLock};

use libc::{SIG_DFL, SIG_IGN, SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};
use rustix::process::{DumpableBehavior, Signal};

use super::signals::{Signals, is_ignored};

const REQUESTS_TO_STOP: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// The actions that this process wants, whatever it was started with.
const OUR_ACTIONS: [(c_int, libc::sighandler_t); 3] = [
    // `vkmend passes | head -1` ends quietly.
    (SIGPIPE, SIG_DFL),
    // Ignored, it leaves no child to wait for.
    (SIGCHLD, SIG_DFL),
    // A write past `ulimit -f` fails as any other may.
    (SIGXFSZ, SIG_IGN),
];
static WAS_IGNORED: [AtomicBool; OUR_ACTIONS.len()] = [const { AtomicBool::new(false) }; _];

static INHERITED_MASK: OnceLock<Signals> = OnceLock::new();

static CATCHERS: AtomicUsize = AtomicUsize::new(0);
static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// To be called before Rust's runtime changes SIGPIPE's action.
pub fn note_inherited() {
    INHERITED_MASK.get_or_init(|| Signals::of([]).block());
    for ((number, _), was_ignored) in OUR_ACTIONS.iter().zip(&WAS_IGNORED) {
        was_ignored.store(is_ignored(*number), SeqCst);
    }
}

pub fn set_up() {
    OUR_ACTIONS.into_iter().for_each(|(number, action)| set_action(number, action));
}

/// For a command that goes on after a [relayed job](super::Job::start_relayed). Otherwise Ctrl-C would
/// do nothing, and its next children would start with every signal blocked.
pub fn listen_again() {
    INHERITED_MASK.get().inspect(|it| it.set_mask());
}

/// From now on a closed pipe fails the write, and does not end this process.
pub fn survive_closed_pipe() {
    set_action(SIGPIPE, SIG_IGN);
}

/// Starts `command` with the actions that we were started with. A SIGKILL for us, which nobody can
/// pass on, ends it too.
pub fn hand_down(command: &mut Command) {
    let restore = || {
        for ((number, _), was_ignored) in OUR_ACTIONS.iter().zip(&WAS_IGNORED) {
            set_action(*number, if was_ignored.load(SeqCst) { SIG_IGN } else { SIG_DFL });
        }
        _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
        Ok(())
    };
    // SAFETY: `restore` makes only async-signal-safe calls.
    unsafe { command.pre_exec(restore) };
}

fn set_action(number: c_int, action: libc::sighandler_t) {
    // SAFETY: the only handler in this file, `catch`, makes only async-signal-safe calls.
    unsafe { libc::signal(number, action) };
}

/// While one exists, a request to stop is noted instead of obeyed.
pub struct Catcher(());

impl Catcher {
    pub fn start() -> Self {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| {
            // What `nohup` has us ignore, the child must inherit as ignored.
            let heeded =
                REQUESTS_TO_STOP.into_iter().chain([SIGPIPE]).filter(|&it| !is_ignored(it));
            heeded.for_each(|number| set_action(number, catch as *const () as usize));
        });
        CATCHERS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        CATCHERS.fetch_sub(1, SeqCst);
    }
}

extern "C" fn catch(number: c_int) {
    if CATCHERS.load(SeqCst) == 0 {
        die_of(number);
    }
    CAUGHT.store(number, SeqCst);
}

/// Remembers a signal that was taken without a handler, if it is a request to stop.
pub(super) fn note(number: c_int) {
    if REQUESTS_TO_STOP.contains(&number) && !is_ignored(number) {
        CAUGHT.store(number, SeqCst);
    }
}

/// The last request to stop, if there was any.
pub fn caught() -> Option<c_int> {
    Some(CAUGHT.load(SeqCst)).filter(|&number| number != 0)
}

/// For a request that has been met.
pub fn forget() {
    CAUGHT.store(0, SeqCst);
}

/// Ends this process by a signal. If that does not end it, gives the shell's exit code for it.
pub fn die_of(number: c_int) -> ExitCode {
    set_action(number, SIG_DFL);
    // A core dump of ours would be taken for the child's.
    _ = rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
    Signals::of([number]).unblock();
    // SAFETY: the call touches no memory.
    unsafe { libc::raise(number) };
    ExitCode::from(128 + number as u8)
}
