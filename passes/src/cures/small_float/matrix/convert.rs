//! Conversions to and from a matrix of small floats.
//!
//! The arithmetic is done in the matrix on the other side. The small floats' bits cross over as
//! whole numbers, a *digit* at a time, which the driver's own conversion cannot round.
//!
//! ```text
//! %r = OpFConvert %halves %x   =>   r = halves(x);  for i in 0..length { r[i] = decode(u8(r[i])) }
//! ```

use super::super::conversion::{Conversion, Scalar};
use super::super::format::Format;
use super::elements::Matrix;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Route {
    from: Matrix,
    to: Matrix,
    conversion: Conversion,
    /// Of the bits that cross.
    format: &'static Format,
    digit_bits: u32,
    /// What takes a matrix of digits across.
    transfer: Op,
}

impl Route {
    pub(super) fn new(
        module: &Module,
        [from, to]: [Matrix; 2],
        conversion: Conversion,
        transfer: Option<Op>,
    ) -> Result<Self> {
        let refuse = |what| {
            let why = format!("converting %{} to %{}, {what}, is not emulated", from.id, to.id);
            Error::unsupported(why)
        };
        let (format, _) = to.small.or(from.small).ok_or_else(|| refuse("which are not small"))?;
        let has_floats = from.integer().is_none() || to.integer().is_none();
        let digit_bits = |matrix: Matrix| match matrix.scalar {
            Scalar::Plain(Type { kind: Kind::Signed, bits: 8, .. }) if has_floats => Ok(7),
            Scalar::Foreign => match module.definition(matrix.element)?.take()? {
                [_, 16] => Ok(8),
                // E5M2 can count to 8.
                [_, 8] => Ok(3),
                _ => Err(refuse("with a float of an unknown format")),
            },
            _ => Ok(8),
        };
        let digit_bits = digit_bits(from)?.min(digit_bits(to)?);

        let keeps_use = module.literal(from.usage)? == module.literal(to.usage)?;
        let transfer = match (transfer, from.integer(), to.integer()) {
            (Some(transfer), ..) => transfer,
            _ if from.scalar == to.scalar && keeps_use => Op::Bitcast,
            _ if from.scalar == to.scalar => Op::CooperativeMatrixConvertUseEXT,
            (_, None, None) => Op::FConvert,
            (_, None, Some(to)) if to.kind == Kind::Signed => Op::ConvertFToS,
            (_, None, Some(_)) => Op::ConvertFToU,
            (_, Some(_), None) => Op::ConvertUToF,
            (_, Some(from), Some(to)) if from.bits != to.bits => Op::SConvert,
            _ if keeps_use => Op::Bitcast,
            _ => return Err(refuse("from an accumulator of 8-bit integers")),
        };
        Ok(Self { from, to, conversion, format, digit_bits, transfer })
    }

    /// Adds the function that converts.
    pub(super) fn function(self, editor: &mut Editor) -> Id {
        let Self { from, to, format, digit_bits, .. } = self;
        let shifts = Vec::from_iter((0..format.bits).step_by(digit_bits as usize));
        // Where one digit is all of it, a matrix of small floats is a matrix of digits too.
        let is_whole = shifts.len() == 1;
        editor.add_function(to.id, &[from.id], |b, x| {
            let digits = Vec::from_iter(shifts.iter().map(|&shift| {
                let digits = match is_whole && to.small.is_none() {
                    true => x[0],
                    false => from.map(b, x, &[], |b, element| {
                        let mut digit = self.code_leaving(b, element[0]);
                        if !is_whole {
                            digit = b.shr(digit, shift);
                            digit = b.and(digit, (1 << digit_bits) - 1);
                        }
                        from.element_worth(b, digit)
                    }),
                };
                b.emit_id(self.transfer, to.id, &[digits])
            }));
            if is_whole && to.small.is_some() {
                return digits[0];
            }
            to.map(b, &digits, &[], |b, digits| {
                let mut code = to.number_in(b, digits[0], format.storage());
                for (&digit, &shift) in digits.iter().zip(&shifts).skip(1) {
                    let digit = to.number_in(b, digit, format.storage());
                    let placed = b.shl(digit, shift);
                    code = b.or(code, placed);
                }
                self.element_arriving(b, code)
            })
        })
    }

    fn code_leaving(self, b: &mut Builder, element: Id) -> Value {
        let Some((format, _)) = self.from.small else {
            return self.conversion.build(b, element, 1);
        };
        let code = self.from.code_in(b, element, format);
        if format == self.format { code } else { self.conversion.build(b, code.id, 1) }
    }

    fn element_arriving(self, b: &mut Builder, code: Value) -> Id {
        if self.to.small.is_some() {
            return self.to.element_holding(b, code);
        }
        let value = self.conversion.build(b, code.id, 1).id;
        match self.to.scalar {
            Scalar::Foreign => b.emit_id(Op::FConvert, self.to.element, &[value]),
            _ => value,
        }
    }
}
