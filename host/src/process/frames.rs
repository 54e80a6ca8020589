//! Where a child died. Two crashes in one driver are the same fault if they are in the same place.

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

const STACK: usize = 1 << 18;
const DEPTH: usize = 3;

/// Has this thread, or any other, print its stack to standard error when it dies of a fault.
pub fn print_at_a_fault() {
    // SAFETY: the stack is never freed, all zeroes is a valid `sigaction`, and the first call of
    // `backtrace` loads what it needs, after which it allocates nothing.
    unsafe {
        libc::backtrace([ptr::null_mut()].as_mut_ptr(), 1);
        let stack = vec![0_u8; STACK].leak().as_mut_ptr().cast();
        libc::sigaltstack(
            &libc::stack_t { ss_sp: stack, ss_flags: 0, ss_size: STACK },
            ptr::null_mut(),
        );
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        for number in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT] {
            libc::sigaction(number, &action, ptr::null_mut());
        }
    }
}

extern "C" fn on_fault(number: c_int) {
    unsafe extern "C" {
        fn backtrace_symbols_fd(frames: *const *mut c_void, count: c_int, file: c_int);
    }
    let mut frames = [ptr::null_mut(); 32];
    // SAFETY: the array has as many places as is said, and none of the calls allocates.
    unsafe {
        let count = libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int);
        backtrace_symbols_fd(frames.as_ptr(), count, libc::STDERR_FILENO);
        libc::raise(number);
    }
}

/// The innermost of the `printed` frames, as `library+offset`, past the handler and the C libraries.
pub fn innermost(printed: &str) -> Vec<String> {
    let frames = printed.lines().filter_map(|line| {
        let (path, place) = line.strip_suffix(']')?.rsplit_once(')')?.0.rsplit_once('(')?;
        let library = path.rsplit('/').next()?;
        let is_plumbing = ["libc.", "libc-", "libpthread", "libstdc++", "libgcc"]
            .iter()
            .any(|it| library.starts_with(it));
        let joint = if place.starts_with('+') { "" } else { ":" };
        (library.contains(".so") && !is_plumbing).then(|| format!("{library}{joint}{place}"))
    });
    frames.take(DEPTH).collect()
}
