//! The mapped part of a record: one slot for each call that is inside the driver.
//!
//! A slot is 32 little-endian 64-bit words. A call with more shaders than it holds takes several.
//!
//! | word | holds |
//! | --- | --- |
//! | 0 | 0 while the slot is free. Bits 0-7: 1 more than the number of ids; bit 8: its thread faulted; bits 32-63: its thread |
//! | 1 | when the call began or last waited for a draw, in milliseconds of Unix time. Version 1 lacks this word |
//! | the rest | the ids, or their aliases |
//!
//! The header takes the place of the first slot. Its third word is 1 once any thread has faulted.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, SystemTime};

use super::Call;
use crate::ShaderId;

const SLOT_WORDS: usize = 32;
const SLOT_COUNT: usize = 512;
const ANY_FAULT: usize = 2;

const FREE: u64 = 0;
const TAKEN: u64 = 1;
const COUNT: u64 = 0xff;
const FAULTED: u64 = 1 << 8;
const THREAD_SHIFT: u32 = 32;

type Slot = [AtomicU64; SLOT_WORDS];

static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Where this thread looks first, so that threads keep to their own cache lines.
    static HOME: usize = THREADS.fetch_add(1, Relaxed) % (SLOT_COUNT - 1);
    static INSIDE_DRIVER: Cell<bool> = const { Cell::new(false) };
}

pub fn this_thread_is_compiling() -> bool {
    INSIDE_DRIVER.get()
}

/// The slots of a mapped record.
pub struct Slots<'a> {
    header: &'a Slot,
    slots: &'a [Slot],
}

impl<'a> Slots<'a> {
    /// How much of the file to map, from its start.
    pub const BYTES: usize = 8 * SLOT_WORDS * SLOT_COUNT;

    pub fn new(mapped: &'a [AtomicU64; Slots::BYTES / 8]) -> Self {
        let all = mapped.as_chunks().0;
        Self { header: &all[0], slots: &all[1..] }
    }

    /// Records that `shaders` are being compiled, until the result is dropped. It never waits: ids
    /// that find no free slot are left out. `thread` is the system's id for the calling one.
    pub fn enter(&self, thread: u32, shaders: &[ShaderId]) -> Compiling<'a> {
        INSIDE_DRIVER.set(true);
        let began = now();
        let (behind, ahead) = self.slots.split_at(HOME.with(|home| *home));
        let mut slots = ahead.iter().chain(behind);
        let mut fill = |ids: &[ShaderId]| {
            let taken = u64::from(thread) << THREAD_SHIFT | TAKEN;
            let take = |slot: &&Slot| {
                slot[0].compare_exchange(FREE, taken.to_le(), Acquire, Relaxed).is_ok()
            };
            let slot = slots.find(take)?;
            slot[1].store(began.to_le(), Relaxed);
            for (word, &id) in slot[2..].iter().zip(ids) {
                word.store(u64::from(id).to_le(), Relaxed);
            }
            slot[0].store((taken + ids.len() as u64).to_le(), Release);
            Some(slot)
        };
        let mut parts = shaders.chunks(SLOT_WORDS - 2);
        let first = fill(parts.next().unwrap_or_default());
        Compiling { first, rest: parts.map_while(fill).collect() }
    }

    /// Notes that the calling `thread` has had a fatal signal. A signal handler may call this.
    pub fn fault(&self, thread: u32) {
        self.header[ANY_FAULT].store(1_u64.to_le(), Relaxed);
        self.blame(thread);
    }

    /// Notes that the calling `thread` ends the process, from inside whichever call it is in.
    pub fn blame(&self, thread: u32) {
        self.taken_by(thread).for_each(|slot| _ = slot[0].fetch_or(FAULTED.to_le(), Relaxed));
    }

    /// Frees the slots of the calling `thread`, which ends without returning from its call.
    pub fn abandon(&self, thread: u32) {
        let is_blameless = |slot: &&Slot| slot[0].load(Relaxed) & FAULTED.to_le() == 0;
        self.taken_by(thread).filter(is_blameless).for_each(free);
    }

    fn taken_by(&self, thread: u32) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(move |slot| {
            let state = u64::from_le(slot[0].load(Relaxed));
            state != FREE && state >> THREAD_SHIFT == u64::from(thread)
        })
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

impl Call {
    /// What to write from outside the process, and at which offset, to say that it begins now. If
    /// another call has taken the slot meanwhile, that one has just begun too.
    pub fn restarted_clock(&self) -> ([u8; 8], u64) {
        (now().to_le_bytes(), 8 * (self.slot * SLOT_WORDS + 1) as u64)
    }
}

fn free(slot: &Slot) {
    // Or the next call would seem old for the moment in which it fills the slot.
    slot[1].store(0, Relaxed);
    slot[0].store(FREE, Release);
}

/// Frees its slots when dropped.
#[must_use]
pub struct Compiling<'a> {
    /// Apart from the rest, so that the usual call allocates nothing.
    first: Option<&'a Slot>,
    rest: Vec<&'a Slot>,
}

impl Drop for Compiling<'_> {
    fn drop(&mut self) {
        self.first.iter().chain(&self.rest).for_each(|slot| free(slot));
        INSIDE_DRIVER.set(false);
    }
}

/// The call in each slot that is taken, and whether any thread faulted. `alive` is when the
/// process was last known to be.
pub fn read_slots(mapped: &[u8], version: u32, alive: SystemTime) -> (Vec<Call>, bool) {
    let words: Vec<u64> = mapped.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let alive = alive.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let call = |(slot, [state, rest @ ..]): (usize, &[u64; SLOT_WORDS])| {
        let count = (state & COUNT).checked_sub(TAKEN)? as usize;
        let (began, ids) = if version == 1 { (0, &rest[..]) } else { (rest[0], &rest[1..]) };
        let began = if began == 0 { alive } else { Duration::from_millis(began) };
        let lasted = alive.saturating_sub(began);
        let shaders = ids.iter().take(count).map(|&id| id.into()).collect();
        let thread = (state >> THREAD_SHIFT) as u32;
        let (changes, faulted) = (Default::default(), state & FAULTED != 0);
        Some(Call { shaders, changes, lasted, faulted, thread, slot })
    };
    let calls = words.as_chunks().0.iter().enumerate().skip(1).filter_map(call);
    (calls.collect(), words[ANY_FAULT] != 0)
}
