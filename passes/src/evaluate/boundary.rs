//! Which instructions need nothing from outside their invocation.

use super::Class;
use crate::prelude::*;

/// Whether a replay computes `instruction`. Otherwise what it takes and gives is recorded.
pub(crate) fn evaluates(module: &Module, instruction: Instruction) -> Result<bool> {
    use Op::*;
    let is_own = |place: usize| match instruction.operands().get(place) {
        Some(&pointer) => is_outside(module, pointer).map(|it| !it),
        None => Ok(false),
    };
    let Some(operation) = module.operation(instruction) else {
        return match instruction.op() {
            Some(Store) => is_own(0),
            Some(CopyMemory) => Ok(is_own(0)? && is_own(1)?),
            op => Ok(matches!(op, Some(Label | Line | NoLine | Nop))),
        };
    };
    let is_simple = |id: Id| {
        let ty = module.type_id_of(id)?;
        let element =
            if let Form::Matrix { element, .. } = module.form(ty)? { element } else { ty };
        Ok::<_, Error>(module.simple_type(element)?.is_some())
    };
    let is_whole = |id: Id| {
        Ok::<_, Error>(
            is_simple(id)?
                || matches!(
                    module.form(module.type_id_of(id)?)?,
                    Form::Struct(_) | Form::Array { .. }
                ),
        )
    };
    Ok(match (instruction.op(), operation.arguments) {
        (Some(Load | AccessChain | InBoundsAccessChain), _) => is_own(2)?,
        (Some(Variable | Undef | Phi | CopyObject | CopyLogical | Select | FunctionCall), _) => {
            true
        }
        (Some(CompositeConstruct | CompositeConstructReplicateEXT | CompositeInsert), _) => {
            is_whole(operation.result)?
        }
        (Some(CompositeExtract), &[whole, ..]) => is_whole(whole)?,
        (Some(VectorExtractDynamic | VectorInsertDynamic), &[whole, ..]) => is_simple(whole)?,
        (Some(VectorShuffle), &[x, y, ..]) => {
            is_simple(x)? && is_simple(y)? && is_simple(operation.result)?
        }
        (_, &[x, pointer])
            if matches!(operation.operator, Operator::Glsl(Glsl::Modf | Glsl::Frexp)) =>
        {
            is_simple(x)? && !is_outside(module, pointer)?
        }
        _ if Class::of(operation.operator).is_some() => {
            let ids = value_arguments(module, &operation)?;
            (1..=4).contains(&ids.len())
                && is_whole(operation.result)?
                && ids.into_iter().all(|it| is_simple(it).is_ok_and(|it| it))
        }
        _ => false,
    })
}

/// Whether `pointer` leads anywhere but to the invocation's own numbers.
pub(crate) fn is_outside(module: &Module, pointer: Id) -> Result<bool> {
    let Some(variable) = module.local_base(pointer)? else { return Ok(true) };
    let mut waiting = Vec::from_iter(module.pointee(variable)?);
    for _ in 0..1024 {
        let Some(ty) = waiting.pop() else { return Ok(module.pointee(variable)?.is_none()) };
        match module.form(ty)? {
            Form::Cooperative { .. } => break,
            Form::Struct(members) => waiting.extend(members),
            form => waiting.extend(form.element()),
        }
    }
    Ok(true)
}

pub(crate) fn value_arguments(module: &Module, operation: &Operation) -> Result<Vec<Id>> {
    let (first, mut ids) =
        (operation.instruction.operands().len() - operation.arguments.len(), Vec::new());
    module
        .each_use(operation.instruction, |place, id| ids.extend((place >= first).then_some(id)))?;
    Ok(ids)
}
