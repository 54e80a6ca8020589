//! What one operation gives, on the cells that hold an invocation's values.

mod boundary;
mod floats;
pub(crate) mod integer;
pub(crate) mod real;
mod vectors;

pub(crate) use self::boundary::{evaluates, is_outside, value_arguments};
use self::real::{Doubt, Format, Known, Real, power};
use crate::prelude::*;

/// One scalar. An integer may hold a [`Real`], as the bits of a float that was cast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Bits(u64),
    Real(Real),
    Doubt(Doubt),
}

impl Cell {
    pub(crate) const UNKNOWN: Self = Self::Doubt(Doubt::Unknown);
    pub(crate) const UNDEFINED: Self = Self::Doubt(Doubt::Undefined);

    #[inline]
    pub(crate) fn of_bits(bits: Known<u64>) -> Self {
        bits.map_or_else(Self::Doubt, Self::Bits)
    }

    #[inline]
    pub(crate) fn of_real(real: Known<Real>) -> Self {
        real.map_or_else(Self::Doubt, Self::Real)
    }

    #[inline]
    pub(crate) fn bits(self) -> Known<u64> {
        match self {
            Self::Bits(bits) => Ok(bits),
            Self::Real(_) => Err(Doubt::Unknown),
            Self::Doubt(doubt) => Err(doubt),
        }
    }

    #[inline]
    pub(crate) fn real(self, format: Format) -> Known<Real> {
        match self {
            Self::Bits(bits) => format.read(bits),
            Self::Real(real) => Ok(real),
            Self::Doubt(doubt) => Err(doubt),
        }
    }

    /// As bits, if it can be only one float.
    pub(crate) fn settled(self, format: Format) -> Self {
        let Self::Real(real) = self else { return self };
        format.write(real).map_or_else(|| Self::Real(format.settle(real)), Self::Bits)
    }

    /// What is left of a 32-bit value if it is kept in 16.
    pub(crate) fn relaxed(self, ty: Type) -> Self {
        match self {
            _ if ty.bits != 32 => self,
            _ if ty.is_float() => Self::of_real(self.real(Format::of(32)).and_then(Format::relax)),
            // The instruction that uses it says whether it is signed.
            Self::Bits(bits) if bits < 0x8000 || ty.kind == Kind::Signed && bits >= 0xffff_8000 => {
                self
            }
            Self::Doubt(_) => self,
            _ => Self::UNKNOWN,
        }
    }
}

/// A value's cells, and the type of its first scalar or vector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) at: usize,
    pub(crate) len: usize,
    pub(crate) ty: Type,
}

impl Slot {
    /// A scalar serves every lane.
    #[inline]
    pub(crate) fn lane(self, cells: &[Cell], lane: usize) -> Cell {
        if self.len == 1 {
            cells[self.at]
        } else if lane < self.len {
            cells[self.at + lane]
        } else {
            Cell::UNKNOWN
        }
    }

    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.at..self.at + self.len
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Integer,
    Float,
    /// Lane by lane, between kinds or widths.
    Mixed,
    /// Its lanes depend on each other.
    Whole,
}

impl Class {
    pub(crate) fn of(operator: Operator) -> Option<Self> {
        use Op::*;
        let is_mixed = |op: Op| {
            op.is_between(ConvertFToU, ConvertUToF)
                || op.is_between(FOrdEqual, FUnordGreaterThanEqual)
                || matches!(op, FConvert | QuantizeToF16 | IsNan | IsInf | Select)
        };
        match operator {
            _ if integer::knows(operator) => Some(Self::Integer),
            _ if floats::knows(operator) => Some(Self::Float),
            Operator::Core(op) if is_mixed(op) => Some(Self::Mixed),
            Operator::Glsl(Glsl::Ldexp) => Some(Self::Mixed),
            _ => vectors::knows(operator).then_some(Self::Whole),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Computation {
    pub(crate) operator: Operator,
    pub(crate) class: Class,
    pub(crate) result: Slot,
    /// From one to four.
    pub(crate) arguments: Vec<Slot>,
    /// Of the first argument, and of the result.
    pub(crate) from: Format,
    pub(crate) to: Format,
    /// It may not be fused with another.
    pub(crate) is_precise: bool,
    /// As a number of this kind, it is declared not to wrap.
    pub(crate) never_wraps: Option<Kind>,
}

impl Computation {
    #[inline]
    pub(crate) fn run(&self, cells: &mut [Cell]) {
        if self.class == Class::Whole {
            return vectors::compute(self, cells);
        }
        for lane in 0..self.result.len {
            cells[self.result.at + lane] = match self.class {
                Class::Integer => self.integer(cells, lane),
                Class::Float => Cell::of_real(self.float(cells, lane)),
                _ => self.mixed(cells, lane).unwrap_or_else(Cell::Doubt),
            };
        }
    }

    #[inline]
    fn integer(&self, cells: &[Cell], lane: usize) -> Cell {
        let (mut bits, from) = ([0; 4], self.arguments[0].ty);
        for (bits, argument) in bits.iter_mut().zip(&self.arguments) {
            let Cell::Bits(given) = argument.lane(cells, lane) else {
                return self.doubtful_integer(cells, lane);
            };
            *bits = given;
        }
        let bits = &bits[..self.arguments.len()];
        let wraps = self
            .never_wraps
            .is_some_and(|kind| integer::wraps(self.operator, Type { kind, ..from }, bits));
        let result = integer::evaluate(self.operator, from, self.result.ty, bits);
        Cell::of_bits(result.filter(|_| !wraps).ok_or(Doubt::Undefined))
    }

    /// One operand may decide alone, or change nothing.
    #[cold]
    fn doubtful_integer(&self, cells: &[Cell], lane: usize) -> Cell {
        use Op::*;
        if let (Operator::Core(op), &[x, y]) = (self.operator, &self.arguments[..]) {
            let (x, y) = (x.lane(cells, lane), y.lane(cells, lane));
            match (op, if matches!(x, Cell::Bits(_)) { (y, x) } else { (x, y) }) {
                (BitwiseXor | BitwiseOr | IAdd, (other, Cell::Bits(0))) => return other,
                (LogicalAnd, (Cell::UNKNOWN, sure @ Cell::Bits(0)))
                | (LogicalOr, (Cell::UNKNOWN, sure @ Cell::Bits(1))) => return sure,
                _ => {}
            }
        }
        let doubts = self.arguments.iter().filter_map(|it| it.lane(cells, lane).bits().err());
        Cell::Doubt(doubts.max().unwrap_or(Doubt::Unknown))
    }

    #[inline]
    fn float(&self, cells: &[Cell], lane: usize) -> Known<Real> {
        let mut reals = [Real::exactly(0.0); 4];
        for (real, argument) in reals.iter_mut().zip(&self.arguments) {
            *real = argument.lane(cells, lane).real(self.to)?;
        }
        let reals = &mut reals[..self.arguments.len()];
        if !self.is_precise {
            return self.to.lane(self.operator, reals);
        }
        reals.iter_mut().for_each(|it| *it = self.to.settle(*it));
        Ok(self.to.settle(self.to.lane(self.operator, reals)?))
    }

    fn mixed(&self, cells: &[Cell], lane: usize) -> Known<Cell> {
        use Op::*;
        let given = |index: usize| {
            self.arguments.get(index).map_or(Cell::UNKNOWN, |it| it.lane(cells, lane))
        };
        let (real, from, to) = (|index| given(index).real(self.from), self.from, self.to);
        let as_kind = |ty: Type, is_signed| Type {
            kind: if is_signed { Kind::Signed } else { Kind::Unsigned },
            ..ty
        };
        let Operator::Core(op) = self.operator else {
            let (bits, x) = (given(1).bits()?, from.settle(real(0)?));
            let scale = self.arguments[1].ty.sign_extend(bits);
            // A driver may make the power of two first.
            let factor = i32::try_from(scale).ok().filter(|it| {
                power(-it.saturating_abs()) >= from.least() && it.unsigned_abs() < 1022
            });
            return Ok(Cell::Real(
                to.multiply(x, Real::exactly(power(factor.ok_or(Doubt::Unknown)?)))?,
            ));
        };
        Ok(match op {
            Select => given(if given(0).bits()? != 0 { 1 } else { 2 }),
            IsNan | IsInf => real(0).map(|_| Cell::Bits(0))?,
            FConvert => Cell::Real(to.convert(from.settle(real(0)?))?),
            QuantizeToF16 => Cell::Real(Format::of(16).convert(from.settle(real(0)?))?),
            ConvertFToU | ConvertFToS => {
                Cell::Bits(from.to_integer(real(0)?, as_kind(self.result.ty, op == ConvertFToS))?)
            }
            ConvertUToF | ConvertSToF => {
                let whole =
                    as_kind(self.arguments[0].ty, op == ConvertSToF).number(given(0).bits()?);
                let near = whole as f64;
                let x = if near as i128 == whole {
                    Real::exactly(near)
                } else {
                    Real::between(near.next_down(), near.next_up())
                };
                Cell::Real(to.convert(x)?)
            }
            _ => Cell::Bits(from.compare(op, real(0)?, real(1)?)?.into()),
        })
    }
}
