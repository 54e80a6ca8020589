//! Emitting control flow, and changing the flow that is there.
//!
//! A pass may start blocks and move edges anywhere. [`super::settle`] then puts phis and values right.

use spirv::LoopControl;

use super::*;

impl Builder<'_, '_> {
    /// Starts a block, after one that has been ended. In the middle of an existing block, the last
    /// one started takes over the rest.
    pub fn label(&mut self, label: Id) {
        self.reshaping().into_iter().for_each(|it| it.splits = true);
        self.instruction(Op::Label, &[label]);
    }

    pub fn branch(&mut self, label: Id) {
        self.note_edge_to(label);
        self.instruction(Op::Branch, &[label]);
    }

    /// As [`Self::branch`], in place of a terminator that led nowhere else. That upsets no value.
    pub fn branch_as_before(&mut self, label: Id) {
        self.instruction(Op::Branch, &[label]);
    }

    /// With no merge block, so one way must leave the construct.
    pub fn branch_if(&mut self, condition: Value, then: Id, otherwise: Id) {
        if then == otherwise {
            return self.branch(then);
        }
        self.note_edge_to(then.min(otherwise));
        self.instruction(Op::BranchConditional, &[condition.id, then, otherwise]);
    }

    fn note_edge_to(&mut self, label: Id) {
        if label < self.editor.module.bound() {
            self.upset(Upset::Values);
        }
    }

    /// Ends this block, and goes on in a new one.
    pub fn split(&mut self) -> Id {
        let label = self.editor.fresh_id();
        self.go_on_in(label);
        label
    }

    pub fn go_on_in(&mut self, label: Id) {
        self.branch(label);
        self.label(label);
    }

    /// Heads a selection that goes to `then` or straight to `merge`.
    pub fn select_or_skip(&mut self, condition: Value, then: Id, merge: Id) {
        self.instruction(Op::SelectionMerge, &[merge, 0]);
        self.branch_if(condition, then, merge);
    }

    /// `if (condition) body()`
    pub fn if_<T>(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> T) -> T {
        let [then, merge] = self.editor.fresh_ids();
        self.select_or_skip(condition, then, merge);
        self.label(then);
        let result = body(self);
        self.go_on_in(merge);
        result
    }

    /// `for (i = start; i < end; i += step) body(i)`
    pub fn loop_<T>(
        &mut self,
        [start, end, step]: [Value; 3],
        control: LoopControl,
        body: impl FnOnce(&mut Self, Value) -> T,
    ) -> T {
        let [inside, latch, merge, next] = self.editor.fresh_ids();
        let (before, header) = (self.split(), self.split());
        let i = self.emit(Op::Phi, start.ty, &[start.id, before, next, latch]);
        let more = self.ult(i, end);
        self.instruction(Op::LoopMerge, &[merge, latch, control.bits()]);
        self.branch_if(more, inside, merge);
        self.label(inside);
        let result = body(self, i);
        self.go_on_in(latch);
        let counter = self.editor.type_id(i.ty);
        self.instruction(Op::IAdd, &[counter, next, i.id, step.id]);
        self.branch(header);
        self.label(merge);
        result
    }

    /// Opens a loop that never goes round: the one construct that any selection in it may leave,
    /// by branching to `merge`.
    pub fn once(&mut self, merge: Id) {
        let [latch, inside] = self.editor.fresh_ids();
        let header = self.split();
        self.instruction(Op::LoopMerge, &[merge, latch, 0]);
        self.branch(inside);
        self.label(latch);
        self.branch(header);
        self.label(inside);
    }

    /// Emits `kill`, and a branch to `merge` that is never taken. Some drivers let a killed
    /// invocation run on, and it would otherwise go round [`Self::once`] for ever.
    pub fn kill_and_break(&mut self, kill: Instruction, merge: Id) {
        self.end_here(kill.op().unwrap_or(Op::Kill), kill.operands());
        self.branch(merge);
    }

    /// `if (true) terminator`, after which the code that follows still counts as reachable.
    pub fn end_here(&mut self, terminator: Op, operands: &[u32]) {
        let ([then, after], always) = (self.editor.fresh_ids(), self.constant(Type::BOOL, 1));
        self.select_or_skip(always, then, after);
        self.label(then);
        self.instruction(terminator, operands);
        self.label(after);
    }

    /// Breaks from or continues a loop if `condition` holds, and goes on otherwise.
    pub fn leave_if(&mut self, condition: Value, target: Id) {
        let rest = self.editor.fresh_id();
        self.branch_if(condition, target, rest);
        self.label(rest);
    }

    pub fn unreachable(&mut self) {
        self.upset(Upset::Values);
        self.instruction(Op::Unreachable, &[]);
    }

    /// Leaves `function` with a value of no importance.
    pub fn return_anything(&mut self, function: &Function) -> Result<()> {
        let (module, ty) = (self.editor.module, function.return_type);
        if module.definition(ty)?.is(Op::TypeVoid) {
            self.instruction(Op::Return, &[]);
            return Ok(());
        }
        let value = match module.contents(ty)? {
            Some(it) if it.has_cheap_null() => self.editor.declare(Op::ConstantNull, &[ty]),
            _ => self.emit_id(Op::Undef, ty, &[]),
        };
        self.instruction(Op::ReturnValue, &[value]);
        Ok(())
    }
}

impl Editor<'_> {
    /// Adds a function. `build` gets its parameters, may declare variables first, and gives the
    /// value to return.
    pub fn add_function(
        &mut self,
        return_type: Id,
        parameters: &[Id],
        build: impl FnOnce(&mut Builder, &[Id]) -> Id,
    ) -> Id {
        let signature = self.declare(Op::TypeFunction, &[&[return_type], parameters].concat());
        self.build_in(Section::Functions, |b| {
            let function = b.emit_id(Op::Function, return_type, &[0, signature]);
            let parameters = Vec::from_iter(
                parameters.iter().map(|&ty| b.emit_id(Op::FunctionParameter, ty, &[])),
            );
            let entry = b.editor.fresh_id();
            b.label(entry);
            let value = build(b, &parameters);
            b.instruction(Op::ReturnValue, &[value]);
            b.instruction(Op::FunctionEnd, &[]);
            function
        })
    }

    /// Removes each function but those that stay, and forgets its ids and the others that are `gone`.
    pub fn remove_functions_but(&mut self, stays: &[bool], mut gone: ById<bool>) -> Result<()> {
        let (module, bodies) = (self.module, self.module.bodies()?);
        for (function, _) in bodies.functions.iter().zip(stays).filter(|(_, stays)| !**stays) {
            for instruction in module.within(function.words.clone()) {
                if let Some(id) = module.defined_by(instruction)? {
                    gone.set(id, true);
                }
            }
            self.edit(function.words.clone(), |_| {});
        }
        self.forget(|id| gone.get(id));
        Ok(())
    }

    /// If `block` heads a loop, the loop moves to a new block after it. Code that is then added to
    /// `block` runs once.
    pub fn separate_from_loop(&mut self, flow: &Flow, block: usize) -> Result<()> {
        let Some(continue_target) = flow[block].continue_target else { return Ok(()) };
        let (words, header) = (flow.block(block), self.fresh_id());
        self.substitute(self.module.at(words.start), |b| {
            b.label(words.label);
            b.go_on_in(header);
        });
        self.spill_phis(flow, block)?;
        let declaration = (continue_target == block).then(|| self.module.at(words.tail));
        for instruction in
            declaration.into_iter().chain(flow.latch(block).map(|it| flow.terminator(it)))
        {
            self.substitute(instruction, |b| {
                b.copy(instruction, |id| if id == words.label { header } else { id })
            })?;
        }
        Ok(())
    }

    /// Passes the values of `block`'s phis through variables, so that its predecessors may reach it
    /// by way of new blocks. At most once for each block.
    pub fn spill_phis(&mut self, flow: &Flow, block: usize) -> Result<()> {
        for phi in self.module.phis(flow.block(block)) {
            let ([type_id, result], incoming) = phi.split()?;
            let variable = self.local_for(flow.function_of(block), type_id)?.ok_or_else(|| {
                Error::unsupported(format!("no variable can hold the phi %{result}"))
            })?;
            for &[value, parent] in incoming.as_chunks().0 {
                if let Some(parent) = flow.labelled(parent) {
                    self.insert(flow.block(parent).tail, |b| b.store(variable, value));
                }
            }
            self.substitute(phi, |b| b.instruction(Op::Load, &[type_id, result, variable.id]));
        }
        Ok(())
    }

    /// A loop's merge instruction belongs in the block that the back edge leads to. So before its
    /// header is split, the header's code moves to a block of its own.
    pub(super) fn open_loop_header(&mut self, header: &Block) -> Result<()> {
        let (declaration, terminator) =
            (self.module.at(header.tail), self.module.at(header.terminator));
        let ([merge, continue_target], control) = declaration.split()?;
        let targets = match terminator.is(Op::Branch) {
            true => terminator.operands(),
            false => terminator.operands().get(1..3).unwrap_or_default(),
        };
        let is_own_latch = continue_target == header.label;
        if is_own_latch && !targets.contains(&header.label) {
            return Err(Error::unsupported("a loop of several blocks is its own continue target"));
        }
        let [inside, extra] = self.fresh_ids();
        let latch = if is_own_latch { extra } else { continue_target };
        self.insert_first(header.body, |b| {
            b.instruction(Op::LoopMerge, &[&[merge, latch], control].concat());
            b.go_on_in(inside);
        });
        if is_own_latch {
            self.substitute(declaration, |b| b.go_on_in(latch));
        } else if targets.len() == 2 && !targets.contains(&merge) && !targets.contains(&latch) {
            // The loop was all that this choice had for a construct.
            self.substitute(declaration, |b| b.instruction(Op::SelectionMerge, &[extra, 0]));
            self.insert_first(header.end, |b| {
                b.label(extra);
                b.instruction(Op::Unreachable, &[]);
            });
        } else {
            self.remove(declaration);
        }
        Ok(())
    }
}
