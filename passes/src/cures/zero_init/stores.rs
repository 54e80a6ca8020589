//! Clearing a variable with stores.

use crate::prelude::*;

/// A variable of up to this many scalars may live in registers, but only while every index is a
/// constant. So its loops ask to be unrolled.
const REGISTERS: u64 = 256;

/// The invocations that clear one variable together.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub(super) index: Value,
    pub(super) size: Value,
}

/// Bounds the new code: a few nested structs can have billions of members.
#[derive(Default)]
pub(super) struct Budget(u32);

impl Budget {
    pub(super) fn spend(&mut self, module: &Module, variable: Pointer) -> Result<()> {
        let Some(contents) = module.contents(variable.pointee)? else { return Ok(()) };
        self.0 = self.0.saturating_add(contents.parts);
        if contents.depth > Contents::MAX_DEPTH {
            Err(Error::unsupported(format!("types nest more than {} deep", Contents::MAX_DEPTH)))
        } else if self.0 >= 0x4_0000 {
            Err(Error::unsupported("there is too much to clear member by member"))
        } else {
            Ok(())
        }
    }
}

/// Clears a variable of the invocation's own.
pub(super) fn clear_alone(b: &mut Builder, variable: Pointer) -> Result<()> {
    let clear_with = |b: &mut Builder, control| clear(b, variable, None, control);
    match b.editor.module.contents(variable.pointee)?.and_then(|it| it.scalars) {
        Some(..=REGISTERS) => clear_with(b, LoopControl::UNROLL),
        Some(_) => clear_with(b, LoopControl::NONE),
        // The driver keeps one of the two, once it has specialized.
        None => {
            let scalars = count_scalars(b, variable.pointee)?;
            let (few, many) = (b.ult(scalars, REGISTERS + 1), b.uge(scalars, REGISTERS + 1));
            b.if_(few, |b| clear_with(b, LoopControl::UNROLL))?;
            b.if_(many, |b| clear_with(b, LoopControl::NONE))
        }
    }
}

/// A `team` shares out the elements of outermost arrays, and leaves the rest to its first invocation.
pub(super) fn clear(
    b: &mut Builder,
    pointer: Pointer,
    team: Option<Team>,
    control: LoopControl,
) -> Result<()> {
    let module = b.editor.module;
    let Some(contents) = module.contents(pointer.pointee)? else { return Ok(()) };
    let clear_part = |b: &mut Builder, index: u64, ty| {
        let index = b.constant(Type::U32, index);
        let part = b.part(pointer, index, ty);
        clear(b, part, team, control)
    };
    match (module.form(pointer.pointee)?, team) {
        (_, None) if contents.has_cheap_null() => {
            let null = b.editor.declare(Op::ConstantNull, &[pointer.pointee]);
            b.store(pointer, null);
        }
        (Form::Struct(members), _) => {
            for (index, &member) in (0..).zip(members) {
                if module.contents(member)?.is_some() {
                    clear_part(b, index, member)?;
                }
            }
        }
        (Form::Array { element, length: Some(length) }, _) => {
            let length = b.uconvert(module.int(length)?, Type::U32);
            let [start, step] = match team {
                Some(Team { index, size }) => [index, size],
                None => [0, 1].map(|it| b.constant(Type::U32, it)),
            };
            b.loop_([start, length, step], control, |b, index| {
                let element = b.part(pointer, index, element);
                clear(b, element, None, control)
            })?;
        }
        (_, Some(team)) => {
            let is_first = b.ieq(team.index, 0);
            b.if_(is_first, |b| clear(b, pointer, None, control))?;
        }
        (Form::Matrix { element, count: count @ ..=4 }, None) => {
            (0..count.into()).try_for_each(|column| clear_part(b, column, element))?;
        }
        (_, None) => {
            if let Some(ty) = module.simple_type(pointer.pointee)? {
                let zero = narrow_zero(b, ty);
                b.store(pointer, zero.id);
            }
        }
    }
    Ok(())
}

/// For a module that may store and convert values of 8 or 16 bits, but has no such constants.
fn narrow_zero(b: &mut Builder, ty: Type) -> Value {
    let convert = match ty {
        _ if ty.is_float() => Op::FConvert,
        _ if ty == ty.as_unsigned() => Op::UConvert,
        _ => Op::SConvert,
    };
    let wide = b.constant(Type { bits: 32, ..ty }, 0);
    b.emit(convert, ty, &[wide.id])
}

fn count_scalars(b: &mut Builder, type_id: Id) -> Result<Value> {
    let module = b.editor.module;
    let known = module.contents(type_id)?.map_or(Some(0), |it| it.scalars);
    let mut count = b.constant(Type::U32, known.unwrap_or(0).min(REGISTERS + 1));
    match module.form(type_id)? {
        _ if known.is_some() => {}
        Form::Array { element, length: Some(length) } => {
            let length = b.uconvert(module.int(length)?, Type::U32);
            let each = count_scalars(b, element)?;
            count = b.imul(each, length);
        }
        Form::Struct(members) => {
            for &member in members {
                let more = count_scalars(b, member)?;
                count = b.iadd(count, more);
            }
        }
        _ => {}
    }
    Ok(count)
}
