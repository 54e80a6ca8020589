//! `match-stages`: what the stage before does not give, a shader reads as zero.
//!
//! Desktop drivers let an input without an output pass. Adreno refuses the pipeline, and Mali
//! reads garbage.
//!
//! ```text
//! in vec4 orphan;                        =>   const vec4 orphan = vec4(0);
//! in vec4 v;  // the output is a vec2    =>   in vec2 given;  vec4 v = vec4(given, 0, 0);
//! ```
//!
//! Only the reader changes, so the stages still fit if a rule names one of them.

use std::collections::BTreeMap;

use vkmend_spirv::reflect::{Interface, Role};

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "match-stages",
    cures: "refused pipelines and garbage from an input that the stage before does not write",
    symptom: Symptom::Compiler,
    needs: Needs { pipeline: true, stages: true, ..Needs::NOTHING },
    watches: Watch::decorations(&[Decoration::Location]),
    run,
    ..Pass::EXACT
};

/// An input of which only the first lanes are given.
#[derive(Clone, Copy)]
struct Narrowed {
    variable: Pointer,
    declared: Type,
    given: Type,
    /// How many it has, if it is an array with one for each vertex.
    vertices: Option<u64>,
}

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    if !has_varyings(module)? {
        return Ok(());
    }
    let (entry, stages) = (editor.pipeline()?.entry, editor.task.context.stages);
    let writer = stages.windows(2).find(|it| Some(it[1].stage) == entry.map(|it| it.0));
    let Some(given) = writer.and_then(|it| outputs(&it[0])) else { return Ok(()) };
    let interfaces = Interface::each(module.code())?;
    let own = interfaces.iter().filter(|it| entry == Some((it.stage, &it.entry)));
    let mut inputs = BTreeMap::<Id, Vec<bool>>::new();
    for item in own.flat_map(Interface::used) {
        if let Role::Input(it) = item.role {
            inputs.entry(item.id()).or_default().push(given.contains(&(it.location, it.component)));
        }
    }

    let mut lacking = FxHashMap::default();
    for (id, components) in inputs.iter().filter(|(_, components)| components.contains(&false)) {
        let Some(input) = module.pointer(*id)? else { continue };
        let has_zero = module.contents(input.pointee)?.is_some_and(|it| it.nullable);
        if has_zero && !components.contains(&true) {
            lacking.insert(*id, None);
        } else if has_zero && let Some(narrowed) = narrow(editor, input, components)? {
            lacking.insert(*id, Some(narrowed));
        } else {
            editor
                .leave_out(format!("the input %{id} is not all written, and cannot be cut to fit"));
            continue;
        }
        editor.count_site()?;
    }
    if lacking.is_empty() { Ok(()) } else { replace(editor, &lacking) }
}

/// Whether a stage that follows another has an input with a location.
fn has_varyings(module: &Module) -> Result<bool> {
    use Stage::{Fragment, Geometry, TessellationControl, TessellationEvaluation};
    let (mut readers, locations) = (module.entries()?, module.decorations(Decoration::Location));
    readers.retain(|it| {
        matches!(it.stage, TessellationControl | TessellationEvaluation | Geometry | Fragment)
    });
    for input in module.variables(StorageClass::Input)? {
        let places = [(input.id, None), (module.beneath_arrays(input.pointee)?, Some(0))];
        if places.iter().any(|it| locations.contains_key(it))
            && readers.iter().any(|it| it.interface.contains(&input.id))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Each location and component that `writer` may give. `None` if they are not all known.
fn outputs(writer: &Peer) -> Option<FxHashSet<(u32, u32)>> {
    let all = Interface::each(writer.code).ok()?;
    let own = all.iter().find(|it| (it.stage, &it.entry) == (writer.stage, &writer.entry))?;
    let mut given = FxHashSet::default();
    for item in &own.items {
        match item.role {
            // `repair` may yet list an output that its entry point forgot.
            Role::Output(it) if item.is_used || all.len() == 1 => {
                _ = given.insert((it.location, it.component))
            }
            Role::Unknown(_) => return None,
            Role::Capability(it) if it == Capability::GeometryShaderPassthroughNV as u32 => {
                return None;
            }
            _ => {}
        }
    }
    Some(given)
}

/// Declares a shorter vector in place of `input`, if that is a vector whose first lanes are given.
fn narrow(editor: &mut Editor, input: Pointer, components: &[bool]) -> Result<Option<Narrowed>> {
    let (module, form) = (editor.module, editor.module.form(input.pointee)?);
    let (one, length) = match form {
        Form::Array { element, length: Some(length) } => (element, Some(length)),
        _ => (input.pointee, None),
    };
    let vertices = length.map(|it| module.literal(it)).transpose()?.flatten();
    let Some(declared) = module.simple_type(one)? else { return Ok(None) };
    let (words, count) =
        (declared.bits.div_ceil(32) as usize, components.iter().filter(|it| **it).count());
    if components.len() != words * usize::from(declared.lanes)
        || components[..count].contains(&false)
        || count < words
        || length.is_some() && vertices.is_none_or(|it| it > 64)
    {
        return Ok(None);
    }
    let given = declared.with_lanes((count / words) as u8);
    let one = editor.type_id(given);
    let pointee = length.map_or(one, |length| editor.declare_new(Op::TypeArray, &[one, length]));
    let variable = editor.global_variable(StorageClass::Input, pointee);
    editor.stand_beside(variable.id, input.id)?;
    Ok(Some(Narrowed { variable, declared, given, vertices }))
}

/// Takes the `lacking` inputs out, with the pointers into them, and gives their readers a value.
fn replace(editor: &mut Editor, lacking: &FxHashMap<Id, Option<Narrowed>>) -> Result<()> {
    use Glsl::{InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample};
    let (module, mut gone) = (editor.module, FxHashSet::from_iter(lacking.keys().copied()));
    for user in module.functions() {
        if !module.possible_uses(user).iter().any(|(_, id)| gone.contains(id)) {
            continue;
        }
        let odd =
            || Error::unsupported("an input that is not written is used as more than a value");
        let read = module.operation(user).ok_or_else(odd)?;
        match read.operator {
            Operator::Core(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => {
                gone.insert(read.result);
                editor.remove(user);
            }
            Operator::Core(Op::Load)
            | Operator::Glsl(InterpolateAtCentroid | InterpolateAtOffset | InterpolateAtSample) => {
                let (variable, path) = module.path(read.take::<1>()?[0])?;
                let narrowed = *lacking.get(&variable).ok_or_else(odd)?;
                editor.substitute(user, |b| {
                    let value = match narrowed {
                        Some(narrowed) => narrowed.read(b, &read, &path),
                        None => b.editor.declare(Op::ConstantNull, &[read.type_id]),
                    };
                    b.instruction(Op::CopyObject, &[read.type_id, read.result, value]);
                });
            }
            _ => return Err(odd()),
        }
    }
    // One that debug information describes is only left out of the interface.
    for (_, id) in module.declarations().flat_map(|it| module.possible_uses(it)) {
        gone.remove(&id);
    }
    for &variable in lacking.keys().filter(|it| gone.contains(it)) {
        editor.remove(module.definition(variable)?);
    }
    editor.forget(|id| gone.contains(&id));
    let variables = FxHashSet::from_iter(lacking.keys().copied());
    editor.then(move |editor| editor.unlist(|id| variables.contains(&id)));
    Ok(())
}

impl Narrowed {
    /// What `read` gives at `path` of the declared input.
    fn read(&self, b: &mut Builder, read: &Operation, path: &[Id]) -> Id {
        let (vertex, lane) = match (self.vertices, path) {
            (Some(count), []) => {
                let vertices = Vec::from_iter((0..count).map(|it| b.constant(Type::U32, it).id));
                let parts =
                    Vec::from_iter(vertices.iter().map(|&it| self.padded(b, read, Some(it)).id));
                return b.emit_id(Op::CompositeConstruct, read.type_id, &parts);
            }
            (Some(_), [vertex, lane @ ..]) => (Some(*vertex), lane),
            (None, lane) => (None, lane),
        };
        let whole = self.padded(b, read, vertex).id;
        lane.first()
            .map_or(whole, |&it| b.emit_id(Op::VectorExtractDynamic, read.type_id, &[whole, it]))
    }

    fn padded(&self, b: &mut Builder, read: &Operation, vertex: Option<Id>) -> Value {
        let pointer = vertex.map_or(self.variable, |id| {
            let one = b.editor.type_id(self.given);
            b.part(self.variable, Value { id, ty: Type::U32 }, one)
        });
        let given =
            b.emit(read.operator, self.given, &[&[pointer.id], &read.arguments[1..]].concat());
        b.gather(self.declared.lanes, |b, lane| match lane < self.given.lanes {
            true => b.lane(given, lane),
            false => b.constant(self.declared.scalar(), 0),
        })
    }
}
