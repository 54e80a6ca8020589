use crate::case::{WORKGROUP, workgroup_array};
use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let (fault, name) = ("workgroup memory needs barriers", "mirrored store".into());
    vec![Case::new(fault, name, [Type::U32], [Type::U32], mirror, Some).uncounted()]
}

/// Each invocation hands its number to its mirror image, which hands it back.
fn mirror(b: &mut Builder, [x]: [Value; 1]) -> [Value; 1] {
    let ((tile, index), ty) = (workgroup_array(b, x.ty), b.editor.type_id(x.ty));
    let mirrored = b.isub_from(WORKGROUP as u32 - 1, index);
    let (own, other) = (b.part(tile, index, ty), b.part(tile, mirrored, ty));
    b.store(own, x.id);
    b.barrier(Scope::Workgroup);
    let taken = b.load(other);
    b.barrier(Scope::Workgroup);
    b.store(own, taken);
    [b.load_value(other, x.ty)]
}
