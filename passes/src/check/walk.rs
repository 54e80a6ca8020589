//! The walk over a flattened entry point, which gives each instruction to the part that knows it.

use vkmend_spirv::{
    Builder, Chain, Context, Editor, Flow, Id, Instruction, Module, Op, Pipeline, Result, Stage,
    Task,
};

use super::barriers::Barriers;
use super::checker::{Checker, arguments, barrier_scope};
use super::memory::Accesses;
use super::site::{Fault, Reach, Source};
use super::workgroup::Workgroup;
use super::{Check, Checked, loops, outputs};

struct Walk<'a> {
    c: Checker<'a>,
    accesses: Accesses,
    barriers: Option<Barriers>,
    /// Each with its shadow's type and id, and its place in the original.
    phis: Vec<(Instruction<'a>, [Id; 2], usize)>,
    /// Where the ledger is written to the table.
    exits: Vec<usize>,
    /// The label and the site of each.
    loops: Vec<(Id, u32)>,
}

/// It walks twice. The first walk takes phis and variables to be clean, and so shows where tags are
/// born. Only those that such a tag can reach then get a shadow.
pub(super) fn instrument<'a>(
    module: &'a Module<'a>,
    pipeline: Pipeline<'a>,
    original: &'a Module<'a>,
    check: &'a Check,
) -> Result<Checked> {
    let context = Context { pipeline: Some(pipeline), ..Context::default() };
    let new_editor = || Editor::new(module, Task { context, ..Task::default() });
    let flow = Flow::of(module)?;
    let trial = &mut new_editor();
    let trial = Walk::through(Checker::new(trial, &flow, original, check, None)?, trial)?.c;
    let tagged = trial.uniformity.graph.reach(trial.shadows.tagged(), |id| id < module.bound());

    let editor = &mut new_editor();
    let walk = Walk::through(Checker::new(editor, &flow, original, check, Some(tagged))?, editor)?;
    for line in editor.module.functions().filter(|it| it.is(Op::Line)) {
        editor.remove(line);
    }
    let Walk { mut c, exits, loops, .. } = walk;
    loops::guard(editor, &mut c, loops)?;
    exits.into_iter().for_each(|exit| editor.insert(exit, |b| c.ledger.flush(b)));
    c.finish(editor)
}

impl<'a> Walk<'a> {
    fn through(mut c: Checker<'a>, editor: &mut Editor) -> Result<Self> {
        let bodies = c.flow.bodies;
        let function = bodies.function(c.entry.function)?;
        if !bodies.calls_in(function).is_empty() {
            let faults = Vec::from_iter(c.check.faults.iter().filter(|&it| it != Fault::Invalid));
            c.leave_out(&faults, "a function that cannot be inlined");
        }
        let mut workgroup = Workgroup::of(editor.module, &c)?;
        let barriers = Barriers::new(editor, &mut c, &mut workgroup)?;
        let accesses = Accesses::new(editor, &mut c, &mut workgroup)?;
        let (phis, exits, loops) = Default::default();
        let mut walk = Self { c, accesses, barriers, phis, exits, loops };

        editor.insert(bodies.functions[function].first_statement, |b| {
            walk.accesses.start(b, &mut walk.c, &mut workgroup)
        })?;
        for block in bodies.functions[function].blocks.clone() {
            walk.block(editor, block)?;
            editor.check_size()?;
        }
        walk.close_phis(editor).map(|()| walk)
    }

    fn block(&mut self, editor: &mut Editor, block: usize) -> Result<()> {
        let (flow, module) = (self.c.flow, self.c.flow.module);
        let words = flow.block(block);
        self.c.block = block;
        for instruction in module.within(words.start..words.tail).skip(1) {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Line), &[_, offset, _]) => self.c.sites.at = offset as usize,
                (Some(Op::Variable | Op::UntypedVariableKHR | Op::Undef), _) => {}
                (Some(Op::Phi), &[type_id, result, ..]) => {
                    let ty = self.c.shadows.type_of(editor, type_id)?;
                    if let Some(ty) = ty.filter(|_| self.c.is_tagged(result) != Some(false)) {
                        let shadow = editor.fresh_id();
                        self.c.shadows.set(result, self.c.is_tagged(result).map(|_| shadow));
                        self.phis.push((instruction, [ty, shadow], self.c.sites.at));
                    }
                }
                // A helper invocation writes nothing.
                (Some(Op::DemoteToHelperInvocation), _) => self.exits.push(instruction.offset),
                _ if module.is_non_semantic(instruction) => {}
                _ => editor.substitute(instruction, |b| self.statement(b, instruction, block))?,
            }
        }
        if flow[block].continue_target.is_some() && self.c.wants(Fault::Hang) {
            let header = self.c.sites.block()?;
            let site = self.c.sites.named(
                Fault::Hang,
                "OpLoopMerge".into(),
                header,
                Source::Computed,
                &[],
            );
            self.loops.push((words.label, site));
        }
        editor.insert(words.tail, |b| self.terminator(b, block))
    }

    fn statement(&mut self, b: &mut Builder, instruction: Instruction, block: usize) -> Result<()> {
        let (c, module) = (&mut self.c, b.editor.module);
        if let Some(chain) = Chain::of(instruction) {
            return self.accesses.places.chain(b, c, instruction, chain);
        } else if self.accesses.access(b, c, instruction)? {
            return Ok(());
        } else if barrier_scope(module, instruction)? == Some(spirv::Scope::Workgroup) {
            self.barriers.iter().for_each(|it| it.arrive(b, c, block));
            self.accesses.pass_barrier(b);
        } else if instruction.is(Op::EmitVertex) || instruction.is(Op::EmitStreamVertex) {
            outputs::check(b, c, &self.accesses.places)?;
        }
        self.accesses.places.follow(b, c, instruction)?;
        match module.operation(instruction) {
            Some(operation) if !module.definition(operation.type_id)?.is(Op::TypeVoid) => {
                c.operation(b, &operation)
            }
            _ => c.effect(b, instruction),
        }
    }

    fn terminator(&mut self, b: &mut Builder, block: usize) -> Result<()> {
        let (flow, c) = (self.c.flow, &mut self.c);
        let terminator = flow.terminator(block);
        for id in arguments(flow.module, terminator)? {
            c.escape(b, Reach::Branch, id)?;
        }
        // What follows a loop with no way out will run once that loop is ended.
        let may_wake = terminator.is(Op::Unreachable)
            && !flow[block].reachable
            && loops::has_endless(flow, block);
        if terminator.is(Op::Return) && c.entry.stage != Stage::Geometry {
            outputs::check(b, c, &self.accesses.places)?;
        }
        if terminator.is(Op::Return) || terminator.is_kill() || may_wake {
            self.barriers.iter().for_each(|it| it.leave(b));
            self.exits.push(terminator.offset);
        }
        Ok(())
    }

    /// A phi's operands may be defined after it.
    fn close_phis(&mut self, editor: &mut Editor) -> Result<()> {
        for (phi, head, at) in std::mem::take(&mut self.phis) {
            self.c.sites.at = at;
            let (_, incoming) = phi.split::<2>()?;
            editor.substitute(phi, |b| {
                let mut operands = head.to_vec();
                for &[value, parent] in incoming.as_chunks().0 {
                    let shadow = self.c.shadow(b, value)?;
                    operands.extend([
                        self.c.shadows.or_clean(b, value, shadow)?.unwrap_or_default(),
                        parent,
                    ]);
                }
                b.like(phi, phi.operands());
                b.instruction(Op::Phi, &operands);
                Ok::<_, vkmend_spirv::Error>(())
            })?;
        }
        Ok(())
    }
}
