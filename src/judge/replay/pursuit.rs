//! From a shader whose replay disagrees to the instruction at fault, and its cure.
//!
//! With every value watched, the first wrong one has right operands. But watching changes what the
//! optimiser does. If that makes the fault go, halving finds the one value whose watching does so.

use std::collections::VecDeque;

use anyhow::Result;
use vkmend_formats::check::Note;
use vkmend_host::check::Check;
use vkmend_passes::check::name_of;
use vkmend_passes::record::tape::Recording;
use vkmend_passes::record::{Layout, Order, Watch, is_derived};
use vkmend_passes::replay::{self, End, Machine, Mismatch, Sign};
use vkmend_passes::{Number, PassSet};
use vkmend_spirv::{Flow, Id, Module, Op};

use super::replay_each;
use crate::launch::tapes::Taped;
use crate::ui::findings::{self, operand};
use crate::ui::joined;

pub(crate) struct Pursuit {
    pub note: Note,
    /// As the driver got it, but for the recording.
    pub code: Vec<u32>,
    /// The invocation that first disagreed, and how.
    pub layout: Layout,
    pub recording: Recording,
    first: Mismatch,
    /// Of the sampled invocations that disagreed.
    pub count: u64,
    pub culprit: Culprit,
    /// Under it, the replay has agreed.
    pub cure: Option<PassSet>,
    /// The cures of the shader's earlier faults, which stay on.
    earlier: PassSet,
    /// A pass that has put this value right, and the other fault that then showed.
    behind: Option<Box<Self>>,
    phase: Phase,
}

#[derive(Clone)]
pub(crate) struct Culprit {
    pub offset: usize,
    pub operands: Option<Vec<Vec<Number>>>,
    /// Expected, and got.
    pub numbers: Option<[Number; 2]>,
    pub how: How,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum How {
    /// Its operands were right, and its result was not.
    Computes,
    /// It has led the wrong way.
    Branches,
    /// The fault goes when its result is watched. The numbers are those that leave the shader.
    Hides,
    /// A loop whose early turns were right. The numbers are from after it.
    Loops,
    /// The fault is not located, but has happened by the time of this one.
    Follows,
}

enum Phase {
    WatchAll,
    /// Watching the first `shows` of these leaves the fault, and watching the first `hides` does not.
    Halve {
        values: Vec<Id>,
        shows: usize,
        hides: usize,
    },
    /// No round but the first has shown it.
    Repeat,
    Cure(VecDeque<PassSet>),
    Fluke,
}

enum Seen {
    Wrong(Box<Mismatch>),
    Right,
    /// Under a cure the wrong value is right, and another is wrong.
    Another(Box<Pursuit>),
    /// The invocation did not run, or its replay did not get so far.
    Nothing,
}

impl Pursuit {
    pub(super) fn new(
        code: Vec<u32>,
        taped: &Taped,
        index: usize,
        first: Mismatch,
        count: u64,
    ) -> Self {
        let culprit = Culprit {
            offset: first.offset,
            operands: None,
            numbers: first.numbers,
            how: How::Follows,
        };
        let (layout, recording) =
            (taped.layout.clone().unwrap_or_default(), taped.recordings[index].clone());
        Self {
            note: taped.note.clone(),
            code,
            layout,
            recording,
            first,
            count,
            culprit,
            cure: None,
            earlier: PassSet::NONE,
            behind: None,
            phase: Phase::WatchAll,
        }
    }

    /// With what the first recording alone tells.
    pub(super) fn at_once(code: Vec<u32>, taped: &Taped, mismatch: Mismatch) -> Self {
        let mut pursuit = Self::new(code, taped, 0, mismatch.clone(), 1);
        pursuit.blame(&mismatch);
        pursuit
    }

    /// The name of the one that is blamed.
    pub(crate) fn instruction(&self) -> String {
        Module::new(&self.code)
            .map(|it| name_of(&it, it.at(self.culprit.offset)))
            .unwrap_or_default()
    }

    /// What shows from outside the shader.
    pub(crate) fn result(&self) -> String {
        let wrong = |[expected, got]: [Number; 2]| format!("it gives {got}, not {expected}");
        self.first.numbers.map_or("it takes a wrong branch".into(), wrong)
    }

    pub(super) fn is_fluke(&self) -> bool {
        matches!(self.phase, Phase::Fluke)
    }

    /// Whether the search has ended, with or without a cure.
    pub(crate) fn is_over(&self) -> bool {
        self.next().is_none()
    }

    /// What the next round is to record, and with which passes.
    pub(super) fn next(&self) -> Option<(Order, PassSet)> {
        let (watch, passes) = match &self.phase {
            Phase::WatchAll => (Watch::All, PassSet::NONE),
            Phase::Halve { values, shows, hides } => {
                (Watch::These(values[..shows.midpoint(*hides)].into()), PassSet::NONE)
            }
            Phase::Repeat => (Watch::Nothing, PassSet::NONE),
            Phase::Cure(cures) => (Watch::Nothing, *cures.front()?),
            Phase::Fluke => return None,
        };
        Some((
            Order { at: Some(self.recording.invocation), watch, ..Order::default() },
            self.earlier | passes,
        ))
    }

    /// What is wrong, in a sentence.
    pub(crate) fn headline(&self) -> String {
        let (Culprit { operands, numbers, how, .. }, name) = (&self.culprit, self.instruction());
        let given = operands
            .as_ref()
            .map(|all| format!(" of {}", joined(all.iter().map(|it| operand(it)), " and ")));
        let given = given.unwrap_or_default();
        let wrong = numbers
            .map_or("something wrong".into(), |[expected, got]| format!("{got}, not {expected}"));
        let what = match how {
            How::Computes => format!("{name}{given} gives {wrong}"),
            How::Branches if name == "OpLoopMerge" => {
                "a loop makes the wrong number of turns".into()
            }
            How::Branches => format!("{name} goes the wrong way"),
            How::Hides => format!("the shader gives {wrong}, unless {name}{given} is watched"),
            How::Loops => format!("a loop of over {} turns ends with {wrong}", Layout::TURNS),
            How::Follows => format!("{name}, or something before it, gives {wrong}"),
        };
        let place = findings::invocation(self.note.stage, self.recording.invocation);
        let more = if self.count > 1 {
            format!(" and {} more of the sample", self.count - 1)
        } else {
            String::new()
        };
        let is_remainder = matches!(&*name, "OpSRem" | "OpSMod") && given.contains('-');
        let caveat = if is_remainder {
            "; SPIR-V defines that, but Vulkan insists only with maintenance8"
        } else {
            ""
        };
        format!("{what}, {place}{more}{caveat}")
    }

    pub(super) fn describe(&self) -> String {
        let shader = self.note.shader;
        match &self.phase {
            Phase::Halve { shows, hides, .. } => format!(
                "the fault in {shader} goes when watched; {} places are left",
                hides - shows
            ),
            Phase::Cure(cures) => {
                format!("trying {} on {shader}", cures.front().copied().unwrap_or_default())
            }
            _ => format!("{shader} disagrees with the CPU; looking closer"),
        }
    }

    /// If no pass alone cures the shader since it has a second fault, this gives that one's pursuit.
    pub(super) fn learn(&mut self, check: &Check, tapes: &[&Taped]) -> Result<Option<Self>> {
        let seen = self.judge(check, tapes)?;
        self.phase = match (std::mem::replace(&mut self.phase, Phase::Fluke), seen) {
            (Phase::Cure(mut cures), Seen::Right) => {
                (self.cure, self.behind) = (cures.pop_front().map(|it| self.earlier | it), None);
                Phase::Cure(VecDeque::new())
            }
            (Phase::Cure(mut cures), Seen::Another(mut next)) if self.behind.is_none() => {
                next.earlier = self.earlier | cures.pop_front().unwrap_or_default();
                self.behind = Some(next).filter(|it| it.earlier != self.earlier);
                Phase::Cure(cures)
            }
            (Phase::Cure(cures), _) => Phase::Cure(cures.into_iter().skip(1).collect()),
            (Phase::WatchAll, Seen::Wrong(mismatch)) => {
                self.blame(&mismatch);
                self.seek_cure()
            }
            (Phase::WatchAll, Seen::Right) => {
                let values = self.values()?;
                self.halve(0, values.len(), values)
            }
            (Phase::Halve { values, shows, hides }, Seen::Wrong(_)) => {
                self.halve(shows.midpoint(hides), hides, values)
            }
            (Phase::Halve { values, shows, hides }, Seen::Right) => {
                self.halve(shows, shows.midpoint(hides), values)
            }
            (Phase::WatchAll | Phase::Halve { .. }, _) => Phase::Repeat,
            (Phase::Repeat, Seen::Wrong(_)) => self.seek_cure(),
            (Phase::Repeat | Phase::Fluke, _) => Phase::Fluke,
        };
        let is_over = self.is_over();
        let next = self.behind.take_if(|_| is_over);
        self.cure = self.cure.or(next.as_ref().map(|it| it.earlier));
        Ok(next.map(|it| *it))
    }

    fn judge(&self, check: &Check, tapes: &[&Taped]) -> Result<Seen> {
        let (mut is_right, mut wrong) = (false, Vec::new());
        let sent = if let Sign::Sent(id) = self.first.sign { Some(id) } else { None };
        for taped in tapes {
            let (code, Some(layout)) = (check.code(taped.note.code)?, &taped.layout) else {
                continue;
            };
            let Ok(mut machine) = Machine::new(&code, layout) else { continue };
            // A pass may have given the value another id.
            let focus = sent.filter(|&it| layout.sends(it));
            replay_each(&mut machine, taped, focus, |index, replay| {
                let is_wanted = taped.recordings[index].invocation == self.recording.invocation;
                let is_whole =
                    matches!(replay.end, End::Finished) && (sent.is_none() || replay.agreed > 0);
                is_right |= is_wanted && if focus.is_some() { replay.confirms } else { is_whole };
                if let End::Wrong(mismatch) = replay.end {
                    // Its offsets would not be those of our code.
                    let is_other = taped.note.code != self.note.code;
                    wrong.push((
                        (is_other, !is_wanted, mismatch.sign != Sign::Watched),
                        mismatch,
                        taped,
                        index,
                    ));
                }
            });
        }
        let (is_trial, count) = (matches!(self.phase, Phase::Cure(_)), wrong.len() as u64);
        let has_moved = is_trial && is_right && wrong.iter().all(|it| it.1.sign != self.first.sign);
        Ok(match wrong.into_iter().min_by_key(|it| it.0) {
            Some(((true, ..), ..)) if !is_trial => Seen::Nothing,
            Some((_, mismatch, taped, index)) if has_moved => Seen::Another(
                Self::new(check.code(taped.note.code)?, taped, index, *mismatch, count).into(),
            ),
            Some((_, mismatch, ..)) => Seen::Wrong(mismatch),
            None if is_right => Seen::Right,
            None => Seen::Nothing,
        })
    }

    /// Those that had been computed when the first mismatch showed, in that order. Moving a value
    /// leaves no trace in machine code, so watching it is watching its source.
    fn values(&self) -> Result<Vec<Id>> {
        let module = Module::new(&self.code)?;
        let bodies = module.bodies()?;
        let blocks =
            self.first.path.iter().filter_map(|&it| Some(&bodies.blocks[bodies.block_at(it)?]));
        let operations = blocks
            .flat_map(|it| module.within(it.start..it.tail))
            .filter_map(|it| module.operation(it));
        let moves = |op: Op| op.is_between(Op::VectorShuffle, Op::CopyObject);
        let computed = operations
            .filter(|it| it.operator.is_pure() && !it.instruction.op().is_some_and(moves));
        Ok(computed.map(|it| it.result).collect())
    }

    fn halve(&mut self, shows: usize, hides: usize, values: Vec<Id>) -> Phase {
        if hides - shows > 1 {
            return Phase::Halve { values, shows, hides };
        }
        let place = |&id: &Id| Some(Module::new(&self.code).ok()?.find(id).ok()??.offset);
        if let Some(offset) = values.get(shows).and_then(place) {
            let operands = Machine::new(&self.code, &self.layout).ok().and_then(|mut machine| {
                machine.replay(&self.recording, super::STEPS, None);
                machine.operands(offset)
            });
            self.culprit =
                Culprit { offset, operands, numbers: self.first.numbers, how: How::Hides };
        }
        if shows == 0 { Phase::Repeat } else { self.seek_cure() }
    }

    fn blame(&mut self, mismatch: &Mismatch) {
        let Mismatch { offset, sign, numbers, long_loop, .. } = *mismatch;
        let module = Module::new(&self.code).ok();
        let flow = module.as_ref().and_then(|it| Flow::of(it).ok());
        // Of the loop that the block at this offset heads, or that its branch may leave.
        let declaration = |offset: usize| {
            let (flow, block) =
                flow.as_ref().and_then(|it| Some((it, it.bodies.block_at(offset)?)))?;
            let header = flow.loop_of(block)?;
            let leaves = header == block || flow.successors(block).contains(&flow[header].merge?);
            leaves.then(|| flow.block(header).tail)
        };
        // A value from a turn that was not recorded may have been wrong already.
        let has_watched_operands = flow.as_ref().is_some_and(|flow| {
            let (module, loop_at) =
                (flow.module, |offset| flow.loop_of(flow.bodies.block_at(offset)?));
            let is_watched = |&id: &Id| {
                let home = module.find(id).ok().flatten().and_then(|it| loop_at(it.offset));
                home.is_none() || home == loop_at(offset)
            };
            module
                .operation(module.at(offset))
                .is_some_and(|it| it.operator.is_pure() && it.arguments.iter().all(is_watched))
        });
        let constant = |id: Id| {
            Some(module.as_ref().filter(|it| is_derived(it, id))?.definition(id).ok()?.offset)
        };
        let (offset, how) = match (sign, long_loop.and_then(declaration)) {
            (Sign::Sent(id), _) if let Some(offset) = constant(id) => (offset, How::Computes),
            (_, Some(long)) if sign != Sign::Watched || !has_watched_operands => (long, How::Loops),
            (Sign::Watched, _) => (offset, How::Computes),
            (Sign::Strayed, _) => (declaration(offset).unwrap_or(offset), How::Branches),
            (Sign::Sent(_), _) => (offset, How::Follows),
        };
        let operands = mismatch.operands.clone().filter(|_| how == How::Computes);
        self.culprit = Culprit { offset, operands, numbers: numbers.or(self.first.numbers), how };
    }

    fn seek_cure(&self) -> Phase {
        Phase::Cure(
            replay::cures(&self.code, self.culprit.offset, self.culprit.how == How::Hides).into(),
        )
    }
}
