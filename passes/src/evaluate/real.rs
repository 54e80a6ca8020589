//! A float as every value that Vulkan allows for it.
//!
//! A driver may fuse, reorder and distribute sums and products. So these are carried out without
//! rounding, beside the size that the result would have if nothing cancelled. No order errs by more
//! than a unit of that size for each rounding. Any other operation first [settles](Format::settle).

use crate::case::{float_bits, float_value};
use crate::prelude::*;

/// Why there is no value to hold the driver to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    /// Vulkan allows too many.
    Unknown,
    Undefined,
}

pub(crate) type Known<T> = std::result::Result<T, Doubt>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Real {
    pub(crate) low: f64,
    pub(crate) high: f64,
    size: f64,
    roundings: f32,
    /// That of its last operation, if the module declares one.
    rounding: Option<Rounding>,
    /// While every term is a multiple of this power of two, and the size leaves room, nothing is rounded.
    grain: Option<i16>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rounding {
    Nearest,
    TowardZero,
    Up,
    Down,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub(crate) bits: u32,
    /// `None` allows either neighbour.
    pub(crate) rounding: Option<Rounding>,
    /// It may be computed with the precision of a half.
    pub(crate) is_relaxed: bool,
}

pub(crate) fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}

pub(crate) fn exponent(x: f64) -> i32 {
    (x.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

impl Real {
    pub(crate) fn exactly(x: f64) -> Self {
        let zeros = (x.to_bits() | 1 << 52).trailing_zeros() as i32;
        let grain = if x == 0.0 { 1000 } else { exponent(x) - 52 + zeros };
        Self {
            low: x,
            high: x,
            size: x.abs(),
            roundings: 0.0,
            rounding: None,
            grain: Some(grain as i16),
        }
    }

    pub(crate) fn between(low: f64, high: f64) -> Self {
        match low == high {
            true => Self::exactly(low),
            false => Self {
                low,
                high,
                size: low.abs().max(high.abs()),
                roundings: 0.0,
                rounding: None,
                grain: None,
            },
        }
    }

    /// As a driver has it, which may have rounded it a few times.
    pub(crate) fn roughly(self, roundings: f32) -> Self {
        Self { roundings: self.roundings + roundings, grain: None, ..self }
    }

    pub(crate) fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub(crate) fn is_exact(self) -> bool {
        self.grain.is_some()
    }

    pub(crate) fn greatest_size(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub(crate) fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }
}

impl Format {
    pub(crate) fn of(bits: u32) -> Self {
        Self { bits, rounding: None, is_relaxed: false }
    }

    /// The bits of its significand, and its least and greatest exponents.
    fn shape(self) -> (i32, i32, i32) {
        match self.bits {
            16 => (11, -14, 15),
            32 => (24, -126, 127),
            _ => (53, -1022, 1023),
        }
    }

    /// Of one rounding, relative to the size. Vulkan asks no more of doubles than of singles.
    pub(crate) fn unit(self) -> f64 {
        power(if self.bits == 16 || self.is_relaxed { -10 } else { -23 })
    }

    /// The least that cannot be flushed to zero.
    pub(crate) fn least(self) -> f64 {
        power(self.shape().1)
    }

    /// An infinity or a NaN is unknown, since a driver may take it that there are none.
    #[inline]
    pub(crate) fn read(self, bits: u64) -> Known<Real> {
        match float_value(Type::float(self.bits), bits) {
            x if !x.is_finite() => Err(Doubt::Unknown),
            x if x.abs() < self.least() => Ok(Real::between(x.min(0.0), x.max(0.0))),
            x => Ok(Real::exactly(x)),
        }
    }

    /// Not of a zero, whose sign is free.
    pub(crate) fn write(self, x: Real) -> Option<u64> {
        let Real { low, high, .. } = self.settle(x);
        (low == high && low != 0.0).then(|| float_bits(Type::float(self.bits), low))
    }

    fn round(self, x: f64, way: Rounding) -> f64 {
        let (precision, least, _) = self.shape();
        let step = power(exponent(x).max(least) + 1 - precision);
        let steps = match way {
            Rounding::Nearest => (x / step).round_ties_even(),
            Rounding::TowardZero => (x / step).trunc(),
            Rounding::Up => (x / step).ceil(),
            Rounding::Down => (x / step).floor(),
        };
        steps * step
    }

    /// All the floats that `x` may be, once it must be one.
    #[inline]
    pub(crate) fn settle(self, x: Real) -> Real {
        if x.roundings == 0.0 || x.is_exact() {
            return Real::between(x.low, x.high);
        }
        if x.roundings <= 1.0 && (self.bits < 64 || x.rounding == Some(Rounding::Nearest)) {
            let [down, up] = [Rounding::Down, Rounding::Up].map(|it| x.rounding.unwrap_or(it));
            return Real::between(self.round(x.low, down), self.round(x.high, up));
        }
        let error = f64::from(x.roundings) * self.unit() * x.size;
        Real::between(x.low - error, x.high + error)
    }

    /// `x` is settled, and of any width.
    pub(crate) fn convert(self, x: Real) -> Known<Real> {
        let x = self.finish(Real::between(x.low, x.high))?;
        let rounded = Real { rounding: self.rounding, ..x.roughly(1.0) };
        Ok(if x.is_exact() || self.bits == 64 { x } else { self.settle(rounded) })
    }

    /// Allows for flushing, and gives up near overflow.
    #[inline(always)]
    pub(crate) fn finish(self, mut x: Real) -> Known<Real> {
        let (precision, least, most) = self.shape();
        let fits = |grain: i32| grain >= least && x.size < power(grain + precision.min(24));
        x.grain = x.grain.filter(|&it| fits(it.into()));
        let least = power(least);
        if !x.is_exact() && x.size > 0.0 && x.low < least && x.high > -least {
            (x.low, x.high) = (x.low.min(-least), x.high.max(least));
            x.size = x.size.max(least);
        }
        let is_sound = x.size < power(most) * 1.98 && x.roundings < 1e5;
        if is_sound { Ok(x) } else { Err(Doubt::Unknown) }
    }

    #[inline(always)]
    pub(crate) fn add(self, x: Real, y: Real) -> Known<Real> {
        let (mut low, mut high) = (x.low + y.low, x.high + y.high);
        let roundings = x.roundings.max(y.roundings) + 1.0;
        // A double may lose a tiny term, which still decides which way a narrower sum is rounded.
        if roundings == 1.0 && self.bits < 64 {
            let lost = |sum: f64, x: f64, y: f64| (x - (sum - (sum - x))) + (y - (sum - x));
            low = if lost(low, x.low, y.low) < 0.0 { low.next_down() } else { low };
            high = if lost(high, x.high, y.high) > 0.0 { high.next_up() } else { high };
        }
        let grain = x.grain.zip(y.grain).map(|(x, y)| x.min(y));
        self.finish(Real {
            low,
            high,
            size: x.size + y.size,
            roundings,
            rounding: self.rounding,
            grain,
        })
    }

    pub(crate) fn subtract(self, x: Real, y: Real) -> Known<Real> {
        self.add(x, y.negated())
    }

    #[inline(always)]
    pub(crate) fn multiply(self, x: Real, y: Real) -> Known<Real> {
        let [p, q, r, s] = [x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high];
        // Unlike `min` and `max`, these spend nothing on NaNs.
        let (min, max) = (|x, y| if x < y { x } else { y }, |x, y| if x > y { x } else { y });
        let (low, high, size) =
            (min(min(p, q), min(r, s)), max(max(p, q), max(r, s)), x.size * y.size);
        let grain = x.grain.zip(y.grain).map(|(x, y)| (x + y).clamp(-2000, 2000));
        self.finish(Real {
            low,
            high,
            size,
            roundings: x.roundings + y.roundings + 1.0,
            rounding: self.rounding,
            grain,
        })
    }

    /// It may be a product with the reciprocal.
    pub(crate) fn divide(self, x: Real, y: Real) -> Known<Real> {
        self.multiply(x, self.reciprocal(y)?)
    }

    pub(crate) fn reciprocal(self, y: Real) -> Known<Real> {
        let (y, least) = (self.settle(y), power(self.shape().1.max(-126)));
        if y.low < least && y.high > -least || y.greatest_size() > least.recip() {
            return Err(Doubt::Unknown);
        }
        Ok(Real::between(y.high.recip(), y.low.recip()).roughly(4.0))
    }

    /// The least and the greatest that `x - y` may seem to a comparison, which may move terms across.
    pub(crate) fn difference(self, x: Real, y: Real) -> (f64, f64) {
        let roundings = x.roundings.max(y.roundings);
        let is_plain = roundings == 0.0 || x.is_exact() && y.is_exact();
        let error = if is_plain {
            0.0
        } else {
            f64::from(roundings + 1.0) * self.unit() * (x.size + y.size)
        };
        (x.low - y.high - error, x.high - y.low + error)
    }

    /// What is left of `x` if it is kept as a half, or nearly.
    pub(crate) fn relax(x: Real) -> Known<Real> {
        let half = Self::of(16);
        let narrow = half.finish(x).ok().filter(|it| it.size < power(14)).ok_or(Doubt::Unknown)?;
        let error = if narrow.is_exact() {
            0.0
        } else {
            f64::from(x.roundings.max(1.0)) * half.unit() * narrow.size
        };
        Ok(Real {
            low: narrow.low - error,
            high: narrow.high + error,
            size: narrow.size + error,
            rounding: None,
            ..narrow
        })
    }
}
