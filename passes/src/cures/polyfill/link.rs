//! Which of a polyfill's functions a shader can take, and copying them in.

use std::collections::BTreeSet;

use crate::prelude::*;

pub(super) struct Linker<'l> {
    library: &'l Module<'l>,
    import: Import<'l>,
    /// By the library's function: the one to call, unless it was declined.
    linked: FxHashMap<Id, Option<Id>>,
}

impl<'l> Linker<'l> {
    pub(super) fn new(library: &'l Module<'l>) -> Self {
        Self { library, import: Import::from(library), linked: FxHashMap::default() }
    }

    /// A function of the editor's module that takes the routine's arguments by value.
    pub(super) fn link(&mut self, editor: &mut Editor, routine: &Routine) -> Result<Option<Id>> {
        if let Some(&known) = self.linked.get(&routine.function) {
            return Ok(known);
        }
        let function = match self.lack(editor.module, routine)? {
            Some(lack) => {
                editor.leave_out(format!(
                    "{} needs {lack}, which the shader does not have",
                    routine.name
                ));
                None
            }
            None => Some(self.by_value(editor, routine)?),
        };
        self.linked.insert(routine.function, function);
        Ok(function)
    }

    fn by_value(&mut self, editor: &mut Editor, routine: &Routine) -> Result<Id> {
        let function = self.import.function(editor, routine.function)?;
        if routine.parameters.iter().all(|it| !it.is_pointer) {
            return Ok(function);
        }
        let result = editor.type_id(routine.result);
        let types = Vec::from_iter(routine.parameters.iter().map(|it| editor.type_id(it.ty)));
        Ok(editor.add_function(result, &types, |b, values| {
            let pairs = routine.parameters.iter().zip(&types);
            let variables =
                Vec::from_iter(pairs.map(|(it, &ty)| it.is_pointer.then(|| b.variable(ty))));
            let mut operands = vec![function];
            for (variable, &value) in variables.into_iter().zip(values) {
                variable.into_iter().for_each(|it| b.store(it, value));
                operands.push(variable.map_or(value, |it| it.id));
            }
            b.emit_id(Op::FunctionCall, result, &operands)
        }))
    }

    fn lack(&self, shader: &Module, routine: &Routine) -> Result<Option<String>> {
        let (library, bodies) = (self.library, self.library.bodies()?);
        let needs = |it: Instruction| -> Result<Vec<AnyOf>> {
            let ty = library.operation(it).map(|it| library.simple_type(it.type_id)).transpose()?;
            Ok(library.needs(it).into_iter().chain(ty.flatten().and_then(Type::needs)).collect())
        };
        // What no known instruction explains may be any function's.
        let mut unexplained = BTreeSet::from_iter(capability_numbers(library.code()));
        let mut explained = vec![Capability::Shader, Capability::GroupNonUniform];
        for instruction in library.globals().chain(library.functions()) {
            explained.extend(needs(instruction)?.concat());
        }
        explained.into_iter().for_each(|it| _ = unexplained.remove(&(it as u32)));
        if let Some(lacking) = unexplained.into_iter().find(|&it| !shader.declares_number(it)) {
            let name = Capability::from_u32(lacking).map(|it| format!("{it:?}"));
            return Ok(name.or(Some(format!("the capability {lacking}"))));
        }

        let precise = library.decorated_with(Decoration::NoContraction);
        let forbids_precise =
            shader.modes().any(|it| it.which == Some(ExecutionMode::FPFastMathDefault));
        for function in bodies.callees_first([bodies.function(routine.function)?])? {
            for instruction in library.within(bodies.functions[function].words.clone()) {
                let mut needs = needs(instruction)?;
                for (_, id) in library.possible_uses(instruction) {
                    let origin = library.origin(id)?;
                    needs.extend(
                        origin.and_then(|it| library.simple_type(it.type_id).ok()??.needs()),
                    );
                }
                if let Some(any_of) = needs.iter().find(|it| !shader.declares_any(it)) {
                    return Ok(Some(format!("{:?}", any_of[0])));
                } else if forbids_precise
                    && instruction.result().is_some_and(|id| precise.contains(&id))
                {
                    return Ok(Some("leave to use `precise`".into()));
                } else if shader.minor_version() < 4 && is_of_1_4(library, instruction)? {
                    return Ok(Some("SPIR-V 1.4".into()));
                }
            }
        }
        Ok(None)
    }
}

fn is_of_1_4(library: &Module, instruction: Instruction) -> Result<bool> {
    Ok(match (instruction.op(), instruction.operands()) {
        (Some(Op::CopyLogical), _) => true,
        (Some(Op::LoopMerge), &[_, _, control, ..]) => control > 3,
        (Some(Op::Select), &[ty, _, condition, ..]) => {
            library.simple_type(ty)?.map(|it| it.lanes)
                != library.simple_value(condition)?.map(|it| it.ty.lanes)
        }
        _ => false,
    })
}
