//! Which values feed which, regardless of control flow.
//!
//! A function's or private variable stands for all that is stored in it, a parameter for all that
//! is passed to it, and a function for all that it returns.

use spirv::StorageClass;

use super::*;

impl Module<'_> {
    /// The graph has room for `extra` nodes past the module's bound.
    pub(crate) fn dataflow(&self, extra: u32) -> Result<Graph> {
        let bodies = self.bodies()?;
        let mut graph = Graph::new(self.bound().saturating_add(extra));
        for function in &bodies.functions {
            for instruction in self.within(function.words.clone()) {
                match (instruction.op(), instruction.operands()) {
                    (Some(Op::ReturnValue), &[value]) => graph.link(value, function.id),
                    (Some(Op::Store | Op::CopyMemory), &[pointer, value, ..]) => {
                        if let Some(variable) = self.local_base(pointer)? {
                            graph.link(value, variable);
                            graph.link(pointer, variable);
                        }
                    }
                    // Not from its labels, which stand for control flow.
                    (Some(Op::Phi), [_, result, incoming @ ..]) => {
                        incoming.iter().step_by(2).for_each(|&value| graph.link(value, *result));
                    }
                    (_, &[_, result, ..]) if instruction.result_place() == Some(1) => {
                        self.each_possible_use(instruction, |place, id| {
                            if place > 1 {
                                graph.link(id, result);
                            }
                        });
                    }
                    _ => {}
                }
            }
        }
        for call in bodies.calls.iter().filter(|call| call.direct) {
            let (_, arguments) = self.at(call.offset).split::<3>()?;
            for (&argument, parameter) in
                arguments.iter().zip(self.parameters(&bodies.functions[call.callee]))
            {
                graph.link(argument, parameter);
                // What the callee writes through a pointer comes back.
                if let Some(variable) = self.local_base(argument)? {
                    graph.link(parameter, variable);
                }
            }
        }
        Ok(graph)
    }

    /// The variable or parameter behind `id`, if that points into an invocation's own memory.
    pub(crate) fn local_base(&self, id: Id) -> Result<Option<Id>> {
        let is_local =
            matches!(self.storage_class(id)?, Some(StorageClass::Function | StorageClass::Private));
        is_local.then(|| self.base(id)).transpose()
    }
}
