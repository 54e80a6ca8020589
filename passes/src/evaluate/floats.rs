//! The operations on floats, one lane at a time, with the precision that Vulkan asks of each.

use std::f64::consts::PI;

use super::real::{Doubt, Format, Known, Real, exponent, power};
use crate::prelude::*;

/// A driver may rewrite a function in terms of others, whose errors add up.
const LENIENCY: f64 = 4.0;

/// Those whose arguments and result are floats of one width, lane by lane.
pub(super) fn knows(operator: Operator) -> bool {
    use {Glsl::*, Op::*};
    match operator {
        Operator::Core(op) => matches!(
            op,
            FNegate
                | FAdd
                | FSub
                | FMul
                | FDiv
                | FRem
                | FMod
                | VectorTimesScalar
                | MatrixTimesScalar
        ),
        Operator::Glsl(op) => {
            (Floor as u32..=InverseSqrt as u32).contains(&(op as u32))
                || matches!(
                    op,
                    Round
                        | RoundEven
                        | Trunc
                        | FAbs
                        | FSign
                        | FMin
                        | FMax
                        | FClamp
                        | NMin
                        | NMax
                        | NClamp
                        | FMix
                        | Step
                        | SmoothStep
                        | Fma
                )
        }
    }
}

fn number(x: f64) -> Real {
    Real::exactly(x)
}

impl Format {
    #[inline]
    pub(super) fn lane(self, operator: Operator, arguments: &[Real]) -> Known<Real> {
        use Op::*;
        match (operator, arguments) {
            (Operator::Core(FAdd), &[x, y]) => self.add(x, y),
            (Operator::Core(FSub), &[x, y]) => self.subtract(x, y),
            (Operator::Core(FMul | VectorTimesScalar | MatrixTimesScalar), &[x, y]) => {
                self.multiply(x, y)
            }
            (Operator::Core(FDiv), &[x, y]) => self.divide(x, y),
            (Operator::Core(FNegate), &[x]) => Ok(x.negated()),
            (Operator::Core(op @ (FRem | FMod)), &[x, y]) => {
                let whole = self.glsl(
                    if op == FRem { Glsl::Trunc } else { Glsl::Floor },
                    &[self.divide(x, y)?],
                )?;
                self.subtract(x, self.multiply(y, whole)?.roughly(1.0))
            }
            (Operator::Glsl(op), _) => self.glsl(op, arguments),
            _ => Err(Doubt::Unknown),
        }
    }

    /// Of a function that never falls.
    fn rising(self, x: Real, function: impl Fn(f64) -> f64) -> Real {
        let x = self.settle(x);
        Real::between(function(x.low), function(x.high))
    }

    /// With an error of so many units in the last place, and an absolute one.
    fn within(self, x: Real, units: f64, absolute: f64) -> Known<Real> {
        let error = |it: f64| LENIENCY * (units * self.unit() * it.abs() + absolute);
        let is_sound = x.low.is_finite() && x.high.is_finite();
        let x = is_sound.then(|| Real::between(x.low - error(x.low), x.high + error(x.high)));
        self.finish(x.ok_or(Doubt::Unknown)?.roughly(0.0))
    }

    /// `x`, if it is surely from `low` to `high`.
    fn inside(self, x: Real, low: f64, high: f64) -> Known<Real> {
        match self.settle(x) {
            x if x.high < low || x.low > high => Err(Doubt::Undefined),
            x if x.low < low || x.high > high => Err(Doubt::Unknown),
            x => Ok(x),
        }
    }

    /// Zero has a result, but an infinite one.
    fn positive(self, x: Real) -> Known<Real> {
        Some(self.inside(x, 0.0, f64::MAX)?).filter(|it| it.low > 0.0).ok_or(Doubt::Unknown)
    }

    pub(super) fn glsl(self, op: Glsl, arguments: &[Real]) -> Known<Real> {
        use Glsl::*;
        match (op, arguments) {
            (_, &[x]) => self.unary(op, x),
            (FMin | NMin | FMax | NMax, &[x, y]) => {
                let (x, y) = (self.settle(x), self.settle(y));
                let pick = if matches!(op, FMin | NMin) { f64::min } else { f64::max };
                Ok(Real::between(pick(x.low, y.low), pick(x.high, y.high)))
            }
            (FClamp | NClamp, &[x, low, high]) => {
                let (least, most) = self.difference(high, low);
                self.inside(Real::between(least, most), 0.0, f64::MAX)?;
                self.glsl(FMin, &[self.glsl(FMax, &[x, low])?, high])
            }
            (Step, &[edge, x]) => {
                let (least, most) = self.difference(x, edge);
                Ok(Real::between(f64::from(least >= 0.0), f64::from(most >= 0.0)))
            }
            (Fma, &[x, y, z]) => self.add(self.multiply(x, y)?, z),
            (FMix, &[x, y, share]) => {
                let rest = self.subtract(number(1.0), share)?;
                self.add(self.multiply(x, rest)?, self.multiply(y, share)?)
            }
            (SmoothStep, &[low, high, x]) => {
                let width = self.subtract(high, low)?;
                self.inside(width, self.least(), f64::MAX)?;
                let share = self.divide(self.subtract(x, low)?, width)?;
                let t = self.glsl(FClamp, &[share, number(0.0), number(1.0)])?;
                let factor = self.subtract(number(3.0), self.multiply(number(2.0), t)?)?;
                self.multiply(self.multiply(t, t)?, factor)
            }
            (Pow, &[x, y]) => self.unary(Exp2, self.multiply(y, self.unary(Log2, x)?)?),
            (Atan2, &[y, x]) => {
                let (y, x) = (self.settle(y), self.settle(x));
                // It leaps along the negative axis, and a driver may divide either way.
                self.divide(y, x).and(self.divide(x, y))?;
                let corners = [y.low, y.high].map(|y| [x.low, x.high].map(|x| y.atan2(x)));
                let corners = corners.as_flattened().iter().copied();
                self.inverse_angle(Real::between(
                    corners.clone().fold(PI, f64::min),
                    corners.fold(-PI, f64::max),
                ))
            }
            _ => Err(Doubt::Unknown),
        }
    }

    fn is_narrow(self) -> bool {
        self.bits == 16 || self.is_relaxed
    }

    fn inverse_angle(self, x: Real) -> Known<Real> {
        self.within(x, if self.is_narrow() { 5.0 } else { 4096.0 }, self.unit())
    }

    fn unary(self, op: Glsl, x: Real) -> Known<Real> {
        use Glsl::*;
        let (one, half) = (number(1.0), number(0.5));
        let absolute = |wide: i32| power(if self.is_narrow() { -7 } else { wide });
        match op {
            Floor => Ok(self.rising(x, f64::floor)),
            Ceil => Ok(self.rising(x, f64::ceil)),
            Trunc => Ok(self.rising(x, f64::trunc)),
            RoundEven => Ok(self.rising(x, f64::round_ties_even)),
            Round => {
                let x = self.settle(x);
                Ok(Real::between((x.low - 0.5).ceil(), (x.high + 0.5).floor()))
            }
            FSign => Ok(self.rising(x, |it| f64::from(it > 0.0) - f64::from(it < 0.0))),
            FAbs => {
                let x = self.settle(x);
                Ok(Real::between(x.low.max(-x.high).max(0.0), x.greatest_size()))
            }
            Fract => self.subtract(x, self.unary(Floor, x)?),
            Radians => self.multiply(x, number(PI / 180.0).roughly(2.0)),
            Degrees => self.multiply(x, number(180.0 / PI).roughly(2.0)),
            Sin | Cos => {
                let x = self.inside(x, -PI, PI).map_err(|_| Doubt::Unknown)?;
                let (middle, reach) = (x.middle(), (x.high - x.low) / 2.0);
                let value = if op == Sin { middle.sin() } else { middle.cos() };
                self.within(Real::between(value - reach, value + reach), 0.0, absolute(-11))
            }
            Tan => self.divide(self.unary(Sin, x)?, self.unary(Cos, x)?),
            Atan => self.inverse_angle(self.rising(x, f64::atan)),
            Asin | Acos => {
                let x = self.inside(x, -1.0, 1.0)?;
                // As the specification has them, from a root of 1 - x * x. That is coarse near 1.
                let x = self.within(x, 2.0, 0.0)?;
                let angle = self.rising(x, |it| it.clamp(-1.0, 1.0).asin());
                let angle = if op == Asin {
                    angle
                } else {
                    Real::between(PI / 2.0 - angle.high, PI / 2.0 - angle.low)
                };
                self.within(self.inverse_angle(angle)?, 0.0, absolute(-13))
            }
            Exp | Exp2 => {
                let units = 3.0 + 2.0 * self.settle(x).greatest_size();
                self.within(
                    self.rising(x, if op == Exp { f64::exp } else { f64::exp2 }),
                    units,
                    0.0,
                )
            }
            Log | Log2 => {
                let value =
                    self.rising(self.positive(x)?, if op == Log { f64::ln } else { f64::log2 });
                self.within(value, 3.0, absolute(-21))
            }
            Sqrt => self.within(self.rising(self.inside(x, 0.0, f64::MAX)?, f64::sqrt), 5.0, 0.0),
            InverseSqrt => self.within(
                self.rising(self.positive(x)?, |it| -it.sqrt().recip()).negated(),
                2.0,
                0.0,
            ),
            Sinh | Cosh => {
                let (up, down) = (self.unary(Exp, x)?, self.unary(Exp, x.negated())?);
                self.multiply(self.add(up, if op == Sinh { down.negated() } else { down })?, half)
            }
            Tanh => self.divide(self.unary(Sinh, x)?, self.unary(Cosh, x)?),
            Asinh | Acosh => {
                let x = if op == Acosh { self.inside(x, 1.0, f64::MAX)? } else { x };
                let square =
                    self.add(self.multiply(x, x)?, if op == Asinh { one } else { one.negated() })?;
                let result =
                    self.unary(Sqrt, square).and_then(|root| self.unary(Log, self.add(x, root)?));
                result.map_err(|_| Doubt::Unknown)
            }
            Atanh => {
                let x = self.inside(x, -1.0, 1.0)?;
                let ratio = self.divide(self.add(one, x)?, self.subtract(one, x)?)?;
                self.multiply(self.unary(Log, ratio).map_err(|_| Doubt::Unknown)?, half)
            }
            _ => Err(Doubt::Unknown),
        }
    }

    /// No NaN gets here, so ordered and unordered comparisons agree.
    pub(super) fn compare(self, op: Op, x: Real, y: Real) -> Known<bool> {
        use Op::*;
        let (least, most) = self.difference(x, y);
        let holds = |it: f64| match op {
            FOrdEqual | FUnordEqual => it == 0.0,
            FOrdNotEqual | FUnordNotEqual => it != 0.0,
            FOrdLessThan | FUnordLessThan => it < 0.0,
            FOrdGreaterThan | FUnordGreaterThan => it > 0.0,
            FOrdLessThanEqual | FUnordLessThanEqual => it <= 0.0,
            _ => it >= 0.0,
        };
        let is_sure =
            holds(least) == holds(most) && holds(least) == holds(0_f64.max(least).min(most));
        is_sure.then_some(holds(least)).ok_or(Doubt::Unknown)
    }

    pub(super) fn to_integer(self, x: Real, to: Type) -> Known<u64> {
        let end = power(to.bits as i32 - i32::from(to.kind == Kind::Signed));
        let low = if to.kind == Kind::Signed { -end } else { 0.0 };
        let whole = self.inside(self.rising(x, f64::trunc), low, end.next_down())?;
        (whole.low == whole.high)
            .then_some(whole.low as i128 as u64 & to.mask())
            .ok_or(Doubt::Unknown)
    }

    /// The significand and the exponent.
    pub(super) fn split(self, x: Real) -> Known<(Real, i32)> {
        let x = self.settle(x);
        if x.greatest_size() == 0.0 {
            return Ok((x, 0));
        }
        let (scale, is_sure) =
            (exponent(x.low) + 1, exponent(x.low) == exponent(x.high) && x.low * x.high > 0.0);
        is_sure
            .then(|| (self.rising(x, |it| it / power(scale - 1) / 2.0), scale))
            .ok_or(Doubt::Unknown)
    }

    pub(super) fn dot(self, pairs: impl Iterator<Item = Known<[Real; 2]>>) -> Known<Real> {
        let mut products = pairs.map(|it| it.and_then(|[x, y]| self.multiply(x, y)));
        let first = products.next().unwrap_or(Err(Doubt::Unknown))?;
        products.try_fold(first, |sum, it| self.add(sum, it?))
    }
}
