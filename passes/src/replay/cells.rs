//! Gives each value and variable cells of its own. No function calls itself, so they never move.

use crate::evaluate::{Cell, Slot};
use crate::prelude::*;

const MOST_CELLS: usize = 1 << 21;

/// What is not made of numbers takes one cell. For a pointer to a variable, that holds where it is.
#[derive(Clone, Copy)]
struct Shape {
    len: usize,
    ty: Type,
}

pub(super) struct Cells<'m> {
    module: &'m Module<'m>,
    shapes: FxHashMap<Id, Shape>,
    pub(super) slots: FxHashMap<Id, Slot>,
    pub(super) initial: Vec<Cell>,
}

impl<'m> Cells<'m> {
    /// With the module's constants in place.
    pub(super) fn of(module: &'m Module<'m>) -> Result<Self> {
        let mut cells =
            Self { module, shapes: <_>::default(), slots: <_>::default(), initial: Vec::new() };
        for declaration in module.declarations() {
            match (declaration.op(), module.operation(declaration)) {
                (Some(op), None) if op.is_type() => cells.add_type(declaration)?,
                (Some(op), Some(constant)) if op.is_constant() || op == Op::Undef => {
                    cells.add_constant(op, &constant)?
                }
                _ => {}
            }
        }
        Ok(cells)
    }

    fn shape(&self, type_id: Id) -> Shape {
        self.shapes.get(&type_id).copied().unwrap_or(Shape { len: 1, ty: Type::U32 })
    }

    fn add_type(&mut self, declaration: Instruction) -> Result<()> {
        let Some(id) = declaration.result() else { return Ok(()) };
        let form = Form::of(declaration);
        let shape = match (self.module.simple_type(id)?, form, Length::of(self.module, form)?) {
            (Some(ty), ..) => Shape { len: ty.lanes.into(), ty },
            (
                _,
                Form::Matrix { element, .. } | Form::Array { element, .. },
                Some(Length::Known(count)),
            ) => {
                let part = self.shape(element);
                Shape {
                    len: part.len.saturating_mul(count.try_into().unwrap_or(usize::MAX)),
                    ..part
                }
            }
            (_, Form::Struct(members @ &[first, ..]), _) => {
                let len = members
                    .iter()
                    .fold(0, |len: usize, &it| len.saturating_add(self.shape(it).len));
                Shape { len, ..self.shape(first) }
            }
            (_, Form::Array { length: Some(_), .. }, _) => Shape { len: usize::MAX, ty: Type::U32 },
            _ => return Ok(()),
        };
        self.shapes.insert(id, shape);
        Ok(())
    }

    fn add_constant(&mut self, op: Op, constant: &Operation) -> Result<()> {
        let (slot, mut parts) = (self.slot(constant.result)?, Vec::new());
        match (op, constant.arguments) {
            (Op::ConstantComposite | Op::ConstantCompositeReplicateEXT, ids) => {
                for &id in ids {
                    let part = self.slot(id)?;
                    parts.extend(
                        self.initial[part.range()]
                            .iter()
                            .take(slot.len.saturating_sub(parts.len())),
                    );
                }
            }
            (Op::ConstantTrue, _) => parts.push(Cell::Bits(1)),
            (Op::ConstantFalse | Op::ConstantNull, _) => parts.push(Cell::Bits(0)),
            (Op::Constant, &[low]) => parts.push(Cell::Bits(u64::from(low) & slot.ty.mask())),
            (Op::Constant, &[low, high]) => {
                parts.push(Cell::Bits((u64::from(high) << 32 | u64::from(low)) & slot.ty.mask()))
            }
            (Op::Undef, _) => parts.push(Cell::UNDEFINED),
            _ => {}
        }
        self.initial[slot.range()]
            .iter_mut()
            .zip(parts.into_iter().cycle())
            .for_each(|(cell, part)| *cell = part);
        Ok(())
    }

    pub(super) fn slot(&mut self, id: Id) -> Result<Slot> {
        if let Some(&known) = self.slots.get(&id) {
            return Ok(known);
        }
        let slot = self.of_type(self.module.type_id_of(id)?)?;
        self.slots.insert(id, slot);
        Ok(slot)
    }

    pub(super) fn of_type(&mut self, type_id: Id) -> Result<Slot> {
        let Shape { len, ty } = self.shape(type_id);
        self.fresh(len, ty)
    }

    pub(super) fn fresh(&mut self, len: usize, ty: Type) -> Result<Slot> {
        let at = self.initial.len();
        if len > MOST_CELLS - at {
            return Err(Error::unsupported("its values are too large, or of no known size"));
        }
        self.initial.resize(at + len, Cell::UNKNOWN);
        Ok(Slot { at, len, ty })
    }

    pub(super) fn len(&self, type_id: Id) -> usize {
        self.shape(type_id).len
    }

    /// The type of the part at `index`, and how many cells come before it.
    pub(super) fn step(&self, type_id: Id, index: u64) -> Result<(Id, usize)> {
        let form = self.module.form(type_id)?;
        let part =
            form.part(Some(index)).ok_or_else(|| Error::unsupported("an index leads nowhere"))?;
        Ok((
            part,
            match form {
                Form::Struct(members) => members[..index as usize]
                    .iter()
                    .fold(0, |len: usize, &it| len.saturating_add(self.len(it))),
                _ => self.len(part).saturating_mul(index as usize),
            },
        ))
    }

    /// The cells of the part of `whole` that `path` leads to.
    pub(super) fn part(&self, whole: Slot, mut type_id: Id, path: &[u32]) -> Result<Slot> {
        let mut at = whole.at;
        for &index in path {
            let (part, before) = self.step(type_id, index.into())?;
            (type_id, at) = (part, at.saturating_add(before));
        }
        let Shape { len, ty } = self.shape(type_id);
        let fits = at.saturating_add(len) <= whole.at + whole.len;
        fits.then_some(Slot { at, len, ty })
            .ok_or_else(|| Error::unsupported("an index leads nowhere"))
    }
}
