//! What shaders print. A thread takes it from their tables to the log, and keeps the latest for `edit`.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use vkmend_passes::printf::{CALLS, Call, SLOT_WORDS, SLOTS};

use crate::process::fork::PerProcess;
use crate::process::guard::{guard, lock};
use crate::process::threads::spawn;

const TURN: Duration = Duration::from_millis(50);
/// A table is emptied no sooner than this for each line that it held, which limits the rate.
const A_LINE: Duration = Duration::from_millis(10);

type Words = &'static [AtomicU32];

#[derive(Default)]
struct Prints {
    tables: Vec<Table>,
    /// Each with its shader's label. A slot has its index, plus 1.
    calls: Vec<(String, Call)>,
    latest: VecDeque<String>,
}

struct Table {
    words: Words,
    /// How many slots were claimed a turn ago, and so are written by now; and how many have been read.
    claimed: usize,
    read: usize,
    emptied: Instant,
}

static PRINTS: PerProcess<Mutex<Prints>> = PerProcess::new();

fn prints() -> &'static Mutex<Prints> {
    PRINTS.get_or_init(|| {
        spawn("vkmend-print", || {
            loop {
                thread::sleep(TURN);
                guard(|| PRINTS.get().map(|it| lock(it).take_turn(false)));
            }
        });
        Mutex::default()
    })
}

/// While this lives, a table is read.
pub(crate) struct Printing(Words);

impl Printing {
    /// # Safety
    /// `words` outlive the result.
    pub(crate) unsafe fn start(words: &[AtomicU32]) -> Self {
        // SAFETY: the caller's promise.
        let words = unsafe { &*ptr::from_ref(words) };
        lock(prints()).tables.push(Table { words, claimed: 0, read: 0, emptied: Instant::now() });
        Self(words)
    }

    /// The same for the same call, so that a shader's pipelines get the same code.
    pub(crate) fn number(&self, shader: String, call: Call) -> u32 {
        let (calls, new) = (&mut lock(prints()).calls, (shader, call));
        let known = calls.iter().position(|it| *it == new);
        calls.extend(known.is_none().then_some(new));
        known.map_or(calls.len(), |it| it + 1) as u32
    }
}

impl Drop for Printing {
    fn drop(&mut self) {
        flush();
        lock(prints()).tables.retain(|it| !ptr::eq(it.words, self.0));
    }
}

/// For when no more will come.
pub(crate) fn flush() {
    PRINTS.get().inspect(|it| lock(it).take_turn(true));
}

/// The lines since the last call, or the last of them.
pub(crate) fn take_latest() -> Vec<String> {
    PRINTS.get().map(|it| mem::take(&mut lock(it).latest).into()).unwrap_or_default()
}

impl Prints {
    fn take_turn(&mut self, is_last: bool) {
        for line in self.tables.iter_mut().flat_map(|it| it.read(&self.calls, is_last)) {
            log::warn!("{line}");
            self.latest.push_back(line);
        }
        self.latest.drain(..self.latest.len().saturating_sub(2 * SLOTS));
    }
}

impl Table {
    fn read(&mut self, calls: &[(String, Call)], is_last: bool) -> Vec<String> {
        let count = self.words[CALLS].load(Relaxed);
        let claimed = SLOTS.min(count as usize);
        let earlier = mem::replace(&mut self.claimed, claimed);
        let written = if is_last { claimed } else { earlier };
        let slots = self.words.chunks_exact(SLOT_WORDS).skip(1).take(written).skip(self.read);
        let line = |slot: &[AtomicU32]| {
            let words = Vec::from_iter(slot.iter().map(|it| it.swap(0, Relaxed)));
            let (shader, call) = calls.get((words[0] as usize).checked_sub(1)?)?;
            Some(format!("shader {shader} prints: {}", call.text(&words[1..])))
        };
        let mut lines = Vec::from_iter(slots.filter_map(line));
        self.read = written;

        let is_due = is_last || self.emptied.elapsed() >= A_LINE * written as u32;
        let taken = match written {
            _ if !is_due || written == 0 => None,
            SLOTS => Some(self.words[CALLS].swap(0, Relaxed)),
            _ => self.words[CALLS].compare_exchange(written as u32, 0, Relaxed, Relaxed).ok(),
        };
        if let Some(count) = taken {
            *self = Self { claimed: 0, read: 0, emptied: Instant::now(), ..*self };
            let dropped = (count as usize).saturating_sub(SLOTS);
            lines.extend((dropped > 0).then(|| format!("{dropped} more prints were dropped")));
        }
        lines
    }
}
