//! The workgroup memory that the instrumentation takes, and its clearing.

use spirv::{BuiltIn, Decoration, LoopControl, Scope, StorageClass};
use vkmend_spirv::{Builder, Editor, Id, Module, Pointer, Result, Stage, Type, Value};

use super::checker::Checker;
use crate::invocation::{input, invocations};
use crate::outlet::word;

/// A variable, and the constant that it starts as: all of it, or each of so many elements.
struct Start {
    variable: Pointer,
    elements: Option<(u32, Id)>,
    constant: Id,
}

pub(super) struct Workgroup {
    /// The bytes that are left.
    room: u64,
    starts: Vec<Start>,
    rank: Option<(Pointer, Type)>,
}

impl Workgroup {
    pub(super) fn of(module: &Module, c: &Checker) -> Result<Self> {
        let mut room = if exists(c) { u64::from(c.check.shared_memory) } else { 0 };
        let blocks = module.decorated_with(Decoration::Block);
        for variable in module.variables(StorageClass::Workgroup)? {
            // Blocks overlay each other, and tolerate no other variable.
            let is_laid_out = blocks.contains(&variable.pointee);
            room = bytes(module, variable.pointee, 1)?
                .filter(|_| !is_laid_out)
                .map_or(0, |it| room.saturating_sub(it));
        }
        Ok(Self { room, starts: Vec::new(), rank: None })
    }

    /// A new variable of type `pointee`, if `bytes` fit. Each of its `elements` starts as `constant`.
    pub(super) fn take(
        &mut self,
        editor: &mut Editor,
        c: &Checker,
        pointee: Id,
        bytes: u64,
        elements: Option<(u32, Id)>,
        constant: Id,
    ) -> Option<Pointer> {
        self.room = self.room.checked_sub(bytes.next_multiple_of(16))?;
        let variable = editor.global_variable(StorageClass::Workgroup, pointee);
        if editor.module.minor_version() >= 4 {
            editor.list(&c.entry, variable.id);
        }
        self.starts.push(Start { variable, elements, constant });
        Some(variable)
    }

    /// The invocation's number in its workgroup.
    pub(super) fn rank(&mut self, b: &mut Builder, c: &Checker) -> Result<Value> {
        let (variable, ty) = match self.rank {
            Some(known) => known,
            None => *self.rank.insert(input(
                b.editor,
                c.entry,
                BuiltIn::LocalInvocationIndex,
                Type::U32,
            )?),
        };
        let rank = b.load_value(variable, ty);
        Ok(b.as_unsigned(rank))
    }

    /// Gives the variables their first values, has one invocation do `first`, and meets at a barrier.
    pub(super) fn clear(
        &mut self,
        b: &mut Builder,
        c: &Checker,
        first: impl FnOnce(&mut Builder),
    ) -> Result<()> {
        if self.starts.is_empty() {
            return Ok(());
        }
        let (rank, count) = (self.rank(b, c)?, invocations(b.editor)?);
        let step = word(b, count);
        for start in &self.starts {
            if let Some((count, element)) = start.elements {
                let count = word(b, count);
                b.loop_([rank, count, step], LoopControl::DONT_UNROLL, |b, index| {
                    let part = b.part(start.variable, index, element);
                    b.store(part, start.constant);
                });
            }
        }
        let is_first = b.ieq(rank, 0);
        b.if_(is_first, |b| {
            self.starts
                .iter()
                .filter(|it| it.elements.is_none())
                .for_each(|it| b.store(it.variable, it.constant));
            first(b);
        });
        b.barrier(Scope::Workgroup);
        Ok(())
    }
}

/// Whether the stage runs in workgroups.
pub(super) fn exists(c: &Checker) -> bool {
    matches!(c.entry.stage, Stage::Compute | Stage::Task | Stage::Mesh)
}

/// No less than a driver takes for the type, if each scalar has at least `least` bytes.
pub(super) fn bytes(module: &Module, type_id: Id, least: u32) -> Result<Option<u64>> {
    let Some(contents) = module.contents(type_id)? else { return Ok(None) };
    let element = module.simple_type(module.beneath_arrays(type_id)?)?;
    let width =
        if element.is_some_and(|it| it.bits == 1) { 4 } else { contents.alignment.max(least) };
    let (more, per) = match element.map(|it| it.lanes) {
        Some(3) => (4, 3),
        Some(_) => (1, 1),
        None => (2, 1),
    };
    Ok(contents.scalars.map(|scalars| scalars.saturating_mul(u64::from(width) * more) / per))
}
