//! Maps this process's crash record. The kernel keeps what was stored there, however the process ends.
//!
//! Only the process itself can know which thread a fatal signal came to, and behind a launcher even
//! that one came. So a handler notes that, and then does whatever would have happened without it.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::path::Path;
use std::sync::{Once, OnceLock};
use std::{io, mem, ptr};

use rustix::mm::{MapFlags, ProtFlags, mmap};
use vkmend_formats::ShaderId;
use vkmend_formats::record::{Compiling, Slots};
use vkmend_host::record::Writer;

use crate::process::fork::{self, Birth, PerProcess, Withheld};
use crate::process::{evidence, tables};

const FATAL: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];

static SLOTS: PerProcess<Slots<'static>> = PerProcess::new();
static EARLIER_ACTIONS: OnceLock<[libc::sigaction; FATAL.len()]> = OnceLock::new();

/// A process has one at most.
pub(crate) struct Record {
    pub writer: Writer,
    slots: &'static Slots<'static>,
    /// The file's lock says that this process lives.
    _withheld: Withheld,
}

impl Record {
    pub(crate) fn create(folder: &Path, executable: &str) -> io::Result<Self> {
        let writer = Writer::create(folder, executable)?;
        writer.library(&this_library())?;
        evidence::keep_in(folder);
        let (access, file) = (ProtFlags::READ | ProtFlags::WRITE, writer.file());
        // SAFETY: a new mapping, wherever the kernel likes. It is aligned, backed by the file, never
        // unmapped, and used only atomically.
        let mapped = unsafe {
            let start = mmap(ptr::null_mut(), Slots::BYTES, access, MapFlags::SHARED, file, 0)?;
            fork::withhold_record(start);
            &*start.cast()
        };
        let slots = SLOTS.get_or_init(|| Slots::new(mapped));
        // A fork inherits the handlers, or whichever the program has put over them.
        static WATCH: Once = Once::new();
        WATCH.call_once(watch_for_faults);
        Ok(Self { _withheld: Withheld::new(file), writer, slots })
    }

    /// Records that this thread compiles `shaders`, until the result is dropped.
    pub(crate) fn enter(&self, shaders: &[ShaderId]) -> Compiling<'static> {
        self.slots.enter(known_thread(), shaders)
    }

    /// To be called by the thread that exits. Wine answers a fault in the driver by exiting there.
    pub(crate) fn exit(&self) -> io::Result<()> {
        self.slots.blame(this_thread());
        evidence::save_held(this_thread());
        self.writer.exit()
    }
}

/// Takes this thread's call out of the record, as it will never return. A signal handler may call this.
pub(crate) fn abandon_call() {
    SLOTS.get().inspect(|slots| slots.abandon(this_thread()));
    evidence::abandon(this_thread());
}

/// As [`this_thread`], whose system call would cost a good part of a short call.
pub(super) fn known_thread() -> u32 {
    thread_local!(static KNOWN: Cell<Option<(Birth, u32)>> = const { Cell::new(None) });
    let known = KNOWN.get().filter(|(birth, _)| !birth.is_inherited());
    let known @ (_, thread) = known.unwrap_or_else(|| (Birth::now(), this_thread()));
    KNOWN.set(Some(known));
    thread
}

/// From the kernel: a handler cannot trust thread-local storage, least of all under Wine.
fn this_thread() -> u32 {
    // SAFETY: the call takes no argument, and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

fn this_library() -> String {
    // SAFETY: the address is in this library, so the call fills in its name as a C string.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let found = libc::dladdr(this_library as *const c_void, &mut info) != 0;
        if found { CStr::from_ptr(info.dli_fname).to_string_lossy().into() } else { String::new() }
    }
}

fn watch_for_faults() {
    // SAFETY: all zeroes is a valid `sigaction`, `on_fault` is async-signal-safe, and this library
    // is never unloaded.
    unsafe {
        let earlier = EARLIER_ACTIONS.get_or_init(|| {
            FATAL.map(|number| {
                let mut action = mem::zeroed();
                libc::sigaction(number, ptr::null(), &mut action);
                action
            })
        });
        for (number, mut action) in FATAL.into_iter().zip(*earlier) {
            match action.sa_sigaction {
                libc::SIG_IGN => continue,
                libc::SIG_DFL => action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK,
                _ => action.sa_flags |= libc::SA_SIGINFO,
            }
            action.sa_sigaction = on_fault as *const () as usize;
            libc::sigaction(number, &action, ptr::null_mut());
        }
    }
}

/// The earlier handler may throw, or never return.
extern "C-unwind" fn on_fault(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    type Plain = extern "C-unwind" fn(c_int);
    type Informed = extern "C-unwind" fn(c_int, *mut libc::siginfo_t, *mut c_void);

    SLOTS.get().inspect(|slots| slots.fault(this_thread()));
    evidence::save_held(this_thread());
    tables::save_all();
    let index = FATAL.iter().position(|&fatal| fatal == number);
    let Some(earlier) = index.and_then(|index| EARLIER_ACTIONS.get()?.get(index)) else { return };
    // SAFETY: the calls are async-signal-safe, and an action's flags say which type its handler has.
    unsafe {
        if earlier.sa_sigaction == libc::SIG_DFL {
            libc::signal(number, libc::SIG_DFL);
            // An instruction faults again once we return, which leaves the truest core dump.
            if info.as_ref().is_none_or(|info| info.si_code <= 0) {
                libc::raise(number);
            }
        } else if earlier.sa_flags & libc::SA_SIGINFO == 0 {
            mem::transmute::<usize, Plain>(earlier.sa_sigaction)(number);
        } else {
            mem::transmute::<usize, Informed>(earlier.sa_sigaction)(number, info, context);
        }
    }
}
