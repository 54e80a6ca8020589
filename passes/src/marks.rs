//! Marks a shader's work, so that a user can tell what it draws.
//!
//! Both rewrites add to the entry points of one stage, and leave the interface as it is: the result
//! fits any pipeline that the original did.

use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use vkmend_spirv::{
    Builder, Editor, Entry, Error, Form, Function, Id, Module, Op, Pointer, Result, Stage, Type,
};

const MAGENTA: [bool; 4] = [true, false, true, true];

/// Makes every float output of a fragment shader magenta. What it discards stays discarded.
pub fn paint(code: &[u32], stage: Stage) -> Result<Vec<u32>, String> {
    rewrite(code, stage, |editor, entry, function| {
        let module = editor.module;
        if stage != Stage::Fragment {
            return Err(Error::unsupported(format!("it is a {stage} shader")));
        }
        let (locations, components) = (
            module.decorated_with(Decoration::Location),
            module.decorations(Decoration::Component),
        );
        let mut colours = Vec::new();
        for output in outputs(module, entry)?.into_iter().filter(|it| locations.contains(&it.id)) {
            let first = components.get(&(output.id, None)).and_then(|it| it.first());
            let channels = MAGENTA.get(first.map_or(0, |&it| it as usize)..).unwrap_or_default();
            colours.extend(constant(editor, output.pointee, channels)?.map(|it| (output, it)));
        }
        if colours.is_empty() {
            return Err(Error::unsupported("it writes no colour"));
        }
        at_each_return(editor, function, |b| {
            colours.iter().for_each(|&(output, colour)| b.store(output, colour));
        })
    })
}

/// Makes a shader draw and compute nothing. A fragment is discarded, a vertex lies outside the
/// view, and the other stages return at once.
pub fn hide(code: &[u32], stage: Stage) -> Result<Vec<u32>, String> {
    rewrite(code, stage, |editor, entry, function| {
        let leave = match stage {
            Stage::Fragment => Op::Kill,
            Stage::Compute | Stage::Geometry | Stage::Mesh => Op::Return,
            Stage::Vertex | Stage::TessellationEvaluation => return clip(editor, entry, function),
            _ => return Err(Error::unsupported(format!("it is a {stage} shader"))),
        };
        // Early tests would write depth ahead of the discard. Post-depth coverage depends on them.
        let module = editor.module;
        let early = [ExecutionMode::EarlyFragmentTests, ExecutionMode::PostDepthCoverage].map(Some);
        (module.modes().filter(|it| it.function == entry.function && early.contains(&it.which)))
            .for_each(|mode| editor.remove(mode.instruction));
        editor.insert(function.first_statement, |b| {
            b.end_here(leave, &[]);
        });
        Ok(())
    })
}

fn rewrite(
    code: &[u32],
    stage: Stage,
    edit: impl Fn(&mut Editor, &Entry, &Function) -> Result<()>,
) -> Result<Vec<u32>, String> {
    let rewrite = || {
        let module = Module::new(code)?;
        module.check()?;
        let (bodies, mut entries) = (module.bodies()?, module.entries()?);
        entries.retain(|entry| entry.stage == stage);
        entries.sort_by_key(|entry| entry.function);
        entries.dedup_by_key(|entry| entry.function);
        let edited = module.edited(|editor| {
            entries.iter().try_for_each(|it| {
                edit(editor, it, &bodies.functions[bodies.function(it.function)?])
            })
        });
        edited?.ok_or_else(|| Error::unsupported(format!("it is no {stage} shader")))
    };
    rewrite().map_err(|error: Error| error.to_string())
}

/// Moves the position beyond the right edge.
fn clip(editor: &mut Editor, entry: &Entry, function: &Function) -> Result<()> {
    const OUTSIDE: [f32; 4] = [2.0, 0.0, 0.0, 1.0];
    let positions = editor.module.built_ins(BuiltIn::Position);
    let place = |output: Pointer| {
        let is_its = |(id, _): &&_| [output.id, output.pointee].contains(id);
        positions.iter().find(is_its).map(|&(_, member)| (output, member))
    };
    let Some((output, member)) = outputs(editor.module, entry)?.into_iter().find_map(place) else {
        return Err(Error::unsupported("it writes no position"));
    };
    let vector = Type::F32.with_lanes(4);
    at_each_return(editor, function, |b| {
        let position = b.member(output, member, vector);
        let outside = b.constant_lanes(vector, OUTSIDE.map(|it| it.to_bits().into()));
        b.store(position, outside.id);
    })
}

fn outputs(module: &Module, entry: &Entry) -> Result<Vec<Pointer>> {
    let mut outputs = module.variables(StorageClass::Output)?;
    outputs.retain(|output| entry.interface.contains(&output.id));
    Ok(outputs)
}

fn at_each_return(
    editor: &mut Editor,
    function: &Function,
    build: impl Fn(&mut Builder),
) -> Result<()> {
    let module = editor.module;
    for block in &module.bodies()?.blocks[function.blocks.clone()] {
        if module.at(block.terminator).is(Op::Return) {
            editor.insert(block.terminator, &build);
        }
    }
    Ok(())
}

/// A constant of a float type, or of an array of one, whose lanes are 1 or 0 as `channels` say.
fn constant(editor: &mut Editor, type_id: Id, channels: &[bool]) -> Result<Option<Id>> {
    /// No device has more colour attachments.
    const LONGEST: u64 = 32;
    let module = editor.module;
    let (element, length) = match module.form(type_id)? {
        Form::Array { element, length: Some(length) } => match module.literal(length)? {
            Some(length @ ..=LONGEST) => (element, Some(length as usize)),
            _ => return Ok(None),
        },
        _ => (type_id, None),
    };
    let (ty, one) = match module.simple_type(element)?.filter(|ty| ty.is_float()) {
        Some(ty) if ty.bits == 32 => (ty, 1f32.to_bits()),
        // A module that only stores halves may have no constant of them.
        Some(ty) if ty.bits == 16 && module.declares(spirv::Capability::Float16) => {
            (ty, half::f16::ONE.to_bits().into())
        }
        _ => return Ok(None),
    };
    let lane = editor.type_id(ty.scalar());
    let mut lanes = vec![element];
    for index in 0..ty.lanes.into() {
        let bits = if channels.get(index) == Some(&true) { one } else { 0 };
        lanes.push(editor.declare(Op::Constant, &[lane, bits]));
    }
    let colour =
        if ty.lanes == 1 { lanes[1] } else { editor.declare(Op::ConstantComposite, &lanes) };
    Ok(Some(length.map_or(colour, |length| {
        editor.declare(Op::ConstantComposite, &[vec![type_id], vec![colour; length]].concat())
    })))
}
