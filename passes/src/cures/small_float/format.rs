//! The table of formats.

use spirv::FPEncoding;

use crate::prelude::*;

/// A sign bit, an exponent and a mantissa. A *code* is the bits without the sign, so that codes
/// are ordered as the magnitudes that they stand for.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Format {
    pub(super) name: &'static str,
    /// `None` for IEEE 754's own formats.
    pub(super) encoding: Option<FPEncoding>,
    pub(super) bits: u32,
    pub(super) mantissa: u32,
    pub(super) bias: u32,
    /// The code of the largest finite value.
    pub(super) largest: u32,
    /// The code of the NaN that conversions give.
    pub(super) nan: u32,
}

#[rustfmt::skip]
mod table {
    use super::{FPEncoding::*, Format};

    pub(crate) const E4M3: Format =     Format { name: "e4m3", encoding: Some(Float8E4M3EXT), bits: 8,  mantissa: 3,  bias: 7,   largest: 0x7e,        nan: 0x7f };
    pub(crate) const E5M2: Format =     Format { name: "e5m2", encoding: Some(Float8E5M2EXT), bits: 8,  mantissa: 2,  bias: 15,  largest: 0x7b,        nan: 0x7e };
    pub(crate) const BFLOAT16: Format = Format { name: "bf16", encoding: Some(BFloat16KHR),   bits: 16, mantissa: 7,  bias: 127, largest: 0x7f7f,      nan: 0x7fc0 };
    pub(crate) const HALF: Format =     Format { name: "f16",  encoding: None,                bits: 16, mantissa: 10, bias: 15,  largest: 0x7bff,      nan: 0x7e00 };
    pub(crate) const SINGLE: Format =   Format { name: "f32",  encoding: None,                bits: 32, mantissa: 23, bias: 127, largest: 0x7f7f_ffff, nan: 0x7fc0_0000 };
}
pub(crate) use table::*;

impl Format {
    /// The integer that stands in for it.
    pub(super) fn storage(&self) -> Type {
        Type::unsigned(self.bits)
    }

    pub(super) fn sign(&self) -> u32 {
        1 << (self.bits - 1)
    }

    /// What a value too large becomes: infinity, or NaN in a format that has no infinity.
    pub(super) fn overflow(&self) -> u32 {
        self.largest + 1
    }

    pub(super) fn has_infinity(&self) -> bool {
        self.overflow() != self.nan
    }

    /// Whether its bits are the upper bits of `wide`, as E5M2's are of a half's.
    pub(super) fn is_top_of(&self, wide: &Self) -> bool {
        self.bias == wide.bias
    }

    /// The value of the code 1, which is also the distance between denormals.
    pub(super) fn least(&self) -> f64 {
        2f64.powi(1 - (self.bias + self.mantissa) as i32)
    }
}

/// The formats that one extension brings.
pub(crate) struct Family {
    pub(crate) extension: &'static str,
    /// The first is that of the types themselves.
    pub(crate) capabilities: &'static [Capability],
    /// All of one width.
    pub(crate) formats: &'static [Format],
}

impl Family {
    pub(super) fn bits(&self) -> u32 {
        self.formats[0].bits
    }

    /// Whether `instruction` declares one of the family's capabilities.
    pub(super) fn has_capability(&self, instruction: Instruction) -> bool {
        instruction.is(Op::Capability)
            && self.capabilities.iter().any(|&it| instruction.operands() == [it as u32])
    }

    /// The format that `instruction` declares, if it is one of the family's.
    pub(super) fn format_of(&self, instruction: Instruction) -> Option<&'static Format> {
        let &[_, bits, encoding] = instruction.operands() else { return None };
        let encoding = FPEncoding::from_u32(encoding).filter(|_| instruction.is(Op::TypeFloat))?;
        self.formats.iter().find(|it| it.bits == bits && it.encoding == Some(encoding))
    }
}
