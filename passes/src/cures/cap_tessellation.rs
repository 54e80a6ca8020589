//! `cap-tessellation`: tessellation factors are at most N.
//!
//! A game that asks for a factor of 64 everywhere spends the frame on triangles smaller than a pixel.
//!
//! ```text
//! OpStore %outer_0 %x   =>   OpStore %outer_0 (x > N ? N : x)
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "cap-tessellation",
    cures: "very slow frames and timeouts from needlessly fine tessellation",
    kind: PassKind::Lossy,
    symptom: Symptom::Hang,
    parameter: Some(Parameter { default: 16, least: 1, most: 64, unit: "segments" }),
    settles: false,
    watches: Watch::decorations(&[Decoration::BuiltIn]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let mut factors = FxHashSet::default();
    for which in [BuiltIn::TessLevelOuter, BuiltIn::TessLevelInner] {
        for (id, member) in editor.module.built_ins(which) {
            if member.is_some() {
                return Err(Error::unsupported("its tessellation factors are members of a block"));
            }
            factors.insert(id);
        }
    }
    editor.filter_outputs(&factors, cap)
}

/// By its bits: a driver may turn a comparison of floats into a minimum, and a NaN, which culls the
/// patch, into the limit.
fn cap(b: &mut Builder, factor: Value) -> Value {
    let limit = b.editor.task.value as f32;
    let bits = b.bitcast(factor, factor.ty.of(Type::U32));
    let excess = b.isub(bits, limit.to_bits());
    let is_over = b.ult(excess, f32::INFINITY.to_bits() - limit.to_bits() + 1);
    b.except(factor, is_over, f64::from(limit))
}
