//! The size of a workgroup, and an invocation's place in it.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::*;

#[derive(Clone, Copy)]
pub enum Size {
    Literals([u32; 3]),
    Constants([Id; 3]),
    /// The built-in constant, which overrides every execution mode.
    BuiltIn(Id),
}

pub struct Sizes {
    built_in: Option<Id>,
    by_function: FxHashMap<Id, Size>,
}

impl Sizes {
    pub fn of(module: &Module) -> Result<Self> {
        let mut built_in = None;
        for (id, _) in module.built_ins(BuiltIn::WorkgroupSize) {
            if module.definition(id)?.op().is_some_and(Op::is_constant) {
                built_in = Some(id);
            }
        }
        let stated = module.modes().filter_map(|mode| match (mode.which?, mode.operands) {
            (ExecutionMode::LocalSize, &[x, y, z]) => {
                Some((mode.function, Size::Literals([x, y, z])))
            }
            (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                Some((mode.function, Size::Constants([x, y, z])))
            }
            _ => None,
        });
        Ok(Self { built_in, by_function: stated.collect() })
    }

    pub fn at(&self, entry: &Entry) -> Result<Size> {
        let stated = self.by_function.get(&entry.function).copied();
        (self.built_in.map(Size::BuiltIn).or(stated))
            .ok_or_else(|| Error::unsupported("an entry point states no workgroup size"))
    }
}

/// A built-in input that is one integer, such as `LocalInvocationIndex`.
pub struct Rank {
    which: BuiltIn,
    declared: Vec<(Id, Option<u32>)>,
    added: Option<Id>,
}

impl Rank {
    pub fn of(module: &Module, which: BuiltIn) -> Self {
        Self { which, declared: module.built_ins(which), added: None }
    }

    /// Finds or adds the variable, which an entry point may have only once, and lists it in each.
    pub fn variable(&mut self, editor: &mut Editor, entries: &[Entry]) -> Result<(Id, Type)> {
        self.variable_as(editor, entries, Type::U32)
    }

    /// As [`Self::variable`], for a built-in of type `wanted`, or of its other signedness.
    pub fn variable_as(
        &mut self,
        editor: &mut Editor,
        entries: &[Entry],
        wanted: Type,
    ) -> Result<(Id, Type)> {
        let (module, which) = (editor.module, self.which);
        let is_it = |&id: &Id| self.declared.binary_search(&(id, None)).is_ok();
        let mut listed = entries.iter().flat_map(|it| it.interface).copied().filter(is_it);
        let odd = || Error::unsupported(format!("{which:?} is not one plain variable"));
        let add = || {
            let ty = editor.type_id(wanted);
            let variable = editor.global_variable(StorageClass::Input, ty).id;
            editor.decorate(variable, Decoration::BuiltIn, &[which as u32]);
            variable
        };
        let (variable, ty) = match listed.next() {
            _ if self.declared.iter().any(|(_, member)| member.is_some()) => return Err(odd()),
            Some(variable) if listed.all(|it| it == variable) => {
                let ty = module.simple_type(module.pointee(variable)?.ok_or_else(odd)?)?;
                (
                    variable,
                    ty.filter(|ty| ty.as_unsigned() == wanted.as_unsigned()).ok_or_else(odd)?,
                )
            }
            Some(_) => return Err(odd()),
            None => (*self.added.get_or_insert_with(add), wanted),
        };
        for entry in entries.iter().filter(|entry| !entry.interface.contains(&variable)) {
            editor.list(entry, variable);
        }
        Ok((variable, ty))
    }
}
