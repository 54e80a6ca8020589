//! One lane's value, as a user is shown it.

use std::fmt;

use vkmend_spirv::{Kind, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f32),
    Double(f64),
}

/// A NaN is shown as `NaN`, and an infinity as `inf`.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Double(number) => write!(f, "{number:?}"),
        }
    }
}

impl Number {
    /// What a lane's own bits stand for.
    pub(crate) fn of(ty: Type, bits: u64) -> Self {
        match (ty.kind, ty.bits) {
            (Kind::Float, 64) => Self::Double(f64::from_bits(bits)),
            (Kind::Float, _) => Self::Float(crate::case::float_value(ty, bits) as f32),
            _ => Self::Integer(ty.number(bits)),
        }
    }
}
