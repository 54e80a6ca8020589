//! Scalar and vector types, by structure rather than by id.

use serde::{Deserialize, Serialize};

use super::{Id, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    /// IEEE 754 only.
    Float,
}

/// A scalar of 8, 16, 32 or 64 bits, or a vector of up to four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: u8,
}

impl Type {
    pub(super) const COUNT: usize = 64;
    pub const BOOL: Self = Self { kind: Kind::Bool, bits: 1, lanes: 1 };
    pub const U32: Self = Self::unsigned(32);
    pub const I32: Self = Self::signed(32);
    pub const F32: Self = Self::float(32);

    pub const fn unsigned(bits: u32) -> Self {
        Self { kind: Kind::Unsigned, bits, lanes: 1 }
    }

    pub const fn signed(bits: u32) -> Self {
        Self { kind: Kind::Signed, bits, lanes: 1 }
    }

    pub const fn float(bits: u32) -> Self {
        Self { kind: Kind::Float, bits, lanes: 1 }
    }

    /// A number below [`Self::COUNT`] that no other type has.
    pub(super) fn ordinal(self) -> usize {
        let width = self.bits.trailing_zeros() as usize % 4;
        (self.kind as usize * 4 + width) * 4 + usize::from(self.lanes) % 4
    }

    pub fn is_int(self) -> bool {
        matches!(self.kind, Kind::Unsigned | Kind::Signed)
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn scalar(self) -> Self {
        self.with_lanes(1)
    }

    pub fn with_lanes(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    /// As many lanes as this type has, each a `scalar`.
    pub fn of(self, scalar: Self) -> Self {
        scalar.with_lanes(self.lanes)
    }

    pub fn as_unsigned(self) -> Self {
        Self { kind: Kind::Unsigned, ..self }
    }

    /// The number that an integer lane's bits stand for.
    pub fn number(self, bits: u64) -> i128 {
        match self.kind {
            Kind::Signed => self.sign_extend(bits).into(),
            _ => (bits & self.mask()).into(),
        }
    }

    /// The instruction that declares a scalar with these bits, its literal, and how many words of
    /// that count. A narrow literal fills its word as its signedness says.
    pub fn literal(self, bits: u64) -> (Op, [u32; 2], usize) {
        let bits = self.number(bits) as u64;
        let words = [bits as u32, (bits >> 32) as u32];
        match (self.kind, bits) {
            (Kind::Bool, 0) => (Op::ConstantFalse, words, 0),
            (Kind::Bool, _) => (Op::ConstantTrue, words, 0),
            _ => (Op::Constant, words, self.bits.div_ceil(32) as usize),
        }
    }

    /// All of a lane's bits.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// A lane's bits, read as a signed number.
    pub fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.bits)) as i64 >> (64 - self.bits)
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.kind {
            Kind::Bool => write!(f, "bool")?,
            Kind::Unsigned => write!(f, "u{}", self.bits)?,
            Kind::Signed => write!(f, "i{}", self.bits)?,
            Kind::Float => write!(f, "f{}", self.bits)?,
        }
        if self.lanes > 1 { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub id: Id,
    pub ty: Type,
}

/// The bits of a constant. Lanes that its type lacks repeat the first.
pub type Lanes = [u64; 4];
