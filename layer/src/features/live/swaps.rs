//! From the handle that the application binds to the one that the driver gets, without a lock.

use std::iter;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Duration;

use crate::commands::clock::{now, tick};

const FREE: u64 = 0;
const BUCKET_BITS: u32 = 15;

/// A hash table whose slots are reused and never freed. Unless binds are being counted, a bind
/// writes only once in each tick, so threads that bind one pipeline share its cache line.
pub(super) struct SwapTable {
    buckets: Box<[Slot]>,
    /// When anything was last bound.
    latest: AtomicU64,
    /// How many clients want binds counted.
    pub counters: AtomicUsize,
}

#[derive(Default)]
pub(super) struct Slot {
    key: AtomicU64,
    target: AtomicU64,
    /// When it was last bound, or 0.
    bound_at: AtomicU64,
    binds: AtomicU64,
    rest: OnceLock<Box<Self>>,
}

impl SwapTable {
    pub(super) fn new() -> Self {
        let buckets = iter::repeat_with(Slot::default).take(1 << BUCKET_BITS).collect();
        Self { buckets, latest: 0.into(), counters: 0.into() }
    }

    fn bucket(&self, handle: u64) -> &Slot {
        &self.buckets[(handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKET_BITS)) as usize]
    }

    pub(super) fn slot(&self, handle: u64) -> Option<&Slot> {
        iter::successors(Some(self.bucket(handle)), |slot| slot.rest.get().map(Box::as_ref))
            .find(|slot| slot.key.load(SeqCst) == handle && handle != FREE)
    }

    /// Before the application has the handle.
    pub(super) fn insert(&self, handle: u64) {
        let mut slot = self.bucket(handle);
        while slot.key.compare_exchange(FREE, handle, SeqCst, SeqCst).is_err() {
            slot = slot.rest.get_or_init(Box::default);
        }
        slot.target.store(handle, SeqCst);
        slot.bound_at.store(0, Relaxed);
        slot.binds.store(0, Relaxed);
    }

    pub(super) fn remove(&self, handle: u64) {
        if let Some(slot) = self.slot(handle) {
            slot.key.store(FREE, SeqCst);
        }
    }

    /// What a bind would get now.
    pub(super) fn target(&self, handle: u64) -> u64 {
        self.slot(handle).map_or(handle, |slot| slot.target.load(SeqCst))
    }

    #[inline]
    pub(super) fn bind(&self, handle: u64) -> u64 {
        let Some(slot) = self.slot(handle) else { return handle };
        // The time is read first: a bind that is noted after a swap has got the new target.
        let now = now();
        if slot.bound_at.load(Relaxed) < now {
            slot.bound_at.fetch_max(now, Relaxed);
            self.latest.fetch_max(now, Relaxed);
        }
        if self.is_counting() {
            slot.binds.fetch_add(1, Relaxed);
        }
        slot.target.load(SeqCst)
    }

    pub(super) fn is_counting(&self) -> bool {
        self.counters.load(Relaxed) > 0
    }

    /// Whether it was among the last things bound, however long ago that was.
    pub(super) fn is_recent(&self, slot: &Slot) -> bool {
        const WINDOW: u64 = Duration::from_secs(2).as_micros() as u64;
        slot.is_bound_since(self.latest.load(Relaxed).saturating_sub(WINDOW))
    }
}

impl Slot {
    /// Returns the time from which every bind gets `target`.
    pub(super) fn point_to(&self, target: u64) -> u64 {
        self.target.store(target, SeqCst);
        tick()
    }

    pub(super) fn is_bound_since(&self, time: u64) -> bool {
        self.bound_at.load(Relaxed) >= time.max(1)
    }

    pub(super) fn binds(&self) -> u64 {
        self.binds.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn handles_that_share_buckets_stay_apart_and_start_afresh() {
        let (table, handles) = (SwapTable::new(), (1..100_000).map(|n| n * 64));
        handles.clone().for_each(|handle| table.insert(handle));
        for handle in handles.clone() {
            let slot = table.slot(handle).unwrap();
            assert_eq!(table.bind(handle), handle);
            let since = slot.point_to(handle + 1);
            assert!(slot.is_bound_since(0) && !slot.is_bound_since(since));
        }
        for handle in handles {
            assert_eq!(table.bind(handle), handle + 1);
            table.remove(handle);
            table.insert(handle);
            assert!(!table.slot(handle).unwrap().is_bound_since(0) && table.bind(handle) == handle);
        }
        assert_eq!([table.bind(0), table.bind(7)], [0, 7]);
    }
}
