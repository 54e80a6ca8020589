//! Copies each function, which by now has one return, into the places that call it.

use crate::prelude::*;

pub(super) fn copy_callees(editor: &mut Editor, flow: &Flow) -> Result<()> {
    let (module, bodies) = (editor.module, flow.bodies);
    let kills = |function| flow.order_of(function).iter().any(|&it| flow.terminator(it).is_kill());
    let mut inliner = Inliner {
        flow,
        annotations: Annotations::of(module),
        kills: (0..bodies.functions.len()).map(kills).collect(),
        names: ById::of(module),
        kept: super::roots(module)?,
        last_pieces: vec![0; bodies.blocks.len()],
        reached: None,
    };
    let mut gone = ById::of(module);
    let mut stays = vec![false; bodies.functions.len()];
    while let Some(root) = inliner.kept.pop() {
        if std::mem::replace(&mut stays[root], true) {
            continue;
        }
        for call in bodies.calls_in(root) {
            let in_continue = flow[call.block].in_continue;
            if !call.direct || inliner.must_stay(call.callee, in_continue) {
                inliner.kept.push(call.callee);
                continue;
            }
            let instruction = module.at(call.offset);
            let [type_id, result] = instruction.take()?;
            gone.set(result, module.definition(type_id)?.is(Op::TypeVoid));
            editor.substitute(instruction, |b| inliner.expand(b, instruction, call.block))?;
        }
    }
    editor.remove_functions_but(&stays, gone)
}

struct Inliner<'a, 'm> {
    flow: &'a Flow<'m>,
    annotations: Annotations<'m>,
    /// By function.
    kills: Vec<bool>,
    /// The id that stands for each of the callees' own, or 0. No function calls itself, so each is
    /// being copied at most once at a time.
    names: ById<Id>,
    /// Functions that are still called.
    kept: Vec<usize>,
    /// By block: the label under which its code, which calls may split, has last been emitted.
    last_pieces: Vec<Id>,
    /// The block of the call that was last expanded, and the label under which it now goes on.
    reached: Option<(usize, Id)>,
}

/// A copy that is under way.
struct Frame<'m> {
    function: &'m Function,
    block: usize,
    /// Of the next instruction.
    offset: usize,
    /// The type and the id of the call's result.
    result: [Id; 2],
    in_continue: bool,
    /// The block so far has made one, and must not be split before it is used.
    has_sampled_image: bool,
    /// Where the caller goes on, if not in the function's last block.
    after: Option<Id>,
}

impl<'m> Inliner<'_, 'm> {
    fn must_stay(&self, callee: usize, in_continue: bool) -> bool {
        in_continue && self.kills[callee]
    }

    fn name(&self, id: Id) -> Id {
        Some(self.names.get(id)).filter(|&it| it != 0).unwrap_or(id)
    }

    /// Emits the code of `call`, which stands in `site`, and of all the calls in that.
    fn expand(&mut self, b: &mut Builder, call: Instruction, site: usize) -> Result<()> {
        let (flow, module) = (self.flow, self.flow.module);
        let mut piece = self.reached.filter(|it| it.0 == site).map_or(flow.label(site), |it| it.1);
        let mut stack = vec![self.enter(b, call.operands(), site, flow[site].in_continue)?];
        while let Some(frame) = stack.last_mut() {
            let instruction = module.at(frame.offset);
            frame.offset = instruction.end();
            match (instruction.op(), instruction.operands()) {
                (Some(Op::FunctionEnd), _) => {
                    frame.after.into_iter().for_each(|after| b.label(after));
                    piece = frame.after.unwrap_or(piece);
                    stack.pop();
                }
                (Some(Op::Label), &[label, ..]) => {
                    self.last_pieces[frame.block] = std::mem::replace(&mut piece, self.name(label));
                    (frame.block, frame.has_sampled_image) = (frame.block + 1, false);
                    b.label(piece);
                }
                (Some(Op::Phi), _) => self.copy_phi(b, instruction, frame.block)?,
                (Some(Op::Return | Op::ReturnValue), value) => self.leave(b, frame, value.first()),
                (Some(Op::Variable | Op::UntypedVariableKHR), _) => {
                    self.hoist(b, instruction, flow.function_of(site))?;
                }
                (Some(Op::FunctionCall), operands @ &[_, result, callee, ..]) => {
                    if frame.has_sampled_image {
                        b.upset(Upset::Values);
                    }
                    let callee = flow.bodies.function(callee)?;
                    let in_continue = frame.in_continue || flow[frame.block].in_continue;
                    if self.must_stay(callee, in_continue) {
                        self.kept.push(callee);
                        self.copy(b, instruction)?;
                        continue;
                    }
                    if !module.definition(operands[0])?.is(Op::TypeVoid) {
                        self.annotations.copy(b.editor, result, self.name(result));
                    }
                    let operands = Vec::from_iter(operands.iter().map(|&id| self.name(id)));
                    stack.push(self.enter(b, &operands, site, in_continue)?);
                }
                // It would describe a function that is gone.
                (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), _)
                    if module.is_debug_info(instruction) => {}
                (op, _) => {
                    frame.has_sampled_image |= op == Some(Op::SampledImage);
                    self.copy(b, instruction)?;
                }
            }
        }
        self.reached = Some((site, piece));
        Ok(())
    }

    /// Names the ids of the function that a call with these operands leads to.
    fn enter(
        &mut self,
        b: &mut Builder,
        call: &[Id],
        site: usize,
        in_continue: bool,
    ) -> Result<Frame<'m>> {
        let (flow, module) = (self.flow, self.flow.module);
        let (head, arguments) = call.split_at(call.len().min(3));
        let [type_id, result, callee] = head.try_into().unwrap_or_default();
        let callee = flow.bodies.function(callee)?;
        let function = &flow.bodies.functions[callee];
        for (parameter, &argument) in module.parameters(function).zip(arguments) {
            let mut name = argument;
            if self.annotations.has(parameter, Decoration::NonUniform) {
                name = b.emit_id(Op::CopyObject, module.type_id_of(parameter)?, &[argument]);
                b.editor.decorate(name, Decoration::NonUniform, &[]);
            }
            self.names.set(parameter, name);
        }
        // The first block becomes a piece of the caller's, and no branch leads to it.
        let (block, entry) = (function.blocks.start, flow.block(function.blocks.start));
        self.names.set(entry.label, flow.label(site));
        for id in module.within(entry.body..function.words.end).filter_map(Instruction::result) {
            self.names.set(id, b.editor.fresh_id());
        }
        let indirect = flow.bodies.calls_in(callee).iter().filter(|call| !call.direct);
        self.kept.extend(indirect.map(|call| call.callee));
        b.editor.count_site()?;
        Ok(Frame {
            function,
            block,
            offset: entry.body,
            result: [type_id, result],
            in_continue,
            has_sampled_image: false,
            after: None,
        })
    }

    fn leave(&self, b: &mut Builder, frame: &mut Frame, value: Option<&Id>) {
        if self.flow[frame.block].rank.is_none() {
            return b.unreachable();
        }
        if let Some(&value) = value {
            b.instruction(Op::CopyObject, &[frame.result[0], frame.result[1], self.name(value)]);
        }
        if frame.block + 1 < frame.function.blocks.end {
            let after = b.editor.fresh_id();
            b.branch(*frame.after.insert(after));
        }
    }

    /// A variable moves to the start of `root`, but gets its first value at each call.
    fn hoist(&self, b: &mut Builder, variable: Instruction, root: &Function) -> Result<()> {
        let ([type_id, id, class], rest) = variable.split()?;
        let (op, held) =
            if variable.is(Op::Variable) { (Op::Variable, 0) } else { (Op::UntypedVariableKHR, 1) };
        let (held, initializer) = rest.split_at(rest.len().min(held));
        b.editor.add_local(root, op, &[&[type_id, self.name(id), class], held])?;
        self.annotations.copy(b.editor, id, self.name(id));
        if let &[value] = initializer {
            b.instruction(Op::Store, &[self.name(id), value]);
        }
        Ok(())
    }

    fn copy_phi(&self, b: &mut Builder, phi: Instruction, block: usize) -> Result<()> {
        let [_, result] = phi.take()?;
        self.annotations.copy(b.editor, result, self.name(result));
        let (flow, function) = (self.flow, self.flow.block(block).function);
        let calls = flow.bodies.calls_in(function);
        let mut is_exact = true;
        b.copy(phi, |id| {
            let Some(parent) = flow.labelled(id) else { return self.name(id) };
            let is_own = flow.block(parent).function == function;
            if is_own && parent < block {
                return self.last_pieces[parent];
            }
            // A call may yet split it.
            is_exact &= is_own && calls.binary_search_by_key(&parent, |it| it.block).is_err();
            self.name(id)
        })?;
        if !is_exact {
            b.upset(Upset::Phis);
        }
        Ok(())
    }

    fn copy(&self, b: &mut Builder, instruction: Instruction) -> Result<()> {
        if let Some(id) = instruction.result() {
            self.annotations.copy(b.editor, id, self.name(id));
        }
        b.copy(instruction, |id| self.name(id))
    }
}
