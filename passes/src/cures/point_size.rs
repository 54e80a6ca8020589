//! `point-size`: a vertex, evaluation or geometry shader that never writes PointSize writes 1.0.
//!
//! Direct3D and WebGPU draw points one pixel wide. Without maintenance5, Vulkan draws them as wide
//! as whatever the output happens to hold.
//!
//! ```text
//! %main = OpFunction ...   =>   %main = OpFunction ...
//!                               OpStore %PointSize 1.0
//! ```
//!
//! A module does not know whether its stage is the last. In an earlier one the store is dead.

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "point-size",
    cures: "points that are huge or missing, because no shader gives their size",
    symptom: Symptom::Geometry,
    needs: Needs {
        capabilities: &[Capability::TessellationPointSize, Capability::GeometryPointSize],
        ..Needs::NOTHING
    },
    watches: Watch::ops(&[Op::EntryPoint]),
    run,
    ..Pass::EXACT
};

/// The least `maxGeometryTotalOutputComponents` that a device may have.
const GEOMETRY_COMPONENTS: u64 = 1024;

/// An output variable, and which of its members is the size if it is a block.
#[derive(Clone, Copy)]
struct Size {
    variable: Pointer,
    member: Option<u32>,
}

fn run(editor: &mut Editor) -> Result<()> {
    use Stage::{Geometry, TessellationEvaluation, Vertex};
    let module = editor.module;
    let all = module.entries()?;
    let mut entries = all.clone();
    entries.retain(|it| matches!(it.stage, Vertex | TessellationEvaluation | Geometry));
    if entries.is_empty() {
        return Ok(());
    }
    let (bodies, sizes) = (module.bodies()?, sizes(module)?);
    let writes = writers(module, &sizes)?;
    let mut entries_of = vec![0; bodies.functions.len()];
    for entry in &all {
        entries_of[bodies.function(entry.function)?] += 1;
    }
    let geometry_entries = entries.iter().filter(|it| it.stage == Geometry).count();

    for entry in &entries {
        let function = bodies.function(entry.function)?;
        if writes[function] != 0 {
            continue;
        }
        if entries_of[function] > 1 || entry.stage == Geometry && geometry_entries > 1 {
            return Err(Error::unsupported("its entry points may share the code that would write"));
        }
        let feature = match entry.stage {
            Geometry => Some(Capability::GeometryPointSize),
            TessellationEvaluation => Some(Capability::TessellationPointSize),
            _ => None,
        };
        // Without the feature, Vulkan itself gives these stages' points the size 1.
        if feature.is_some_and(|it| editor.require_feature(it).is_err()) {
            continue;
        }
        let mut size = entry.interface.iter().find_map(|id| sizes.get(id).copied());
        check_room(editor, entry, size.is_none())?;
        let mut places = vec![bodies.functions[function].first_statement];
        if entry.stage == Geometry {
            places = emissions(module, function)?;
        }
        for place in places {
            let size = *size.get_or_insert_with(|| declare(editor, entry));
            write_one(editor, place, size)?;
        }
    }
    Ok(())
}

/// By variable.
fn sizes(module: &Module) -> Result<FxHashMap<Id, Size>> {
    let places = FxHashMap::from_iter(module.built_ins(BuiltIn::PointSize));
    let size = |variable: Pointer| {
        let member = *places.get(&variable.id).or(places.get(&variable.pointee))?;
        Some((variable.id, Size { variable, member }))
    };
    Ok(module.variables(StorageClass::Output)?.into_iter().filter_map(size).collect())
}

/// By function: nonzero if it or a callee may write a size, or if a size has an initializer.
fn writers(module: &Module, sizes: &FxHashMap<Id, Size>) -> Result<Vec<u8>> {
    let bodies = module.bodies()?;
    let mut is_initialized = false;
    for &variable in sizes.keys() {
        is_initialized |= module.definition(variable)?.operands().len() > 3;
    }
    let mut writes = vec![u8::from(is_initialized); bodies.functions.len()];
    let mut members = FxHashSet::default();
    let mut others = Vec::new();
    for (user, variable) in module.uses(|id| sizes.contains_key(&id)) {
        match (Chain::of(user).map(|it| it.indices), sizes[&variable].member) {
            (Some(&[index, ..]), Some(member)) => {
                let is_size = module.literal(index)? == Some(member.into());
                members.extend(user.result().filter(|_| is_size));
            }
            _ => others.push(user),
        }
    }
    others.extend(module.uses(|id| members.contains(&id)).into_iter().map(|(user, _)| user));
    for user in others.into_iter().filter(|&it| !it.is(Op::Load) && !module.is_non_semantic(it)) {
        bodies.function_at(user.offset).into_iter().for_each(|function| writes[function] = 1);
    }
    bodies.spread_to_callers(&mut writes)?;
    Ok(writes)
}

/// The size must not take a stage past its device's limits.
fn check_room(editor: &Editor, entry: &Entry, is_new: bool) -> Result<()> {
    let module = editor.module;
    let locations = module.decorations(Decoration::Location);
    let start_of = |place| locations.get(&place).and_then(|it| it.first()).map(|&it| u64::from(it));
    // The scalars of all outputs and of the built-in ones, and the first free location.
    let (mut scalars, mut built_in, mut free) = (1u64, u64::from(is_new), 0);
    let outputs = module.variables(StorageClass::Output)?;
    for output in outputs.iter().filter(|it| entry.interface.contains(&it.id)) {
        let Some(contents) = module.contents(output.pointee)? else { continue };
        if contents.parts > Contents::MAX_DEPTH {
            return Err(Error::unsupported("an output has too many parts"));
        }
        let mut placed = Vec::from_iter(start_of((output.id, None)).zip(Some(output.pointee)));
        if let Form::Struct(members) = module.form(output.pointee)? {
            let own = |(index, &ty)| start_of((output.pointee, Some(index))).zip(Some(ty));
            placed.extend((0..).zip(members).filter_map(own));
        }
        let count = contents.scalars.unwrap_or(0);
        scalars = scalars.saturating_add(count);
        built_in = built_in.saturating_add(if placed.is_empty() { count } else { 0 });
        for (start, ty) in placed {
            free = free.max(start.saturating_add(count_locations(module, ty)?));
        }
    }
    let [vertex, evaluation, geometry] = editor.task.context.output_components;
    let mut modes = module.modes().filter(|it| it.function == entry.function);
    let (limit, vertices) = match entry.stage {
        Stage::Vertex => (vertex, None),
        Stage::Geometry => {
            (geometry, modes.find(|it| it.which == Some(ExecutionMode::OutputVertices)))
        }
        _ => (evaluation, None),
    };
    let vertices = vertices.and_then(|it| it.operands.first().copied()).unwrap_or(0);
    if free.saturating_mul(4).saturating_add(built_in) > limit.max(64).into()
        || scalars.saturating_mul(vertices.into()) > GEOMETRY_COMPONENTS
    {
        let why = format!("its {} shader may have no room for another output", entry.stage);
        return Err(Error::unsupported(why));
    }
    Ok(())
}

/// A length that is specialized may be any.
fn count_locations(module: &Module, ty: Id) -> Result<u64> {
    let form = module.form(ty)?;
    Ok(match (module.simple_type(ty)?, form, form.element()) {
        _ if module.contents(ty)?.is_none() => 0,
        (Some(ty), ..) => 1 + u64::from(ty.bits == 64 && ty.lanes > 2),
        (_, Form::Struct(members), _) => {
            let add = |sum: u64, &it| count_locations(module, it).map(|it| sum.saturating_add(it));
            members.iter().try_fold(0, add)?
        }
        (.., Some(element)) if let Some(Length::Known(count)) = Length::of(module, form)? => {
            count.saturating_mul(count_locations(module, element)?)
        }
        _ => u64::MAX,
    })
}

/// Each vertex needs its own store, since emitting one leaves all outputs undefined.
pub(super) fn emissions(module: &Module, root: usize) -> Result<Vec<usize>> {
    let bodies = module.bodies()?;
    let functions = bodies.callees_first([root])?.into_iter();
    let code = functions.flat_map(|it| module.within(bodies.functions[it].words.clone()));
    let emissions = code.filter(|it| it.is(Op::EmitVertex) || it.is(Op::EmitStreamVertex));
    Ok(emissions.map(|it| it.offset).collect())
}

fn declare(editor: &mut Editor, entry: &Entry) -> Size {
    let float = editor.type_id(Type::F32);
    let variable = editor.global_variable(StorageClass::Output, float);
    editor.decorate(variable.id, Decoration::BuiltIn, &[BuiltIn::PointSize as u32]);
    editor.list(entry, variable.id);
    Size { variable, member: None }
}

fn write_one(editor: &mut Editor, place: usize, Size { variable, member }: Size) -> Result<()> {
    editor.insert(place, |b| {
        let pointer = b.member(variable, member, Type::F32);
        let one = b.constant(Type::F32, 1f32.to_bits().into());
        b.store(pointer, one.id);
    });
    editor.count_site()
}
