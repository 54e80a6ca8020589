//! Finds a barrier that not every invocation of the workgroup reaches.
//!
//! Nothing waits, since a driver may never return from such a barrier. Each invocation counts the
//! doubtful barriers that it meets, and signs a ring with that count and the site. Two that sign one
//! count at different sites disagree, and so does one that signs a count past another's last.
//!
//! The report is written at once: the process may not live to the invocation's end.

use spirv::{MemorySemantics, Scope};
use vkmend_spirv::{Builder, Editor, Id, Op, Result, Type, Value};

use super::checker::{Checker, barrier_scope};
use super::site::{Fault, Source};
use super::tags;
use super::workgroup::{self, Workgroup};
use crate::outlet::{atomic, word};

const RING: u32 = 4;
/// The complement of the least count with which an invocation has ended.
const ENDED: u32 = RING;
/// Whether a barrier has been blamed. After that the counts mean nothing.
const BLAMED: u32 = RING + 1;
const WORDS: u32 = RING + 2;
/// A signature has 16 bits for the count. Later barriers go unchecked.
const LAST_COUNT: u32 = 0xffff;

pub(super) struct Barriers {
    arrive: Id,
    leave: Id,
}

impl Barriers {
    /// `None` if every barrier is in provably uniform control flow.
    pub(super) fn new(
        editor: &mut Editor,
        c: &mut Checker,
        workgroup: &mut Workgroup,
    ) -> Result<Option<Self>> {
        let (module, bodies) = (editor.module, c.flow.bodies);
        let is_doubtful =
            |offset| bodies.block_at(offset).is_some_and(|it| c.uniformity.control_varies(it));
        let mut barriers = c
            .code()?
            .filter(|&it| barrier_scope(module, it).is_ok_and(|it| it == Some(Scope::Workgroup)));
        if !c.wants(Fault::Barrier) || !barriers.any(|it| is_doubtful(it.offset)) {
            return Ok(None);
        }
        let uint = editor.type_id(Type::U32);
        let [length, zero] = [WORDS, 0].map(|it| editor.declare(Op::Constant, &[uint, it]));
        let array = editor.declare_new(Op::TypeArray, &[uint, length]);
        let Some(shared) =
            workgroup.take(editor, c, array, 4 * u64::from(WORDS), Some((WORDS, uint)), zero)
        else {
            let why = if workgroup::exists(c) {
                "there is no room in workgroup memory"
            } else {
                "the stage has no workgroup memory"
            };
            c.leave_out(&[Fault::Barrier], why);
            return Ok(None);
        };
        let count = editor.private_variable(Type::U32)?;
        let at = |b: &mut Builder, op, index: Value, operands: &[Value]| {
            let place = b.part(shared, index, uint);
            atomic(b, op, place, Type::U32, operands)
        };
        let blame = |b: &mut Builder, is_stray: Value, site: Value| {
            b.if_(is_stray, |b| {
                let (blamed, one) = (word(b, BLAMED), word(b, 1));
                let before = at(b, Op::AtomicExchange, blamed, &[one]);
                let is_first = b.ieq(before, 0);
                b.if_(is_first, |b| c.ledger.report_now(b, site));
            });
        };
        let next = |b: &mut Builder| {
            let before = b.load_value(count, Type::U32);
            let next = b.iadd(before, 1);
            (before, next, b.and(next, RING - 1))
        };

        let arrive = editor.add_function(uint, &[uint], |b, parameters| {
            let site = Value { id: parameters[0], ty: Type::U32 };
            let (_, turn, ring) = next(b);
            b.store(count, turn.id);
            let is_counted = b.ult(turn, LAST_COUNT);
            b.if_(is_counted, |b| {
                let shifted = b.shl(turn, 16);
                let signature = b.or(shifted, site);
                let other = at(b, Op::AtomicUMax, ring, &[signature]);
                // Of one that signs and one that ends, at least one then sees the other.
                b.memory_barrier(Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY);
                let ended = word(b, ENDED);
                let ended = at(b, Op::AtomicLoad, ended, &[]);
                let least = b.xor(ended, u32::MAX);
                let (is_late, is_current, differs) =
                    (b.ult(least, turn), b.uge(other, shifted), b.ine(other, signature));
                let disagrees = b.both(is_current, differs);
                // The earlier of the two in the code is the one that some have passed by.
                let others = b.and(other, tags::SITE);
                let earlier = b.umin(others, site);
                let (is_stray, site) =
                    (b.either(is_late, disagrees), b.select(disagrees, earlier, site));
                blame(b, is_stray, site);
            });
            zero
        });
        let leave = editor.add_function(uint, &[], |b, _| {
            let (last, turn, ring) = next(b);
            let (ended, complement) = (word(b, ENDED), b.xor(last, u32::MAX));
            at(b, Op::AtomicUMax, ended, &[complement]);
            b.memory_barrier(Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY);
            let other = at(b, Op::AtomicLoad, ring, &[]);
            let (its_turn, site) = (b.shr(other, 16), b.and(other, tags::SITE));
            let is_stray = b.uge(its_turn, turn);
            blame(b, is_stray, site);
            zero
        });
        Ok(Some(Self { arrive, leave }))
    }

    pub(super) fn arrive(&self, b: &mut Builder, c: &mut Checker, block: usize) {
        if c.uniformity.control_varies(block) {
            let site = c.sites.here(Fault::Barrier, Source::Computed, &[]);
            let site = word(b, site);
            b.emit(Op::FunctionCall, Type::U32, &[self.arrive, site.id]);
        }
    }

    pub(super) fn leave(&self, b: &mut Builder) {
        b.emit(Op::FunctionCall, Type::U32, &[self.leave]);
    }
}
