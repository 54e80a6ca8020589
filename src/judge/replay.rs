//! Whether a driver computes rightly, by the word of the CPU.
//!
//! A first round records a sample of every shader's invocations, and replays them. Each shader that
//! disagrees is then [pursued](pursuit) in further rounds, all at once.

mod pursuit;
mod rounds;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use vkmend_formats::ShaderId;
use vkmend_formats::check::Recording;
use vkmend_host::check::Check;
use vkmend_host::process::interrupt;
use vkmend_host::tools;
use vkmend_passes::record::{Layout, Order, tape};
use vkmend_passes::replay::{End, Machine, Replay};

pub(crate) use self::pursuit::{How, Pursuit};
pub(crate) use self::rounds::Rounds;
use crate::launch::tapes::{self, Taped};
use crate::ui::findings::{Unchecked, counted};

/// For all invocations of one shader in one pipeline.
const STEPS: u64 = 50_000_000;

#[derive(Default)]
pub(crate) struct Verdict {
    pub miscompiles: Vec<Pursuit>,
    pub unchecked: BTreeSet<Unchecked>,
    /// Those that were replayed, in whole or in part.
    pub shaders: BTreeSet<ShaderId>,
    pub invocations: u64,
    pub values: u64,
    pub rounds: u32,
    /// What `--shader` named in vain.
    pub unmatched: Vec<String>,
    /// How the program failed in the first round, if it did.
    pub failure: Option<String>,
}

pub(crate) fn verify(rounds: &mut Rounds) -> Result<Verdict> {
    let _catcher = interrupt::Catcher::start();
    let (mut verdict, mut pursuits) = (Verdict::default(), BTreeMap::new());
    let words = tape::words(if rounds.is_live() { 1 << 21 } else { 1 << 23 });
    let mut recording = Recording { words, usual: Some(Order::default()), orders: BTreeMap::new() };
    loop {
        let run = rounds.make(recording.clone(), &[])?;
        let (before, is_first) = (verdict.shaders.len(), verdict.rounds == 0);
        let tapes = tapes::read(&run.check)?;
        if is_first {
            verdict.unmatched = tapes.unmatched;
        }
        let crowded_out = verdict.survey(&run.check, tapes.all, &mut pursuits)?;
        (verdict.failure, verdict.rounds) =
            (verdict.failure.take().or(run.failure.filter(|_| is_first)), verdict.rounds + 1);
        if crowded_out.is_empty()
            || verdict.shaders.len() == before
            || interrupt::caught().is_some()
        {
            let why = || "there was no room to record it".into();
            verdict.unchecked.extend(
                crowded_out.into_iter().map(|it| Unchecked { why: why(), shader: Some(it) }),
            );
            break;
        }
        eprintln!(
            "vkmend: once more, for {} that found no room",
            counted(crowded_out.len() as u64, "shader")
        );
        recording = Recording {
            words,
            usual: None,
            orders: crowded_out.into_iter().map(|it| (it, Order::default())).collect(),
        };
    }
    verdict.unchecked.retain(|it| {
        it.why != NEVER_RAN || it.shader.is_some_and(|it| !verdict.shaders.contains(&it))
    });
    verdict.unchecked.extend(rounds.left_out());

    while interrupt::caught().is_none() {
        let next = pursuits.iter().filter_map(|(&id, it)| Some((id, it.next()?)));
        let (orders, trials): (BTreeMap<_, _>, Vec<_>) =
            next.map(|(id, (order, passes))| ((id, order), (id, passes))).unzip();
        let Some(first) = orders.keys().next() else { break };
        verdict.rounds += 1;
        let others = if orders.len() > 1 {
            format!(", and {} more", orders.len() - 1)
        } else {
            String::new()
        };
        eprintln!("vkmend: round {}: {}{others}", verdict.rounds, pursuits[first].describe());
        let run =
            rounds.make(Recording { words: tape::words(1 << 21), usual: None, orders }, &trials)?;
        let tapes = tapes::read(&run.check)?;
        for (id, _) in trials.iter().filter(|_| interrupt::caught().is_none()) {
            let own = Vec::from_iter(tapes.all.iter().filter(|it| it.note.shader == *id));
            let Some(pursuit) = pursuits.get_mut(id) else { continue };
            if let Some(next) = pursuit.learn(&run.check, &own)? {
                verdict.miscompiles.push(std::mem::replace(pursuit, next));
            }
        }
    }
    for pursuit in pursuits.into_values() {
        match pursuit.is_fluke() {
            true => verdict.leave_out(
                pursuit.note.shader,
                "one replay disagreed, but that did not happen again",
            ),
            false => verdict.miscompiles.push(pursuit),
        }
    }
    Ok(verdict)
}

/// The replay of a run that had one invocation of one shader.
pub(crate) struct Glance {
    pub layout: Layout,
    pub recording: tape::Recording,
    pub wrong: Option<Pursuit>,
    /// The replay has come to the shader's end.
    pub is_whole: bool,
    pub has_stored_undefined: bool,
}

/// Or why there is none.
pub(crate) fn glance(check: &Check) -> Result<Result<Glance, String>> {
    let all = tapes::read(check)?.all;
    let recorded =
        all.iter().find_map(|it| Some((it, it.layout.clone()?, it.recordings.first()?.clone())));
    let Some((taped, layout, recording)) = recorded else {
        let why = all.iter().flat_map(|it| &it.note.unchecked).next();
        return Ok(Err(why.map_or("nothing was recorded".into(), String::clone)));
    };
    let code = check.code(taped.note.code)?;
    let Replay { end, sent_undefined, .. } =
        Machine::new(&code, &layout)?.replay(&recording, STEPS, None);
    let is_whole = matches!(end, End::Finished);
    let wrong =
        if let End::Wrong(it) = end { Some(Pursuit::at_once(code, taped, *it)) } else { None };
    Ok(Ok(Glance { layout, recording, wrong, is_whole, has_stored_undefined: sent_undefined }))
}

const NEVER_RAN: &str = "it did not run";

/// Gives `visit` the index and the replay of each recording. `focus` is as for [`Machine::replay`].
fn replay_each(
    machine: &mut Machine,
    taped: &Taped,
    focus: Option<u32>,
    mut visit: impl FnMut(usize, Replay),
) {
    let mut left = STEPS;
    for (index, recording) in taped.recordings.iter().enumerate() {
        let replay = machine.replay(recording, left / 2, focus);
        left = left.saturating_sub(replay.steps);
        visit(index, replay);
    }
}

impl Verdict {
    fn leave_out(&mut self, shader: ShaderId, why: impl Into<String>) {
        self.unchecked.insert(Unchecked { why: why.into(), shader: Some(shader) });
    }

    /// Replays all that a first round has left. Gives the shaders that may have found no room.
    fn survey(
        &mut self,
        check: &Check,
        tapes: Vec<Taped>,
        pursuits: &mut BTreeMap<ShaderId, Pursuit>,
    ) -> Result<BTreeSet<ShaderId>> {
        let mut crowded_out = BTreeSet::new();
        if check.has_a_gap() {
            self.unchecked.insert(Unchecked {
                why: "some shaders, since the layer could not write to the disk".into(),
                shader: None,
            });
        }
        for taped in tapes {
            let (note, id) = (&taped.note, taped.note.shader);
            note.unchecked.iter().for_each(|why| self.leave_out(id, why));
            let Some(layout) = &taped.layout else { continue };
            if taped.recordings.is_empty() {
                match taped.is_crowded {
                    true => _ = crowded_out.insert(id),
                    false => self.leave_out(id, NEVER_RAN),
                }
                continue;
            }
            let code = check.code(note.code)?;
            let mut machine = match Machine::new(&code, layout) {
                Ok(machine) => machine,
                Err(why) => {
                    self.leave_out(id, why.to_string());
                    continue;
                }
            };
            let mut wrong = Vec::new();
            replay_each(&mut machine, &taped, None, |index, replay| {
                shortfalls(&replay).for_each(|why| self.leave_out(id, why));
                (self.invocations, self.values) =
                    (self.invocations + 1, self.values + replay.agreed);
                if let End::Wrong(mismatch) = replay.end {
                    wrong.push((index, *mismatch));
                }
            });
            self.shaders.insert(id);
            let count = wrong.len() as u64;
            let Some((index, mismatch)) =
                wrong.into_iter().min_by_key(|it| taped.recordings[it.0].invocation)
            else {
                continue;
            };
            match (pursuits.get_mut(&id), tools::first_fault(&code)) {
                (Some(known), _) => known.count += count,
                (_, Ok(Some(_))) => self.leave_out(
                    id,
                    "it is invalid, so the driver may do anything; `vkmend check` says how",
                ),
                _ => {
                    _ = pursuits
                        .insert(id, Pursuit::new(code.clone(), &taped, index, mismatch, count))
                }
            }
        }
        Ok(&crowded_out - &self.shaders)
    }
}

fn shortfalls(replay: &Replay) -> impl Iterator<Item = &'static str> {
    const UNDEFINED: &str = "it relies on something undefined; `vkmend check` names that";
    let end = match replay.end {
        End::Cut | End::TooLong => {
            Some("the end of some invocations, which are long or did not finish")
        }
        End::Doubtful => Some("what follows a branch or an index that hangs on a float's rounding"),
        End::Undefined => Some(UNDEFINED),
        End::Finished | End::Wrong(_) => None,
    };
    let open = (replay.open > 0).then_some(if replay.sent_undefined {
        UNDEFINED
    } else {
        "some floats, for which Vulkan allows too many results"
    });
    end.into_iter().chain(open)
}
