//! Cooperative matrices of 8-bit floats, which are held as matrices of bytes.
//!
//! Loads, stores and access to elements then need no code. Conversions do, and which invocation
//! holds which element is opaque and may differ between two types. So elements only ever change in
//! place, in a *carrier*: the matrix on the other side of the conversion. The driver's own
//! conversion moves the bytes to or from it, as the numbers 0 to 255.
//!
//! ```text
//! %r = OpFConvert %halves %x   =>   r = halves(x);  for i in 0..length { r[i] = decode(u8(r[i])) }
//! ```

use rustc_hash::FxHashMap;
use spirv::{Capability, LoopControl};

use super::arithmetic::Rounding;
use super::conversion::{Conversion, Scalar};
use super::types::{SmallTypes, element_type};
use crate::engine::{Builder, Editor, Error, Id, Module, Op, Operation, Result, Type, Value};

const BYTE: Type = Type::unsigned(8);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Carrier {
    matrix: Id,
    element: Id,
}

#[derive(Default)]
pub(super) struct Matrices {
    /// The function that converts each element of a carrier.
    functions: FxHashMap<(Carrier, Conversion), Id>,
}

impl Matrices {
    /// `transfer` moves the bytes to or from the carrier, if a plain conversion will not do.
    pub(super) fn convert(
        &mut self,
        editor: &mut Editor,
        operation: &Operation,
        conversion: Conversion,
        transfer: Option<Op>,
    ) -> Result<()> {
        let module = editor.module;
        let (&Operation { instruction, type_id, result, .. }, [x]) = (operation, operation.take()?);
        let source_type = module.type_id_of(x)?;
        let encodes = matches!(conversion.to, Scalar::Small(_));
        let (matrix, scalar) =
            if encodes { (source_type, conversion.from) } else { (type_id, conversion.to) };
        let transfer = transfer.unwrap_or(match scalar {
            Scalar::Small(_) | Scalar::Plain(Type { bits: 8, .. }) => Op::Bitcast,
            Scalar::Plain(ty) if ty.is_int() => Op::SConvert,
            _ if encodes => Op::ConvertFToU,
            _ => Op::ConvertUToF,
        });
        if transfer == Op::Bitcast && use_of(module, source_type)? != use_of(module, type_id)? {
            let why = format!("%{result} converts an accumulator of 8 bits, which is not emulated");
            return Err(Error::unsupported(why));
        }

        let carrier = Carrier { matrix, element: element_type(module, matrix)? };
        let function = self.function(editor, carrier, conversion);
        editor.substitute(instruction, |b| {
            if encodes {
                let codes = b.emit_id(Op::FunctionCall, matrix, &[function, x]);
                b.instruction(transfer, &[type_id, result, codes]);
            } else {
                let codes = b.emit_id(transfer, matrix, &[x]);
                b.instruction(Op::FunctionCall, &[type_id, result, function, codes]);
            }
        });
        editor.count_site()
    }

    /// Multiplies halves, which hold every 8-bit float exactly.
    pub(super) fn multiply_add(
        &mut self,
        editor: &mut Editor,
        operation: &Operation,
        types: &SmallTypes,
    ) -> Result<()> {
        let module = editor.module;
        let [left, right, addend] = operation.take()?;
        if types.contains(operation.type_id) || types.of_value(module, addend)?.is_some() {
            let why = format!("%{} accumulates in 8 bits, which is not emulated", operation.result);
            return Err(Error::unsupported(why));
        }
        editor.require(Capability::Float16);
        let element = editor.type_id(Type::float(16));

        let mut decoders = Vec::new();
        for (position, factor) in [(2, left), (3, right)] {
            let Some(type_id) = types.of_value(module, factor)? else { continue };
            let [_, _, scope, rows, columns, usage] = module.definition(type_id)?.take()?;
            let matrix = editor
                .declare(Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, usage]);
            let conversion = Conversion {
                op: Op::FConvert,
                from: types.scalar(module, type_id)?,
                to: Scalar::Plain(Type::float(16)),
                rounding: Rounding::default(),
                saturate: false,
                has_float16: true,
            };
            let function = self.function(editor, Carrier { matrix, element }, conversion);
            decoders.push((position, matrix, function));
        }
        editor.substitute(operation.instruction, |b| {
            let mut operands = operation.instruction.operands().to_vec();
            for (position, matrix, function) in decoders {
                let codes = b.emit_id(Op::ConvertUToF, matrix, &[operands[position]]);
                operands[position] = b.emit_id(Op::FunctionCall, matrix, &[function, codes]);
            }
            b.instruction(Op::CooperativeMatrixMulAddKHR, &operands);
        });
        editor.count_site()
    }

    fn function(&mut self, editor: &mut Editor, carrier: Carrier, conversion: Conversion) -> Id {
        *self.functions.entry((carrier, conversion)).or_insert_with(|| {
            map_elements(editor, carrier, |b, x| convert_element(b, x, carrier.element, conversion))
        })
    }
}

/// Whether a matrix type is the left factor, the right one or the accumulator.
fn use_of(module: &Module, matrix: Id) -> Result<Option<u64>> {
    let [.., usage] = module.definition(matrix)?.take::<6>()?;
    module.literal(usage)
}

/// Converts an element of a carrier, in which a small float is held as the number of its byte.
fn convert_element(b: &mut Builder, x: Id, element: Id, conversion: Conversion) -> Id {
    use Scalar::*;
    match (conversion.from, conversion.to) {
        (Small(_), Small(_)) => conversion.build(b, x, 1).id,
        (Small(_), to) => {
            let byte = match to {
                Plain(ty) if ty.is_int() => b.uconvert(Value { id: x, ty }, BYTE),
                _ => b.emit(Op::ConvertFToU, BYTE, &[x]),
            };
            let value = conversion.build(b, byte.id, 1).id;
            if to == Foreign { b.emit_id(Op::FConvert, element, &[value]) } else { value }
        }
        (from, _) => {
            let byte = conversion.build(b, x, 1);
            match from {
                Plain(ty) if ty.is_int() => b.uconvert(byte, ty).id,
                _ => b.emit_id(Op::ConvertUToF, element, &[byte.id]),
            }
        }
    }
}

/// Adds a function that returns its matrix with `change` made to each element.
fn map_elements(
    editor: &mut Editor,
    Carrier { matrix, element }: Carrier,
    change: impl FnOnce(&mut Builder, Id) -> Id,
) -> Id {
    editor.add_function(matrix, &[matrix], |b, arguments| {
        let variable = b.variable(matrix);
        b.store(variable, arguments[0]);
        let [zero, one] = [0, 1].map(|it| b.constant(Type::U32, it));
        let length = b.emit(Op::CooperativeMatrixLengthKHR, Type::U32, &[matrix]);
        b.loop_([zero, length, one], LoopControl::UNROLL, |b, index| {
            let pointer = b.part(variable, index, element);
            let old = b.load(pointer);
            let new = change(b, old);
            b.store(pointer, new);
        });
        b.load(variable)
    })
}
