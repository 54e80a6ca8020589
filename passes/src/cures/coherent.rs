//! `coherent`: workgroup barriers also cover buffers and images, and writable ones are coherent.
//!
//! Games pass data through a buffer with only `GroupMemoryBarrierWithGroupSync`, or between
//! workgroups without `globallycoherent`. That works where one cache serves all who take part.
//!
//! ```text
//!                                              OpMemoryBarrier Device Uniform|ImageMemory
//! OpControlBarrier Workgroup ...          =>   OpControlBarrier Workgroup ...
//!                                              OpMemoryBarrier Device Uniform|ImageMemory
//! %b = OpVariable %Buffer StorageBuffer   =>   OpDecorate %b Coherent
//! ```
//!
//! The barrier itself stays as it is, since lavapipe 22.3 drops one of a wider scope. The Vulkan
//! memory model has no such decoration, so there each access says it instead.

use spirv::StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, UniformConstant};
use spirv::{Dim, ImageOperands, MemoryAccess, MemorySemantics};

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "coherent",
    cures: "flicker and wrong results from buffers and images that invocations share unannounced",
    symptom: Symptom::Garbage,
    watches: Watch::ops(&[
        Op::MemoryModel,
        Op::ControlBarrier,
        Op::MemoryBarrier,
        Op::BufferPointerEXT,
    ]),
    run,
    ..Pass::EXACT
};

const RESOURCES: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::IMAGE_MEMORY);

fn run(editor: &mut Editor) -> Result<()> {
    let writable = Writable::of(editor.module);
    if editor.module.has_vulkan_memory_model() {
        // The device's scope needs a feature there, and this is what Coherent stands for.
        add_barriers(editor, Scope::QueueFamily)?;
        mark_accesses(editor, &writable)
    } else {
        let is_forbidden = editor.task.context.forbids_device_scope;
        add_barriers(editor, if is_forbidden { Scope::Workgroup } else { Scope::Device })?;
        decorate_resources(editor, &writable)
    }
}

fn is_wide(scope: Option<u64>) -> bool {
    [Scope::Device, Scope::QueueFamily].iter().any(|&it| scope == Some(it as u64))
}

fn add_barriers(editor: &mut Editor, wide: Scope) -> Result<()> {
    let module = editor.module;
    // A patch's barrier is there for its outputs.
    let is_patch = |entry: &Entry| entry.stage == Stage::TessellationControl;
    let has_patches = module.entries()?.iter().any(is_patch);
    let of_patches = has_patches.then(|| module.functions_of(is_patch)).transpose()?;

    // The places that want a wide barrier, and those that have one beside them.
    let (mut wanted, mut served) = (Vec::new(), FxHashSet::default());
    let is_barrier = |it: &Instruction| it.is(Op::ControlBarrier) || it.is(Op::MemoryBarrier);
    for barrier in module.watched().filter(is_barrier) {
        let Some((execution, &[scope, semantics])) = barrier.operands().split_last_chunk() else {
            continue;
        };
        let Some(semantics) = module.literal(semantics)? else { continue };
        let semantics = MemorySemantics::from_bits_retain(semantics as u32);
        let (reach, sides) = (module.literal(scope)?, [barrier.offset, barrier.end()]);
        let is_workgroup = |scope| scope == Some(Scope::Workgroup as u64);
        let is_for_patch = match &of_patches {
            Some(functions) => {
                module.bodies()?.function_at(barrier.offset).is_some_and(|it| functions[it])
            }
            None => false,
        };
        match *execution {
            _ if is_for_patch => {}
            _ if (is_wide(reach) || reach == Some(wide as u64))
                && semantics.contains(RESOURCES | MemorySemantics::ACQUIRE_RELEASE) =>
            {
                served.extend(sides);
            }
            // Writes are released before the invocations meet, and acquired afterwards.
            [execution] if is_workgroup(module.literal(execution)?) => wanted.extend(sides),
            [] if semantics.contains(MemorySemantics::WORKGROUP_MEMORY)
                && (is_workgroup(reach) || is_wide(reach)) =>
            {
                wanted.push(barrier.end());
            }
            _ => {}
        }
    }
    for place in wanted.into_iter().filter(|&it| served.insert(it)) {
        editor.insert(place, |b| b.memory_barrier(wide, RESOURCES));
        editor.count_site()?;
    }
    Ok(())
}

/// Tells the resources that a shader may write from the rest.
struct Writable<'m> {
    module: &'m Module<'m>,
    read_only: FxHashSet<Id>,
    /// How many of a struct's members are read-only.
    read_only_members: FxHashMap<Id, usize>,
    buffer_blocks: FxHashSet<Id>,
}

impl<'m> Writable<'m> {
    fn of(module: &'m Module<'m>) -> Self {
        let (mut read_only, mut read_only_members) = (FxHashSet::default(), FxHashMap::default());
        for (id, member) in module.decorations(Decoration::NonWritable).into_keys() {
            match member {
                Some(_) => *read_only_members.entry(id).or_default() += 1,
                None => drop(read_only.insert(id)),
            }
        }
        let buffer_blocks = module.decorated_with(Decoration::BufferBlock);
        Self { module, read_only, read_only_members, buffer_blocks }
    }

    /// Of a variable, or of another pointer that is made from none.
    fn resource(&self, id: Id) -> Result<bool> {
        let class = self.module.storage_class(id)?;
        if !matches!(class, Some(StorageBuffer | PhysicalStorageBuffer | Uniform | UniformConstant))
            || self.read_only.contains(&id)
        {
            return Ok(false);
        }
        let Some(pointer) = self.module.pointer(id)? else {
            // A descriptor heap holds no data itself.
            return Ok(!matches!(class, Some(Uniform | UniformConstant)));
        };
        let element = self.module.beneath_arrays(pointer.pointee)?;
        Ok(match pointer.class {
            UniformConstant => self.is_storage_image(element)?,
            Uniform => self.buffer_blocks.contains(&element) && self.contents(element)?,
            _ => self.contents(element)?,
        })
    }

    fn contents(&self, type_id: Id) -> Result<bool> {
        let read_only = self.read_only_members.get(&type_id).copied().unwrap_or(0);
        Ok(!matches!(self.module.form(type_id)?, Form::Struct(all) if all.len() <= read_only))
    }

    /// Of an image that has been loaded.
    fn image(&self, id: Id) -> Result<bool> {
        let origin = self.module.definition(id)?;
        let is_read_only = match *origin.operands() {
            [_, _, pointer, ..] if origin.is(Op::Load) => {
                self.read_only.contains(&self.module.base(pointer)?)
            }
            _ => false,
        };
        Ok(!is_read_only && self.is_storage_image(self.module.type_id_of(id)?)?)
    }

    fn is_storage_image(&self, type_id: Id) -> Result<bool> {
        const STORAGE: u32 = 2;
        const ATTACHMENTS: [u32; 2] = [Dim::DimSubpassData as u32, Dim::DimTileImageDataEXT as u32];
        let declaration = self.module.definition(type_id)?;
        Ok(declaration.is(Op::TypeImage)
            && matches!(declaration.operands(), [_, _, dim, _, _, _, STORAGE, ..] if !ATTACHMENTS.contains(dim)))
    }
}

fn decorate_resources(editor: &mut Editor, writable: &Writable) -> Result<()> {
    let module = editor.module;
    let mut coherent = FxHashSet::from_iter(module.decorations(Decoration::Coherent).into_keys());
    // A buffer in a descriptor heap has no variable but its pointer.
    let in_heap = module.watched().filter(|it| it.is(Op::BufferPointerEXT));
    for declaration in module.globals().chain(in_heap) {
        let is_object = declaration.is_variable() || declaration.is(Op::BufferPointerEXT);
        if let (true, &[_, id, ..]) = (is_object, declaration.operands()) {
            if writable.resource(id)? && coherent.insert((id, None)) {
                editor.decorate(id, Decoration::Coherent, &[]);
                editor.count_site()?;
            }
        } else if let Form::Pointer { class: PhysicalStorageBuffer, pointee: Some(block) } =
            Form::of(declaration)
            && let Form::Struct(members) = module.form(block)?
            && writable.contents(block)?
            && coherent.insert((block, None))
        {
            // Memory behind an address has no variable.
            for member in
                (0..members.len() as u32).filter(|&it| !coherent.contains(&(block, Some(it))))
            {
                editor.decorate_at((block, Some(member)), Decoration::Coherent, &[]);
                editor.count_site()?;
            }
        }
    }
    Ok(())
}

fn mark_accesses(editor: &mut Editor, writable: &Writable) -> Result<()> {
    let module = editor.module;
    let is_buffer = |pointer| -> Result<bool> {
        let class = module.storage_class(pointer)?;
        Ok(matches!(class, Some(StorageBuffer | PhysicalStorageBuffer | Uniform))
            && writable.resource(module.base(pointer)?)?)
    };
    for access in module.functions() {
        let (place, flags) = match (access.op(), access.operands()) {
            (Some(Op::Load), &[_, _, pointer, ..]) if is_buffer(pointer)? => {
                (3, Flags::of_pointer(MemoryAccess::MAKE_POINTER_VISIBLE))
            }
            (Some(Op::Store), &[pointer, ..]) if is_buffer(pointer)? => {
                (2, Flags::of_pointer(MemoryAccess::MAKE_POINTER_AVAILABLE))
            }
            (Some(Op::ImageRead | Op::ImageSparseRead), &[_, _, image, ..])
                if writable.image(image)? =>
            {
                (4, Flags::of_texel(ImageOperands::MAKE_TEXEL_VISIBLE))
            }
            (Some(Op::ImageWrite), _) => (3, Flags::of_texel(ImageOperands::MAKE_TEXEL_AVAILABLE)),
            _ => continue,
        };
        flags.add_to(editor, access, place)?;
    }
    Ok(())
}

/// What makes one access coherent, among the flags of its kind.
struct Flags {
    /// It takes a scope as its operand.
    scoped: u32,
    non_private: u32,
    /// The flags whose operands stand before that scope: those with one, and those with a second.
    earlier: [u32; 2],
}

impl Flags {
    fn of_pointer(scoped: MemoryAccess) -> Self {
        let earlier = [MemoryAccess::ALIGNED.bits(), 0];
        let non_private = MemoryAccess::NON_PRIVATE_POINTER.bits();
        Self { scoped: scoped.bits(), non_private, earlier }
    }

    fn of_texel(scoped: ImageOperands) -> Self {
        let earlier = [ImageOperands::MAKE_TEXEL_AVAILABLE.bits() - 1, ImageOperands::GRAD.bits()];
        let non_private = ImageOperands::NON_PRIVATE_TEXEL.bits();
        Self { scoped: scoped.bits(), non_private, earlier }
    }

    /// `place` is where the flags are, or would be.
    fn add_to(&self, editor: &mut Editor, access: Instruction, place: usize) -> Result<()> {
        let mut operands = access.operands().to_vec();
        let mask = operands.get(place).copied().unwrap_or(0);
        let skipped: u32 = self.earlier.iter().map(|it| (mask & it).count_ones()).sum();
        let at = place + 1 + skipped as usize;
        operands.resize(operands.len().max(at), 0);
        if mask & self.scoped != 0
            && at < operands.len()
            && is_wide(editor.module.literal(operands.remove(at))?)
        {
            return Ok(());
        }
        operands[place] |= self.scoped | self.non_private;
        editor.rewrite(access, |b| {
            operands.insert(at, b.constant(Type::U32, Scope::QueueFamily as u64).id);
            b.like(access, &operands);
        })
    }
}
