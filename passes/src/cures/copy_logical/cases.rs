use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let (fault, name) = ("logical copies of nested structs", "named members".into());
    vec![Case::new(fault, name, [Type::U32], [Type::U32], copy, Some).since_spirv(4)]
}

/// From a struct in a struct that has a buffer's layout, to one that has none.
fn copy(b: &mut Builder, [x]: [Value; 1]) -> [Value; 1] {
    let number = b.editor.type_id(x.ty);
    let [[inner, outer], [plain_inner, plain_outer]] = ["laid_out", "plain"].map(|name| {
        let mut member = number;
        ["inner", "outer"].map(|level| {
            member = b.editor.declare_new(Op::TypeStruct, &[member]);
            let name = encode_string(&format!("{name}_{level}"));
            b.editor.add(Section::Names, Op::Name, &[&[member], &name]);
            b.editor.add(Section::Names, Op::MemberName, &[&[member, 0], &encode_string(level)]);
            member
        })
    });
    [inner, outer]
        .into_iter()
        .for_each(|it| b.editor.decorate_at((it, Some(0)), Decoration::Offset, &[0]));
    let part = b.emit_id(Op::CompositeConstruct, inner, &[x.id]);
    let whole = b.emit_id(Op::CompositeConstruct, outer, &[part]);
    let whole = b.emit_id(Op::CopyLogical, plain_outer, &[whole]);
    let part = b.emit_id(Op::CompositeExtract, plain_inner, &[whole, 0]);
    [b.emit(Op::CompositeExtract, x.ty, &[part, 0])]
}
