use crate::case::workgroup_array;
use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    const VALUES: &str = "undefined values are not zero";
    vec![
        case(VALUES, "OpUndef", |b, x| b.emit(Op::Undef, x.ty, &[])),
        case(VALUES, "private variable", |b, x| {
            let ty = b.editor.type_id(x.ty);
            let variable = b.editor.global_variable(StorageClass::Private, ty);
            exchange(b, variable, x)
        }),
        case("workgroup memory is not cleared", "workgroup array", |b, x| {
            let ((slots, index), ty) = (workgroup_array(b, x.ty), b.editor.type_id(x.ty));
            let slot = b.part(slots, index, ty);
            exchange(b, slot, x)
        }),
    ]
}

/// `x | unwritten`, which a compiler is free to make all ones.
fn case(fault: &'static str, name: &str, unwritten: fn(&mut Builder, Value) -> Value) -> Case {
    let emit = move |b: &mut Builder, [x]: [Value; 1]| {
        let unwritten = unwritten(b, x);
        [b.or(x, unwritten)]
    };
    Case::new(fault, name.into(), [Type::U32], [Type::U32], emit, Some).uncounted()
}

/// Leaves `x` behind for whoever gets this memory next.
fn exchange(b: &mut Builder, pointer: Pointer, x: Value) -> Value {
    let old = b.load_value(pointer, x.ty);
    b.store(pointer, x.id);
    old
}
