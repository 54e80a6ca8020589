//! How tags go from an operation's operands to its result.

use vkmend_spirv::{Builder, Form, Id, Instruction, Op, Operation, Operator, Result, Type, Value};

use super::checker::{Checker, VALUE_FAULTS, arguments};
use super::site::{Fault, Reach, Source};
use super::tags::{self, BAD, BLAMED, INFINITE, NAN};
use crate::leaves::leaves;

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
            (CompositeExtract, &[whole, ..]) if self.is_untested(b, whole)? => {
                self.loads.extend(self.loads.get(&whole).map(|&load| (operation.result, load)));
                self.arrive_late(b, operation, None)?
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

    /// Whether `whole` could not be looked into as it arrived.
    fn is_untested(&mut self, b: &mut Builder, whole: Id) -> Result<bool> {
        let (module, ty) = (b.editor.module, b.editor.module.type_id_of(whole)?);
        Ok(self.shadows.type_of(b.editor, ty)?.is_none()
            || self.loads.contains_key(&whole) && leaves(module, ty)?.is_none())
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
        Ok(self.float(b, operation.operator, (result.id, result), &[], tag)?.map(|it| it.id))
    }

    /// A result that comes from outside the invocation, such as a texel.
    fn fetch(&mut self, b: &mut Builder, operation: &Operation) -> Result<Option<Id>> {
        let given = self.worst(b, &arguments(b.editor.module, operation.instruction)?)?;
        let given = given.map(|tag| {
            let spoilt = tags::spoil(b, tag, BAD);
            self.keep_doubt(b, operation.result, tag, spoilt)
        });
        let is_input = matches!(operation.operator, Operator::Glsl(_));
        let source = if is_input { Source::Input } else { Source::Memory };
        let shadow = self.arrive(b, operation.type_id, operation.result, None, source)?;
        self.shadows.map(b, operation.type_id, shadow, |b, _, own| Ok(tags::merge(b, own, given)))
    }

    /// For floats that `operation` takes out of its first argument. If that was loaded, the load is blamed.
    pub(super) fn arrive_late(
        &mut self,
        b: &mut Builder,
        operation: &Operation,
        shadow: Option<Id>,
    ) -> Result<Option<Id>> {
        let load = operation.arguments.first().and_then(|id| self.loads.get(id)).copied();
        let (at, source) = load.unwrap_or((self.sites.at, Source::Memory));
        self.sites.at = at;
        self.arrive(b, operation.type_id, operation.result, shadow, source)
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
