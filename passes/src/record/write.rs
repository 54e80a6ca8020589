//! The code that chooses invocations, and writes their segments.
//!
//! The driver is under suspicion, so this keeps to the commonest instructions.

use super::layout::{Layout, Segment};
use super::{Order, Purpose, Recorder, tape};
use crate::invocation::{Identity, raw_words};
use crate::leaves::leaves;
use crate::outlet::{Memory, allow_addresses, atomic, load_afresh, store_four, word};
use crate::prelude::*;

/// The fours that an invocation may write: any of a sample, one of its first few, and one that is wanted.
const FOURS: [u32; 3] = [1 << 10, 1 << 14, 1 << 18];
/// After a shader's first invocations, only one in so many draws a lot.
const SPARSENESS: u32 = 64;

struct Writer {
    words: Memory,
    fours: Memory,
    /// The four from which on there is no room.
    end: u32,
    /// How many more fours this invocation may write. For most, none.
    left: Pointer,
    /// Its ticket, in the high half.
    ticket: Pointer,
    counters: Vec<Option<Pointer>>,
}

pub(super) fn all(
    editor: &mut Editor,
    entry: Entry,
    layout: &Layout,
    order: &Order,
    recorder: Recorder,
) -> Result<()> {
    let (module, identity) = (editor.module, Identity::declare(editor, entry)?);
    allow_addresses(editor)?;
    let log = recorder.address + 4 * tape::FIRST as u64;
    let mut writer = Writer {
        words: Memory::declare(editor, recorder.address, Type::U32),
        fours: Memory::declare(editor, log, Type::U32.with_lanes(4)),
        end: (recorder.words.saturating_sub(tape::FIRST) / 4).saturating_sub(tape::SPARE) as u32,
        left: editor.private_variable(Type::U32)?,
        ticket: editor.private_variable(Type::U32)?,
        counters: vec![None; layout.counters],
    };
    for (counter, _) in layout.segments.iter().filter_map(|it| it.counter) {
        if writer.counters[counter].is_none() {
            writer.counters[counter] = Some(editor.private_variable(Type::U32)?);
        }
    }
    let (bodies, words) = (module.bodies()?, layout.segments.iter().map(|it| it.words).sum());
    editor.insert(bodies.functions[bodies.function(entry.function)?].first_statement, |b| {
        let place = identity.load(b);
        writer.choose(b, order, (recorder.variant, place), density(words));
    });
    for (number, segment) in (1..).zip(&layout.segments) {
        editor.insert(module.functions_offset() + segment.run.end, |b| {
            writer.segment(b, number, segment)
        })?;
        editor.check_size()?;
    }
    Ok(())
}

/// The first so many lots win, and half as many in each doubling after them.
fn density(words: usize) -> u32 {
    ((1 << 14) / words.max(1) as u32).clamp(4, 128).next_power_of_two()
}

impl Writer {
    fn count(&self, b: &mut Builder, index: Value) -> Value {
        let (place, one) = (self.words.at(b, index), word(b, 1));
        atomic(b, Op::AtomicIAdd, place, Type::U32, &[one])
    }

    fn choose(
        &self,
        b: &mut Builder,
        order: &Order,
        (variant, place): (u16, [Value; 3]),
        density: u32,
    ) {
        let mut is_wanted = b.constant(Type::BOOL, order.at.is_some().into());
        for (own, wanted) in place.into_iter().zip(order.at.into_iter().flatten()) {
            let is_equal = b.ieq(own, wanted);
            is_wanted = b.both(is_wanted, is_equal);
        }
        if let Purpose::Trace { nth } = order.purpose {
            return b.if_(is_wanted, |b| {
                let (visits, most) = (word(b, tape::VISITS as u32), word(b, FOURS[2]));
                let visit = self.count(b, visits);
                let is_chosen = b.ieq(visit, nth);
                b.if_(is_chosen, |b| self.open(b, variant, place, most));
            });
        }
        let counter = word(b, tape::COUNTERS as u32 + 2 * u32::from(variant));
        let drawn = self.words.at(b, counter);
        let drawn = load_afresh(b, drawn);
        let scattered = place.into_iter().zip([0x9e37_79b1_u32, 0x85eb_ca77, 0xc2b2_ae3d]);
        let hash = scattered.fold(word(b, 0), |sum, (own, factor)| {
            let product = b.imul(own, factor);
            b.iadd(sum, product)
        });
        let (is_early, is_rare) = (b.ult(drawn, 4 * density), b.ult(hash, u32::MAX / SPARSENESS));
        let draws = b.either(is_early, is_rare);
        let draws = b.either(draws, is_wanted);
        b.if_(draws, |b| {
            let second = b.iadd(counter, 1);
            let counter = b.select(is_wanted, second, counter);
            let before = self.count(b, counter);
            let lot = b.iadd(before, 1);
            let negated = b.imul(lot, -1);
            let lowest = b.and(lot, negated);
            let (reach, is_first) = (b.imul(lowest, density), b.ult(before, 4));
            let wins = b.ult(lot, reach);
            b.if_(wins, |b| {
                let [usual, long, longest] = FOURS.map(|it| word(b, it));
                let most = b.select(is_wanted, longest, long);
                let most = b.select(is_first, most, usual);
                self.open(b, variant, place, most);
            });
        });
    }

    fn open(&self, b: &mut Builder, variant: u16, [x, y, z]: [Value; 3], most: Value) {
        let tickets = word(b, tape::TICKETS as u32);
        let before = self.count(b, tickets);
        let has_one = b.ult(before, 0xffff);
        b.if_(has_one, |b| {
            let number = b.iadd(before, 1);
            let (ticket, variant) = (b.imul(number, 1 << 16), word(b, variant.into()));
            b.store(self.ticket, ticket.id);
            b.store(self.left, most.id);
            self.append(b, &[ticket, variant, x, y, z]);
        });
    }

    fn append(&self, b: &mut Builder, words: &[Value]) {
        let (cursor, fours) =
            (self.words.header(b, tape::CURSOR), word(b, words.len().div_ceil(4) as u32));
        let claimed = atomic(b, Op::AtomicIAdd, cursor, Type::U32, &[fours]);
        let fits = b.ult(claimed, self.end);
        let first = b.select(fits, claimed, self.end);
        for (index, words) in (0_u32..).zip(words.chunks(4)) {
            let index = b.iadd(first, index);
            let place = self.fours.at(b, index);
            store_four(b, place, words);
        }
    }

    fn segment(&self, b: &mut Builder, number: u32, segment: &Segment) -> Result<()> {
        let (module, left) = (b.editor.module, b.load_value(self.left, Type::U32));
        let zero = word(b, 0);
        let mut writes = b.slt(zero, left);
        if let Some((Some(counter), counts)) = segment.counter.map(|it| (self.counters[it.0], it.1))
        {
            let before = b.load_value(counter, Type::U32);
            let turns = b.iadd(before, u32::from(counts));
            b.store(counter, turns.id);
            let is_early = b.ult(turns, Layout::TURNS + 1);
            writes = b.both(writes, is_early);
        }
        b.if_(writes, |b| {
            let ticket = b.load_value(self.ticket, Type::U32);
            let mut words = vec![b.iadd(ticket, number)];
            for item in &segment.items {
                for leaf in leaves(module, module.type_id_of(item.id)?)?.unwrap_or_default() {
                    let value = leaf.value(b, item.id);
                    words.extend(raw_words(b, value));
                }
            }
            let left = b.iadd(left, -(words.len().div_ceil(4) as i32));
            b.store(self.left, left.id);
            self.append(b, &words);
            Ok(())
        })
    }
}
