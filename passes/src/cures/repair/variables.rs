//! Variables that are not declared, have no pointer type, or are in the wrong storage class.

use std::collections::BTreeMap;

use spirv::BuiltIn::*;

use crate::prelude::*;

#[rustfmt::skip]
const INPUTS: &[BuiltIn] = &[
    FragCoord, PointCoord, FrontFacing, SampleId, SamplePosition, HelperInvocation, NumWorkgroups,
    WorkgroupId, LocalInvocationId, GlobalInvocationId, LocalInvocationIndex, SubgroupSize,
    NumSubgroups, SubgroupId, SubgroupLocalInvocationId, SubgroupEqMask, SubgroupGeMask,
    SubgroupGtMask, SubgroupLeMask, SubgroupLtMask, VertexIndex, InstanceIndex, BaseVertex,
    BaseInstance, DrawIndex, DeviceIndex, ViewIndex, InvocationId, TessCoord, PatchVertices,
];
#[rustfmt::skip]
const OUTPUTS: &[BuiltIn] = &[
    FragDepth, FragStencilRefEXT, PrimitivePointIndicesEXT, PrimitiveLineIndicesEXT,
    PrimitiveTriangleIndicesEXT, CullPrimitiveEXT,
];
/// The first stage can only write these, and the last can only read them.
const PASSED_ON: &[BuiltIn] =
    &[Position, PointSize, ClipDistance, CullDistance, Layer, ViewportIndex];

/// A variable that has the type of its value gets a pointer to that.
pub(super) fn give_pointer_types(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for variable in module.declarations().chain(module.functions()).filter(|it| it.is(Op::Variable))
    {
        let ([ty, id, class], rest) = variable.split()?;
        let is_of_a_value = module.find(ty)?.is_some_and(|it| match (it.op(), it.operands()) {
            // No variable lives at an address, but one may hold it.
            (Some(Op::TypePointer), &[_, class, _]) => {
                class == StorageClass::PhysicalStorageBuffer as u32
            }
            (op, _) => op.is_some_and(|op| op.is_type() && op != Op::TypeUntypedPointerKHR),
        });
        if is_of_a_value {
            let pointer = editor.declare(Op::TypePointer, &[class, ty]);
            editor
                .rewrite(variable, |b| b.like(variable, &[&[pointer, id, class], rest].concat()))?;
        }
    }
    Ok(())
}

/// What the uses of an id that nothing defines say of it.
#[derive(Default)]
struct Clues {
    types: Vec<Id>,
    classes: Vec<StorageClass>,
    functions: Vec<usize>,
    is_written: bool,
}

fn undeclared(module: &Module) -> Result<BTreeMap<Id, Clues>> {
    let mut all = BTreeMap::<Id, Clues>::new();
    for (index, function) in module.bodies()?.functions.iter().enumerate() {
        for instruction in module.within(function.words.clone()) {
            let mut note = |id, ty: Option<Id>, pointer_type: Option<Id>| {
                if module.find(id)?.is_some() {
                    return Ok(());
                }
                let clues = all.entry(id).or_default();
                clues.types.extend(ty);
                clues.functions.push(index);
                clues.is_written |= instruction.is(Op::Store);
                if let Some(Form::Pointer { class, pointee }) =
                    pointer_type.map(|it| module.form(it)).transpose()?
                {
                    clues.classes.push(class);
                    clues.types.extend(pointee.filter(|_| instruction.is(Op::FunctionCall)));
                }
                Ok::<_, Error>(())
            };
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Load), &[ty, _, pointer, ..]) => note(pointer, Some(ty), None)?,
                (Some(Op::Store), &[pointer, value, ..]) => {
                    note(pointer, module.type_id_of(value).ok(), None)?;
                }
                (Some(Op::AccessChain | Op::InBoundsAccessChain), &[ty, _, base, ..]) => {
                    note(base, None, Some(ty))?;
                }
                (Some(Op::FunctionCall), &[_, _, callee, ref arguments @ ..]) => {
                    let [.., signature] = module.definition(callee)?.take::<4>()?;
                    let (_, parameters) = module.definition(signature)?.split::<2>()?;
                    for (&argument, &parameter) in arguments.iter().zip(parameters) {
                        note(argument, None, Some(parameter))?;
                    }
                }
                _ => {}
            }
        }
    }
    Ok(all)
}

/// What is loaded and stored gives the type. The variable is private unless something says otherwise.
pub(super) fn declare_missing(editor: &mut Editor) -> Result<()> {
    use StorageClass::{Function, Input, Output, Private, UniformConstant};
    let module = editor.module;
    let missing = undeclared(module)?;
    // An unknown instruction may define any id.
    if missing.is_empty() || module.instructions_from(HEADER_WORDS).any(|it| it.op().is_none()) {
        return Ok(());
    }
    let annotations = Annotations::of(module);
    for (id, mut clues) in missing {
        let has = |decoration| annotations.has(id, decoration);
        let unclear =
            || Error::unsupported(format!("%{id} is not declared, and has no evident type"));
        clues.types.dedup();
        clues.classes.dedup();
        clues.functions.dedup();
        let (&[ty], true) = (&clues.types[..], (1..module.bound()).contains(&id)) else {
            return Err(unclear());
        };
        let is_opaque = module.form(module.beneath_arrays(ty)?)? == Form::Opaque;
        let class = match clues.classes[..] {
            [Function] if clues.functions.len() > 1 => return Err(unclear()),
            [class] => class,
            [] if has(Decoration::BuiltIn) || has(Decoration::Location) => {
                if clues.is_written {
                    Output
                } else {
                    Input
                }
            }
            [] if has(Decoration::Binding) && is_opaque => UniformConstant,
            [] if !has(Decoration::Binding) && !is_opaque => Private,
            _ => return Err(unclear()),
        };
        let operands = [editor.declare(Op::TypePointer, &[class as u32, ty]), id, class as u32];
        if class == Function {
            let function = &module.bodies()?.functions[clues.functions[0]];
            editor.add_local(function, Op::Variable, &[&operands])?;
        } else {
            editor.add(Section::Declarations, Op::Variable, &[&operands]);
        }
        editor.count_site()?;
    }
    Ok(())
}

/// Each built-in goes to the class that Vulkan has it in. Outside a function, Function means Private.
pub(super) fn correct_classes(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let (built_ins, entries) = (module.decorations(Decoration::BuiltIn), module.entries()?);
    let is_only_for = |stages: &[Stage]| entries.iter().all(|it| stages.contains(&it.stage));
    let is_written = |variable| {
        let mut stores = module.functions().filter(|it| it.is(Op::Store));
        stores.any(|it| it.take().is_ok_and(|[to]| module.base(to).is_ok_and(|it| it == variable)))
    };
    let mut moved = FxHashMap::default();
    for variable in module.declarations().filter(|it| it.is(Op::Variable)) {
        let [_, id, stated] = variable.take()?;
        let Some(Pointer { class, pointee, .. }) = module.pointer(id)? else { continue };
        let built_in = built_ins.get(&(id, None));
        let built_in = built_in.or(built_ins.get(&(module.beneath_arrays(pointee)?, Some(0))));
        let wanted = match built_in.and_then(|it| BuiltIn::from_u32(*it.first()?)) {
            Some(it) if INPUTS.contains(&it) => StorageClass::Input,
            Some(it) if OUTPUTS.contains(&it) => StorageClass::Output,
            Some(it) if PASSED_ON.contains(&it) && is_only_for(&[Stage::Vertex, Stage::Mesh]) => {
                StorageClass::Output
            }
            Some(it) if PASSED_ON.contains(&it) && is_only_for(&[Stage::Fragment]) => {
                StorageClass::Input
            }
            None if stated == StorageClass::Function as u32 => StorageClass::Private,
            _ => continue,
        };
        let is_right = class == wanted && stated == wanted as u32;
        if !(is_right || wanted == StorageClass::Input && is_written(id)) {
            moved.insert(id, wanted);
            editor.count_site()?;
        }
    }
    editor.move_variables(moved)
}

/// WorkgroupSize is a constant's decoration. A variable that has it is given the entry point's size.
pub(super) fn fill_workgroup_sizes(editor: &mut Editor) -> Result<()> {
    let (module, mut variables) = (editor.module, Vec::new());
    for (id, _) in module.built_ins(WorkgroupSize) {
        if module.find(id)?.is_some_and(|it| it.is(Op::Variable)) {
            variables.push(id);
        }
    }
    if variables.is_empty() {
        return Ok(());
    }
    let (bodies, sizes) = (module.bodies()?, Sizes::of(module)?);
    let mut entries = module.entries()?;
    entries.retain(|it| matches!(it.stage, Stage::Compute | Stage::Task | Stage::Mesh));
    for &variable in &variables {
        let ty = module.pointee(variable)?.map(|it| module.simple_type(it)).transpose()?.flatten();
        let ty = (ty.filter(|it| it.as_unsigned() == Type::U32.with_lanes(3)))
            .ok_or_else(|| Error::unsupported("its WorkgroupSize is not three integers"))?;
        for entry in &entries {
            let size = sizes.at(entry)?;
            editor.insert(
                bodies.functions[bodies.function(entry.function)?].first_statement,
                |b| {
                    let size = match size {
                        Size::Literals([x, y, z]) => {
                            b.constant_lanes(ty, [x, y, z, x].map(u64::from))
                        }
                        Size::BuiltIn(id) => module.int(id)?,
                        Size::Constants([x, y, z]) => {
                            let lanes = [module.int(x)?, module.int(y)?, module.int(z)?];
                            b.gather(3, |b, lane| b.uconvert(lanes[usize::from(lane)], ty))
                        }
                    };
                    let size = b.bitcast(size, ty);
                    b.instruction(Op::Store, &[variable, size.id]);
                    Ok::<_, Error>(())
                },
            )?;
        }
        editor.count_site()?;
    }
    editor.make_private(&variables)
}
