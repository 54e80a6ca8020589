//! Copying functions from another module, with the types and constants that they use.

use rustc_hash::FxHashMap;

use super::*;

pub struct Import<'s> {
    source: &'s Module<'s>,
    annotations: Annotations<'s>,
    /// The id that stands for each of the source's.
    names: FxHashMap<Id, Id>,
}

impl<'s> Import<'s> {
    pub fn from(source: &'s Module<'s>) -> Self {
        Self { source, annotations: Annotations::of(source), names: FxHashMap::default() }
    }

    /// Copies the function `id` and all that it calls, each once. They may use no global variable.
    pub fn function(&mut self, editor: &mut Editor, id: Id) -> Result<Id> {
        let (source, bodies) = (self.source, self.source.bodies()?);
        for function in bodies.callees_first([bodies.function(id)?])? {
            let function = &bodies.functions[function];
            if self.names.contains_key(&function.id) {
                continue;
            }
            let is_code = |it: &Instruction| {
                !it.is(Op::Line) && !it.is(Op::NoLine) && !source.is_non_semantic(*it)
            };
            let code = Vec::from_iter(source.within(function.words.clone()).filter(is_code));
            for id in code.iter().filter_map(|it| it.result()) {
                let name = editor.fresh_id();
                self.names.insert(id, name);
                self.annotations.copy(editor, id, name);
            }
            for instruction in code {
                let operands = self.operands(editor, instruction, Contents::MAX_DEPTH)?;
                editor.build_in(Section::Functions, |b| b.like(instruction, &operands));
            }
        }
        self.name(editor, id, 0)
    }

    fn operands(
        &mut self,
        editor: &mut Editor,
        instruction: Instruction,
        depth: u32,
    ) -> Result<Vec<u32>> {
        let (mut operands, mut uses) = (instruction.operands().to_vec(), Vec::new());
        self.source.each_use(instruction, |place, id| uses.push((place, id)))?;
        for (place, id) in uses {
            operands[place] = self.name(editor, id, depth)?;
        }
        if let Some(place) = instruction.result_place() {
            operands[place] = self.names.get(&operands[place]).copied().unwrap_or(0);
        }
        Ok(operands)
    }

    /// Declares a type or constant the first time that it is used.
    fn name(&mut self, editor: &mut Editor, id: Id, depth: u32) -> Result<Id> {
        use Op::*;
        if let Some(&name) = self.names.get(&id) {
            return Ok(name);
        }
        let declaration = self.source.definition(id)?;
        let name = match (declaration.op(), declaration.result_place()) {
            _ if self.source.glsl_imports().contains(&id) => editor.glsl_import(),
            (
                Some(
                    op @ (TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix
                    | TypeArray | TypeStruct | TypePointer | TypeFunction | Constant
                    | ConstantTrue | ConstantFalse | ConstantNull | ConstantComposite | Undef),
                ),
                Some(place),
            ) if depth > 0 => {
                let mut operands = self.operands(editor, declaration, depth - 1)?;
                operands.remove(place);
                // Two structs may look alike and yet be two types.
                match op {
                    TypeStruct | TypeArray => editor.declare_new(op, &operands),
                    _ => editor.declare(op, &operands),
                }
            }
            _ => {
                return Err(Error::unsupported(format!(
                    "%{id} cannot be copied to another module"
                )));
            }
        };
        self.names.insert(id, name);
        Ok(name)
    }
}
