//! A trace as a person reads it: each line that ran, its values beneath, and long loops folded.

use std::collections::HashMap;

use anyhow::Result;
use vkmend_formats::printable;
use vkmend_passes::check::name_of;
use vkmend_passes::record::Step;
use vkmend_spirv::{Flow, Id, Module, Op};

use crate::ui::findings::counted;
use crate::ui::source::{Listing, names};

/// A longer loop shows only so many of its first turns, and of its last. The very last is often only a test.
const FIRST_TURNS: usize = 3;
const LAST_TURNS: usize = 2;

struct Page<'a> {
    flow: Flow<'a>,
    listing: &'a Listing,
    names: HashMap<Id, String>,
    lines: Vec<String>,
    /// The line of source whose values the last line has.
    open: Option<usize>,
}

pub(super) fn lines(module: &Module, listing: &Listing, steps: &[Step]) -> Result<Vec<String>> {
    let mut page = Page {
        flow: Flow::of(module)?,
        listing,
        names: names(module),
        lines: Vec::new(),
        open: None,
    };
    page.write(steps)?;
    Ok(page.lines.iter().map(|it| printable(it)).collect())
}

/// Whether the last block that was recorded can end the invocation.
pub(super) fn reaches_the_end(module: &Module, steps: &[Step]) -> bool {
    let Ok(bodies) = module.bodies() else { return false };
    let block =
        steps.last().and_then(|it| bodies.block_at(offset(it))).map(|it| &bodies.blocks[it]);
    let ends = |it: vkmend_spirv::Instruction| {
        it.is_kill()
            || it.is(Op::Return)
            || it.is(Op::ReturnValue)
            || it.is(Op::DemoteToHelperInvocation)
    };
    block.is_some_and(|it| module.within(it.start..it.end).any(ends))
}

fn offset(step: &Step) -> usize {
    let (&Step::Value(offset, _) | &Step::Block(offset, _)) = step;
    offset
}

impl Page<'_> {
    fn write(&mut self, mut steps: &[Step]) -> Result<()> {
        while let [step, later @ ..] = steps {
            let block = self.flow.bodies.block_at(offset(step)).unwrap_or_default();
            steps = match step {
                Step::Block(..) if self.flow[block].continue_target.is_some() => {
                    self.write_loop(block, steps)?
                }
                Step::Block(..) => later,
                Step::Value(offset, value) => {
                    self.write_value(*offset, value.to_string());
                    later
                }
            };
        }
        Ok(())
    }

    /// Gives the steps that follow the loop.
    fn write_loop<'s>(&mut self, header: usize, steps: &'s [Step]) -> Result<&'s [Step]> {
        let (flow, function) = (&self.flow, self.flow.block(header).function);
        let (callees, end) = (
            flow.bodies.reached_from(vec![function])?,
            flow[header].merge.and_then(|it| flow[it].rank),
        );
        let is_inside = |step: &&Step| {
            flow.bodies.block_at(offset(step)).is_some_and(|block| {
                match flow.block(block).function {
                    own if own == function => (flow[header].rank..end).contains(&flow[block].rank),
                    other => callees[other],
                }
            })
        };
        let (own, later) = steps.split_at(steps.iter().take_while(is_inside).count().max(1));
        let start = flow.block(header).start;
        let turns = Vec::from_iter(
            own.chunk_by(|_, next| !matches!(next, &Step::Block(it, _) if it == start)),
        );
        let is_cut = turns.last().is_some_and(|it| matches!(it[0], Step::Block(_, true)));
        let folded = FIRST_TURNS..turns.len().saturating_sub(if is_cut { 0 } else { LAST_TURNS });
        for (index, turn) in turns.iter().enumerate() {
            if index == folded.start && folded.len() > 1 {
                let more = if is_cut { ", and perhaps others that were not recorded" } else { "" };
                self.remark(format!("... {}{more}", counted(folded.len() as u64, "more turn")));
            } else if folded.len() <= 1 || !folded.contains(&index) {
                (turns.len() > 1).then(|| self.remark(format!("turn {}", index + 1)));
                self.write(&turn[1..])?;
            }
        }
        self.open = None;
        Ok(later)
    }

    fn remark(&mut self, text: String) {
        self.lines.push(format!("       -- {text}"));
        self.open = None;
    }

    fn write_value(&mut self, offset: usize, value: String) {
        let (module, (number, text)) =
            (self.flow.module, self.listing.line(offset).unwrap_or((0, "")));
        let instruction = module.at(offset);
        let loaded = instruction.operands().get(2).filter(|_| instruction.is(Op::Load));
        let variable = loaded.filter(|&&it| module.definition(it).is_ok_and(|it| it.is_variable()));
        let label = match variable {
            Some(id) => self.names.get(id).cloned().unwrap_or(format!("_{id}")),
            None => name_of(module, instruction),
        };
        match self.lines.last_mut().filter(|_| self.open == Some(number)) {
            Some(line) => *line += &format!("  {label} {value}"),
            None => self
                .lines
                .extend([format!("{number:5}  {text}"), format!("         | {label} {value}")]),
        }
        self.open = Some(number);
    }
}
