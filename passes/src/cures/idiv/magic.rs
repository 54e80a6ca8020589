//! Multipliers that divide by a constant which is not a power of two.
//!
//! With `m` near `2^(32 + shift) / y`, `x * m >> (32 + shift)` is `x / y` so long as the rounding
//! error in `m`, times the largest `x`, stays below `1 / y` of the result's unit.

/// `x / y == mulhi((x >> pre_shift) + increment, multiplier) >> post_shift`; the sum saturates.
pub(super) struct Unsigned {
    pub(super) pre_shift: u32,
    pub(super) increment: bool,
    pub(super) multiplier: u32,
    pub(super) post_shift: u32,
}

/// For `x >= 0`, `x / y == mulhi(x, multiplier) >> shift`; for `x < 0` it is one more.
pub(super) struct Signed {
    pub(super) multiplier: u32,
    pub(super) shift: u32,
}

/// The least shift, and its multiplier rounded up, that is exact for dividends up to `2^bits`.
fn rounded_up(y: u32, bits: u32) -> Option<(u32, u32)> {
    (0..=y.ilog2()).find_map(|shift| {
        let scale = 1u64 << (32 + shift);
        let multiplier = scale.div_ceil(y.into());
        let error = multiplier * u64::from(y) - scale;
        (error < scale >> bits).then_some((multiplier as u32, shift))
    })
}

impl Unsigned {
    pub(super) fn new(y: u32) -> Self {
        let plain = |pre_shift| {
            let (multiplier, post_shift) = rounded_up(y >> pre_shift, 32 - pre_shift)?;
            Some(Self { pre_shift, increment: false, multiplier, post_shift })
        };
        // Where rounding up errs too much, rounding down errs little, and an increment makes up for it.
        plain(0).or_else(|| plain(y.trailing_zeros())).unwrap_or_else(|| Self::rounded_down(y))
    }

    fn rounded_down(y: u32) -> Self {
        let multiplier = ((1u64 << (32 + y.ilog2())) / u64::from(y)) as u32;
        Self { pre_shift: 0, increment: true, multiplier, post_shift: y.ilog2() }
    }
}

impl Signed {
    pub(super) fn new(y: u32) -> Self {
        // The largest shift always serves: the error is below y, which is below 2^(shift + 1).
        let (multiplier, shift) = rounded_up(y, 31).unwrap_or_default();
        Self { multiplier, shift }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn divisors() -> impl Iterator<Item = u32> {
        let mut rng = fastrand::Rng::with_seed(3);
        let random = (0..50_000).map(move |_| rng.u32(..) >> rng.u32(0..30));
        let near_powers = (2..=32).flat_map(|n| [(1u64 << n) - 1, (1 << n) + 1]).map(|y| y as u32);
        (3..5000).chain(near_powers).chain(random).filter(|y| *y > 2 && !y.is_power_of_two())
    }

    /// Errors grow with the dividend, and show first on either side of a multiple.
    fn hardest(y: u32, largest: u32) -> [u32; 6] {
        let multiple = largest / y * y;
        [0, y - 1, y, multiple - 1, multiple, largest]
    }

    #[test]
    fn unsigned_multipliers_are_exact() {
        for y in divisors() {
            let Unsigned { pre_shift, increment, multiplier, post_shift } = Unsigned::new(y);
            for x in hardest(y, u32::MAX) {
                let factor = (x >> pre_shift).saturating_add(increment.into());
                let quotient = (u64::from(factor) * u64::from(multiplier)) >> (32 + post_shift);
                assert_eq!(quotient, u64::from(x / y), "{x} / {y}");
            }
        }
    }

    #[test]
    fn signed_multipliers_are_exact() {
        for y in divisors().filter(|y| *y < 1 << 31) {
            let Signed { multiplier, shift } = Signed::new(y);
            let negative = hardest(y, 1 << 31).map(|x| -i64::from(x));
            for x in hardest(y, i32::MAX as u32).map(i64::from).into_iter().chain(negative) {
                let floor = (x * i64::from(multiplier)) >> (32 + shift);
                assert_eq!(floor + i64::from(x < 0), x / i64::from(y), "{x} / {y}");
            }
        }
    }
}
