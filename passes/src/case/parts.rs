//! What the cases of several passes are built from.

use spirv::{BuiltIn, Decoration, StorageClass};
use vkmend_spirv::{Builder, Pointer, Type, Value};

use super::WORKGROUP;

/// Declares an input and loads it. A shader may have each only once.
pub(crate) fn built_in(b: &mut Builder, which: BuiltIn, ty: Type) -> Value {
    let type_id = b.editor.type_id(ty);
    let variable = b.editor.global_variable(StorageClass::Input, type_id);
    b.editor.decorate(variable.id, Decoration::BuiltIn, &[which as u32]);
    b.load_value(variable, ty)
}

/// A variable of the invocation's own that holds `initial`.
pub(crate) fn local(b: &mut Builder, initial: Value) -> Pointer {
    let ty = b.editor.type_id(initial.ty);
    let variable = b.editor.global_variable(StorageClass::Private, ty);
    b.store(variable, initial.id);
    variable
}

/// An element for each invocation, and this invocation's index.
pub(crate) fn workgroup_array(b: &mut Builder, ty: Type) -> (Pointer, Value) {
    let element = b.editor.type_id(ty);
    let array = b.array_type(element, WORKGROUP as u64);
    let variable = b.editor.global_variable(StorageClass::Workgroup, array);
    (variable, built_in(b, BuiltIn::LocalInvocationIndex, Type::U32))
}
