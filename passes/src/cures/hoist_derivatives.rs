//! `hoist-derivatives`: gradients are taken where the whole quad still runs.
//!
//! A derivative needs its neighbours' values, and in a branch that they skip, or after a discard,
//! it gets whatever their registers hold. That shows as sparkles and blurred blocks along edges.
//!
//! ```text
//! if (varying) {                       dx = dFdx(uv * 2);  dy = dFdy(uv * 2);
//!   c = texture(t, uv * 2);       =>   if (varying) {
//! }                                      c = textureGrad(t, uv * 2, dx, dy);
//!                                      }
//! ```
//!
//! The coordinate is computed again at the last place where control flow is uniform. One that
//! cannot be, because it comes from a loop or a texture in the branch, is left as it is. To follow
//! it through calls, a shader that has something to hoist is inlined.

mod cases;
mod trace;
mod writes;

use spirv::ImageOperands;
use trace::Tracer;

use super::inline;
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "hoist-derivatives",
    cures: "sparkles and blurred blocks from derivatives and samples in branches or after a discard",
    symptom: Symptom::Textures,
    watches: Watch::ops(WITH_DERIVATIVES),
    run,
    cases: cases::all,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    if bodies.blocks.len() == bodies.functions.len() {
        return Ok(());
    }
    let flow = Flow::of(module)?;
    let uniformity = Uniformity::of(&flow)?;
    let sites = module.operations().filter(|it| PASS.watches.has(it.operator));
    let mut blocks = sites.filter_map(|it| bodies.block_at(it.instruction.offset));
    if !blocks.any(|it| uniformity.control_varies(it)) {
        return Ok(());
    }
    if bodies.calls.is_empty() {
        return hoist_all(editor, &flow, &uniformity);
    }
    inline::inline_all(editor)?;
    editor.then_or_undo(|editor| {
        let flow = Flow::of(editor.module)?;
        hoist_all(editor, &flow, &Uniformity::of(&flow)?)
    });
    Ok(())
}

fn hoist_all(editor: &mut Editor, flow: &Flow, uniformity: &Uniformity) -> Result<()> {
    let (module, anchors) = (editor.module, uniformity.anchors(flow));
    let mut tracer = Tracer::new(flow);
    for &block in flow.order() {
        let (Some(anchor), words) = (anchors[block], flow.block(block)) else { continue };
        let sites = (module.within(words.body..words.tail))
            .filter(|it| WITH_DERIVATIVES.iter().any(|&op| it.is(op)));
        for operation in sites.filter_map(|it| module.operation(it)) {
            tracer.start(anchor);
            match Sample::of(module, &operation)? {
                Some(sample) => hoist_sample(editor, &mut tracer, sample)?,
                None => hoist_derivative(editor, &mut tracer, &operation)?,
            }
        }
    }
    Ok(())
}

fn hoist_derivative(editor: &mut Editor, tracer: &mut Tracer, operation: &Operation) -> Result<()> {
    let ([x], Some(ty)) = (operation.take()?, editor.module.simple_type(operation.type_id)?) else {
        return Ok(());
    };
    let Some(x) = tracer.whole(editor, x) else { return Ok(()) };
    let derivative = tracer.emit(editor, |b| b.emit(operation.operator, ty, &[x]));
    editor.replace(operation, |_| derivative)
}

fn hoist_sample(editor: &mut Editor, tracer: &mut Tracer, sample: Sample) -> Result<()> {
    let (coordinate, dimensions) = (sample.coordinate, sample.dimensions);
    // The layer has no gradient, so it need not be known.
    let needed = 0..dimensions + u8::from(sample.is_projective);
    let lanes: Option<Vec<Id>> =
        needed.map(|lane| tracer.lane(editor, coordinate.id, lane)).collect();
    let Some(lanes) = lanes else { return Ok(()) };
    let gradients = tracer.emit(editor, |b| {
        let lane = |index: u8| Value { id: lanes[usize::from(index)], ty: coordinate.ty.scalar() };
        let place = b.gather(dimensions, |b, index| match sample.is_projective {
            true => b.fdiv(lane(index), lane(dimensions)),
            false => lane(index),
        });
        let place = b.fconvert(place, Type::F32);
        [Op::DPdx, Op::DPdy].map(|op| b.emit(op, place.ty, &[place.id]))
    });
    editor.rewrite(sample.instruction, |b| {
        // One level further is twice as steep.
        let scale = sample.bias.map(|bias| {
            let bias = b.fconvert(bias, Type::F32);
            let scale = b.exp2(bias);
            b.splat(scale, dimensions)
        });
        let gradients = gradients.map(|it| scale.map_or(it, |scale| b.fmul(it, scale)).id);
        b.sample_explicitly(&sample, ImageOperands::GRAD, &gradients);
    })
}
