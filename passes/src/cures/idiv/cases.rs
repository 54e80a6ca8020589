//! Signed remainders are `remainder`'s cases, so that one fault does not call for two passes.

use crate::cures::remainder::cases::{by_constant, by_variable};
use crate::prelude::*;

const FAULT: &str = "32-bit division";

pub(super) fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for (op, ty) in [(Op::UDiv, Type::U32), (Op::UMod, Type::U32), (Op::SDiv, Type::I32)] {
        let case = by_variable(FAULT, op, ty);
        cases.push(near_misses().fold(case, |case, pair| case.with_known_failure(&pair)));
        // Between them, these take every path through the multipliers.
        for divisors in [[10; 4], [7, 14, 1, -1], [16, -7, i32::MIN.into(), 22_555_525]] {
            cases.push(by_constant(FAULT, op, ty, divisors));
        }
    }
    cases
}

/// Dividends just short of a multiple of a large divisor, where a float estimate rounds up. Random
/// samples hardly ever are, and which of these fail depends on the hardware's reciprocal.
fn near_misses() -> impl Iterator<Item = [u64; 2]> {
    (0..1000).map(|step| 22_555_525 + step * 10_007).map(|y| [65 * y - 1, y])
}
