//! The memory that instrumented shaders and the host share: a header, then slots.
//!
//! A site claims a slot once and then counts in it, so a million bad pixels take no more room than one.

use spirv::{Capability, Decoration, MemoryAccess, Scope, StorageClass};
use vkmend_spirv::{Builder, Editor, Id, Op, Pointer, Result, Type, Value};

use super::site::Reach;
use super::tags;

/// The host counts it up, from 1.
pub const CLOCK: usize = 0;
/// Not 0 once there is a report.
pub const REPORTS: usize = 1;
/// How many reports found no free slot.
pub const LOST: usize = 2;
/// Numbers the workgroups, across dispatches.
pub const TICKETS: usize = 3;
/// The keys of loops that have hung, each at its remainder.
pub(super) const HUNG_LOOPS: std::ops::Range<usize> = 16..16 + 251;

const FIRST_SLOT: usize = 512;
const SLOTS: usize = 4096;
const SLOT_WORDS: usize = 16;
/// How many slots a report tries.
const PROBES: u32 = 8;
/// They start as zeros.
pub const WORDS: usize = FIRST_SLOT + SLOTS * SLOT_WORDS;

pub(super) const RACE_ENTRIES: u32 = 1 << 20;
pub const RACE_BYTES: usize = 8 * RACE_ENTRIES as usize;

// The words of a slot.
const KEY: u32 = 0;
const COUNT: u32 = 1;
/// How good the example is: 1, and 1 more if it escaped, and 2 more if it has operands.
const RANK: u32 = 2;
/// The tag's class, and the reach in the low half.
const ESCAPE: u32 = 3;
const INVOCATION: u32 = 4;
const OPERANDS: u32 = 7;
pub(super) const OPERAND_WORDS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub variant: u16,
    /// An index of [`Checked::sites`](super::Checked::sites).
    pub site: usize,
    /// Of invocations.
    pub count: u32,
    pub reach: Reach,
    /// Of a NaN's site: what escaped was an infinity.
    pub is_infinity: bool,
    pub invocation: [u32; 3],
    /// For [`Site::decode`](super::Site::decode). `None` if later trouble in each invocation displaced them.
    pub operands: Option<[u32; OPERAND_WORDS]>,
}

/// The findings in a copy of the table.
pub fn reports(table: &[u32]) -> impl Iterator<Item = Report> {
    let slots = table.get(FIRST_SLOT..).unwrap_or_default().as_chunks::<SLOT_WORDS>().0;
    slots.iter().filter(|slot| slot[COUNT as usize] > 0).filter_map(|slot| {
        let (key, escape) = (slot[KEY as usize], slot[ESCAPE as usize]);
        Some(Report {
            variant: (key >> 16) as u16,
            site: ((key & tags::SITE) as usize).checked_sub(1)?,
            count: slot[COUNT as usize],
            reach: Reach::from_number(escape & tags::SITE),
            is_infinity: escape & (tags::NAN | tags::DOUBTFUL) == tags::INFINITE,
            invocation: *slot[INVOCATION as usize..].first_chunk()?,
            operands: slot[OPERANDS as usize..]
                .first_chunk()
                .copied()
                .filter(|_| slot[RANK as usize] > 2),
        })
    })
}

impl Reach {
    const PLAIN: [Self; 6] =
        [Self::Others, Self::Itself, Self::Branch, Self::Address, Self::Store, Self::Output(None)];

    pub(super) fn number(self) -> u32 {
        match self {
            Self::Output(Some(location)) => 0x100 + u32::from(location),
            plain => Self::PLAIN.iter().take_while(|&&it| it != plain).count() as u32,
        }
    }

    fn from_number(number: u32) -> Self {
        Self::PLAIN.get(number as usize).copied().unwrap_or(Self::Output(Some(number as u8)))
    }
}

/// An array of integers at a device address. It holds only ids, which later steps may use too.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    address: u64,
    block_pointer: Id,
    element: Type,
}

impl Memory {
    pub(super) fn declare(editor: &mut Editor, address: u64, element: Type) -> Self {
        let element_id = editor.type_id(element);
        let array = editor.declare_new(Op::TypeRuntimeArray, &[element_id]);
        let block = editor.declare_new(Op::TypeStruct, &[array]);
        editor.decorate(array, Decoration::ArrayStride, &[element.bits / 8]);
        editor.decorate(block, Decoration::Block, &[]);
        editor.decorate_at((block, Some(0)), Decoration::Offset, &[0]);
        let block_pointer =
            editor.declare(Op::TypePointer, &[StorageClass::PhysicalStorageBuffer as u32, block]);
        Self { address, block_pointer, element }
    }

    pub(super) fn at(self, b: &mut Builder, index: Value) -> Pointer {
        let address = b.constant_lanes(
            Type::U32.with_lanes(2),
            [self.address & 0xffff_ffff, self.address >> 32, 0, 0],
        );
        let (block, first) =
            (b.emit_id(Op::Bitcast, self.block_pointer, &[address.id]), word(b, 0));
        let (class, pointee) =
            (StorageClass::PhysicalStorageBuffer, b.editor.type_id(self.element));
        let ty = b.editor.declare(Op::TypePointer, &[class as u32, pointee]);
        Pointer {
            id: b.emit_id(Op::AccessChain, ty, &[block, first.id, index.id]),
            class,
            pointee,
            untyped: None,
        }
    }

    pub(super) fn header(self, b: &mut Builder, index: usize) -> Pointer {
        let index = word(b, index as u32);
        self.at(b, index)
    }
}

pub(super) fn word(b: &mut Builder, number: u32) -> Value {
    b.constant(Type::U32, number.into())
}

/// The widest scope that needs no further feature, or the workgroup for its own memory.
fn scope(b: &mut Builder, pointer: Pointer) -> Id {
    let scope = match pointer.class {
        StorageClass::Workgroup => Scope::Workgroup,
        _ if b.editor.module.has_vulkan_memory_model() => Scope::QueueFamily,
        _ => Scope::Device,
    };
    word(b, scope as u32).id
}

/// A relaxed atomic operation on an integer of type `ty`.
pub(super) fn atomic(
    b: &mut Builder,
    op: Op,
    pointer: Pointer,
    ty: Type,
    operands: &[Value],
) -> Value {
    let (scope, relaxed) = (scope(b, pointer), word(b, 0).id);
    let mut arguments = vec![pointer.id, scope, relaxed];
    arguments.extend((op == Op::AtomicCompareExchange).then_some(relaxed));
    arguments.extend(operands.iter().map(|it| it.id));
    b.emit(op, ty, &arguments)
}

/// Not an atomic load, whose result is undefined in a helper invocation.
pub(super) fn load_afresh(b: &mut Builder, pointer: Pointer) -> Value {
    let mut access = MemoryAccess::VOLATILE | MemoryAccess::ALIGNED;
    let mut after = vec![4];
    if b.editor.module.has_vulkan_memory_model() {
        access |= MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::MAKE_POINTER_VISIBLE;
        after.push(scope(b, pointer));
    }
    b.emit(Op::Load, Type::U32, &[&[pointer.id, access.bits()], &after[..]].concat())
}

/// Lets the module use device addresses.
pub(super) fn allow_addresses(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    editor.require(Capability::PhysicalStorageBufferAddresses);
    if module.minor_version() < 5 {
        editor.require_extension("SPV_KHR_physical_storage_buffer");
    }
    for model in module.preamble().filter(|it| it.is(Op::MemoryModel)) {
        let [_, memory] = model.take()?;
        let addressing = spirv::AddressingModel::PhysicalStorageBuffer64 as u32;
        editor.substitute(model, |b| b.like(model, &[addressing, memory]));
    }
    Ok(())
}

/// What one invocation has to say of one site.
pub(super) struct Entry {
    pub(super) key: Value,
    pub(super) tag: Value,
    pub(super) reach: Value,
    pub(super) invocation: Vec<Value>,
    pub(super) has_operands: Value,
    pub(super) operands: Vec<Value>,
}

/// `slot` is a variable of the function.
pub(super) fn write(b: &mut Builder, table: Memory, slot: Pointer, entry: &Entry) {
    let [zero, one, probes] = [0, 1, PROBES].map(|it| word(b, it));
    let u32 = Type::U32;
    let scattered = b.imul(entry.key, 0x9e37_79b1_u32);
    let home = b.shr(scattered, 32 - SLOTS.ilog2());
    b.store(slot, zero.id);
    b.loop_([zero, probes, one], spirv::LoopControl::DONT_UNROLL, |b, probe| {
        let found = b.load_value(slot, u32);
        let is_searching = b.ieq(found, 0);
        b.if_(is_searching, |b| {
            let next = b.iadd(home, probe);
            let wrapped = b.and(next, SLOTS as u32 - 1);
            let offset = b.imul(wrapped, SLOT_WORDS as u32);
            let start = b.iadd(offset, FIRST_SLOT as u32 + KEY);
            let key = table.at(b, start);
            let owner = atomic(b, Op::AtomicCompareExchange, key, u32, &[entry.key, zero]);
            let (is_free, is_ours) = (b.ieq(owner, 0), b.ieq(owner, entry.key));
            let serves = b.either(is_free, is_ours);
            let found = b.select(serves, start, 0);
            b.store(slot, found.id);
        });
    });

    let start = b.load_value(slot, u32);
    let field = |b: &mut Builder, field: u32| {
        let index = b.iadd(start, field);
        table.at(b, index)
    };
    let (has_slot, escapes) = (b.ine(start, 0), b.ine(entry.reach, Reach::Others.number()));
    let escaped = b.bool_to_int(escapes, u32);
    b.if_(has_slot, |b| {
        let bonus = tags::when(b, entry.has_operands, 2);
        let rank = b.iadd(bonus, escaped);
        let (rank, best) = (b.iadd(rank, 1), field(b, RANK));
        let best = atomic(b, Op::AtomicUMax, best, u32, &[rank]);
        let is_better = b.ult(best, rank);
        b.if_(is_better, |b| {
            let words =
                (INVOCATION..).zip(&entry.invocation).chain((OPERANDS..).zip(&entry.operands));
            for (index, value) in words {
                let place = field(b, index);
                b.store(place, value.id);
            }
        });
        let class = b.and(entry.tag, tags::NAN | tags::DOUBTFUL);
        let (escape, place) = (b.or(class, entry.reach), field(b, ESCAPE));
        let escape = b.select(escapes, escape, 0);
        atomic(b, Op::AtomicUMax, place, u32, &[escape]);
    });
    let count = b.iadd(start, COUNT);
    let count = b.select(has_slot, count, LOST as u32);
    let (count, reports) = (table.at(b, count), table.header(b, REPORTS));
    atomic(b, Op::AtomicIAdd, count, u32, &[escaped]);
    b.store(reports, one.id);
}
