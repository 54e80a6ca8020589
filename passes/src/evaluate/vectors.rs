//! The operations whose lanes depend on each other, or that have two results.

use std::cell::OnceCell;

use super::real::{Doubt, Format, Known, Real};
use super::{Cell, Computation, Slot};
use crate::prelude::*;

pub(super) fn knows(operator: Operator) -> bool {
    use {Glsl::*, Op::*};
    match operator {
        Operator::Core(op) => {
            op.is_between(VectorTimesMatrix, SMulExtended)
                || op.is_between(SDot, SUDotAccSat)
                || matches!(op, Any | All | Bitcast | Transpose)
        }
        Operator::Glsl(op) => {
            (PackSnorm4x8 as u32..=Refract as u32).contains(&(op as u32))
                || matches!(
                    op,
                    Determinant | MatrixInverse | Modf | ModfStruct | Frexp | FrexpStruct
                )
        }
    }
}

pub(super) fn compute(computation: &Computation, cells: &mut [Cell]) {
    let common = &OnceCell::new();
    for index in 0..computation.result.len {
        let cell = Whole { computation, cells, common }.cell(index);
        cells[computation.result.at + index] = cell.unwrap_or_else(Cell::Doubt);
    }
}

#[derive(Clone, Copy)]
struct Whole<'a> {
    computation: &'a Computation,
    cells: &'a [Cell],
    /// A number that every lane needs.
    common: &'a OnceCell<Known<Real>>,
}

impl Whole<'_> {
    fn slot(self, argument: usize) -> Known<Slot> {
        self.computation.arguments.get(argument).copied().ok_or(Doubt::Unknown)
    }

    fn given(self, argument: usize, index: usize) -> Known<Cell> {
        Ok(self.slot(argument)?.lane(self.cells, index))
    }

    #[inline(always)]
    fn real(self, argument: usize, index: usize) -> Known<Real> {
        self.given(argument, index)?.real(self.computation.from)
    }

    fn dot(self, x: usize, y: usize) -> Known<Real> {
        self.sum(self.slot(x)?.len, |it| Ok([self.real(x, it)?, self.real(y, it)?]))
    }

    fn sum(self, count: usize, pair: impl Fn(usize) -> Known<[Real; 2]>) -> Known<Real> {
        self.computation.from.dot((0..count).map(pair))
    }

    /// The result's cell at `index`.
    fn cell(self, index: usize) -> Known<Cell> {
        match self.computation.operator {
            Operator::Core(op) => self.core(op, index),
            Operator::Glsl(op) => self.glsl(op, index),
        }
    }

    fn core(self, op: Op, index: usize) -> Known<Cell> {
        use Op::*;
        let (first, result) = (self.slot(0)?, self.computation.result);
        let (rows, height) = (usize::from(first.ty.lanes), usize::from(result.ty.lanes));
        let (column, row) = (index / height, index % height);
        Ok(Cell::Real(match op {
            Dot => self.dot(0, 1)?,
            VectorTimesMatrix => {
                self.sum(rows, |it| Ok([self.real(0, it)?, self.real(1, index * rows + it)?]))?
            }
            MatrixTimesVector | MatrixTimesMatrix => {
                let count = first.len / rows;
                self.sum(count, |it| {
                    Ok([self.real(0, it * rows + row)?, self.real(1, column * count + it)?])
                })?
            }
            OuterProduct => self.sum(1, |_| Ok([self.real(0, row)?, self.real(1, column)?]))?,
            Transpose => return self.given(0, row * rows + column),
            Bitcast => return self.cast(index),
            Any | All => {
                let (deciding, lanes) =
                    (Cell::Bits((op == Any).into()), &self.cells[first.range()]);
                if lanes.contains(&deciding) && !lanes.contains(&Cell::UNDEFINED) {
                    return Ok(deciding);
                }
                return lanes.iter().try_fold(Cell::UNKNOWN, |_, it| it.bits().map(Cell::Bits));
            }
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                let ty = Type {
                    kind: if op == SMulExtended { Kind::Signed } else { Kind::Unsigned },
                    ..first.ty
                };
                let [x, y] = [self.given(0, row)?.bits()?, self.given(1, row)?.bits()?]
                    .map(|it| ty.number(it));
                let wide = match op {
                    IAddCarry => x + y,
                    ISubBorrow => (x - y) & i128::from(ty.mask()) | i128::from(x < y) << ty.bits,
                    _ => x.wrapping_mul(y),
                };
                return Ok(Cell::Bits(
                    (wide >> (ty.bits * column.min(1) as u32)) as u64 & ty.mask(),
                ));
            }
            _ => return self.integer_dot(op).map(Cell::Bits),
        }))
    }

    /// Of the bits of the first argument, those of the result's lane.
    fn cast(self, index: usize) -> Known<Cell> {
        let (from, to) = (self.slot(0)?.ty, self.computation.result.ty);
        let part = |index| {
            Ok::<_, Doubt>(if from.is_float() {
                self.given(0, index)?.settled(self.computation.from)
            } else {
                self.given(0, index)?
            })
        };
        let (wide, narrow) = (to.bits as usize, from.bits as usize);
        if wide == narrow {
            return part(index);
        } else if wide < narrow {
            return Ok(Cell::Bits(
                part(index * wide / narrow)?.bits()? >> (index * wide % narrow) & to.mask(),
            ));
        }
        let mut parts = (0..wide / narrow)
            .map(|it| Ok(part(index * wide / narrow + it)?.bits()? << (it * narrow)));
        parts.try_fold(0, |all, it: Known<u64>| Ok(all | it?)).map(Cell::Bits)
    }

    fn integer_dot(self, op: Op) -> Known<u64> {
        use Op::*;
        let (first, to) = (self.slot(0)?, self.computation.result.ty);
        let kind = |is_signed| if is_signed { Kind::Signed } else { Kind::Unsigned };
        let kinds = [kind(!matches!(op, UDot | UDotAccSat)), kind(matches!(op, SDot | SDotAccSat))];
        // A scalar holds four bytes.
        let lane = |argument: usize, index: usize| {
            let (bits, ty) =
                (self.given(argument, index)?.bits()?, Type { kind: kinds[argument], ..first.ty });
            Ok(if first.len == 1 {
                Type { bits: 8, ..ty }.number(bits >> (8 * index))
            } else {
                ty.number(bits)
            })
        };
        let mut products = (0..if first.len == 1 { 4 } else { first.len })
            .map(|it| Ok(lane(0, it)?.wrapping_mul(lane(1, it)?)));
        let sum = products.try_fold(0_i128, |sum, it: Known<i128>| Ok(sum.wrapping_add(it?)))?;
        if matches!(op, SDot | UDot | SUDot) {
            return Ok(sum as u64 & to.mask());
        }
        let ty = Type { kind: kinds[0], ..to };
        let least = if ty.kind == Kind::Signed { -1 << (ty.bits - 1) } else { 0 };
        let sum = Some(sum).filter(|&it| ty.number(it as u64) == it).ok_or(Doubt::Undefined)?;
        let total = (sum + ty.number(self.given(2, 0)?.bits()?))
            .clamp(least, least + i128::from(ty.mask()));
        Ok(total as u64 & to.mask())
    }

    fn glsl(self, op: Glsl, index: usize) -> Known<Cell> {
        use Glsl::*;
        let (f, count, number) = (self.computation.from, self.slot(0)?.len, Real::exactly);
        let root = |square| f.glsl(FMax, &[square, number(0.0)]).and_then(|it| f.glsl(Sqrt, &[it]));
        let once = |compute: &dyn Fn() -> Known<Real>| *self.common.get_or_init(compute);
        Ok(Cell::Real(match op {
            Length => root(self.dot(0, 0)?)?,
            Distance => root(
                self.sum(count, |it| Ok([f.subtract(self.real(0, it)?, self.real(1, it)?)?; 2]))?,
            )?,
            Normalize => {
                f.multiply(self.real(0, index)?, once(&|| f.reciprocal(root(self.dot(0, 0)?)?))?)?
            }
            Cross => {
                let term = |x: usize, y: usize| {
                    f.multiply(self.real(0, (index + x) % 3)?, self.real(1, (index + y) % 3)?)
                };
                f.subtract(term(1, 2)?, term(2, 1)?)?
            }
            FaceForward => {
                match f.compare(Op::FOrdLessThan, once(&|| self.dot(2, 1))?, number(0.0))? {
                    true => self.real(0, index)?,
                    false => self.real(0, index)?.negated(),
                }
            }
            Reflect => {
                let twice = once(&|| f.multiply(number(2.0), self.dot(1, 0)?))?;
                f.subtract(self.real(0, index)?, f.multiply(twice, self.real(1, index)?)?)?
            }
            Refract => {
                let ratio = self.given(2, 0)?.real(Format::of(self.slot(2)?.ty.bits))?.roughly(1.0);
                let cosine = once(&|| self.dot(1, 0))?;
                let sine_squared = f.subtract(number(1.0), f.multiply(cosine, cosine)?)?;
                let k =
                    f.subtract(number(1.0), f.multiply(f.multiply(ratio, ratio)?, sine_squared)?)?;
                if f.compare(Op::FOrdLessThan, k, number(0.0))? {
                    return Ok(Cell::Real(number(0.0)));
                }
                let bend = f.add(f.multiply(ratio, cosine)?, root(k)?)?;
                f.subtract(
                    f.multiply(ratio, self.real(0, index)?)?,
                    f.multiply(bend, self.real(1, index)?)?,
                )?
            }
            Determinant => self.minor(0, (1 << self.slot(0)?.ty.lanes) - 1)?.roughly(4.0),
            // Vulkan asks no precision of it.
            MatrixInverse => return Err(Doubt::Unknown),
            Modf | ModfStruct => {
                let x = self.real(0, index % count)?;
                let whole = f.glsl(Trunc, &[x])?;
                if index < count { f.subtract(x, whole)? } else { whole }
            }
            Frexp | FrexpStruct => match f.split(self.real(0, index % count)?)? {
                (significand, _) if index < count => significand,
                // Some front ends give it a float.
                (_, exponent) if self.slot(1)?.ty.is_float() => number(exponent.into()),
                (_, exponent) => return Ok(Cell::Bits(exponent as u64 & self.slot(1)?.ty.mask())),
            },
            PackDouble2x32 | UnpackDouble2x32 => return self.cast(index),
            _ => return self.pack(op, index),
        }))
    }

    /// The determinant of the columns from `column` on, and of the `rows` that are left.
    fn minor(self, column: usize, rows: u32) -> Known<Real> {
        let height = usize::from(self.slot(0)?.ty.lanes);
        if rows == 0 {
            return Ok(Real::exactly(1.0));
        }
        let terms = (0..height).filter(|it| rows >> it & 1 == 1).enumerate().map(|(place, row)| {
            let entry = self.real(0, column * height + row)?;
            Ok([
                if place % 2 == 0 { entry } else { entry.negated() },
                self.minor(column + 1, rows & !(1 << row))?,
            ])
        });
        self.computation.from.dot(terms)
    }

    fn pack(self, op: Glsl, index: usize) -> Known<Cell> {
        use Glsl::*;
        let (f, half, number) = (Format::of(32), Format::of(16), Real::exactly);
        let bits = if matches!(op, PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8) {
            8
        } else {
            16
        };
        let is_signed =
            matches!(op, PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16);
        let ty = if is_signed { Type::signed(bits) } else { Type::unsigned(bits) };
        let scale = number((ty.mask() >> u32::from(is_signed)) as f64);
        let clamped =
            |x| f.glsl(FClamp, &[x, number(if is_signed { -1.0 } else { 0.0 }), number(1.0)]);
        if self.computation.result.len > 1 {
            let part = self.given(0, 0)?.bits()? >> (bits as usize * index % 32) & ty.mask();
            let whole = number(ty.number(part) as f64);
            return Ok(Cell::Real(if op == UnpackHalf2x16 {
                half.read(part)?
            } else {
                clamped(f.divide(whole, scale)?)?
            }));
        }
        let lane = |index: usize| {
            let x = self.real(0, index)?;
            match op {
                PackHalf2x16 => half.write(half.convert(f.settle(x))?).ok_or(Doubt::Unknown),
                _ => f.to_integer(
                    f.glsl(Round, &[f.multiply(clamped(x)?, scale)?.roughly(1.0)])?,
                    ty,
                ),
            }
        };
        let mut lanes = (0..32 / bits).map(|it| Ok(lane(it as usize)? << (it * bits)));
        lanes.try_fold(0, |all, it: Known<u64>| Ok(all | it?)).map(Cell::Bits)
    }
}
