//! Cooperative matrices of small floats, each held in a type that devices list: see [`Holding`].
//!
//! Which invocation holds which element is opaque, and may differ between two types. So elements
//! only ever change in place, and move between types by the driver's own conversions.

mod accumulator;
mod bands;
mod convert;
mod elements;
mod listed;
mod scratch;

pub(super) use accumulator::hold_accumulators;
pub(super) use listed::check_listed;
pub(super) use scratch::check_room;

use self::convert::Route;
use self::elements::{HALF, Matrix};
use super::arithmetic::Rounding;
use super::conversion::{Conversion, Scalar};
use super::types::{Holding, SmallTypes};
use crate::prelude::*;

pub(super) struct Matrices<'a> {
    types: &'a SmallTypes,
    /// The function that takes each route,
    conversions: FxHashMap<Route, Id>,
    /// and that multiplies bfloat16 factors of these types.
    products: FxHashMap<[Matrix; 4], Id>,
}

impl<'a> Matrices<'a> {
    pub(super) fn new(types: &'a SmallTypes) -> Self {
        Self { types, conversions: FxHashMap::default(), products: FxHashMap::default() }
    }

    /// `transfer` moves numbers between the two types, if a plain conversion will not do.
    pub(super) fn convert(
        &mut self,
        editor: &mut Editor,
        operation: &Operation,
        conversion: Conversion,
        transfer: Option<Op>,
    ) -> Result<()> {
        let [x] = operation.take()?;
        let from = self.of_value(editor, x)?;
        let to = Matrix::of(editor, self.types, operation.type_id)?;
        let route = Route::new(editor.module, [from, to], conversion, transfer)?;
        let function = self.taking(editor, route);
        call(editor, operation, function, &[x])
    }

    pub(super) fn multiply_add(
        &mut self,
        editor: &mut Editor,
        operation: &Operation,
    ) -> Result<()> {
        let arguments @ [left, right, addend] = operation.take()?;
        let [left, right] = [self.of_value(editor, left)?, self.of_value(editor, right)?];
        let sum = Matrix::of(editor, self.types, operation.type_id)?;
        let refuse = |what| {
            Err(Error::unsupported(format!("%{} {what}, which is not emulated", operation.result)))
        };
        let addend = self.of_value(editor, addend)?;
        if let Some((format, _)) = sum.small.or(addend.small) {
            return refuse(format!("accumulates in {}", format.name));
        }
        let is_half_or_single = |it: Matrix| matches!(it.scalar, Scalar::Plain(HALF | Type::F32));
        match [left, right].map(|it| it.holding() == Some(Holding::Bits)) {
            [false, false] => self.multiply_as_halves(editor, operation, [left, right]),
            [true, true] if is_half_or_single(addend) && is_half_or_single(sum) => {
                let types = [left, right, addend, sum];
                let function = match self.products.get(&types) {
                    Some(&function) => function,
                    None => bands::multiply_add(editor, types)?,
                };
                self.products.insert(types, function);
                call(editor, operation, function, &arguments)
            }
            _ => {
                refuse("multiplies bf16 by another type, or sums it in neither f16 nor f32".into())
            }
        }
    }

    /// Halves hold every 8-bit float exactly.
    fn multiply_as_halves(
        &mut self,
        editor: &mut Editor,
        operation: &Operation,
        factors: [Matrix; 2],
    ) -> Result<()> {
        editor.require(Capability::Float16);
        let mut decoders = Vec::new();
        for (place, factor) in (2..).zip(factors) {
            let Some((format, _)) = factor.small else { continue };
            let conversion = Conversion {
                op: Op::FConvert,
                from: Scalar::Small(format),
                to: Scalar::Plain(HALF),
                rounding: Rounding::default(),
                saturate: false,
                has_float16: true,
            };
            let halves = factor.with(editor, HALF, factor.usage);
            let route = Route::new(editor.module, [factor, halves], conversion, None)?;
            decoders.push((place, halves.id, self.taking(editor, route)));
        }
        editor.rewrite(operation.instruction, |b| {
            let mut operands = operation.instruction.operands().to_vec();
            for (place, halves, function) in decoders {
                operands[place] = b.emit_id(Op::FunctionCall, halves, &[function, operands[place]]);
            }
            b.instruction(Op::CooperativeMatrixMulAddKHR, &operands);
        })
    }

    fn of_value(&self, editor: &mut Editor, value: Id) -> Result<Matrix> {
        Matrix::of(editor, self.types, editor.module.type_id_of(value)?)
    }

    fn taking(&mut self, editor: &mut Editor, route: Route) -> Id {
        *self.conversions.entry(route).or_insert_with(|| route.function(editor))
    }
}

fn call(editor: &mut Editor, operation: &Operation, function: Id, arguments: &[Id]) -> Result<()> {
    let operands = [&[operation.type_id, operation.result, function], arguments].concat();
    editor.rewrite(operation.instruction, |b| b.instruction(Op::FunctionCall, &operands))
}
