//! Clearing global variables at the start of each entry point that uses them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, LoopControl, Scope, StorageClass};

use super::stores::{Budget, Team, clear, clear_alone};
use crate::engine::{Builder, Editor, Entry, Error, Id, Module, Op, Pointer, Result, Type, Value};

pub(super) fn clear_globals(
    editor: &mut Editor,
    variables: &FxHashMap<Id, Pointer>,
    budget: &mut Budget,
) -> Result<()> {
    if variables.is_empty() {
        return Ok(());
    }
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    let mut by_function = BTreeMap::<usize, Vec<Entry>>::new();
    for entry in module.entries()? {
        by_function.entry(bodies.function(entry.function)?).or_default().push(entry);
    }
    let roots: Vec<usize> = by_function.keys().copied().collect();
    let mut workgroups = Workgroups::of(module)?;
    // Touching a variable that an entry point does not use would cost it shared memory.
    let used = module.used_by(&roots, |id| variables.contains_key(&id))?;
    for ((function, entries), mut used) in by_function.into_iter().zip(used) {
        // An output is read by the next stage, even if nothing here names it.
        let is_output =
            |id: &&Id| variables.get(id).is_some_and(|it| it.class == StorageClass::Output);
        used.extend(entries.iter().flat_map(|it| it.interface).filter(is_output));
        used.sort_unstable();
        used.dedup();
        let (shared, own): (Vec<Pointer>, Vec<Pointer>) =
            used.iter().map(|id| variables[id]).partition(|it| it.class == StorageClass::Workgroup);
        for &variable in shared.iter().chain(&own) {
            budget.spend(module, variable)?;
            editor.count_site()?;
        }
        if !used.is_empty() {
            editor.insert(bodies.functions[function].first_statement, |b| {
                own.iter().try_for_each(|&variable| clear_alone(b, variable))?;
                workgroups.clear(b, &entries, &shared)
            })?;
        }
    }
    Ok(())
}

struct Workgroups {
    /// Where the module has LocalInvocationIndex.
    indices: Vec<(Id, Option<u32>)>,
    added_index: Option<Id>,
    /// The built-in constant, which overrides every execution mode.
    size: Option<Value>,
    /// By entry function.
    sizes: FxHashMap<Id, Size>,
    /// Blocks overlap, so that clearing two at once would be a race.
    has_blocks: bool,
}

#[derive(Clone, Copy)]
enum Size {
    Literals([u32; 3]),
    Constants([Id; 3]),
}

impl Workgroups {
    fn of(module: &Module) -> Result<Self> {
        let mut size = None;
        for (id, _) in module.built_ins(BuiltIn::WorkgroupSize) {
            if module.definition(id)?.op().is_some_and(Op::is_constant) {
                size = Some(module.int(id)?);
            }
        }
        let sizes = module.modes().filter_map(|mode| match (mode.which?, mode.operands) {
            (ExecutionMode::LocalSize, &[x, y, z]) => {
                Some((mode.function, Size::Literals([x, y, z])))
            }
            (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                Some((mode.function, Size::Constants([x, y, z])))
            }
            _ => None,
        });
        Ok(Self {
            indices: module.built_ins(BuiltIn::LocalInvocationIndex),
            added_index: None,
            size,
            sizes: sizes.collect(),
            has_blocks: module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR),
        })
    }

    /// For `entries`, which all start at one function.
    fn clear(&mut self, b: &mut Builder, entries: &[Entry], variables: &[Pointer]) -> Result<()> {
        let ([entry, ..], [_, ..]) = (entries, variables) else { return Ok(()) };
        let team = Team { index: self.index(b, entries)?, size: self.size(b, entry.function)? };
        for at_once in variables.chunks(if self.has_blocks { 1 } else { variables.len() }) {
            for &variable in at_once {
                clear(b, variable, Some(team), LoopControl::NONE)?;
            }
            b.barrier(Scope::Workgroup);
        }
        Ok(())
    }

    /// Finds or adds the built-in, which an entry point may have only once, and lists it in each.
    fn index(&mut self, b: &mut Builder, entries: &[Entry]) -> Result<Value> {
        let module = b.editor.module;
        let is_index = |&id: &Id| self.indices.binary_search(&(id, None)).is_ok();
        let mut listed = entries.iter().flat_map(|it| it.interface).copied().filter(is_index);
        let odd = || Error::unsupported("LocalInvocationIndex is not one plain variable");
        let (variable, ty) = match listed.next() {
            _ if self.indices.iter().any(|(_, member)| member.is_some()) => return Err(odd()),
            Some(variable) if listed.all(|it| it == variable) => {
                let ty = module.simple_type(module.pointee(variable)?.ok_or_else(odd)?)?;
                (variable, ty.filter(|ty| matches!(*ty, Type::U32 | Type::I32)).ok_or_else(odd)?)
            }
            Some(_) => return Err(odd()),
            None => (*self.added_index.get_or_insert_with(|| add_index(b.editor)), Type::U32),
        };
        for entry in entries.iter().filter(|entry| !entry.interface.contains(&variable)) {
            b.editor.list(entry, variable);
        }
        let index = b.emit(Op::Load, ty, &[variable]);
        Ok(b.as_unsigned(index))
    }

    fn size(&self, b: &mut Builder, function: Id) -> Result<Value> {
        let module = b.editor.module;
        let sides = match (self.size, self.sizes.get(&function)) {
            (Some(size), _) => [0, 1, 2].map(|lane| b.lane(size, lane)),
            (None, Some(&Size::Literals([x, y, z]))) => {
                return Ok(b.constant(Type::U32, x.wrapping_mul(y).wrapping_mul(z).into()));
            }
            (None, Some(&Size::Constants([x, y, z]))) => {
                [module.int(x)?, module.int(y)?, module.int(z)?]
            }
            (None, None) => {
                let why = "an entry point has workgroup variables but no workgroup size";
                return Err(Error::unsupported(why));
            }
        };
        let [x, y, z] = sides.map(|side| b.uconvert(side, Type::U32));
        let area = b.imul(x, y);
        Ok(b.imul(area, z))
    }
}

fn add_index(editor: &mut Editor) -> Id {
    let uint = editor.type_id(Type::U32);
    let variable = editor.global_variable(StorageClass::Input, uint).id;
    editor.decorate(variable, Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex as u32]);
    variable
}
