//! `grad-to-bias`: a sample whose gradients are its coordinate's own derivatives, scaled, gets a bias.
//!
//! Games write a level bias this way, and explicit gradients have hung and miscompiled on RADV.
//!
//! ```text
//! textureGrad(t, uv, dFdx(uv) * s, dFdy(uv) * s)   =>   texture(t, uv, log2(abs(s)))
//! ```
//!
//! Where the scales differ between lanes or directions, the greatest counts. A sample in a branch
//! that only some pixels take stays, since it has no derivatives of its own.

mod lanes;

use spirv::ImageOperands;

use self::lanes::{Factor, Lanes};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "grad-to-bias",
    cures: "hangs and wrong texels from samples with explicit gradients",
    kind: PassKind::Lossy,
    symptom: Symptom::Textures,
    watches: Watch::ops(&[
        Op::ImageSampleExplicitLod,
        Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseSampleExplicitLod,
        Op::ImageSparseSampleDrefExplicitLod,
    ]),
    run,
    ..Pass::EXACT
};

const ACROSS: &[Op] = &[Op::DPdx, Op::DPdxFine, Op::DPdxCoarse];
const DOWN: &[Op] = &[Op::DPdy, Op::DPdyFine, Op::DPdyCoarse];

fn run(editor: &mut Editor) -> Result<()> {
    use Op::*;
    let (module, mut samples) = (editor.module, Vec::new());
    for sample in module.watched() {
        let (implicit, required) = match sample.op() {
            Some(ImageSampleExplicitLod) => (ImageSampleImplicitLod, 4),
            Some(ImageSampleDrefExplicitLod) => (ImageSampleDrefImplicitLod, 5),
            Some(ImageSparseSampleExplicitLod) => (ImageSparseSampleImplicitLod, 4),
            Some(ImageSparseSampleDrefExplicitLod) => (ImageSparseSampleDrefImplicitLod, 5),
            _ => continue,
        };
        if let Some((head, &[mask, across, down, ref others @ ..])) =
            sample.operands().split_at_checked(required)
            && mask & ImageOperands::GRAD.bits() != 0
        {
            samples.push((sample, implicit, head, mask, [(across, ACROSS), (down, DOWN)], others));
        }
    }
    if samples.is_empty() {
        return Ok(());
    }
    let flow = Flow::of(module)?;
    let (uniformity, lanes) = (Uniformity::of(&flow)?, Lanes::of(&flow)?);
    let is_elsewhere = module.functions_of(|it| it.stage != Stage::Fragment)?;
    for (sample, implicit, head, mask, gradients, others) in samples {
        let (Some(block), Some(image)) =
            (flow.bodies.block_at(sample.offset), module.image(head[2])?)
        else {
            continue;
        };
        if is_elsewhere[flow.block(block).function] || uniformity.control_varies(block) {
            continue;
        }
        let each = gradients.iter().flat_map(|&(gradient, derivatives)| {
            let lanes = &lanes;
            (0..u32::from(image.dimensions))
                .map(move |lane| lanes.scale((gradient, lane), derivatives, (head[3], lane)))
        });
        let Some(mut scales) = each.collect::<Option<Vec<_>>>() else { continue };
        scales.sort();
        scales.dedup();
        editor.substitute(sample, |b| {
            let mut greatest = f64::from(f32::MIN_POSITIVE).like(b, Type::F32);
            for factors in &scales {
                let scale = product(b, factors)?;
                let scale = b.emit(Glsl::FAbs, Type::F32, &[scale.id]);
                greatest = b.fmax(greatest, scale);
            }
            let bias = b.emit(Glsl::Log2, Type::F32, &[greatest.id]);
            let mask = mask & !ImageOperands::GRAD.bits() | ImageOperands::BIAS.bits();
            b.instruction(implicit, &[head, &[mask, bias.id], others].concat());
            Ok::<_, Error>(())
        })?;
        editor.count_site()?;
    }
    Ok(())
}

fn product(b: &mut Builder, factors: &[Factor]) -> Result<Value> {
    let mut product = 1.0.like(b, Type::F32);
    for &Factor { lane: (id, lane), divides } in factors {
        let odd = || Error::unsupported(format!("%{id} is no scalar or vector"));
        let whole = b.editor.module.simple_value(id)?.ok_or_else(odd)?;
        let factor = b.lane(whole, lane as u8);
        let factor = b.fconvert(factor, Type::F32);
        product = if divides { b.fdiv(product, factor) } else { b.fmul(product, factor) };
    }
    Ok(product)
}
