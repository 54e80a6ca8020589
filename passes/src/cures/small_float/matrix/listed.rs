//! Keeps the lowering to the matrix types that the driver lists. Others crash it.

use spirv::CooperativeMatrixUse;

use crate::prelude::*;

/// Fails if a type that `is_ours` is not listed.
pub(crate) fn check_listed(editor: &mut Editor, is_ours: impl Fn(Id) -> bool) -> Result<()> {
    let module = editor.module;
    for declaration in module.globals().filter(|it| it.is(Op::TypeCooperativeMatrixKHR)) {
        let [id, element, scope, rows, columns, usage] = declaration.take()?;
        let Some(ty) = module.simple_type(element)?.filter(|_| is_ours(id)) else { continue };
        let usage = module.literal(usage)?.and_then(|it| CooperativeMatrixUse::from_u32(it as u32));
        if !is_listed(editor, ty, [scope, rows, columns], usage)? {
            let kind = if ty.is_float() { "floats" } else { "integers" };
            let role = match usage {
                Some(CooperativeMatrixUse::MatrixAccumulatorKHR) => "an accumulator",
                _ => "a factor",
            };
            return Err(Error::unsupported(format!(
                "it would take {role} of {}-bit {kind}, in a shape that the device does not list",
                ty.bits
            )));
        }
    }
    Ok(())
}

/// What is specialized may be anything, and without a device, anything may be listed.
pub(super) fn is_listed(
    editor: &Editor,
    element: Type,
    shape: [Id; 3],
    usage: Option<CooperativeMatrixUse>,
) -> Result<bool> {
    let Some(device) = editor.task.context.matrices else { return Ok(true) };
    let [scope, rows, columns] = shape.map(|id| editor.module.literal(id));
    let shape = [scope?, rows?, columns?];
    let fits = |listed: [u32; 3]| {
        shape.iter().zip(listed).all(|(own, listed)| own.is_none_or(|it| it == u64::from(listed)))
    };
    Ok(device.types.iter().any(|it: &MatrixType| {
        (it.is_float, it.bits) == (element.is_float(), element.bits)
            && usage.is_none_or(|usage| usage == it.usage)
            && it.shape.is_none_or(fits)
    }))
}
