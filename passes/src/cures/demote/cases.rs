use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let inputs = [Input::within(Type::U32, 0..=1).shared(), Input::within(Type::F32, -100..=100)];
    let (fault, name) = ("derivatives after a discard", "DPdxFine after Kill".into());
    let case = Case::new(fault, name, inputs, [Type::U32], agrees, |_| Some([1]));
    vec![case.drawn().discarding().uncounted()]
}

/// Whether the derivative of `3 * x`, after some neighbours are gone, is three times that of `x` before.
fn agrees(b: &mut Builder, [goes, x]: [Value; 2]) -> [Value; 1] {
    b.editor.require(spirv::Capability::DerivativeControl);
    let slope = b.emit(Op::DPdxFine, x.ty, &[x.id]);
    let (expected, goes) = (b.fmul(slope, 3.0), b.ine(goes, 0));
    let [kill, rest] = b.editor.fresh_ids();
    b.select_or_skip(goes, kill, rest);
    b.label(kill);
    b.instruction(Op::Kill, &[]);
    b.label(rest);
    let tripled = b.fmul(x, 3.0);
    let found = b.emit(Op::DPdxFine, x.ty, &[tripled.id]);
    let is_equal = b.emit(Op::FOrdEqual, x.ty.of(Type::BOOL), &[found.id, expected.id]);
    [b.bool_to_int(is_equal, x.ty.of(Type::U32))]
}
