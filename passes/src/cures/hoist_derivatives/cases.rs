use crate::case::local;
use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let case = |op: Op| {
        let inputs =
            [Input::within(Type::F32, -100..=100), Input::within(Type::U32, 0..=1).shared()];
        let emit = move |b: &mut Builder, [x, taken]: [Value; 2]| [agrees(b, op, x, taken)];
        let (fault, name) = ("derivatives in a branch", format!("{op:?}"));
        Case::new(fault, name, inputs, [Type::U32], emit, |_| Some([1])).drawn().uncounted()
    };
    vec![case(Op::DPdxFine), case(Op::DPdyFine)]
}

/// Whether the derivative of `3 * x`, in a branch, is three times that of `x` before it.
fn agrees(b: &mut Builder, op: Op, x: Value, taken: Value) -> Value {
    b.editor.require(spirv::Capability::DerivativeControl);
    let slope = b.emit(op, x.ty, &[x.id]);
    let expected = b.fmul(slope, 3.0);
    let (found, taken) = (local(b, expected), b.ine(taken, 0));
    b.if_(taken, |b| {
        let tripled = b.fmul(x, 3.0);
        let slope = b.emit(op, x.ty, &[tripled.id]);
        b.store(found, slope.id);
    });
    let found = b.load(found);
    let is_equal = b.emit(Op::FOrdEqual, x.ty.of(Type::BOOL), &[found, expected.id]);
    b.bool_to_int(is_equal, x.ty.of(Type::U32))
}
