//! The tables that checked shaders report to. A thread keeps their clocks, and copies each to its file.

use std::fs::File;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{io, ptr, slice, thread};

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use vkmend_passes::check::table::CLOCK;

use crate::process::fork::PerProcess;
use crate::process::guard::lock;
use crate::process::threads::spawn;

pub(crate) const TICK: Duration = Duration::from_millis(20);

const TICKS_A_COPY: u32 = 3;

type Words = &'static [AtomicU32];

/// Given a table's words by their index, how many of them are worth keeping.
pub(crate) type Extent = fn(&dyn Fn(usize) -> u32) -> usize;

#[derive(Clone, Copy)]
struct Table {
    /// What the shaders write, and its file. The two may be the same memory.
    words: Words,
    file: Words,
    extent: Extent,
}

static TABLES: PerProcess<Mutex<Vec<Table>>> = PerProcess::new();

/// A driver imports whole pages, of any size that Linux has.
pub(crate) fn bytes(words: usize) -> usize {
    (4 * words).next_multiple_of(64 << 10)
}

pub(crate) struct MappedFile(Words);

impl MappedFile {
    pub(crate) fn new(file: &File, bytes: usize) -> io::Result<Self> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new mapping, which is lent only for as long as `self` lives.
        unsafe {
            let start = mmap(ptr::null_mut(), bytes, access, MapFlags::SHARED, file, 0)?;
            Ok(Self(slice::from_raw_parts(start.cast(), bytes / 4)))
        }
    }

    pub(crate) fn words(&self) -> &[AtomicU32] {
        self.0
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it any more.
        _ = unsafe { munmap(self.0.as_ptr().cast_mut().cast(), size_of_val(self.0)) };
    }
}

/// While this lives, a table's clock runs and its file is kept up to date.
pub(crate) struct Running(Table);

impl Running {
    /// # Safety
    /// `table` and `file` outlive the result.
    pub(crate) unsafe fn start(table: &[AtomicU32], file: &MappedFile, extent: Extent) -> Self {
        // SAFETY: the caller's promise.
        let table = unsafe { &*ptr::from_ref(table) };
        table[CLOCK].store(1, Relaxed);
        let tables = TABLES.get_or_init(|| {
            spawn("vkmend-clock", keep_time);
            Mutex::default()
        });
        Self(*lock(tables).push_mut(Table { words: table, file: file.0, extent }))
    }

    pub(crate) fn has_reports(&self) -> bool {
        self.0.used() > 0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        TABLES.get().inspect(|all| lock(all).retain(|it| !ptr::eq(it.words, self.0.words)));
        self.0.save();
    }
}

/// It counts ticks and not seconds, so a process that was stopped does not seem to have hung.
fn keep_time() {
    loop {
        thread::sleep(TICK);
        for table in TABLES.get().map(lock).iter().flat_map(|all| all.iter()) {
            // Not only when it has changed: a GPU's stores arrive in any order.
            if table.words[CLOCK].fetch_add(1, Relaxed).is_multiple_of(TICKS_A_COPY) {
                table.save();
            }
        }
    }
}

impl Table {
    fn used(&self) -> usize {
        (self.extent)(&|index| self.words[index].load(Relaxed))
    }

    fn save(&self) {
        if !ptr::addr_eq(self.words, self.file) {
            let words = self.words.iter().zip(self.file).take(self.used());
            words.for_each(|(from, to)| to.store(from.load(Relaxed), Relaxed));
        }
    }
}

/// For when the process ends. A signal handler may call this, so it waits only briefly for the lock.
pub(crate) fn save_all() {
    let Some(tables) = TABLES.get() else { return };
    let attempt =
        |_| tables.try_lock().inspect_err(|_| thread::sleep(Duration::from_millis(1))).ok();
    if let Some(all) = (0..50).find_map(attempt) {
        all.iter().for_each(Table::save);
    }
}
