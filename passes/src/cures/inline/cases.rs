use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let reference = |[x]: [u64; 1]| Some([(x as u32).trailing_zeros().into()]);
    vec![Case::new("calls", "return from a loop".into(), [Type::U32], [Type::U32], call, reference)]
}

/// To a function that searches for the lowest one.
fn call(b: &mut Builder, [x]: [Value; 1]) -> [Value; 1] {
    let uint = b.editor.type_id(Type::U32);
    let search = b.editor.add_function(uint, &[uint], |b, arguments| {
        let range = [0, 32, 1].map(|it| b.constant(Type::U32, it));
        b.loop_(range, LoopControl::NONE, |b, place| {
            let shifted = b.shr(Value { id: arguments[0], ty: Type::U32 }, place);
            let bit = b.and(shifted, 1);
            let (is_one, [found, not_found]) = (b.ine(bit, 0), b.editor.fresh_ids());
            b.select_or_skip(is_one, found, not_found);
            b.label(found);
            b.instruction(Op::ReturnValue, &[place.id]);
            b.label(not_found);
        });
        range[1].id
    });
    [b.gather(x.ty.lanes, |b, lane| {
        let x = b.lane(x, lane);
        b.emit(Op::FunctionCall, Type::U32, &[search, x.id])
    })]
}
