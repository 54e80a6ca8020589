//! What an invocation has to report, kept in a few private words until it ends.
//!
//! Drivers inline every call, and a write to memory is long code on some. So a place where a value
//! escapes costs one instruction, and the table is written from one function.

use std::collections::BTreeMap;

use spirv::{BuiltIn, LoopControl};
use vkmend_spirv::{
    Builder, Editor, Entry, Id, Kind, Op, Pointer, Rank, Result, Stage, Type, Value,
};

use super::site::Reach;
use super::table::{self, Memory, OPERAND_WORDS, word};
use super::tags;

/// How many births an invocation remembers the operands of. A site's number chooses the place.
const BIRTHS: u32 = 4;
/// How many causes can escape by one kind of way at once. A further one shows once those are cured.
const WAYS: u32 = 4;

pub(super) struct Ledger {
    table: Memory,
    variant: u32,
    /// The built-ins that say which invocation this is.
    identity: Vec<(Pointer, Type)>,
    /// By place: the site, then the words of its operands.
    births: BTreeMap<u32, Vec<Pointer>>,
    escapes: BTreeMap<(Reach, u32), Pointer>,
    turn: u32,
}

impl Ledger {
    pub(super) fn new(
        editor: &mut Editor,
        entry: Entry,
        table: Memory,
        variant: u16,
    ) -> Result<Self> {
        let wanted: &[_] = match entry.stage {
            Stage::Fragment => &[(BuiltIn::FragCoord, Type::F32.with_lanes(4))],
            Stage::Vertex => &[(BuiltIn::VertexIndex, Type::U32)],
            Stage::TessellationControl => {
                &[(BuiltIn::PrimitiveId, Type::U32), (BuiltIn::InvocationId, Type::U32)]
            }
            Stage::TessellationEvaluation | Stage::Geometry => &[(BuiltIn::PrimitiveId, Type::U32)],
            _ => &[(BuiltIn::GlobalInvocationId, Type::U32.with_lanes(3))],
        };
        let identity = wanted
            .iter()
            .map(|&(which, ty)| input(editor, entry, which, ty))
            .collect::<Result<_>>()?;
        let (births, escapes) = Default::default();
        Ok(Self { table, variant: u32::from(variant) << 16, identity, births, escapes, turn: 0 })
    }

    /// What the table knows `site` by.
    pub(super) fn key(&self, site: u32) -> u32 {
        self.variant | site
    }

    /// The types under which [`Self::born`] keeps `operands`: none, if they do not all fit.
    pub(super) fn kept(operands: &[Value], is_lanewise: bool) -> Vec<Type> {
        let types = Vec::from_iter(
            operands.iter().map(|it| if is_lanewise { it.ty.scalar() } else { it.ty }),
        );
        let words = types.iter().map(|ty| ty.bits.div_ceil(32) as usize * usize::from(ty.lanes));
        if words.sum::<usize>() <= OPERAND_WORDS { types } else { Vec::new() }
    }

    /// Remembers `operands` if a lane of `condition` holds: that lane of each, or else all their lanes.
    pub(super) fn born(
        &mut self,
        b: &mut Builder,
        site: u32,
        condition: Value,
        operands: &[Value],
        is_lanewise: bool,
    ) -> Result<()> {
        if Self::kept(operands, is_lanewise).is_empty() {
            return Ok(());
        }
        let operands = &Vec::from_iter(operands.iter().map(|&it| widened(b, it)));
        let condition = if is_lanewise { condition } else { tags::any(b, condition) };
        let variables = self.births.entry(site % BIRTHS).or_default();
        let mut held = Vec::new();
        for lane in (0..condition.ty.lanes).rev() {
            let (holds, mut words) = (b.lane(condition, lane), vec![word(b, site)]);
            for &operand in operands {
                for lane in if is_lanewise { lane..lane + 1 } else { 0..operand.ty.lanes } {
                    let scalar = b.lane(operand, lane);
                    words.extend(words_of(b, scalar));
                }
            }
            for (index, word) in words.into_iter().enumerate() {
                if index == variables.len() {
                    variables.push(b.editor.private_variable(Type::U32)?);
                }
                if index == held.len() {
                    held.push(b.load_value(variables[index], Type::U32));
                }
                held[index] = b.select(holds, word, held[index]);
            }
        }
        variables.iter().zip(held).for_each(|(&variable, value)| b.store(variable, value.id));
        Ok(())
    }

    /// The word that holds the worst tag to have gone one of the ways to `reach`.
    pub(super) fn way(&mut self, editor: &mut Editor, reach: Reach) -> Result<Pointer> {
        self.turn += 1;
        let key = (reach, self.turn % WAYS);
        if let Some(&variable) = self.escapes.get(&key) {
            return Ok(variable);
        }
        let variable = editor.private_variable(Type::U32)?;
        self.escapes.insert(key, variable);
        Ok(variable)
    }

    pub(super) fn escape(
        &mut self,
        b: &mut Builder,
        reach: Reach,
        tag: Option<Value>,
    ) -> Result<()> {
        let Some(tag) = tag else { return Ok(()) };
        for lane in 0..tag.ty.lanes {
            let (variable, lane) = (self.way(b.editor, reach)?, b.lane(tag, lane));
            let before = b.load_value(variable, Type::U32);
            let after = b.umax(before, lane);
            b.store(variable, after.id);
        }
        Ok(())
    }

    /// Notes a fault that needs no value to carry it.
    pub(super) fn fault(
        &mut self,
        b: &mut Builder,
        site: u32,
        condition: Value,
        operands: &[Value],
    ) -> Result<()> {
        self.born(b, site, condition, operands, false)?;
        let tag = tags::when(b, condition, tags::SPOILT | site);
        self.escape(b, Reach::Itself, Some(tag))
    }

    /// Writes one site to the table at once. `slot` is a variable of the function.
    pub(super) fn report_now(&self, b: &mut Builder, slot: Pointer, site: Value) {
        let entry = table::Entry {
            key: b.or(site, self.variant),
            tag: site,
            reach: word(b, Reach::Itself.number()),
            invocation: self.invocation(b),
            has_operands: b.constant(Type::BOOL, 0),
            operands: Vec::new(),
        };
        table::write(b, self.table, slot, &entry);
    }

    /// Adds the function that writes all that was noted to the table, each site once.
    pub(super) fn add_flush(&self, editor: &mut Editor) -> Id {
        let uint = editor.type_id(Type::U32);
        editor.add_function(uint, &[], |b, _| {
            let slot = b.variable(uint);
            let range = [0, self.escapes.len() as u32, 1].map(|it| word(b, it));
            let (_, is_bad) = self.worst(b);
            b.if_(is_bad, |b| {
                b.loop_(range, LoopControl::DONT_UNROLL, |b, _| {
                    let (tag, is_bad) = self.worst(b);
                    b.if_(is_bad, |b| self.flush_one(b, slot, tag));
                });
            });
            range[0].id
        })
    }

    fn worst(&self, b: &mut Builder) -> (Value, Value) {
        let nothing = word(b, 0);
        let tag = self.escapes.values().fold(nothing, |worst, &variable| {
            let tag = b.load_value(variable, Type::U32);
            b.umax(worst, tag)
        });
        (tag, b.uge(tag, tags::BAD))
    }

    fn flush_one(&self, b: &mut Builder, slot: Pointer, tag: Value) {
        // All that an invocation does once its loops are cut short is that loop's fault.
        let (site, has_hung) = (b.and(tag, tags::SITE), b.uge(tag, tags::HUNG));
        let mut reach = word(b, 0);
        for (&(way, _), &variable) in self.escapes.iter().rev() {
            let held = b.load_value(variable, Type::U32);
            let bad = tags::at_least(b, held, tags::BAD);
            let its_site = b.and(bad, tags::SITE);
            let is_same = b.ieq(its_site, site);
            reach = b.except(reach, is_same, way.number());
            let is_told = b.either(is_same, has_hung);
            let left = b.except(held, is_told, 0);
            b.store(variable, left.id);
        }
        let (mut has_operands, mut operands) = (b.constant(Type::BOOL, 0), Vec::<Value>::new());
        for variables in self.births.values() {
            let held = Vec::from_iter(variables.iter().map(|&it| b.load_value(it, Type::U32)));
            let is_same = b.ieq(held[0], site);
            has_operands = b.either(has_operands, is_same);
            for (index, &value) in held[1..].iter().enumerate() {
                match operands.get_mut(index) {
                    Some(operand) => *operand = b.select(is_same, value, *operand),
                    None => operands.push(value),
                }
            }
        }
        let (key, invocation) = (b.or(site, self.variant), self.invocation(b));
        let entry = table::Entry { key, tag, reach, invocation, has_operands, operands };
        let is_blamed = b.ine(site, 0);
        b.if_(is_blamed, |b| table::write(b, self.table, slot, &entry));
    }

    fn invocation(&self, b: &mut Builder) -> Vec<Value> {
        let mut words = Vec::new();
        for &(variable, ty) in &self.identity {
            let value = b.load_value(variable, ty);
            for lane in 0..if ty.is_float() { 2 } else { ty.lanes } {
                let lane = b.lane(value, lane);
                words.push(match ty.is_float() {
                    true => b.emit(Op::ConvertFToU, Type::U32, &[lane.id]),
                    false => b.as_unsigned(lane),
                });
            }
        }
        words
    }
}

/// The entry point's variable for a built-in, which is added as `ty` if it has none.
pub(super) fn input(
    editor: &mut Editor,
    entry: Entry,
    which: BuiltIn,
    ty: Type,
) -> Result<(Pointer, Type)> {
    let (id, ty) = Rank::of(editor.module, which).variable_as(editor, &[entry], ty)?;
    let pointee = editor.type_id(ty);
    Ok((Pointer { id, class: spirv::StorageClass::Input, pointee, untyped: None }, ty))
}

/// A module that only stores narrow types may not take their vectors apart.
pub(super) fn widened(b: &mut Builder, x: Value) -> Value {
    match x.ty.kind {
        Kind::Float if x.ty.bits < 32 => b.fconvert(x, Type::F32),
        Kind::Signed | Kind::Unsigned if x.ty.bits < 32 => b.uconvert(x, Type::U32),
        _ => x,
    }
}

/// Of a scalar that has been [`widened`].
pub(super) fn words_of(b: &mut Builder, scalar: Value) -> Vec<Value> {
    match scalar.ty.kind {
        _ if scalar.ty.bits == 64 => b.split_words(scalar).into(),
        Kind::Bool => vec![b.bool_to_int(scalar, Type::U32)],
        _ => vec![b.as_unsigned(scalar)],
    }
}
