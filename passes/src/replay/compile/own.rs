//! The steps of an instruction that needs nothing from outside the invocation.

use super::{Compiler, Step};
use crate::evaluate::real::{Format, Rounding};
use crate::evaluate::{Cell, Class, Computation, Slot, value_arguments};
use crate::prelude::*;

impl Compiler<'_> {
    /// Moves the address in `from` along `indices`, into the cell `to`.
    fn chain(&mut self, to: usize, mut from: usize, mut type_id: Id, indices: &[Id]) -> Result<()> {
        for &id in indices {
            let form = self.module.form(type_id)?;
            let member = if let Form::Struct(_) = form { self.module.literal(id)? } else { None };
            let (part, cells) = self.cells.step(type_id, member.unwrap_or(1))?;
            self.steps.push(match Length::of(self.module, form)? {
                Some(Length::Known(count)) => {
                    Step::Index { to, from, index: self.cells.slot(id)?, stride: cells, count }
                }
                _ => Step::Offset { to, from, cells },
            });
            (type_id, from) = (part, to);
        }
        self.steps.extend((from != to).then_some(Step::Copy { to, from, len: 1 }));
        Ok(())
    }

    /// A cell that points to one lane of `vector`.
    fn dynamic_lane(&mut self, vector: Id, index: Id) -> Result<usize> {
        let ([whole, lane], slot) = (
            [self.cells.fresh(1, Type::U32)?, self.cells.fresh(1, Type::U32)?],
            self.cells.slot(vector)?,
        );
        self.cells.initial[whole.at] = Cell::Bits(slot.at as u64);
        self.chain(lane.at, whole.at, self.module.type_id_of(vector)?, &[index]).map(|()| lane.at)
    }

    pub(super) fn own(&mut self, instruction: Instruction) -> Result<()> {
        use Op::*;
        let module = self.module;
        let Some(operation) = module.operation(instruction) else {
            if let (Some(op @ (Store | CopyMemory)), &[target, source, ..]) =
                (instruction.op(), instruction.operands())
            {
                let (pointer, mut from) = (self.cells.slot(target)?.at, self.cells.slot(source)?);
                if op == CopyMemory {
                    let to = self.cells.of_type(module.pointee(source)?.unwrap_or_default())?;
                    self.steps
                        .push(Step::Load { to, pointer: std::mem::replace(&mut from, to).at });
                }
                self.steps.push(Step::Store { pointer, from });
            }
            return Ok(());
        };
        let (to, type_id) = (self.cells.slot(operation.result)?, operation.type_id);
        match (instruction.op().unwrap_or(Nop), operation.arguments) {
            (Variable, _) => self.variable(instruction)?,
            (Undef, _) => self.steps.push(Step::Fill(to, Cell::UNDEFINED)),
            (Phi, _) => self.waiting(operation.result, type_id).map(|from| self.copy(to, from))?,
            (CopyObject | CopyLogical, &[id]) => {
                self.cells.slot(id).map(|from| self.copy(to, from))?
            }
            (Load, &[id, ..]) => {
                self.steps.push(Step::Load { to, pointer: self.cells.slot(id)?.at })
            }
            (AccessChain | InBoundsAccessChain, &[base, ref indices @ ..]) => {
                let from = self.cells.slot(base)?.at;
                self.chain(to.at, from, module.pointee(base)?.unwrap_or_default(), indices)?;
            }
            (CompositeExtract, &[id, ref path @ ..]) => {
                let whole = self.cells.slot(id)?;
                self.copy(to, self.cells.part(whole, module.type_id_of(id)?, path)?);
            }
            (CompositeInsert, &[part, whole, ref path @ ..]) => {
                let (part, whole) = (self.cells.slot(part)?, self.cells.slot(whole)?);
                self.copy(to, whole);
                self.copy(self.cells.part(to, type_id, path)?, part);
            }
            (CompositeConstruct | CompositeConstructReplicateEXT | SpecConstantComposite, ids) => {
                let mut rest = to;
                for &id in ids.iter().cycle().take(to.len.max(ids.len())) {
                    let part = self.cells.slot(id)?;
                    let Some(len) = rest.len.checked_sub(part.len) else { break };
                    self.copy(rest, part);
                    rest = Slot { at: rest.at + part.len, len, ..rest };
                }
            }
            (VectorShuffle, &[x, y, ref picks @ ..]) => {
                let lanes =
                    Vec::from_iter(self.cells.slot(x)?.range().chain(self.cells.slot(y)?.range()));
                self.steps.extend(to.range().zip(picks).map(|(at, &pick)| {
                    match lanes.get(pick as usize) {
                        Some(&from) => Step::Copy { to: at, from, len: 1 },
                        None => Step::Fill(Slot { at, len: 1, ..to }, Cell::UNDEFINED),
                    }
                }));
            }
            (VectorExtractDynamic, &[vector, index]) => {
                let pointer = self.dynamic_lane(vector, index)?;
                self.steps.push(Step::Load { to, pointer });
            }
            (VectorInsertDynamic, &[vector, lane, index]) => {
                let (whole, from) = (self.cells.slot(vector)?, self.cells.slot(lane)?);
                self.copy(to, whole);
                let pointer = self.dynamic_lane(operation.result, index)?;
                self.steps.push(Step::Store { pointer, from });
            }
            (FunctionCall, &[callee, ref arguments @ ..]) => {
                let function = self.flow.bodies.function(callee)?;
                for (parameter, &argument) in
                    module.parameters(&self.flow.bodies.functions[function]).zip(arguments)
                {
                    let (to, from) = (self.cells.slot(parameter)?, self.cells.slot(argument)?);
                    self.copy(to, from);
                    self.steps.extend(
                        (self.relaxed.contains_key(&(parameter, None)) && to.len <= 4)
                            .then_some(Step::Relax(to)),
                    );
                }
                self.steps.push(Step::Call(self.first_label(function)));
                self.waiting(callee, type_id).map(|from| self.copy(to, from))?;
            }
            _ => self.compute(&operation, to)?,
        }
        Ok(())
    }

    /// Specialization leaves a conversion to the driver, if the module says how to round it.
    pub(super) fn unfolded(&mut self, constant: Operation) -> Result<()> {
        match constant.arguments.split_first() {
            Some((&op, arguments))
                if constant.instruction.is(Op::SpecConstantOp) && op == Op::FConvert as u32 =>
            {
                let (operator, result) =
                    (Operator::Core(Op::FConvert), self.cells.slot(constant.result)?);
                self.compute(&Operation { operator, arguments, ..constant }, result)
            }
            _ if constant.instruction.is(Op::SpecConstantComposite) => {
                self.own(constant.instruction)
            }
            _ => Ok(()),
        }
    }

    fn compute(&mut self, operation: &Operation, mut result: Slot) -> Result<()> {
        let (module, id, operator) = (self.module, operation.result, operation.operator);
        let odd = || Error::unsupported(format!("%{id} has operands that do not fit"));
        let (ids, is_relaxed) =
            (value_arguments(module, operation)?, self.relaxed.contains_key(&(id, None)));
        let mut arguments =
            ids.iter().map(|&it| self.cells.slot(it)).collect::<Result<Vec<_>>>()?;
        for argument in arguments.iter_mut().filter(|it| is_relaxed && it.ty.bits == 32) {
            let copy = self.cells.fresh(argument.len, argument.ty)?;
            self.copy(copy, std::mem::replace(argument, copy));
            self.steps.push(Step::Relax(copy));
        }
        let first =
            *arguments.first().filter(|it| it.len > 0 && arguments.len() <= 4).ok_or_else(odd)?;
        // A second result goes after the first, and its type in place of the pointer to it.
        let (own, mut second) = (result, None);
        match (operator, &ids[..]) {
            (Operator::Glsl(Glsl::Modf | Glsl::Frexp), &[_, pointer]) => {
                second = Some(self.cells.slot(pointer)?.at);
                result = self.cells.fresh(2 * own.len, own.ty)?;
                arguments[1] = self.cells.of_type(module.pointee(pointer)?.ok_or_else(odd)?)?;
            }
            (Operator::Glsl(Glsl::FrexpStruct), [_]) => {
                arguments.push(self.cells.part(own, operation.type_id, &[1])?)
            }
            _ => {}
        }
        let format = |bits| Format {
            bits,
            rounding: self.roundings.get(&bits).copied().filter(|_| !is_relaxed),
            is_relaxed,
        };
        let ways = [Rounding::Nearest, Rounding::TowardZero, Rounding::Up, Rounding::Down];
        let declared = self.rounded.get(&(id, None)).and_then(|it| ways.get(*it.first()? as usize));
        let has = |decoration| self.annotations.has(id, decoration);
        let to = format(result.ty.bits);
        self.steps.push(Step::Compute(Computation {
            operator,
            class: Class::of(operator).ok_or_else(odd)?,
            result,
            arguments,
            from: format(first.ty.bits),
            to: Format { rounding: declared.copied().or(to.rounding), ..to },
            is_precise: has(Decoration::NoContraction),
            never_wraps: has(Decoration::NoSignedWrap)
                .then_some(Kind::Signed)
                .or(has(Decoration::NoUnsignedWrap).then_some(Kind::Unsigned)),
        }));
        if let Some(pointer) = second {
            self.copy(own, result);
            self.steps.push(Step::Store { pointer, from: Slot { at: result.at + own.len, ..own } });
        }
        Ok(())
    }
}
