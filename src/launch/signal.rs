//! The signals that would end this process while a child of it still runs.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::{mem, ptr};

use libc::{SIG_DFL, SIG_IGN, SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ};

pub(crate) const REQUESTS_TO_STOP: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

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

static CATCHERS: AtomicUsize = AtomicUsize::new(0);
static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// Runs before `main`, by when Rust's runtime has changed SIGPIPE's action.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_INHERITED: extern "C" fn() = {
    extern "C" fn note_inherited() {
        for ((number, _), was_ignored) in OUR_ACTIONS.iter().zip(&WAS_IGNORED) {
            was_ignored.store(is_ignored(*number), SeqCst);
        }
    }
    note_inherited
};

pub(crate) fn set_up() {
    OUR_ACTIONS.into_iter().for_each(|(number, action)| set_action(number, action));
}

/// From now on a closed pipe fails the write, and does not end this process.
pub(crate) fn survive_closed_pipe() {
    set_action(SIGPIPE, SIG_IGN);
}

/// Starts `command` with the actions that we were started with. A SIGKILL for us, which nobody can
/// pass on, ends it too.
pub(crate) fn hand_down(command: &mut Command) {
    let restore = || {
        for ((number, _), was_ignored) in OUR_ACTIONS.iter().zip(&WAS_IGNORED) {
            set_action(*number, if was_ignored.load(SeqCst) { SIG_IGN } else { SIG_DFL });
        }
        // SAFETY: this request touches no memory.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        Ok(())
    };
    // SAFETY: `restore` makes only async-signal-safe calls.
    unsafe { command.pre_exec(restore) };
}

pub(crate) fn is_ignored(number: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and the call only fills it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(number, ptr::null(), &mut action);
        action.sa_sigaction == SIG_IGN
    }
}

fn set_action(number: c_int, action: libc::sighandler_t) {
    // SAFETY: the only handler in this file, `catch`, makes only async-signal-safe calls.
    unsafe { libc::signal(number, action) };
}

/// While one exists, a request to stop is noted instead of obeyed.
pub(crate) struct Catcher(());

impl Catcher {
    pub(crate) fn new() -> Self {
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
    note(number);
}

/// Remembers a request to stop.
pub(crate) fn note(number: c_int) {
    CAUGHT.store(number, SeqCst);
}

/// The last request to stop, if there was any.
pub(crate) fn caught() -> Option<c_int> {
    Some(CAUGHT.load(SeqCst)).filter(|&number| number != 0)
}

/// Signals a process, or a process group if `target` is negative.
pub(crate) fn send(target: libc::pid_t, number: c_int) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(target, number) };
}

/// The signals with these numbers.
pub(crate) fn set_of(numbers: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: all zeroes is the empty set, and the call only adds to it.
    unsafe {
        let mut set = mem::zeroed();
        numbers.into_iter().for_each(|number| _ = libc::sigaddset(&mut set, number));
        set
    }
}

/// Runs `work`. The threads that it starts never take a signal, which is for the first thread.
pub(crate) fn blocked_for_new_threads<T>(work: impl FnOnce() -> T) -> T {
    let mut before = set_of([]);
    // SAFETY: the sets are valid.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &set_of(1..=libc::SIGRTMAX()), &mut before) };
    let result = work();
    // SAFETY: likewise.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    result
}

/// Ends this process by a signal. If that does not end it, gives the shell's exit code for it.
pub(crate) fn die_of(number: c_int) -> ExitCode {
    set_action(number, SIG_DFL);
    // SAFETY: the set is valid. A core dump of ours would be taken for the child's.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0usize);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of([number]), ptr::null_mut());
        libc::raise(number);
    }
    ExitCode::from(128 + number as u8)
}
