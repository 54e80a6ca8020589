//! Which values feed which, regardless of control flow.
//!
//! A function's or private variable stands for all that is stored in it, a parameter for all that
//! is passed to it, and a function for all that it returns.

use spirv::StorageClass;

use super::*;

impl Module<'_> {
    pub fn dataflow(&self) -> Result<Graph> {
        let mut graph = Graph::of(self, 0);
        for function in &self.bodies()?.functions {
            for instruction in self.within(function.words.clone()) {
                self.link_data(&mut graph, function, instruction)?;
            }
        }
        self.link_arguments(&mut graph)?;
        Ok(graph)
    }

    #[inline(always)]
    pub(super) fn link_data(
        &self,
        graph: &mut Graph,
        function: &Function,
        instruction: Instruction,
    ) -> Result<()> {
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
        Ok(())
    }

    pub(super) fn link_arguments(&self, graph: &mut Graph) -> Result<()> {
        let bodies = self.bodies()?;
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
        Ok(())
    }

    /// Gives `visit` the [`Self::local_base`] of each operand that has one.
    pub fn each_local_given(
        &self,
        instruction: Instruction,
        mut visit: impl FnMut(Id),
    ) -> Result<()> {
        let mut result = Ok(());
        self.each_possible_use(instruction, |_, id| match self.local_base(id) {
            Ok(variable) => variable.into_iter().for_each(&mut visit),
            Err(error) => result = Err(error),
        });
        result
    }

    /// The variable or parameter behind `id`, if that points into an invocation's own memory.
    #[inline(always)]
    pub fn local_base(&self, id: Id) -> Result<Option<Id>> {
        let is_local =
            |class| matches!(class, Some(StorageClass::Function | StorageClass::Private));
        match self.find(id)? {
            Some(it)
                if it.is_variable()
                    && let &[_, _, class, ..] = it.operands() =>
            {
                Ok(is_local(StorageClass::from_u32(class)).then_some(id))
            }
            _ => is_local(self.storage_class(id)?).then(|| self.base(id)).transpose(),
        }
    }
}
