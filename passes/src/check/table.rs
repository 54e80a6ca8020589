//! The memory that instrumented shaders and the host share: a header, then slots.
//!
//! The first invocation to end with some set of troubles claims a slot, and copies its ledger there.
//! Later ones only count, so a million bad pixels take no more room than one.

use spirv::Decoration;
use vkmend_spirv::{Builder, Editor, Op, Type, Value};

use crate::outlet::{Memory, atomic, store_four, word};

/// The host counts it up, from 1.
pub const CLOCK: usize = 0;
/// How many reports found no free slot. It is the count of one more, after the last.
pub const LOST: usize = FIRST_SLOT + SLOTS * SLOT_WORDS + COUNT;
/// Numbers the workgroups, across dispatches.
pub const TICKETS: usize = 3;
/// For a store that may be needless, since a branch around it takes longer to compile.
pub(super) const UNREAD: usize = 4;
/// The keys of loops that have hung, each at its remainder.
pub(super) const HUNG_LOOPS: std::ops::Range<usize> = 16..16 + 251;

const FIRST_SLOT: usize = 512;
const SLOTS: usize = 2048;
/// A power of two, so that an address takes no wide product.
const SLOT_WORDS: usize = 128;
/// How many slots a ledger tries.
const PROBES: u32 = 2;
/// They start as zeros.
pub const WORDS: usize = LOST + 1;

pub(super) const RACE_ENTRIES: u32 = 1 << 20;
pub const RACE_BYTES: usize = 8 * RACE_ENTRIES as usize;

// The words of a slot.
const KEY: usize = 0;
const COUNT: usize = 1;
/// The variant, three words for the invocation, and the ledger.
const BODY: usize = 4;
pub(super) const LEDGER_WORDS: usize = SLOT_WORDS - BODY - 4;

/// How many of its words are worth keeping.
pub fn used(word: &dyn Fn(usize) -> u32) -> usize {
    let mut counts = (FIRST_SLOT + COUNT..WORDS).step_by(SLOT_WORDS);
    if counts.any(|it| word(it) > 0) { WORDS } else { 0 }
}

/// What some invocations had in common as they ended.
pub struct Slot {
    pub variant: u16,
    pub(super) count: u32,
    /// The first of them, and its ledger.
    pub(super) invocation: [u32; 3],
    pub(super) ledger: [u32; LEDGER_WORDS],
}

/// Those in use, in a copy of the table.
pub fn slots(table: &[u32]) -> impl Iterator<Item = Slot> {
    let slots = table.get(FIRST_SLOT..).unwrap_or_default().as_chunks::<SLOT_WORDS>().0;
    slots.iter().filter(|slot| slot[COUNT] > 0).filter_map(|slot| {
        let (&[variant, ref invocation @ ..], ledger) = slot[BODY..].split_first_chunk::<4>()?;
        let (count, ledger) = (slot[COUNT], *ledger.first_chunk()?);
        Some(Slot { variant: variant as u16, count, invocation: *invocation, ledger })
    })
}

/// The table, as words and as slots.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub(super) words: Memory,
    /// Rows of words, and rows of fours. An address in a row then takes a driver no arithmetic.
    rows: [Memory; 2],
}

impl Table {
    pub(super) fn declare(editor: &mut Editor, address: u64) -> Self {
        let rows = [1, 4].map(|lanes| {
            let (element, uint) = (Type::U32.with_lanes(lanes), editor.type_id(Type::U32));
            let length =
                editor.declare(Op::Constant, &[uint, SLOT_WORDS as u32 / u32::from(lanes)]);
            let element_id = editor.type_id(element);
            let row = editor.declare_new(Op::TypeArray, &[element_id, length]);
            editor.decorate(row, Decoration::ArrayStride, &[4 * u32::from(lanes)]);
            let first = address + 4 * FIRST_SLOT as u64;
            Memory::of_rows(editor, first, (row, 4 * SLOT_WORDS as u32), element)
        });
        Self { words: Memory::declare(editor, address, Type::U32), rows }
    }

    /// Counts an invocation under `signature`. The first one leaves `body` there.
    ///
    /// Every shader gets this code, and a loop in it would double a small one's time to compile.
    pub(super) fn write(self, b: &mut Builder, signature: Value, body: &[Value]) {
        let ([zero, one], key) = ([0, 1].map(|it| word(b, it)), b.umax(signature, 1));
        let ([words, fours], mut claim) = (self.rows, None::<(Value, Value, Value)>);
        for probe in 0..PROBES {
            let scattered = b.imul(key, 0x9e37_79b1_u32.wrapping_pow(probe + 1));
            let other = b.shr(scattered, 32 - SLOTS.ilog2());
            let slot = claim.map_or(other, |(slot, _, serves)| b.select(serves, slot, other));
            let place = words.in_row(b, slot, KEY);
            let owner = atomic(b, Op::AtomicCompareExchange, place, Type::U32, &[key, zero]);
            let (is_free, is_ours) = (b.ieq(owner, 0), b.ieq(owner, key));
            let is_first = claim.map_or(is_free, |(_, was_first, _)| b.either(was_first, is_free));
            claim = Some((slot, is_first, b.either(is_free, is_ours)));
        }
        let Some((slot, is_first, serves)) = claim else { return };
        b.if_(is_first, |b| {
            for (index, words) in (BODY / 4..).zip(body.chunks(4)) {
                let place = fours.in_row(b, slot, index);
                store_four(b, place, words);
            }
        });
        let slot = b.select(serves, slot, SLOTS as u32);
        let count = words.in_row(b, slot, COUNT);
        atomic(b, Op::AtomicIAdd, count, Type::U32, &[one]);
    }
}
