//! Ends a loop that runs past the time limit, by a clock that the host keeps in the table.
//!
//! Each loop is timed from its own start, so of nested loops the one that does not end is blamed.

use rustc_hash::FxHashMap;
use vkmend_spirv::{Builder, Editor, Flow, Id, Op, Pointer, Result, Type, Value};

use super::checker::Checker;
use super::site::Reach;
use super::table::{self, HUNG_LOOPS};
use super::tags;
use crate::cures::cap_loops::cap_each;
use crate::outlet::{Memory, load_afresh, word};

/// The clock is read once in so many turns.
const TURNS_A_LOOK: u32 = 256;
/// A loop that has hung once gets only this many turns, or each pixel would take the whole limit.
const TURNS_ONCE_HUNG: u32 = 4096;

/// Whether the function of `block` has a loop with no way out.
pub(super) fn has_endless(flow: &Flow, block: usize) -> bool {
    let is_endless = |it: usize| {
        flow[it].continue_target.is_some()
            && flow.latch(it).is_some_and(|it| flow[it].reachable)
            && flow[it].merge.is_some_and(|it| !flow[it].reachable)
    };
    flow.function_of(block).blocks.clone().any(is_endless)
}

/// What an invocation's loops share.
#[derive(Clone, Copy)]
struct Watch {
    table: Memory,
    limit: u32,
    /// The clock when it was first read, or 0.
    first: Pointer,
    /// The ticks from then to when it was last read.
    elapsed: Pointer,
    /// The tag of the loop that was ended. From then on, none goes round.
    hung: Pointer,
}

/// `loops` has the label and the site of each. They are guarded in a later step, since the
/// instrumentation before it splits their blocks.
pub(super) fn guard(editor: &mut Editor, c: &mut Checker, loops: Vec<(Id, u32)>) -> Result<()> {
    if loops.is_empty() {
        return Ok(());
    }
    let (first, elapsed) =
        (editor.private_variable(Type::U32)?, editor.private_variable(Type::U32)?);
    let watch = Watch {
        table: c.table,
        limit: c.check.hang_after,
        first,
        elapsed,
        hung: c.ledger.way(editor, Reach::Itself)?,
    };
    let keys: FxHashMap<Id, u32> =
        loops.into_iter().map(|(label, site)| (label, c.ledger.key(site))).collect();
    editor.then(move |editor| {
        let (flow, mut function) = (Flow::of(editor.module)?, None);
        cap_each(editor, &flow, |editor, header| {
            let Some(&key) = keys.get(&flow.label(header)) else { return Ok(None) };
            let goes_on = *function.get_or_insert_with(|| watch.add_function(editor));
            let [turns, start] =
                [(); 2].map(|()| editor.local_variable(flow.function_of(header), Type::U32));
            let (turns, start) = (turns?, start?);
            for entry in flow.entries(header) {
                editor.insert(flow.block(entry).tail, |b| {
                    let (zero, now) = (word(b, 0), b.load(elapsed));
                    b.store(turns, zero.id);
                    b.store(start, now);
                });
            }
            Ok(Some(move |b: &mut Builder| {
                let before = b.load_value(turns, Type::U32);
                let (turn, start, key) = (b.iadd(before, 1), b.load(start), word(b, key));
                b.store(turns, turn.id);
                b.emit(Op::FunctionCall, Type::BOOL, &[goes_on, key.id, turn.id, start])
            }))
        })
    });
    Ok(())
}

impl Watch {
    /// `bool goes_on(key, turn, start)`
    fn add_function(self, editor: &mut Editor) -> Id {
        let (boolean, uint) = (editor.type_id(Type::BOOL), editor.type_id(Type::U32));
        editor.add_function(boolean, &[uint; 3], |b, parameters| {
            let [key, turn, start] =
                [0, 1, 2].map(|it| Value { id: parameters[it], ty: Type::U32 });
            let is_late = |b: &mut Builder| {
                let elapsed = b.load_value(self.elapsed, Type::U32);
                let lasted = b.isub(elapsed, start);
                b.uge(lasted, self.limit.saturating_add(1))
            };
            // An outer loop's turns may be too slow to count on.
            let phase = b.and(turn, TURNS_A_LOOK - 1);
            let (is_due, was_late) = (b.ieq(phase, 0), is_late(b));
            let looks = b.either(is_due, was_late);
            b.if_(looks, |b| {
                let clock = self.table.header(b, table::CLOCK);
                let (now, first) = (load_afresh(b, clock), b.load_value(self.first, Type::U32));
                let is_first = b.ieq(first, 0);
                let first = b.select(is_first, now, first);
                let elapsed = b.isub(now, first);
                b.store(self.first, first.id);
                b.store(self.elapsed, elapsed.id);

                let remainder = b.umod(key, HUNG_LOOPS.len() as u32);
                let index = b.iadd(remainder, HUNG_LOOPS.start as u32);
                let place = self.table.at(b, index);
                let known = load_afresh(b, place);
                let (has_hung, is_long, is_late) =
                    (b.ieq(known, key), b.uge(turn, TURNS_ONCE_HUNG), is_late(b));
                let hangs_again = b.both(has_hung, is_long);
                let (hangs, before) =
                    (b.either(hangs_again, is_late), b.load_value(self.hung, Type::U32));
                let is_first = b.ult(before, tags::HUNG);
                let is_blamed = b.both(hangs, is_first);
                let site = b.and(key, tags::SITE);
                let tag = b.or(site, tags::HUNG);
                let after = b.select(is_blamed, tag, before);
                b.store(self.hung, after.id);
                let index = b.select(is_blamed, index, table::UNREAD as u32);
                let place = self.table.at(b, index);
                b.store(place, key.id);
            });
            let hung = b.load_value(self.hung, Type::U32);
            b.ult(hung, tags::HUNG).id
        })
    }
}
