//! `finite-outputs`: a NaN becomes 0 on its way into a colour attachment or a storage image.
//!
//! In a float target one NaN outlives the frame, and every blur spreads it into a black square.
//!
//! ```text
//! OpStore %colour %x   =>   OpStore %colour (x is NaN ? 0 : x)
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "finite-outputs",
    cures: "black spots that spread from a NaN in a colour output or a storage image",
    kind: PassKind::Lossy,
    symptom: Symptom::Colours,
    settles: false,
    watches: Watch::ops(&[Op::EntryPoint, Op::ImageWrite]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for write in module.watched().filter(|it| it.is(Op::ImageWrite)) {
        let ([image, coordinate, texel], rest) = write.split()?;
        if let Some(texel) = module.simple_value(texel)?.filter(|it| it.ty.is_float()) {
            editor.rewrite(write, |b| {
                let texel = b.as_f32(texel, without_nan);
                b.like(write, &[&[image, coordinate, texel.id], rest].concat());
            })?;
        }
    }
    let fragment = module.entries()?.into_iter().filter(|it| it.stage == Stage::Fragment);
    let mut colours = FxHashSet::from_iter(fragment.flat_map(|it| it.interface).copied());
    if !colours.is_empty() {
        let built_in = module.decorated_with(Decoration::BuiltIn);
        colours.retain(|id| !built_in.contains(id));
    }
    editor.filter_outputs(&colours, without_nan)
}

/// By its bits, since a driver that assumes numbers may fold a comparison of floats.
fn without_nan(b: &mut Builder, x: Value) -> Value {
    let bits = b.bitcast(x, x.ty.of(Type::U32));
    let magnitude = b.and(bits, i32::MAX);
    let is_nan = b.uge(magnitude, f32::INFINITY.to_bits() + 1);
    b.except(x, is_nan, 0.0)
}
