//! Where bad values are born in arithmetic, and where they end.

use vkmend_spirv::{Builder, Glsl, Id, Kind, Op, Operation, Operator, Result, Type, Value};

use super::checker::{Checker, arguments};
use super::domains;
use super::ledger::Ledger;
use super::site::{Fault, Source};
use super::tags::{self, BAD, BLAMED, COMPUTED, DOUBTFUL, FINITE, INFINITE, NAN, SPOILT};

impl Checker<'_> {
    pub(super) fn compute(&mut self, b: &mut Builder, operation: &Operation) -> Result<Option<Id>> {
        let (module, operator) = (b.editor.module, operation.operator);
        let ids = arguments(module, operation.instruction)?;
        let operands: Option<Vec<Value>> =
            ids.iter().map(|&id| module.simple_value(id)).collect::<Result<_>>()?;
        let Some((result, operands)) = module.simple_value(operation.result)?.zip(operands) else {
            return self.compute_on_composites(b, operation, &ids);
        };
        let is_lanewise = is_lanewise(operator, result.ty, &operands);
        let mut given = None;
        // A NaN is dropped only for a number.
        let stays_nan = tags::drops_nan(operator) && self.spans.of(result.id).may_be_nan;
        let stays_nan = stays_nan.then(|| tags::is_nan(b, result));
        for (index, &operand) in operands.iter().enumerate() {
            let Some(own) = self.tag(b, operand)? else { continue };
            let mut tag = self.through(b, operator, result.ty, &operands, index, own)?;
            tag = stays_nan.map_or(tag, |it| b.select(it, own, tag));
            tag = if is_lanewise { tag } else { tags::worst(b, tag) };
            given = self.merge(b, given, Some(tag));
        }
        let mut tag = given.map(|it| b.splat(it, result.ty.lanes));
        if [Op::Bitcast.into(), Glsl::UnpackHalf2x16.into(), Glsl::PackDouble2x32.into()]
            .contains(&operator)
        {
            // Shaders load words and make floats of them.
            return self.arrive_late(b, operation, tag.map(|it| it.id));
        }
        if self.wants(Fault::Undefined) {
            tag = self.undefined(b, operator, result.ty, &operands, tag)?;
        }
        if result.ty.is_float() {
            tag = self.float(b, operator, (result.id, result), &operands, tag)?;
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
        use Op::*;
        let (operand, is) =
            (operands[index], |all: &[Op]| all.iter().any(|&it| operator == it.into()));
        let given = tag;
        let mut tag = match (operand.ty.kind, result.kind) {
            (Kind::Float, Kind::Float) if tags::drops_nan(operator) => {
                let is_nan = tags::is_nan(b, operand);
                b.except(tag, is_nan, 0)
            }
            (Kind::Float, Kind::Float) => tag,
            (Kind::Float, _) if self.spans.of(operand.id).is_finite() => tag,
            (Kind::Float, Kind::Bool) if !self.spans.of(operand.id).may_be_nan => b.smin(tag, 0),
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
            (Kind::Unsigned | Kind::Signed, _) if self.may_be_bits(operand) && !is(&[Bitcast]) => {
                tags::at_least(b, tag, SPOILT)
            }
            _ => tag,
        };
        tag = self.keep_doubt(b, operand.id, given, tag);
        // A sound operand that decides the result alone.
        if let &[x, y] = operands
            && is(&[LogicalAnd, LogicalOr, BitwiseAnd, BitwiseOr, IMul])
        {
            let other = if index == 0 { y } else { x };
            let deciding = if is(&[BitwiseOr]) { other.ty.mask() } else { 0 };
            if domains::every_lane(b, other, |it| it != deciding) {
                return Ok(tag);
            }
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

    /// Whether the integer `x` may be the bits of a float, with that float's tag.
    fn may_be_bits(&self, x: Value) -> bool {
        use Op::*;
        let is_arithmetic = |op: Op| {
            (SNegate as u32..=SMod as u32).contains(&(op as u32))
                || (ShiftRightLogical as u32..=BitCount as u32).contains(&(op as u32))
                || matches!(op, UConvert | SConvert | ConvertFToU | ConvertFToS)
        };
        let origin = self.flow.module.definition(x.id).ok().and_then(|it| it.op());
        self.casts_floats && !origin.is_some_and(is_arithmetic)
    }

    fn undefined(
        &mut self,
        b: &mut Builder,
        operator: Operator,
        result: Type,
        operands: &[Value],
        given: Option<Value>,
    ) -> Result<Option<Value>> {
        let is_lanewise = is_lanewise(operator, result, operands);
        if domains::minds_only_nan(&self.spans, operator, operands) && self.wants(Fault::Nan) {
            let may_be_nan = operands.iter().any(|it| self.spans.of(it.id).may_be_nan);
            let Some(given) = given.filter(|_| may_be_nan) else { return Ok(given) };
            let kept = if self.keeps_all_operands { operands } else { &[] };
            let site =
                self.sites.here(Fault::Undefined, Source::Computed, &Ledger::kept(kept, true));
            // The tags know of NaNs already, and as signed numbers the spoilt ones are the least.
            let is_born = b.sge(given, NAN);
            self.ledger.born(b, site, is_born, kept, true)?;
            return Ok(Some(b.except(given, is_born, SPOILT | site)));
        }
        let Some(is_outside) = domains::is_outside(b, &self.spans, operator, result, operands)
        else {
            return Ok(given);
        };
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
            Some(given) if operator != Glsl::SmoothStep.into() => {
                Some(b.except(given, is_born, SPOILT | site))
            }
            _ => {
                let class = if operator == Glsl::SmoothStep.into() { DOUBTFUL } else { SPOILT };
                let born = tags::when(b, is_born, class | site);
                self.merge(b, given, Some(born))
            }
        })
    }

    /// The `new` tag for `value`, unless the `old` is doubtful, which neither ends nor grows worse.
    pub(super) fn keep_doubt(&self, b: &mut Builder, value: Id, old: Value, new: Value) -> Value {
        if !self.doubted.get(value) || old.id == new.id {
            return new;
        }
        let is_doubtful = tags::is_doubtful(b, old);
        b.select(is_doubtful, old, new)
    }

    /// An infinity or a NaN may end in `result`, which is a part of `whole`, or be born there.
    pub(super) fn float(
        &mut self,
        b: &mut Builder,
        operator: Operator,
        (whole, result): (Id, Value),
        operands: &[Value],
        mut tag: Option<Value>,
    ) -> Result<Option<Value>> {
        if !self.wants(Fault::Nan) {
            return Ok(tag);
        }
        let span = |it: &Value| self.spans.of(it.id);
        let is_sound = |it: &Value| !it.ty.is_float() || span(it).is_finite();
        // A minimum or a maximum of a NaN has been spoilt.
        let is_choice = matches!(operator, Operator::Glsl(Glsl::FMin | Glsl::FMax | Glsl::FClamp))
            && self.wants(Fault::Undefined);
        let may_end = match (operator, operands) {
            _ if tags::keeps_trouble(operator) => false,
            (_, []) => true,
            (Operator::Core(Op::FDiv), [_, divisor]) => !span(divisor).size().is_finite(),
            _ if is_choice => operands.iter().any(|it| !span(it).size().is_finite()),
            _ => !operands.iter().all(is_sound),
        };
        if let Some(given) = tag.filter(|_| may_end) {
            let mut left = b.smin(given, 0);
            if !self.spans.of(whole).is_finite() {
                let class = tags::class(b, result);
                let is_finite = b.ult(class, INFINITE);
                left = b.select(is_finite, left, given);
            }
            tag = Some(self.keep_doubt(b, whole, given, left));
        }
        let is_computed = |it: &Value| {
            self.flow
                .module
                .origin(it.id)
                .is_ok_and(|it| it.is_some_and(|it| tags::keeps_trouble(it.operator)))
        };
        let is_known =
            !operands.is_empty() && operands.iter().all(|it| is_sound(it) || is_computed(it));
        if self.casts_floats && !is_known {
            tag = tag.map(|it| b.or(it, COMPUTED));
        }
        let is_covered = domains::has_only_its_domain(operator) && self.wants(Fault::Undefined);
        if is_covered || self.spans.is_tame(whole) {
            return Ok(tag);
        }
        let is_lanewise = is_lanewise(operator, result.ty, operands);
        let is_undefined = domains::has_pole_at_zero(operator) && self.wants(Fault::Undefined);
        let fault = if is_undefined { Fault::Undefined } else { Fault::Nan };
        let is_product = tags::is_sum_or_product(operator)
            || matches!(operands, [_, y] if operator == Op::FDiv.into() && span(y).least() > 0.0);
        let is_kept = self.keeps_all_operands || !is_product;
        let kept = if is_kept { operands } else { &[] };
        let site = self.sites.here(fault, Source::Computed, &Ledger::kept(kept, is_lanewise));
        let class = tags::class(b, result);
        let new = b.or(class, BLAMED | COMPUTED | site);
        // A finite class makes a clean tag, but its operands must not displace those of real trouble.
        let floor = (!kept.is_empty()).then(|| b.constant(class.ty, FINITE.into()));
        let Some(old) = tags::merge(b, tag, floor) else { return Ok(Some(new)) };
        let is_born = b.ugt(class, old);
        self.ledger.born(b, site, is_born, kept, is_lanewise)?;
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
        let is_int = |&id: &Id| self.flow.module.int(id).is_ok();
        let hides_floats = self.casts_floats || !ids.iter().all(is_int);
        let mut tags = Vec::new();
        for leaf in crate::leaves::leaves(b.editor.module, operation.type_id)?.unwrap_or_default() {
            let (tag, value) =
                (given.map(|it| b.splat(it, leaf.ty.lanes)), leaf.value(b, operation.result));
            tags.push(match leaf.ty.is_float() {
                true => self.float(b, operation.operator, (operation.result, value), &[], tag)?,
                false if hides_floats => tag.map(|it| tags::spoil(b, it, BAD)),
                false => tag,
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
