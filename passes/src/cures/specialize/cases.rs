use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let (fault, name) = ("specialization constants", "square of a default".into());
    vec![Case::new(fault, name, [Type::U32], [Type::U32], add_square, |[x]| Some([x + 49]))]
}

fn add_square(b: &mut Builder, [x]: [Value; 1]) -> [Value; 1] {
    let uint = b.editor.type_id(Type::U32);
    let seven = b.editor.declare_new(Op::SpecConstant, &[uint, 7]);
    b.editor.decorate(seven, Decoration::SpecId, &[0]);
    let id = b.editor.declare_new(Op::SpecConstantOp, &[uint, Op::IMul as u32, seven, seven]);
    let square = b.splat(Value { id, ty: Type::U32 }, x.ty.lanes);
    [b.iadd(x, square)]
}
