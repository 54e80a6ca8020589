//! Takes a program's steps, beside one invocation's recording.

use super::compile::{Program, Step, compile};
use super::{End, Mismatch, Replay, Sign};
use crate::Number;
use crate::case::{float_bits, float_value};
use crate::cures::specialize::specialized;
use crate::evaluate::real::{Doubt, Format};
use crate::evaluate::{Cell, Slot, value_arguments};
use crate::invocation::raw_lanes;
use crate::prelude::*;
use crate::record::tape::Recording;
use crate::record::{Item, Layout, Role};

/// Replays the invocations of one shader in one pipeline.
pub struct Machine<'a> {
    module: Module<'a>,
    layout: &'a Layout,
    program: Program,
    /// What is added to an offset in the specialized code.
    shift: isize,
}

/// What one replay keeps beside the cells.
struct Run<'a> {
    tape: &'a [u32],
    /// The segments at hand: of the boundary, and of what is watched.
    segments: [&'a [u32]; 2],
    turns: Vec<u32>,
    /// The steps that have been jumped to, each once.
    path: Vec<usize>,
    is_on_path: Vec<bool>,
    last_branch: Option<usize>,
    long_loop: Option<usize>,
    focus: Option<Id>,
    replay: Replay,
}

impl<'a> Machine<'a> {
    /// `code` is as it was before it was instrumented.
    pub fn new(code: &'a [u32], layout: &'a Layout) -> Result<Self> {
        let (module, constants) = (Module::new(code)?, layout.specialization());
        let plain =
            specialized(&module, Pipeline { constants: &constants, ..Pipeline::default() })?;
        let plain = Module::new(&plain)?;
        let shift = module.functions_offset() as isize - plain.functions_offset() as isize;
        Ok(Self { program: compile(&plain, layout)?, module, layout, shift })
    }

    /// In at most `most_steps`. It notes whether the value `focus` is right as it leaves.
    pub fn replay(&mut self, recording: &Recording, most_steps: u64, focus: Option<Id>) -> Replay {
        let mut run = Run {
            tape: &recording.words,
            segments: [&[]; 2],
            turns: vec![0; self.layout.counters],
            path: Vec::new(),
            is_on_path: vec![false; self.program.steps.len()],
            last_branch: None,
            long_loop: None,
            focus,
            replay: Replay::default(),
        };
        let mut cells = std::mem::take(&mut self.program.cells);
        let end = self.execute(&mut run, &mut cells, most_steps);
        self.program.cells = cells;
        Replay { end, ..run.replay }
    }

    fn execute(&self, run: &mut Run, cells: &mut [Cell], most_steps: u64) -> End {
        let (mut next, mut callers) = (0, Vec::new());
        let stop = |doubt| if doubt == Doubt::Undefined { End::Undefined } else { End::Doubtful };
        // Only a damaged module makes an address that is outside the cells.
        let address = |cells: &[Cell], pointer: usize, len: usize| {
            let at = cells[pointer].bits()? as usize;
            if at.saturating_add(len) <= cells.len() { Ok(at) } else { Err(Doubt::Undefined) }
        };
        loop {
            let Some(step) = self.program.steps.get(next) else { return End::Undefined };
            (next, run.replay.steps) = (next + 1, run.replay.steps + 1);
            let target = match *step {
                Step::Copy { to, from, len: 1 } => {
                    cells[to] = cells[from];
                    continue;
                }
                Step::Copy { to, from, len } => {
                    cells.copy_within(from..from + len, to);
                    continue;
                }
                Step::Compute(ref computation) => {
                    computation.run(cells);
                    continue;
                }
                Step::Jump(target) => target,
                Step::Branch { selector, ref cases, otherwise, offset } => {
                    run.last_branch = Some(offset);
                    match cells[selector].bits() {
                        Ok(bits) => {
                            cases.iter().find(|it| it.0 == bits).map_or(otherwise, |it| it.1)
                        }
                        Err(doubt) => return stop(doubt),
                    }
                }
                Step::Call(target) => {
                    callers.push(next);
                    target
                }
                Step::Leave => return End::Finished,
                Step::Unreachable => return End::Undefined,
                _ => {
                    match *step {
                        Step::Return => next = callers.pop().unwrap_or(usize::MAX),
                        Step::Fill(slot, cell) => cells[slot.range()].fill(cell),
                        Step::Relax(slot) => {
                            cells[slot.range()].iter_mut().for_each(|it| *it = it.relaxed(slot.ty))
                        }
                        Step::Offset { to, from, cells: count } => {
                            cells[to] = Cell::of_bits(
                                cells[from].bits().map(|it| it.wrapping_add(count as u64)),
                            );
                        }
                        Step::Index { to, from, index, stride, count } => {
                            let number = index
                                .lane(cells, 0)
                                .bits()
                                .map(|it| index.ty.sign_extend(it) as u64);
                            let number = number.and_then(|it| {
                                if it < count { Ok(it) } else { Err(Doubt::Undefined) }
                            });
                            let moved = |number: u64| {
                                Ok(cells[from]
                                    .bits()?
                                    .wrapping_add(number.wrapping_mul(stride as u64)))
                            };
                            cells[to] = Cell::of_bits(number.and_then(moved));
                        }
                        Step::Load { to, pointer } => match address(cells, pointer, to.len) {
                            Ok(at) if to.len == 1 => cells[to.at] = cells[at],
                            Ok(at) => cells.copy_within(at..at + to.len, to.at),
                            Err(doubt) => cells[to.range()].fill(Cell::Doubt(doubt)),
                        },
                        Step::Store { pointer, from } => match address(cells, pointer, from.len) {
                            Ok(at) if from.len == 1 => cells[at] = cells[from.at],
                            Ok(at) => cells.copy_within(from.range(), at),
                            Err(doubt) => return stop(doubt),
                        },
                        Step::Enter(index) if let Some(end) = self.enter(run, index) => return end,
                        Step::Exchange(slot, item)
                            if let Some(end) = self.exchange(run, cells, slot, item) =>
                        {
                            return end;
                        }
                        _ => {}
                    }
                    continue;
                }
            };
            if run.replay.steps > most_steps {
                return End::TooLong;
            }
            if run.is_on_path.get_mut(target).is_some_and(|it| !std::mem::replace(it, true)) {
                run.path.push(target);
            }
            next = target;
        }
    }

    fn enter(&self, run: &mut Run, index: usize) -> Option<End> {
        let segment = &self.layout.segments[index];
        if let Some((counter, counts)) = segment.counter {
            let turns = run.turns.get_mut(counter)?;
            *turns = turns.saturating_add(counts.into());
            if *turns > Layout::TURNS {
                run.segments[1] = &[];
                let start = self.module.functions_offset() + segment.run.start;
                run.long_loop = if counts { Some(start) } else { run.long_loop };
                return None;
            }
        }
        match run.tape.first() {
            Some(&number) if number as usize != index + 1 => {
                let offset = run.last_branch.map(|it| it.wrapping_add_signed(self.shift));
                let offset = offset.unwrap_or(self.module.functions_offset() + segment.run.end);
                Some(self.wrong(run, offset, Sign::Strayed))
            }
            _ => {
                let Some(words) = run.tape.split_off(..segment.words) else {
                    return Some(End::Cut);
                };
                run.segments[usize::from(segment.is_watch)] = words;
                None
            }
        }
    }

    fn exchange(&self, run: &mut Run, cells: &mut [Cell], slot: Slot, item: Item) -> Option<End> {
        let words = run.segments[usize::from(item.role == Role::Watched)].get(item.word..)?;
        let mut is_sure = true;
        for (lane, got) in raw_lanes(slot.ty, words).enumerate().take(slot.len) {
            let cell = &mut cells[slot.at + lane];
            if item.role == Role::Incoming {
                *cell = Cell::Bits(got);
                continue;
            }
            match admits(*cell, slot.ty, got) {
                Ok(true) => run.replay.agreed += 1,
                Ok(false) => return Some(self.wrong_value(run, cells, (slot, lane), item, got)),
                Err(doubt) => {
                    (run.replay.open, is_sure) = (run.replay.open + 1, false);
                    run.replay.sent_undefined |=
                        doubt == Doubt::Undefined && item.role == Role::Outgoing;
                }
            }
        }
        run.replay.confirms |= is_sure && item.role == Role::Outgoing && run.focus == Some(item.id);
        None
    }

    fn wrong(&self, run: &Run, offset: usize, sign: Sign) -> End {
        let blocks = run.path.iter().filter_map(|it| self.program.blocks.get(it));
        let path = blocks.map(|it| it.wrapping_add_signed(self.shift)).collect();
        End::Wrong(
            Mismatch {
                offset,
                sign,
                operands: None,
                numbers: None,
                path,
                long_loop: run.long_loop,
            }
            .into(),
        )
    }

    #[cold]
    fn wrong_value(
        &self,
        run: &Run,
        cells: &[Cell],
        (slot, lane): (Slot, usize),
        item: Item,
        got: u64,
    ) -> End {
        let offset = self.module.functions_offset() + item.at;
        let is_own = self.module.at(offset).result() == Some(item.id);
        let sign =
            if item.role == Role::Watched && is_own { Sign::Watched } else { Sign::Sent(item.id) };
        let mut end = self.wrong(run, offset, sign);
        let End::Wrong(mismatch) = &mut end else { return end };
        let expected = nominal(cells[slot.at + lane], slot.ty);
        mismatch.numbers = expected.map(|it| [it, Number::of(slot.ty, got)]);
        mismatch.operands =
            self.operands_in(cells, offset, Some(lane)).filter(|_| sign == Sign::Watched);
        end
    }

    /// Of the instruction at `offset`, when the last replay last came by.
    pub fn operands(&self, offset: usize) -> Option<Vec<Vec<Number>>> {
        self.operands_in(&self.program.cells, offset, None)
    }

    fn operands_in(
        &self,
        cells: &[Cell],
        offset: usize,
        lane: Option<usize>,
    ) -> Option<Vec<Vec<Number>>> {
        let operation =
            self.module.operation(self.module.at(offset)).filter(|it| it.operator.is_pure())?;
        let result = self.program.slots.get(&operation.result)?;
        let lanes = |id: Id| {
            let given = *self.program.slots.get(&id)?;
            let lane = lane.filter(|_| operation.operator.is_lanewise() && given.len == result.len);
            let lanes = lane.map_or(0..given.len.min(16), |it| it..it + 1);
            lanes.map(|it| nominal(given.lane(cells, it), given.ty)).collect()
        };
        value_arguments(&self.module, &operation).ok()?.into_iter().map(lanes).collect()
    }
}

/// Whether a driver may give `got`.
#[inline]
fn admits(cell: Cell, ty: Type, got: u64) -> std::result::Result<bool, Doubt> {
    match cell {
        Cell::Bits(bits) if bits == got || !ty.is_float() => Ok(bits == got),
        _ if ty.bits < 16 => Err(cell.bits().err().unwrap_or(Doubt::Unknown)),
        _ => {
            let format = Format::of(ty.bits);
            let (allowed, got) =
                (format.settle(cell.real(format)?), float_value(Type::float(ty.bits), got));
            Ok(allowed.low <= got && got <= allowed.high)
        }
    }
}

/// Of a float, the middle of what is allowed.
fn nominal(cell: Cell, ty: Type) -> Option<Number> {
    match cell {
        Cell::Bits(bits) => Some(Number::of(ty, bits)),
        Cell::Real(real) => Some(Number::of(ty, float_bits(Type::float(ty.bits), real.middle()))),
        Cell::Doubt(_) => None,
    }
}
