use crate::case::local;
use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let case = |name: &str, emit: fn(&mut Builder, Value) -> Value, results: [u64; 4]| {
        let emit = move |b: &mut Builder, [x]: [Value; 1]| {
            [b.gather(x.ty.lanes, |b, lane| {
                let x = b.lane(x, lane);
                emit(b, x)
            })]
        };
        let (inputs, reference) =
            ([Input::within(Type::U32, 0..=3)], move |[x]: [u64; 1]| Some([results[x as usize]]));
        Case::new("switches and odd branches", name.into(), inputs, [Type::U32], emit, reference)
    };
    vec![
        case("fall-through", fall_through, [123, 23, 3, 23]),
        case("one block twice", one_block_twice, [0, 1, 2, 3]),
    ]
}

/// Case 0, the default and case 2, each of which appends a digit.
fn fall_through(b: &mut Builder, x: Value) -> Value {
    let zero = b.constant(Type::U32, 0);
    let path = local(b, zero);
    let labels @ [first, default, last, merge] = b.editor.fresh_ids();
    b.instruction(Op::SelectionMerge, &[merge, 0]);
    b.instruction(Op::Switch, &[x.id, default, 0, first, 2, last]);
    b.label(first);
    for (digit, &next) in (1..).zip(&labels[1..]) {
        let digits = b.load_value(path, Type::U32);
        let shifted = b.imul(digits, 10);
        let digits = b.iadd(shifted, digit);
        b.store(path, digits.id);
        b.go_on_in(next);
    }
    b.load_value(path, Type::U32)
}

fn one_block_twice(b: &mut Builder, x: Value) -> Value {
    let (is_zero, next) = (b.ieq(x, 0), b.editor.fresh_id());
    b.instruction(Op::SelectionMerge, &[next, 0]);
    // From SPIR-V 1.6 on, only a switch may.
    match b.editor.module.minor_version() {
        ..6 => b.instruction(Op::BranchConditional, &[is_zero.id, next, next]),
        _ => b.instruction(Op::Switch, &[x.id, next, 0, next]),
    }
    b.label(next);
    x
}
