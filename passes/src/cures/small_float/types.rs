//! Which of a module's types are small floats, or vectors or matrices of them.

use super::conversion::Scalar;
use super::format::{Family, Format};
use crate::prelude::*;

const ACCUMULATOR: u64 = spirv::CooperativeMatrixUse::MatrixAccumulatorKHR as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// A scalar, or a vector of up to four.
    Lanes(u8),
    /// Of SPV_KHR_cooperative_matrix.
    Matrix(Holding),
    /// A longer vector. It can be moved, but not converted.
    Long,
}

/// How a matrix of a type that devices list holds small floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Holding {
    /// An 8-bit factor: as bytes.
    Bytes,
    /// An 8-bit accumulator, since no device lists one of bytes: as halves, whose values are the
    /// bytes' numbers, 0 to 255.
    Numbers,
    /// bfloat16, since no device lists 16-bit integers: as halves with the same bits.
    Bits,
}

pub(super) struct SmallTypes(FxHashMap<Id, (&'static Format, Shape)>);

impl SmallTypes {
    /// Fails if a type is built on a small float that could not be built on an integer.
    pub(super) fn of(module: &Module, family: &Family) -> Result<Self> {
        let mut types = FxHashMap::default();
        for declaration in module.globals() {
            let (Some(op), &[id, element, ref rest @ ..]) =
                (declaration.op(), declaration.operands())
            else {
                continue;
            };
            if let Some(format) = family.format_of(declaration) {
                types.insert(id, (format, Shape::Lanes(1)));
            }
            let Some(&(format, _)) = types.get(&element) else { continue };
            let shape = match (op, rest) {
                (Op::TypeVector, &[lanes @ 2..=4]) => Shape::Lanes(lanes as u8),
                (Op::TypeVector | Op::TypeVectorIdEXT, _) => Shape::Long,
                (Op::TypeCooperativeMatrixKHR, &[_, _, _, usage]) => {
                    Shape::Matrix(match module.literal(usage)? {
                        _ if format.bits == 16 => Holding::Bits,
                        Some(ACCUMULATOR) => Holding::Numbers,
                        _ => Holding::Bytes,
                    })
                }
                (
                    Op::TypeMatrix
                    | Op::TypeImage
                    | Op::TypeCooperativeMatrixNV
                    | Op::TypeTensorARM,
                    _,
                ) => {
                    let why = format!("%{id}, an Op{op:?} of {}, is not emulated", format.name);
                    return Err(Error::unsupported(why));
                }
                _ => continue,
            };
            types.insert(id, (format, shape));
        }
        Ok(Self(types))
    }

    pub(super) fn get(&self, type_id: Id) -> Option<(&'static Format, Shape)> {
        self.0.get(&type_id).copied()
    }

    pub(super) fn contains(&self, type_id: Id) -> bool {
        self.0.contains_key(&type_id)
    }

    pub(super) fn holding(&self, type_id: Id) -> Option<Holding> {
        match self.get(type_id)? {
            (_, Shape::Matrix(holding)) => Some(holding),
            _ => None,
        }
    }

    pub(super) fn matrices(&self) -> impl Iterator<Item = Id> {
        self.0.keys().copied().filter(|&id| self.holding(id).is_some())
    }

    pub(super) fn has(&self, holding: Holding) -> bool {
        self.0.values().any(|&(_, shape)| shape == Shape::Matrix(holding))
    }

    /// Whether scalars become halves and not integers, so as to be the elements of their matrices.
    pub(super) fn become_halves(&self) -> bool {
        self.has(Holding::Bits)
    }

    /// The type of `value`, if that is small.
    pub(super) fn of_value(&self, module: &Module, value: Id) -> Result<Option<Id>> {
        let origin = module.origin(value)?;
        Ok(origin.map(|it| it.type_id).filter(|&type_id| self.contains(type_id)))
    }

    /// What a scalar, vector or matrix type is made of.
    pub(super) fn scalar(&self, module: &Module, type_id: Id) -> Result<Scalar> {
        if let Some((format, _)) = self.get(type_id) {
            return Ok(Scalar::Small(format));
        }
        let element = module.form(type_id)?.element().unwrap_or(type_id);
        match module.simple_type(element)? {
            Some(ty) if ty.is_int() || ty.is_float() => Ok(Scalar::Plain(ty.scalar())),
            _ if module.definition(element)?.is(Op::TypeFloat) => Ok(Scalar::Foreign),
            _ => Err(Error::unsupported(format!("%{type_id} is converted, but is no number"))),
        }
    }
}
