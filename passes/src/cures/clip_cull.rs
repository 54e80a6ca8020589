//! `clip-cull`: clip and cull distances travel as ordinary varyings, and the fragment shader discards.
//!
//! Mali has neither feature, and DXVK will not start without them.
//!
//! ```text
//! gl_ClipDistance[0] = d;   =>   clip[0] = d;            ...   if (clip[0] < 0) discard;
//! gl_CullDistance[0] = d;   =>   inside[0] = d >= 0;     ...   if (inside[0] is 0 all over) discard;
//! ```
//!
//! It is lossy: a pixel is clipped whole, and not sample by sample. All stages must agree, and so
//! the layer gives the pass to every shader of a device, or to none.

mod distances;
mod plan;

use self::distances::{CLIP, CULL, Distances};
use self::plan::Plan;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "clip-cull",
    cures: "a GPU that lacks clip and cull distances, or gets them wrong",
    kind: PassKind::Lossy,
    symptom: Symptom::Geometry,
    needs: Needs {
        pipeline: true,
        stages: true,
        capabilities: &[Capability::DemoteToHelperInvocation],
        ..Needs::NOTHING
    },
    // The fragment shader cannot tell that it has its discard.
    settles: false,
    watches: Watch::ops(&[Op::EntryPoint]),
    run,
    ..Pass::EXACT
};

impl Pass {
    pub const CLIP_CULL: &'static Self = &PASS;
}

const CAPABILITIES: [Capability; 2] = [Capability::ClipDistance, Capability::CullDistance];

fn run(editor: &mut Editor) -> Result<()> {
    let (module, context) = (editor.module, editor.task.context);
    let (entries, named) = (module.entries()?, context.pipeline.and_then(|it| it.entry));
    let entry = entries.iter().find(|it| named == Some((it.stage, it.name)));
    let own = Distances::of(module, entry)?;
    let has_any = own.iter().any(|it| it.is_used);
    if !has_any && !entries.iter().any(|it| it.stage == Stage::Fragment) {
        return if context.lacks_distances { drop_all(editor, &own) } else { Ok(()) };
    }
    editor.awaits_pipeline = context.pipeline.is_none();
    let plan = entry.ok_or_else(plan::apart).and_then(|it| Ok((it, Plan::of(&context)?)));
    match plan {
        Ok((entry, plan)) => emulate(editor, entry, &own, &plan),
        Err(why) if context.lacks_distances => {
            if has_any && !editor.awaits_pipeline {
                editor.leave_out(format!("nothing is clipped or culled, since {why}"));
            }
            drop_all(editor, &own)
        }
        Err(why) if has_any && !editor.awaits_pipeline => Err(why),
        Err(_) => Ok(()),
    }
}

/// For a driver that must not see the distances, where they cannot be emulated.
fn drop_all(editor: &mut Editor, own: &[Distances]) -> Result<()> {
    let mut variables = Vec::new();
    for distances in own.iter().filter(|it| it.is_used || it.member.is_none()) {
        variables.push(distances.own_variable(editor)?.id);
        editor.count_site()?;
    }
    editor.then(move |editor| editor.make_private(&variables));
    editor.remove_capabilities(&CAPABILITIES)
}

fn emulate(editor: &mut Editor, entry: &Entry, own: &[Distances], plan: &Plan) -> Result<()> {
    let (used, unused): (Vec<_>, Vec<_>) = own.iter().cloned().partition(|it| it.is_used);
    let (mut inputs, mut outputs, mut relocated) = ([None; 2], [None; 2], Vec::new());
    for distances in &used {
        let variable = distances.own_variable(editor)?;
        editor.decorate(variable.id, Decoration::Location, &[plan.locations[distances.kind]]);
        let side = if variable.class == StorageClass::Input { &mut inputs } else { &mut outputs };
        side[distances.kind] = Some(variable);
        relocated.push(variable.id);
        editor.count_site()?;
    }
    editor.undecorate(|id, it| it == Some(Decoration::BuiltIn) && relocated.contains(&id));
    if entry.stage == Stage::Fragment {
        discard(editor, entry, plan, inputs[CLIP])?;
    } else if entry.stage == plan.last
        && let Some(cull) = outputs[CULL]
    {
        write_flags(editor, entry, plan, cull)?;
    }
    drop_all(editor, &unused)
}

fn varying(
    editor: &mut Editor,
    entry: &Entry,
    class: StorageClass,
    ty: Id,
    location: u32,
) -> Pointer {
    let variable = editor.global_variable(class, ty);
    editor.decorate(variable.id, Decoration::Location, &[location]);
    editor.list(entry, variable.id);
    variable
}

/// Four cull distances share each. A lane is 1 at a vertex that is inside, and 0 at one that is not.
fn flags(editor: &mut Editor, entry: &Entry, plan: &Plan, class: StorageClass) -> Vec<Pointer> {
    let mut declare = |index| {
        let ty = editor.type_id(Type::F32.with_lanes(4));
        varying(editor, entry, class, ty, plan.flags + index)
    };
    (0..plan.counts[CULL].div_ceil(4)).map(&mut declare).collect()
}

fn is_negative(b: &mut Builder, distances: Pointer, index: u32) -> Value {
    let pointer = b.member(distances, Some(index), Type::F32);
    let distance = b.load_value(pointer, Type::F32);
    b.flt(distance, 0.0)
}

fn write_flags(editor: &mut Editor, entry: &Entry, plan: &Plan, cull: Pointer) -> Result<()> {
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    let function = bodies.function(entry.function)?;
    let ends =
        module.within(bodies.functions[function].words.clone()).filter(|it| it.is(Op::Return));
    let places = match entry.stage {
        Stage::Geometry => super::point_size::emissions(module, function)?,
        _ => ends.map(|it| it.offset).collect(),
    };
    let flags = flags(editor, entry, plan, StorageClass::Output);
    for place in places {
        editor.insert(place, |b| {
            for (first, &variable) in (0..).step_by(4).zip(&flags) {
                let four = b.gather(4, |b, lane| {
                    let (index, one) = (first + u32::from(lane), 1.0.like(b, Type::F32));
                    if index >= plan.counts[CULL] {
                        return one;
                    }
                    let is_outside = is_negative(b, cull, index);
                    b.except(one, is_outside, 0.0)
                });
                b.store(variable, four.id);
            }
        });
    }
    Ok(())
}

/// `clip` is the shader's own input, if it has one.
fn discard(editor: &mut Editor, entry: &Entry, plan: &Plan, clip: Option<Pointer>) -> Result<()> {
    if plan.counts == [0; 2] {
        return Ok(());
    }
    // A helper keeps the derivatives along the clipped edge.
    let demotes = editor.require_feature(Capability::DemoteToHelperInvocation).is_ok();
    if demotes && editor.module.minor_version() < 6 {
        editor.require_extension("SPV_EXT_demote_to_helper_invocation");
    }
    let (bodies, flags) =
        (editor.module.bodies()?, flags(editor, entry, plan, StorageClass::Input));
    editor.insert(bodies.functions[bodies.function(entry.function)?].first_statement, |b| {
        let mut is_out = b.constant(Type::BOOL, 0);
        if plan.counts[CLIP] > 0 {
            let clip = clip.unwrap_or_else(|| {
                let float = b.editor.type_id(Type::F32);
                let ty = b.array_type(float, plan.counts[CLIP].into());
                varying(b.editor, entry, StorageClass::Input, ty, plan.locations[CLIP])
            });
            for index in 0..plan.counts[CLIP] {
                let is_clipped = is_negative(b, clip, index);
                is_out = b.either(is_out, is_clipped);
            }
        }
        for variable in flags {
            // On an edge between two vertices that are outside, a flag is 0 too, but it has a slope.
            let four = b.load_value(variable, Type::F32.with_lanes(4));
            let slope = b.emit(Op::Fwidth, four.ty, &[four.id]);
            let (is_zero, is_level) = (b.feq(four, 0.0), b.feq(slope, 0.0));
            let are_culled = b.both(is_zero, is_level);
            let is_culled = b.emit(Op::Any, Type::BOOL, &[are_culled.id]);
            is_out = b.either(is_out, is_culled);
        }
        b.if_(is_out, |b| match demotes {
            true => b.instruction(Op::DemoteToHelperInvocation, &[]),
            false => b.end_here(Op::Kill, &[]),
        });
    });
    editor.count_site()
}
