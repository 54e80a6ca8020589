//! Turns an accumulator into a factor, or back, through workgroup memory: the one way that
//! VK_KHR_cooperative_matrix has. Each subgroup gets room for one matrix of halves of each shape.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, CooperativeMatrixLayout, Scope, StorageClass};
use vkmend_spirv::{
    Builder, Editor, Error, Form, Id, Module, Op, Pointer, Rank, Result, Size, Sizes, Type, Value,
};

use super::elements::{HALF, Matrix};
use crate::cures::specialize::specialized;

#[derive(Default)]
pub(super) struct Scratch {
    subgroup_id: Option<(Id, Type)>,
    /// By shape: an array, and the constant that counts one subgroup's part.
    rooms: FxHashMap<[Id; 3], (Pointer, Id)>,
}

impl Scratch {
    /// `x`, a matrix of halves, as the type `to`, which has its shape.
    pub(super) fn change_use(&mut self, b: &mut Builder, x: Id, to: Matrix) -> Result<Id> {
        let (variable, ty) = match self.subgroup_id {
            Some(known) => known,
            None => *self.subgroup_id.insert(subgroup_id(b.editor)?),
        };
        let (array, area) = match self.rooms.get(&to.shape) {
            Some(&known) => known,
            None => *self.rooms.entry(to.shape).or_insert(room(b, to.shape)?),
        };
        let subgroup = b.emit(Op::Load, ty, &[variable]);
        let start = b.emit(Op::IMul, Type::U32, &[subgroup.id, area]);
        let pointer = b.part(array, start, to.element);
        let layout = b.constant(Type::U32, CooperativeMatrixLayout::RowMajorKHR as u64);
        let how = [&[layout.id, to.shape[2]], &b.memory_operands(pointer)[..]].concat();

        // A subgroup runs each of these instructions together.
        b.instruction(Op::CooperativeMatrixStoreKHR, &[&[pointer.id, x], &how[..]].concat());
        b.order_for_subgroup();
        let changed =
            b.emit_id(Op::CooperativeMatrixLoadKHR, to.id, &[&[pointer.id], &how[..]].concat());
        b.order_for_subgroup();
        Ok(changed)
    }
}

/// Fails if the scratch, whose ids start at `first`, takes an entry point past the device's limit.
pub(crate) fn check_room(editor: &mut Editor, first: Id) -> Result<()> {
    let Some(device) = editor.task.context.matrices else { return Ok(()) };
    let pipeline = editor.task.context.pipeline.unwrap_or_default();
    let code = specialized(editor.module, pipeline)?;
    let module = Module::new(&code)?;
    let (variables, layouts) = (module.variables(StorageClass::Workgroup)?, layouts(&module)?);
    for entry in module.entries()? {
        let root = module.bodies()?.function(entry.function)?;
        let used = module.used_by(&[root], variables.iter().map(|it| it.id))?.concat();
        let own = variables.iter().filter(|it| used.binary_search(&it.id).is_ok());
        let (bytes, _) = one_after_another(own.filter_map(|it| layouts.get(&it.pointee).copied()));
        let runs = pipeline.entry.is_none_or(|it| it == (entry.stage, entry.name));
        if runs && used.last() >= Some(&first) && bytes > device.shared_bytes.into() {
            return Err(refusal(&format!(
                "within the device's {} bytes of shared memory: the shader would need {bytes}",
                device.shared_bytes
            )));
        }
    }
    Ok(())
}

/// By type: its size and alignment under std430, by which Vulkan counts shared memory.
fn layouts(module: &Module) -> Result<FxHashMap<Id, (u64, u64)>> {
    let mut all = FxHashMap::<Id, (u64, u64)>::default();
    for declaration in module.declarations() {
        let (Some(id), form) = (declaration.result(), Form::of(declaration)) else { continue };
        let (size, alignment) =
            form.element().and_then(|it| all.get(&it)).copied().unwrap_or((0, 1));
        let stride = size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        let repeated = |count| (stride.saturating_mul(count), alignment);
        let layout = match form {
            Form::Scalar => {
                let bytes = declaration.operands().get(1).map_or(4, |bits| (bits / 8).max(1));
                (bytes.into(), bytes.into())
            }
            Form::Vector { count, .. } => {
                (repeated(count.into()).0, alignment.saturating_mul(if count > 2 { 4 } else { 2 }))
            }
            Form::Matrix { count, .. } => repeated(count.into()),
            Form::Array { length: Some(length), .. } => {
                repeated(module.literal(length)?.unwrap_or(0))
            }
            Form::Struct(members) => {
                one_after_another(members.iter().filter_map(|it| all.get(it).copied()))
            }
            Form::Pointer { .. } => (8, 8),
            _ => continue,
        };
        all.insert(id, layout);
    }
    Ok(all)
}

fn one_after_another(parts: impl Iterator<Item = (u64, u64)>) -> (u64, u64) {
    parts.fold((0, 1), |(end, widest), (size, alignment)| {
        let start = end.checked_next_multiple_of(alignment).unwrap_or(u64::MAX);
        (start.saturating_add(size), widest.max(alignment))
    })
}

fn refusal(cause: &str) -> Error {
    Error::unsupported(format!("an 8-bit accumulator cannot reach memory {cause}"))
}

fn subgroup_id(editor: &mut Editor) -> Result<(Id, Type)> {
    let module = editor.module;
    if module.minor_version() < 3 {
        return Err(refusal("before SPIR-V 1.3"));
    }
    // There, a plain variable may not stand beside the module's blocks.
    if module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR) {
        return Err(refusal("where workgroup memory has an explicit layout"));
    }
    editor.require(Capability::GroupNonUniform);
    Rank::of(module, BuiltIn::SubgroupId).variable(editor, &module.entries()?)
}

fn room(b: &mut Builder, [scope, rows, columns]: [Id; 3]) -> Result<(Pointer, Id)> {
    let module = b.editor.module;
    if module.literal(scope)? != Some(Scope::Subgroup as u64) {
        return Err(refusal("unless its scope is the subgroup"));
    }
    let one = b.constant(Type::U32, 1).id;
    let least_subgroup = match b.editor.task.context.matrices {
        Some(device) => b.constant(Type::U32, device.least_subgroup.max(1).into()).id,
        // No driver is known to have more rows than invocations.
        None => compute(b, Op::IMul, &[rows, one]),
    };
    let (entries, sizes) = (module.entries()?, Sizes::of(module)?);
    let mut invocations = one;
    for entry in &entries {
        let [x, y, z] = match sizes.at(entry)? {
            Size::Literals(sides) => sides.map(|it| b.constant(Type::U32, it.into()).id),
            Size::Constants(sides) => sides,
            Size::BuiltIn(size) => {
                let ty = module.int(size)?.ty.scalar();
                [0, 1, 2].map(|lane| typed(b, ty, Op::CompositeExtract, &[size, lane]).id)
            }
        };
        let area = compute(b, Op::IMul, &[x, y]);
        let volume = compute(b, Op::IMul, &[area, z]);
        let is_more = typed(b, Type::BOOL, Op::UGreaterThan, &[volume, invocations]);
        invocations = compute(b, Op::Select, &[is_more.id, volume, invocations]);
    }
    let last = compute(b, Op::ISub, &[invocations, one]);
    let last_subgroup = compute(b, Op::UDiv, &[last, least_subgroup]);
    let subgroups = compute(b, Op::IAdd, &[last_subgroup, one]);
    let area = compute(b, Op::IMul, &[rows, columns]);
    let length = compute(b, Op::IMul, &[subgroups, area]);

    let half = b.editor.type_id(HALF);
    let halves = b.editor.declare_new(Op::TypeArray, &[half, length]);
    let array = b.editor.global_variable(StorageClass::Workgroup, halves);
    if module.minor_version() >= 4 {
        entries.iter().for_each(|entry| b.editor.list(entry, array.id));
    }
    Ok((array, area))
}

/// A constant that follows specialization.
fn compute(b: &mut Builder, op: Op, operands: &[u32]) -> Id {
    typed(b, Type::U32, op, operands).id
}

fn typed(b: &mut Builder, ty: Type, op: Op, operands: &[u32]) -> Value {
    let head = [b.editor.type_id(ty), op as u32];
    Value { id: b.editor.declare_new(Op::SpecConstantOp, &[&head, operands].concat()), ty }
}
