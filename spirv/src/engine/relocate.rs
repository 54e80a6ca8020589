//! Moving global variables: to another storage class, and into and out of the interface.

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use super::*;

impl Editor<'_> {
    /// Moves each variable to its class, with the pointers that are made from it.
    pub fn move_variables(&mut self, mut moved: FxHashMap<Id, StorageClass>) -> Result<()> {
        let module = self.module;
        if moved.is_empty() {
            return Ok(());
        }
        for instruction in module.declarations().chain(module.functions()) {
            let mut operands = instruction.operands().to_vec();
            let (id, class) = match (instruction.op(), instruction.operands()) {
                (Some(Op::Variable), &[_, id, _, ..]) if let Some(&class) = moved.get(&id) => {
                    operands[2] = class as u32;
                    operands.truncate(if class == StorageClass::Input { 3 } else { 4 });
                    (id, class)
                }
                (
                    Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject),
                    &[_, id, base, ..],
                ) if let Some(&class) = moved.get(&base) => (id, class),
                (Some(Op::FunctionCall), [_, _, _, arguments @ ..])
                    if arguments.iter().any(|it| moved.contains_key(it)) =>
                {
                    return Err(Error::unsupported("a variable that must move is an argument"));
                }
                _ => continue,
            };
            let odd = || Error::unsupported(format!("%{id} is no typed pointer"));
            let pointee = module.pointee(id)?.ok_or_else(odd)?;
            operands[0] = self.declare(Op::TypePointer, &[class as u32, pointee]);
            self.substitute(instruction, |b| b.like(instruction, &operands));
            moved.insert(id, class);
        }
        self.then_order_declarations();
        Ok(())
    }

    /// Takes inputs or outputs out of the interface: they become private, with no decoration.
    pub fn make_private(&mut self, variables: &[Id]) -> Result<()> {
        if variables.is_empty() {
            return Ok(());
        }
        self.undecorate(|id, _| variables.contains(&id));
        if self.module.minor_version() < 4 {
            self.unlist(|id| variables.contains(&id))?;
        }
        self.move_variables(variables.iter().map(|&id| (id, StorageClass::Private)).collect())
    }

    /// Lists the `new` variable in each entry point that has the `old` one.
    pub fn list_beside(&mut self, new: Id, old: Id) -> Result<()> {
        let entries = self.module.entries()?;
        entries.iter().filter(|it| it.interface.contains(&old)).for_each(|it| self.list(it, new));
        Ok(())
    }

    /// As [`Self::list_beside`], and gives it the same decorations.
    pub fn stand_beside(&mut self, new: Id, old: Id) -> Result<()> {
        Annotations::of(self.module).copy(self, old, new);
        self.list_beside(new, old)
    }

    /// Takes variables out of every entry point's interface. Not in a step that also lists one.
    pub fn unlist(&mut self, is_gone: impl Fn(Id) -> bool) -> Result<()> {
        for Entry { instruction, interface, .. } in self.module.entries()? {
            if interface.iter().any(|&id| is_gone(id)) {
                let mut operands = instruction.operands().to_vec();
                operands.truncate(operands.len() - interface.len());
                operands.extend(interface.iter().filter(|&&id| !is_gone(id)));
                self.substitute(instruction, |b| b.like(instruction, &operands));
            }
        }
        Ok(())
    }
}

impl Module<'_> {
    /// The variable, as a rule, that plain access chains made `pointer` from, and all their indices.
    pub fn path(&self, mut pointer: Id) -> Result<(Id, Vec<Id>)> {
        let mut indices = Vec::new();
        for _ in 0..Contents::MAX_DEPTH {
            match self.find(pointer)?.map(|it| (it.op(), it.operands())) {
                Some((
                    Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject),
                    [_, _, base, own @ ..],
                )) => {
                    indices.splice(..0, own.iter().copied());
                    pointer = *base;
                }
                _ => return Ok((pointer, indices)),
            }
        }
        Err(Error::unsupported("a pointer is made through too many access chains"))
    }
}
