//! How an instrumented shader reaches memory of the layer's: by an address in its code.

use spirv::{Capability, Decoration, MemoryAccess, Scope, StorageClass};
use vkmend_spirv::{Builder, Editor, Id, Op, Pointer, Result, Type, Value};

/// An array of integers at a device address. It holds only ids, which later steps may use too.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    address: u64,
    block_pointer: Id,
    element: Type,
}

impl Memory {
    pub(crate) fn declare(editor: &mut Editor, address: u64, element: Type) -> Self {
        let element_id = editor.type_id(element);
        Self::of_rows(
            editor,
            address,
            (element_id, element.bits / 8 * u32::from(element.lanes)),
            element,
        )
    }

    pub(crate) fn of_rows(
        editor: &mut Editor,
        address: u64,
        (row, stride): (Id, u32),
        element: Type,
    ) -> Self {
        let array = editor.declare_new(Op::TypeRuntimeArray, &[row]);
        let block = editor.declare_new(Op::TypeStruct, &[array]);
        editor.decorate(array, Decoration::ArrayStride, &[stride]);
        editor.decorate(block, Decoration::Block, &[]);
        editor.decorate_at((block, Some(0)), Decoration::Offset, &[0]);
        let block_pointer =
            editor.declare(Op::TypePointer, &[StorageClass::PhysicalStorageBuffer as u32, block]);
        Self { address, block_pointer, element }
    }

    pub(crate) fn at(self, b: &mut Builder, index: Value) -> Pointer {
        self.chain(b, &[index.id])
    }

    pub(crate) fn in_row(self, b: &mut Builder, row: Value, index: usize) -> Pointer {
        let index = word(b, index as u32);
        self.chain(b, &[row.id, index.id])
    }

    fn chain(self, b: &mut Builder, indices: &[Id]) -> Pointer {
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
            id: b.emit_id(Op::AccessChain, ty, &[&[block, first.id], indices].concat()),
            class,
            pointee,
            untyped: None,
        }
    }

    pub(crate) fn header(self, b: &mut Builder, index: usize) -> Pointer {
        let index = word(b, index as u32);
        self.at(b, index)
    }
}

pub(crate) fn word(b: &mut Builder, number: u32) -> Value {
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
pub(crate) fn atomic(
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
pub(crate) fn load_afresh(b: &mut Builder, pointer: Pointer) -> Value {
    let mut access = MemoryAccess::VOLATILE | MemoryAccess::ALIGNED;
    let mut after = vec![4];
    if b.editor.module.has_vulkan_memory_model() {
        access |= MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::MAKE_POINTER_VISIBLE;
        after.push(scope(b, pointer));
    }
    b.emit(Op::Load, Type::U32, &[&[pointer.id, access.bits()], &after[..]].concat())
}

/// Lets the module use device addresses.
pub(crate) fn allow_addresses(editor: &mut Editor) -> Result<()> {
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

/// Stores up to four words at once.
pub(crate) fn store_four(b: &mut Builder, place: Pointer, words: &[Value]) {
    let zero = word(b, 0);
    let four = b.gather(4, |_, lane| *words.get(usize::from(lane)).unwrap_or(&zero));
    b.instruction(Op::Store, &[place.id, four.id, MemoryAccess::ALIGNED.bits(), 16]);
}
