//! Instructions that stand in the wrong place, and types that are declared twice.

use crate::prelude::*;

/// The parts of a module, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    Declarations,
    Functions,
}

/// `None` for an instruction that is unknown, or that may stand in several.
fn home(instruction: Instruction) -> Option<Part> {
    use Op::*;
    Some(match instruction.op()? {
        Capability => Part::Capabilities,
        Extension => Part::Extensions,
        ExtInstImport => Part::Imports,
        MemoryModel => Part::MemoryModel,
        EntryPoint => Part::EntryPoints,
        ExecutionMode | ExecutionModeId => Part::Modes,
        String | SourceExtension | Source | SourceContinued => Part::Sources,
        Name | MemberName => Part::Names,
        ModuleProcessed => Part::Processes,
        op if op.is_annotation() => Part::Annotations,
        op if op.is_type() || op.is_constant() => Part::Declarations,
        Variable if *instruction.operands().get(2)? != StorageClass::Function as u32 => {
            Part::Declarations
        }
        _ => return None,
    })
}

fn parts<'a>(module: &Module<'a>) -> impl Iterator<Item = (Part, Instruction<'a>)> {
    let (mut latest, mut in_function) = (Part::Capabilities, false);
    module.instructions_from(HEADER_WORDS).map(move |instruction| {
        in_function |= instruction.is(Op::Function);
        let part = home(instruction).unwrap_or(match instruction.op() {
            _ if in_function => Part::Functions,
            Some(Op::Variable | Op::Undef) => Part::Declarations,
            Some(Op::Line | Op::NoLine) => latest.max(Part::Declarations),
            _ => latest,
        });
        in_function &= !instruction.is(Op::FunctionEnd);
        latest = latest.max(part);
        (part, instruction)
    })
}

pub(super) fn sort(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    if parts(module).is_sorted_by_key(|(part, _)| part) {
        return Ok(());
    }
    let mut all = Vec::from_iter(parts(module));
    all.sort_by_key(|&(part, _)| part);
    editor.edit(HEADER_WORDS..module.code().len(), |b| {
        all.iter().for_each(|&(_, it)| b.like(it, it.operands()));
    });
    editor.count_site()
}

pub(super) fn order_declarations(editor: &mut Editor) -> Result<()> {
    if editor.order_declarations()? { editor.count_site() } else { Ok(()) }
}

/// Only structs, arrays and pointers may be declared more than once.
pub(super) fn merge_types(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let (mut firsts, mut twins) = (FxHashMap::default(), FxHashMap::<Id, Id>::default());
    for declaration in module.declarations() {
        let is_unique =
            |op: Op| op.is_between(Op::TypeVoid, Op::TypeSampledImage) || op == Op::TypeFunction;
        let Some(id) = declaration.result().filter(|_| declaration.op().is_some_and(is_unique))
        else {
            continue;
        };
        let mut operands = declaration.operands().to_vec();
        module.each_use(declaration, |at, id| operands[at] = *twins.get(&id).unwrap_or(&id))?;
        operands[0] = declaration.opcode();
        let first = *firsts.entry(operands).or_insert(id);
        twins.extend((first != id).then_some((id, first)));
    }
    if twins.is_empty() {
        return Ok(());
    }
    for instruction in module.instructions_from(HEADER_WORDS) {
        if instruction.result().is_some_and(|id| twins.contains_key(&id)) {
            editor.rewrite(instruction, |_| {})?;
        } else if module.possible_uses(instruction).iter().any(|(_, id)| twins.contains_key(id)) {
            editor.substitute(instruction, |b| {
                b.copy(instruction, |id| *twins.get(&id).unwrap_or(&id))
            })?;
        }
    }
    Ok(())
}

/// A function's variables come first in it. An initial value is still given where the variable stood.
pub(super) fn hoist_variables(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for function in &module.bodies()?.functions {
        let statements = module.within(function.first_statement..function.words.end);
        for variable in statements.filter(|it| it.is(Op::Variable)) {
            let (head @ [_, id, _], initializer) = variable.split()?;
            editor.add_local(function, Op::Variable, &[&head])?;
            editor.rewrite(variable, |b| {
                initializer.iter().for_each(|&value| b.instruction(Op::Store, &[id, value]));
            })?;
        }
    }
    Ok(())
}
