//! Finds two invocations of a workgroup that touch one scalar between two barriers, where one writes.
//!
//! Each access leaves a mark in a table that all workgroups share, and looks at the marks of those
//! that it conflicts with. A mark names its workgroup, the barriers that have passed, the address and
//! the invocation, so one that is stale or another's can hide a race, but never feign one.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Capability, MemorySemantics, Scope, StorageClass};
use vkmend_spirv::{Builder, Editor, Id, Instruction, Module, Op, Pointer, Result, Type, Value};

use super::checker::{Checker, barrier_scope};
use super::places::Place;
use super::site::Fault;
use super::table::{self, RACE_ENTRIES};
use super::workgroup::{self, Workgroup};
use crate::invocation::{input, widened, words_of};
use crate::leaves::leaves;
use crate::outlet::{Memory, atomic, word};

const U64: Type = Type::unsigned(64);
/// The bits of a mark that name the invocation. All set: several have read.
const WHO: u32 = 0x7ff;
/// Those that hold a hash of what was written. Two writes of one value give one result in any order.
const WHAT: u32 = 0xfe00_0000;
const GOLDEN: u32 = 0x9e37_79b1;
/// Each scalar has four entries.
const ADDRESS_BITS: u32 = RACE_ENTRIES.ilog2() - 2;

/// Also its entry's number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Touch {
    Read,
    Write,
    Atomic,
}

impl Touch {
    /// With the pointer.
    pub(super) fn of(instruction: Instruction) -> Option<(Self, Id)> {
        use Op::*;
        let is_atomic = |op: Op| {
            (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32))
                || matches!(op, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT)
        };
        match (instruction.op()?, instruction.operands()) {
            (Load, &[_, _, pointer, ..]) => Some((Self::Read, pointer)),
            (Store, &[pointer, ..]) => Some((Self::Write, pointer)),
            (AtomicStore, &[pointer, ..]) => Some((Self::Atomic, pointer)),
            (op, &[_, _, pointer, ..]) if is_atomic(op) => Some((Self::Atomic, pointer)),
            _ => None,
        }
    }
}

/// How the entry point uses one variable, or all that it reaches by address.
#[derive(Default)]
struct Use {
    touches: FxHashSet<Touch>,
    pointees: FxHashSet<Id>,
}

pub(super) struct Races {
    marks: Memory,
    uses: FxHashMap<Id, Use>,
    ticket: Pointer,
    /// Stands for the workgroup and the barriers that it has passed.
    epoch: Pointer,
    by_subgroup: bool,
    /// The invocation, and where its workgroup's entries start.
    own: Option<[Value; 2]>,
}

fn variable_of(class: StorageClass, root: Id) -> Option<Id> {
    use StorageClass::*;
    match class {
        PhysicalStorageBuffer => Some(0),
        Workgroup | StorageBuffer | Uniform | TaskPayloadWorkgroupEXT => Some(root),
        _ => None,
    }
}

impl Races {
    /// `None` if there can be none, or none can be found.
    pub(super) fn new(
        editor: &mut Editor,
        c: &mut Checker,
        workgroup: &mut Workgroup,
    ) -> Result<Option<Self>> {
        let (module, mut uses) = (editor.module, FxHashMap::<Id, Use>::default());
        for (touch, pointer) in c.code()?.filter_map(Touch::of) {
            let (root, class) = (module.base(pointer)?, module.storage_class(pointer)?);
            if let Some(variable) = class.and_then(|class| variable_of(class, root)) {
                let it = uses.entry(variable).or_default();
                it.touches.insert(touch);
                it.pointees.extend(module.pointee(pointer)?);
            }
        }
        uses.retain(|_, it| it.touches.contains(&Touch::Write) || it.touches.len() > 1);
        if uses.is_empty() || !c.wants(Fault::Race) || !workgroup::exists(c) {
            return Ok(None);
        }
        let uint = editor.type_id(Type::U32);
        let zero = editor.declare(Op::Constant, &[uint, 0]);
        let found = match c.check.races {
            _ if orders_by_atomics(module, c)? => Err("it orders its accesses by atomics"),
            None => Err("the device has no 64-bit atomics"),
            Some(address) => workgroup
                .take(editor, c, uint, 4, None, zero)
                .map(|it| (address, it))
                .ok_or("there is no room in workgroup memory"),
        };
        let Ok((address, ticket)) = found.inspect_err(|why| c.leave_out(&[Fault::Race], why))
        else {
            return Ok(None);
        };
        let by_subgroup = c
            .code()?
            .any(|it| barrier_scope(module, it).is_ok_and(|it| it == Some(Scope::Subgroup)));
        if by_subgroup {
            c.leave_out(&[Fault::Race], "within one subgroup, since it has subgroup barriers");
            editor.require(Capability::GroupNonUniform);
        }
        [Capability::Int64, Capability::Int64Atomics].into_iter().for_each(|it| editor.require(it));
        let (marks, epoch) =
            (Memory::declare(editor, address, U64), editor.private_variable(Type::U32)?);
        Ok(Some(Self { marks, uses, ticket, epoch, by_subgroup, own: None }))
    }

    /// For one invocation, ahead of a barrier.
    pub(super) fn draw_ticket(&self, b: &mut Builder, table: Memory) {
        let (tickets, one) = (table.header(b, table::TICKETS), word(b, 1));
        let ticket = atomic(b, Op::AtomicIAdd, tickets, Type::U32, &[one]);
        let ticket = b.iadd(ticket, 1);
        b.store(self.ticket, ticket.id);
    }

    /// For all, after that barrier.
    pub(super) fn start(
        &mut self,
        b: &mut Builder,
        c: &Checker,
        workgroup: &mut Workgroup,
    ) -> Result<()> {
        let ticket = b.load_value(self.ticket, Type::U32);
        let epoch = b.imul(ticket, GOLDEN);
        b.store(self.epoch, epoch.id);
        let who = match self.by_subgroup {
            true => input(b.editor, c.entry, BuiltIn::SubgroupId, Type::U32)
                .map(|(variable, ty)| b.load_value(variable, ty))?,
            false => workgroup.rank(b, c)?,
        };
        let who = b.as_unsigned(who);
        self.own = Some([b.umin(who, WHO - 1), b.shr(epoch, 32 - ADDRESS_BITS)]);
        Ok(())
    }

    pub(super) fn pass_barrier(&self, b: &mut Builder) {
        let epoch = b.load_value(self.epoch, Type::U32);
        let next = b.iadd(epoch, 1);
        b.store(self.epoch, next.id);
    }

    pub(super) fn touch(
        &self,
        b: &mut Builder,
        c: &mut Checker,
        touch: Touch,
        (pointer, written): (Id, Option<Id>),
        place: &Place,
    ) -> Result<()> {
        let module = b.editor.module;
        let it = variable_of(place.class, place.root).and_then(|variable| self.uses.get(&variable));
        let (Some(it), Some([who, start])) = (it, self.own) else { return Ok(()) };
        let step = |b: &mut Builder, address: Value, index: Value| {
            let (spread, index) = (b.imul(address, GOLDEN), b.uconvert(index, Type::U32));
            b.iadd(spread, index)
        };
        let mut addresses = Vec::new();
        if place.class == StorageClass::PhysicalStorageBuffer {
            let address = b.emit(Op::ConvertPtrToU, U64, &[pointer]);
            let [low, high] = b.split_words(address);
            addresses.push(step(b, high, low));
        } else {
            // Far from every other variable's, whatever the indices.
            let root = word(
                b,
                place.root.wrapping_mul(0x85eb_ca6b).rotate_left(15).wrapping_mul(0xc2b2_ae35),
            );
            let whole = place.path.iter().fold(root, |address, &index| step(b, address, index));
            // Where all accesses are alike, the first scalar speaks for the rest.
            match module
                .pointee(pointer)?
                .filter(|_| it.pointees.len() > 1)
                .map(|ty| leaves(module, ty))
                .transpose()?
            {
                None => addresses.push(whole),
                Some(None) => {
                    c.leave_out(&[Fault::Race], "a value of over 64 vectors is used whole")
                }
                Some(Some(leaves)) => {
                    for (leaf, lane) in leaves
                        .iter()
                        .flat_map(|leaf| (0..leaf.ty.lanes).map(move |lane| (leaf, lane)))
                    {
                        let path = leaf
                            .path
                            .iter()
                            .copied()
                            .chain((leaf.ty.lanes > 1).then_some(lane.into()));
                        addresses.push(path.fold(whole, |address, index| {
                            let index = word(b, index);
                            step(b, address, index)
                        }));
                    }
                }
            }
        }

        let what = written.map(|value| fingerprint(b, value, who)).transpose()?;
        let (mut races, mut rival) = (b.constant(Type::BOOL, 0), who);
        let (epoch, mut overwrites) = (b.load_value(self.epoch, Type::U32), races);
        for address in addresses {
            let (moved, high) = (b.iadd(address, start), b.shr(address, ADDRESS_BITS));
            let (scalar, name) =
                (b.and(moved, (1 << ADDRESS_BITS) - 1), b.shl(high, WHO.count_ones()));
            let (first, signed) = (b.shl(scalar, 2), b.or(name, who));
            let signed = what.map_or(signed, |what| b.or(signed, what));
            let entry = |b: &mut Builder, touch: Touch| {
                let index = b.or(first, touch as u32);
                self.marks.at(b, index)
            };
            // Whether a mark is another invocation's, of this scalar and this epoch; and whose.
            let other = |b: &mut Builder, mark: Value| {
                let [low, high] = b.split_words(mark);
                let (whose, its_name) = (b.and(low, WHO), b.and(low, !(WHO | WHAT)));
                let (is_now, is_here, is_other) =
                    (b.ieq(high, epoch), b.ieq(its_name, name), b.ine(whose, who));
                let is_same = b.both(is_now, is_here);
                (b.both(is_same, is_other), whose)
            };
            let (own, mark) = (entry(b, touch), b.join_words([signed, epoch], U64));
            let before = atomic(b, Op::AtomicExchange, own, U64, &[mark]);
            if let Some(what) = what {
                let ((is_others, whose), [low, _]) = (other(b, before), b.split_words(before));
                let earlier = b.and(low, WHAT);
                let differs = b.ine(earlier, what);
                let conflicts = b.both(is_others, differs);
                overwrites = b.either(overwrites, conflicts);
                (races, rival) = (b.either(races, conflicts), b.select(conflicts, whose, rival));
            } else {
                // Or a reader that goes on to write would find only its own mark.
                let (is_shared, _) = other(b, before);
                b.if_(is_shared, |b| {
                    let several = b.or(name, WHO);
                    let mark = b.join_words([several, epoch], U64);
                    atomic(b, Op::AtomicExchange, own, U64, &[mark]);
                });
            }
            let mut rivals = Vec::new();
            for kind in [Touch::Read, Touch::Write, Touch::Atomic]
                .into_iter()
                .filter(|kind| *kind != touch && it.touches.contains(kind))
            {
                let entry = entry(b, kind);
                rivals.push(atomic(b, Op::AtomicLoad, entry, U64, &[]));
            }
            for mark in rivals {
                let (conflicts, whose) = other(b, mark);
                (races, rival) = (b.either(races, conflicts), b.select(conflicts, whose, rival));
            }
        }
        if let Some(overrun) = place.overrun {
            let is_inside = b.not(overrun.happens);
            races = b.both(races, is_inside);
        }
        let is_several = b.ieq(rival, WHO);
        let rival = b.except(rival, is_several, u32::MAX);
        let site = c.sites.here(Fault::Race, place.source(), &[Type::I32; 3]);
        c.ledger.fault(b, site, races, &[who, rival, overwrites])
    }
}

/// The [`WHAT`] of a value. For one that cannot be taken apart, it is the invocation's own.
fn fingerprint(b: &mut Builder, value: Id, who: Value) -> Result<Value> {
    let leaves = leaves(b.editor.module, b.editor.module.type_id_of(value)?)?.unwrap_or_default();
    let mut hash = if leaves.is_empty() { b.imul(who, GOLDEN) } else { word(b, 0) };
    for leaf in leaves {
        let part = leaf.value(b, value);
        let part = widened(b, part);
        for lane in 0..part.ty.lanes {
            let scalar = b.lane(part, lane);
            for word in words_of(b, scalar) {
                // The bits of a small float are all near the top, and a product moves them only up.
                let high = b.shr(word, 15);
                let folded = b.xor(word, high);
                let sum = b.iadd(hash, folded);
                hash = b.imul(sum, GOLDEN);
            }
        }
    }
    Ok(b.and(hash, WHAT))
}

/// Whether it may hand data over by a flag or a lock: an atomic that orders, or one beside a fence
/// that no barrier follows.
fn orders_by_atomics(module: &Module, c: &Checker) -> Result<bool> {
    let orders = MemorySemantics::ACQUIRE
        | MemorySemantics::RELEASE
        | MemorySemantics::ACQUIRE_RELEASE
        | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    let (mut has_atomics, mut has_lone_fence, mut follows_fence) = (false, false, false);
    for instruction in c.code()?.filter(|it| !it.is(Op::Line)) {
        if let Some((Touch::Atomic, _)) = Touch::of(instruction) {
            has_atomics = true;
            let semantics =
                instruction.operands().get(if instruction.is(Op::AtomicStore) { 2 } else { 4 });
            if module
                .literal(semantics.copied().unwrap_or_default())?
                .is_none_or(|it| it as u32 & orders.bits() != 0)
            {
                return Ok(true);
            }
        }
        let is_fence = instruction.is(Op::MemoryBarrier);
        has_lone_fence |= follows_fence && !is_fence && !instruction.is(Op::ControlBarrier);
        follows_fence = is_fence;
    }
    Ok(has_atomics && has_lone_fence)
}
