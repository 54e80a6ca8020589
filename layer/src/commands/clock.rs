//! The clock by which binds, swaps and recordings are put in order.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

/// Microseconds, as of the last tick. A bind reads this in place of the system's clock.
static CLOCK: AtomicU64 = AtomicU64::new(1);

pub(crate) fn now() -> u64 {
    CLOCK.load(SeqCst)
}

/// Returns a time later than any that was read before.
pub(crate) fn tick() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    CLOCK.fetch_max(START.elapsed().as_micros() as u64, SeqCst);
    CLOCK.fetch_add(1, SeqCst) + 1
}
