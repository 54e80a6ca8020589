//! How tags go from an operation's operands to its result, and where new ones are born.

use vkmend_spirv::{
    Builder, Form, Glsl, Id, Instruction, Kind, Op, Operation, Operator, Result, Type, Value,
};

use super::checker::{Checker, VALUE_FAULTS, arguments};
use super::domains;
use super::ledger::Ledger;
use super::site::{self, Fault, Reach, Source};
use super::tags::{self, BAD, BLAMED, COMPUTED, FINITE, INFINITE, NAN, SPOILT};

impl Checker<'_> {
    /// An instruction with no result: whatever it is given has left the shader.
    pub(super) fn effect(&mut self, b: &mut Builder, instruction: Instruction) -> Result<()> {
        let module = b.editor.module;
        match (instruction.op(), instruction.operands()) {
            (Some(Op::ImageWrite), &[image, coordinate, texel, ..]) => {
                self.escape(b, Reach::Address, coordinate)?;
                let format =
                    module.definition(module.type_id_of(image)?)?.operands().get(7).copied();
                for tag in self.tags(b, texel)? {
                    for lane in 0..tag.ty.lanes.min(channels(format.unwrap_or(0))) {
                        let lane = b.lane(tag, lane);
                        self.ledger.escape(b, Reach::Store, Some(lane))?;
                    }
                }
            }
            _ => arguments(module, instruction)?
                .into_iter()
                .try_for_each(|id| self.escape(b, Reach::Store, id))?,
        }
        b.like(instruction, instruction.operands());
        Ok(())
    }

    pub(super) fn operation(&mut self, b: &mut Builder, operation: &Operation) -> Result<()> {
        use Op::*;
        let (module, instruction) = (b.editor.module, operation.instruction);
        if instruction.is(VectorExtractDynamic) || instruction.is(VectorInsertDynamic) {
            return self.dynamic_lane(b, operation);
        }
        b.like(instruction, instruction.operands());
        if self.shadows.type_of(b.editor, operation.type_id)?.is_none() {
            if matches!(module.form(operation.type_id)?, Form::Cooperative { .. }) {
                self.leave_out(&VALUE_FAULTS, "the values in cooperative matrices and vectors");
            }
            return Ok(());
        }
        let op = instruction.op().unwrap_or(Nop);
        let shadow = match (op, operation.arguments) {
            (CopyObject | CopyLogical, &[id]) => self.shadow(b, id)?,
            (CompositeExtract, &[whole, ..])
                if self.shadows.type_of(b.editor, module.type_id_of(whole)?)?.is_none() =>
            {
                self.arrive(b, operation.type_id, operation.result, None, site::Source::Memory)?
            }
            (CompositeExtract, _) => self.mirror(b, operation, op, 0..1)?,
            (CompositeInsert | VectorShuffle, _) => self.mirror(b, operation, op, 0..2)?,
            (CompositeConstruct | CompositeConstructReplicateEXT, all) => {
                self.mirror(b, operation, op, 0..all.len())?
            }
            (Select, _) => self.select(b, operation)?,
            (IsNan | IsInf, _) => None,
            (FUnordNotEqual | FOrdEqual, &[x, y]) if self.are_one_value(x, y) => None,
            _ if let Some((op, place)) = across_invocations(op) => {
                self.exchange(b, operation, op, place)?
            }
            _ if !operation.operator.is_pure() && !is_derivative(op) => self.fetch(b, operation)?,
            _ => self.compute(b, operation)?,
        };
        self.shadows.set(operation.result, shadow);
        Ok(())
    }

    /// As in `x != x`, which asks for a NaN.
    fn are_one_value(&self, x: Id, y: Id) -> bool {
        let loaded = |id| {
            self.flow.module.find(id).ok()?.filter(|it| it.is(Op::Load))?.operands().get(2).copied()
        };
        x == y || loaded(x).is_some_and(|pointer| Some(pointer) == loaded(y))
    }

    /// Does to the shadows of the arguments at `places` what the operation does to their values.
    fn mirror(
        &mut self,
        b: &mut Builder,
        operation: &Operation,
        op: Op,
        places: std::ops::Range<usize>,
    ) -> Result<Option<Id>> {
        let mut operands = operation.arguments.to_vec();
        let Some(values) = operands.get_mut(places) else { return Ok(None) };
        let Some(shadows) = self.shadows.of_all(b, &mut self.sites, values)? else {
            return Ok(None);
        };
        values.copy_from_slice(&shadows);
        if op == Op::VectorShuffle {
            operands.iter_mut().skip(2).filter(|it| **it == u32::MAX).for_each(|lane| *lane = 0);
        }
        Ok(self
            .shadows
            .type_of(b.editor, operation.type_id)?
            .map(|ty| b.emit_id(op, ty, &operands)))
    }

    fn dynamic_lane(&mut self, b: &mut Builder, operation: &Operation) -> Result<()> {
        let (module, instruction) = (b.editor.module, operation.instruction);
        let ([vector, _], last) = (operation.take()?, instruction.operands().len() - 1);
        let (mut operands, index) =
            (instruction.operands().to_vec(), module.int(instruction.operands()[last])?);
        let Some(vector) = module.simple_value(vector)? else { return self.effect(b, instruction) };
        let length = b.constant(Type::U32, vector.ty.lanes.into());
        let (mut tag, mut overrun) = (self.tag(b, index)?, None);
        operands[last] = self.bound(b, index, length, &mut overrun)?.id;
        b.like(instruction, &operands);
        if let Some(overrun) = overrun {
            let born = self.overrun_tag(b, overrun, Source::Local)?;
            tag = tags::merge(b, tag, Some(born));
        }
        let clamped = Operation { arguments: &operands[2..], ..*operation };
        let shadow = self.mirror(b, &clamped, instruction.op().unwrap_or(Op::Nop), 0..last - 2)?;
        let shadow = self
            .shadows
            .map(b, operation.type_id, shadow, |b, _, own| Ok(tags::merge(b, own, tag)))?;
        self.shadows.set(operation.result, shadow);
        Ok(())
    }

    /// A bad condition counts, unless it serves to keep a bad value out, as in `s > 0 ? s : 0`.
    fn select(&mut self, b: &mut Builder, operation: &Operation) -> Result<Option<Id>> {
        let [condition] = b.values(operation)?;
        let ([_, x, y], doubt) = (operation.take()?, self.tag(b, condition)?);
        let chosen = self.mirror(b, operation, Op::Select, 1..3)?;
        let (Some(doubt), Some(ty)) = (doubt, self.shadows.type_of(b.editor, operation.type_id)?)
        else {
            return Ok(chosen);
        };
        let other = self.shadows.of_all(b, &mut self.sites, &[y, x])?;
        let other = other.map(|it| b.emit_id(Op::Select, ty, &[condition.id, it[0], it[1]]));
        self.shadows.map(b, operation.type_id, chosen, |b, leaf, own| {
            let doubt = b.splat(doubt, leaf.ty.lanes);
            let doubt = other.map_or(doubt, |other| {
                let other = leaf.tag(b, other);
                let (others_site, site) = (b.and(other, tags::SITE), b.and(doubt, tags::SITE));
                let is_guard = b.ieq(others_site, site);
                b.except(doubt, is_guard, 0)
            });
            Ok(tags::merge(b, own, Some(doubt)))
        })
    }

    /// A subgroup operation takes the tags along with the values.
    fn exchange(
        &mut self,
        b: &mut Builder,
        operation: &Operation,
        op: Op,
        place: usize,
    ) -> Result<Option<Id>> {
        let given = operation.arguments.get(place).copied().unwrap_or_default();
        self.escape(b, Reach::Others, given)?;
        let shadow = self.mirror(b, operation, op, place..place + 1)?;
        let result = b.editor.module.simple_value(operation.result)?;
        let Some(result) = result.filter(|it| it.ty.is_float() && op == Op::GroupNonUniformUMax)
        else {
            return Ok(shadow);
        };
        let tag = shadow.map(|id| Value { id, ty: tags::of_type(result.ty) });
        Ok(self.float(b, operation.operator, result, &[], tag)?.map(|it| it.id))
    }

    /// A result that comes from outside the invocation, such as a texel.
    fn fetch(&mut self, b: &mut Builder, operation: &Operation) -> Result<Option<Id>> {
        let given = self.worst(b, &arguments(b.editor.module, operation.instruction)?)?;
        let given = given.map(|tag| tags::spoil(b, tag, BAD));
        let shadow = self.shadows.map(b, operation.type_id, None, |_, _, _| Ok(given))?;
        let is_input = matches!(operation.operator, Operator::Glsl(_));
        self.arrive(
            b,
            operation.type_id,
            operation.result,
            shadow,
            if is_input { Source::Input } else { Source::Memory },
        )
    }

    /// Tags the NaNs and the infinities in a value that was not computed here.
    pub(super) fn arrive(
        &mut self,
        b: &mut Builder,
        type_id: Id,
        id: Id,
        shadow: Option<Id>,
        source: Source,
    ) -> Result<Option<Id>> {
        if !self.wants(Fault::Nan) {
            return Ok(shadow);
        }
        let sites = &mut self.sites;
        self.shadows.map(b, type_id, shadow, |b, leaf, old| {
            if !leaf.ty.is_float() {
                return Ok(old);
            }
            let (value, site) = (leaf.value(b, id), sites.here(Fault::Nan, source, &[]));
            let magnitude = tags::magnitude(b, value);
            let is_nan = b.ugt(magnitude, INFINITE);
            let new = b.except(magnitude, is_nan, NAN | BLAMED | site);
            Ok(Some(old.map_or(new, |old| {
                let was_nan = b.uge(old, NAN);
                let worse = b.umax(old, new);
                b.select(was_nan, old, worse)
            })))
        })
    }

    fn compute(&mut self, b: &mut Builder, operation: &Operation) -> Result<Option<Id>> {
        let (module, operator) = (b.editor.module, operation.operator);
        let ids = arguments(module, operation.instruction)?;
        let operands: Option<Vec<Value>> =
            ids.iter().map(|&id| module.simple_value(id)).collect::<Result<_>>()?;
        let Some((result, operands)) = module.simple_value(operation.result)?.zip(operands) else {
            return self.compute_on_composites(b, operation, &ids);
        };
        let is_lanewise = is_lanewise(operator, result.ty, &operands);
        let mut given = None;
        for (index, &operand) in operands.iter().enumerate() {
            let Some(mut tag) = self.tag(b, operand)? else { continue };
            tag = self.through(b, operator, result.ty, &operands, index, tag)?;
            tag = if is_lanewise { tag } else { tags::worst(b, tag) };
            given = tags::merge(b, given, Some(tag));
        }
        let mut tag = given.map(|it| b.splat(it, result.ty.lanes));
        if [Op::Bitcast.into(), Glsl::UnpackHalf2x16.into(), Glsl::PackDouble2x32.into()]
            .contains(&operator)
        {
            // Shaders load words and make floats of them.
            let load = ids.first().and_then(|id| self.loads.get(id)).copied();
            let (at, source) = load.unwrap_or((self.sites.at, Source::Memory));
            self.sites.at = at;
            return self.arrive(b, operation.type_id, result.id, tag.map(|it| it.id), source);
        }
        if self.wants(Fault::Undefined)
            && let Some(is_outside) = domains::is_outside(b, operator, result.ty, &operands)
        {
            tag = Some(self.undefined(b, operator, result.ty, &operands, is_outside, tag)?);
        }
        if result.ty.is_float() {
            tag = self.float(b, operator, result, &operands, tag)?;
        }
        Ok(tag.map(|it| it.id))
    }

    /// What the tag of one operand means for the result.
    fn through(
        &mut self,
        b: &mut Builder,
        operator: Operator,
        result: Type,
        operands: &[Value],
        index: usize,
        tag: Value,
    ) -> Result<Value> {
        use {Glsl::*, Op::*};
        let (operand, is) =
            (operands[index], |all: &[Op]| all.iter().any(|&it| operator == it.into()));
        let mut tag = match (operand.ty.kind, result.kind) {
            (Kind::Float, Kind::Float)
                if matches!(operator, Operator::Glsl(NMin | NMax | NClamp)) =>
            {
                let is_nan = tags::is_nan(b, operand);
                b.except(tag, is_nan, 0)
            }
            (Kind::Float, Kind::Float) => tag,
            (Kind::Float, _) if is(&[Bitcast]) => {
                let evidence = b.and(tag, COMPUTED | SPOILT);
                let is_a_number = b.ine(evidence, 0);
                b.select(is_a_number, tag, 0)
            }
            // An infinity compares like any number.
            (Kind::Float, Kind::Bool) => tags::spoil(b, tag, NAN),
            (Kind::Float, _) if is(&[ConvertFToU, ConvertFToS]) && self.wants(Fault::Undefined) => {
                tags::spoil(b, tag, NAN | BLAMED | COMPUTED)
            }
            (Kind::Float, _) => tags::spoil(b, tag, BAD),
            // Arithmetic on a float's bits knows what it is doing.
            (Kind::Unsigned | Kind::Signed, _) if self.casts_floats && !is(&[Bitcast]) => {
                tags::at_least(b, tag, SPOILT)
            }
            _ => tag,
        };
        // A sound operand that decides the result alone.
        if let &[x, y] = operands
            && is(&[LogicalAnd, LogicalOr, BitwiseAnd, BitwiseOr, IMul])
        {
            let other = if index == 0 { y } else { x };
            let mut decides = match other.ty.kind {
                Kind::Bool if is(&[LogicalOr]) => other,
                Kind::Bool => b.not(other),
                _ => b.ieq(other, if is(&[BitwiseOr]) { -1 } else { 0 }),
            };
            if let Some(its_tag) = self.tag(b, other)? {
                let is_sound = b.ult(its_tag, BAD);
                decides = b.both(decides, is_sound);
            }
            tag = b.except(tag, decides, 0);
        }
        Ok(tag)
    }

    fn undefined(
        &mut self,
        b: &mut Builder,
        operator: Operator,
        result: Type,
        operands: &[Value],
        is_outside: Value,
        given: Option<Value>,
    ) -> Result<Value> {
        let is_lanewise = is_lanewise(operator, result, operands);
        let mut kept = Ledger::kept(operands, is_lanewise);
        kept.iter_mut()
            .filter(|_| domains::is_signed(operator))
            .for_each(|ty| ty.kind = Kind::Signed);
        let site = self.sites.here(Fault::Undefined, Source::Computed, &kept);
        let mut is_born = b.splat(is_outside, result.lanes);
        if let Some(given) = given {
            let was_sound = b.ult(given, SPOILT);
            is_born = b.both(is_born, was_sound);
        }
        self.ledger.born(b, site, is_born, operands, is_lanewise)?;
        Ok(match given {
            Some(given) => b.except(given, is_born, SPOILT | site),
            None => tags::when(b, is_born, SPOILT | site),
        })
    }

    /// An infinity or a NaN may end here, or be born here.
    fn float(
        &mut self,
        b: &mut Builder,
        operator: Operator,
        result: Value,
        operands: &[Value],
        mut tag: Option<Value>,
    ) -> Result<Option<Value>> {
        if !self.wants(Fault::Nan) {
            return Ok(tag);
        }
        if let Some(given) = tag.filter(|_| !tags::keeps_trouble(operator)) {
            let class = tags::class(b, result);
            let (is_finite, is_sound) = (b.ult(class, INFINITE), b.ult(given, SPOILT));
            let is_over = b.both(is_finite, is_sound);
            tag = Some(b.except(given, is_over, 0));
        }
        let is_computed = |it: &Value| {
            self.flow
                .module
                .origin(it.id)
                .is_ok_and(|it| it.is_some_and(|it| tags::keeps_trouble(it.operator)))
        };
        if self.casts_floats && (operands.is_empty() || !operands.iter().all(is_computed)) {
            tag = tag.map(|it| b.or(it, COMPUTED));
        }
        if tags::makes_no_trouble(operator, result.ty, operands) {
            return Ok(tag);
        }
        let is_lanewise = is_lanewise(operator, result.ty, operands);
        let is_undefined = domains::has_pole_at_zero(operator) && self.wants(Fault::Undefined);
        let fault = if is_undefined { Fault::Undefined } else { Fault::Nan };
        let is_kept = self.keeps_all_operands || !tags::is_sum_or_product(operator);
        let kept = if is_kept { operands } else { &[] };
        let site = self.sites.here(fault, Source::Computed, &Ledger::kept(kept, is_lanewise));
        let floor = b.constant(tags::of_type(result.ty), FINITE.into());
        // Such a tag is never below the floor, and those that merge with it are not either.
        let is_floored = tags::keeps_trouble(operator)
            && operands.iter().any(|it| self.floored.contains(&it.id));
        let old = tag.map_or(floor, |tag| if is_floored { tag } else { b.umax(tag, floor) });
        let class = tags::class(b, result);
        let (is_born, new) = (b.ugt(class, old), b.or(class, BLAMED | COMPUTED | site));
        self.ledger.born(b, site, is_born, kept, is_lanewise)?;
        self.floored.insert(result.id);
        Ok(Some(b.select(is_born, new, old)))
    }

    /// Matrices, and the operations that have two results.
    fn compute_on_composites(
        &mut self,
        b: &mut Builder,
        operation: &Operation,
        ids: &[Id],
    ) -> Result<Option<Id>> {
        let given = match (operation.operator, ids) {
            // A row that nothing uses may hold anything.
            (Operator::Core(Op::MatrixTimesVector), &[matrix, vector]) => {
                let (columns, factor) = (self.tags(b, matrix)?, self.worst(b, &[vector])?);
                columns.into_iter().fold(factor, |rows, column| tags::merge(b, rows, Some(column)))
            }
            _ => self.worst(b, ids)?,
        };
        let mut tags = Vec::new();
        for leaf in super::shadows::leaves(b.editor.module, operation.type_id)?.unwrap_or_default()
        {
            let (tag, value) =
                (given.map(|it| b.splat(it, leaf.ty.lanes)), leaf.value(b, operation.result));
            tags.push(match leaf.ty.is_float() {
                true => self.float(b, operation.operator, value, &[], tag)?,
                false => tag.map(|it| tags::spoil(b, it, BAD)),
            });
        }
        let mut tags = tags.into_iter();
        self.shadows.map(b, operation.type_id, None, |_, _, _| Ok(tags.next().flatten()))
    }
}

fn is_lanewise(operator: Operator, result: Type, operands: &[Value]) -> bool {
    let may_be_scalar =
        [Op::VectorTimesScalar, Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract]
            .map(Into::into)
            .contains(&operator);
    operator.is_lanewise() && operands.iter().all(|it| it.ty.lanes == result.lanes || may_be_scalar)
}

fn is_derivative(op: Op) -> bool {
    (Op::DPdx as u32..=Op::FwidthCoarse as u32).contains(&(op as u32))
}

/// The operation that does the same to tags, and the place of the value among the arguments.
fn across_invocations(op: Op) -> Option<(Op, usize)> {
    use Op::*;
    match op {
        GroupNonUniformBroadcast
        | GroupNonUniformBroadcastFirst
        | GroupNonUniformShuffle
        | GroupNonUniformShuffleXor
        | GroupNonUniformShuffleUp
        | GroupNonUniformShuffleDown
        | GroupNonUniformQuadBroadcast
        | GroupNonUniformQuadSwap
        | GroupNonUniformRotateKHR => Some((op, 1)),
        _ if (GroupNonUniformIAdd as u32..=GroupNonUniformLogicalXor as u32)
            .contains(&(op as u32)) =>
        {
            Some((GroupNonUniformUMax, 2))
        }
        _ => None,
    }
}

/// How many lanes of a texel an image of this format keeps. Of an unknown one, all.
fn channels(format: u32) -> u8 {
    let name = spirv::ImageFormat::from_u32(format).map(|it| format!("{it:?}")).unwrap_or_default();
    match name.as_bytes() {
        b"R11fG11fB10f" => 3,
        [b'R', b'g', b'0'..=b'9', ..] => 2,
        [b'R', b'0'..=b'9', ..] => 1,
        _ => 4,
    }
}
