//! Writing the output: once for each step of a pass.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{Edit, Reshaping, Turn};
use super::editor::Step;
use super::*;

pub struct Output {
    pub code: Vec<u32>,
    /// How many the pass counted.
    pub sites: usize,
    pub learnt: Learnt,
}

impl Module<'_> {
    /// The code as `edit` leaves it, for work that is no pass. `None` if nothing was edited.
    pub fn edited(&self, edit: impl FnOnce(&mut Editor) -> Result<()>) -> Result<Option<Vec<u32>>> {
        let mut editor = Editor::new(self, Task::default());
        edit(&mut editor)?;
        Ok(editor.finish()?.map(|output| output.code))
    }
}

impl Editor<'_> {
    /// Splices the edits in, and takes the later steps. `None` if nothing was edited.
    pub fn finish(&mut self) -> Result<Option<Output>> {
        let (mut steps, task) = (VecDeque::new(), self.task);
        if !self.later_steps.is_empty() || !self.reshaped.is_empty() {
            self.module.check()?;
        }
        let Some(mut output) = self.run_until_changed(&mut steps)? else { return Ok(None) };
        while !steps.is_empty() {
            let Output { code, sites, learnt } = output;
            let module = Module::knowing(&code, learnt);
            let mut editor = Editor::new(&module, task);
            editor.sites = sites;
            output = match editor.run_until_changed(&mut steps) {
                // Its offset is in code that the caller has never seen.
                Err(Error::Damaged(damage)) => {
                    return Err(Error::unsupported(damage.cause.to_string()));
                }
                Err(error) => return Err(error),
                Ok(Some(output)) => output,
                Ok(None) => Output { learnt: module.into_learnt(), code, sites },
            };
        }
        Ok(Some(output))
    }

    /// Steps that edit nothing share one reading of the module.
    fn run_until_changed(&mut self, steps: &mut VecDeque<Step>) -> Result<Option<Output>> {
        loop {
            self.schedule_settling()?;
            self.later_steps.drain(..).rev().for_each(|step| steps.push_front(step));
            if let Some(output) = self.splice()? {
                return Ok(Some(output));
            }
            let Some(step) = steps.pop_front() else { return Ok(None) };
            step(self)?;
        }
    }

    fn schedule_settling(&mut self) -> Result<()> {
        if self.reshaped.is_empty() {
            return Ok(());
        }
        let bodies = self.module.bodies()?;
        let (mut functions, mut split) = (FxHashMap::default(), FxHashSet::default());
        for Reshaping { offset, splits, mut upset } in std::mem::take(&mut self.reshaped) {
            let Some(block) = bodies.block_at(offset).map(|it| &bodies.blocks[it]) else {
                continue;
            };
            if splits && (offset < block.body || self.module.at(block.tail).is(Op::LoopMerge)) {
                upset = Upset::Values;
                if (block.body..=block.tail).contains(&offset) && split.insert(block.label) {
                    self.open_loop_header(block)?;
                }
            } else if splits && split.insert(block.label) {
                upset = upset.max(Upset::by_splitting(self.module, block)?);
            }
            if upset != Upset::Nothing {
                let known = functions.entry(bodies.functions[block.function].id).or_insert(upset);
                *known = upset.max(*known);
            }
        }
        self.reshaped.clear();
        if !functions.is_empty() {
            self.later_steps.insert(0, Box::new(move |editor| settle::settle(editor, &functions)));
        }
        Ok(())
    }

    fn splice(&mut self) -> Result<Option<Output>> {
        self.place_additions()?;
        let mut edits = std::mem::take(&mut self.edits);
        if edits.is_empty() {
            return Ok(None);
        }
        // New ids start at the header's bound, so none past it may slip through.
        self.module.check()?;
        // Stable, so that insertions at one place keep their order, ahead of a removal there.
        edits.sort_by_key(|edit| (edit.removed.start, edit.removed.end, edit.turn));
        edits.dedup_by(|a, b| a.removed == b.removed && a.added.is_empty() && b.added.is_empty());
        if edits.windows(2).any(|it| it[0].removed.end > it[1].removed.start) {
            return Err(Error::unsupported("two edits fall on one instruction"));
        }

        let input = self.module.code();
        let removed: usize = edits.iter().map(|edit| edit.removed.len()).sum();
        let length = input.len() + self.code.len() - removed;
        self.check_limits(length)?;
        let mut output = Vec::with_capacity(length);
        let mut copied = 0;
        for Edit { removed, added, .. } in &edits {
            output.extend_from_slice(&input[copied..removed.start as usize]);
            output.extend_from_slice(&self.code[added.start as usize..added.end as usize]);
            copied = removed.end as usize;
        }
        output.extend_from_slice(&input[copied..]);
        output[3] = self.next_id;
        let learnt = self.module.learnt_after(&edits, &output)?;
        Ok(Some(Output { code: output, sites: self.sites, learnt }))
    }

    fn place_additions(&mut self) -> Result<()> {
        use Section::*;
        let module = self.module;
        self.settle_moved_decorations();
        for (offset, variables) in std::mem::take(&mut self.listed) {
            let entry = module.at(offset);
            self.substitute(entry, |b| b.like(entry, &[entry.operands(), &variables].concat()));
        }
        for (offset, words) in std::mem::take(&mut self.locals) {
            self.place(offset, &words);
        }
        let after = |last: Option<Instruction>| last.map_or(HEADER_WORDS, Instruction::end);
        for section in
            [Capabilities, Extensions, Imports, Names, Annotations, Declarations, Functions]
        {
            if self.additions[section as usize].is_empty() {
                continue;
            }
            let words = std::mem::take(&mut self.additions[section as usize]);
            let offset = match section {
                Capabilities | Extensions => {
                    after(module.globals().take_while(|it| it.is(Op::Capability)).last())
                }
                Imports => module.memory_model()?.offset,
                Names => {
                    let is_early = |op: Op| !op.is_annotation() && op != Op::ModuleProcessed;
                    after(module.preamble().take_while(|it| it.op().is_some_and(is_early)).last())
                }
                Annotations => module.outline().known_end,
                Declarations => module.functions_offset(),
                Functions => after(module.functions().filter(|it| it.is(Op::FunctionEnd)).last()),
            };
            self.place(offset, &words);
        }
        Ok(())
    }

    fn place(&mut self, offset: usize, words: &[u32]) {
        let (offset, start) = (offset as u32, self.code.len() as u32);
        self.code.extend_from_slice(words);
        let added = start..self.code.len() as u32;
        self.edits.push(Edit { removed: offset..offset, added, turn: Turn::Declaration });
    }
}
