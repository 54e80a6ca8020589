//! `polyfill`: the user's own functions, in place of the instructions that they are named for.
//!
//! ```text
//! float Sin(float x)            %r = Sin %x           =>   %r = OpFunctionCall %float %Sin %x
//! vec2 after_OpX(vec2 r)        %r = OpX %vec2 ...    =>   %r = after_OpX(OpX ...)
//! ```

mod link;

use std::sync::atomic::Ordering::Relaxed;

use link::Linker;

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "polyfill",
    cures: "whatever your own GLSL cures; on when --polyfill gives a file",
    kind: PassKind::Polyfill,
    symptom: Symptom::Numbers,
    settles: false,
    // Only the file knows what to look for, and every module has this.
    watches: Watch::ops(&[Op::MemoryModel]),
    run,
    ..Pass::EXACT
};

impl Pass {
    pub const POLYFILL: &'static Self = &PASS;
}

/// A function that fits an operation, and the operation's arguments that it takes.
struct Fit<'p> {
    routine: &'p Routine,
    arguments: Vec<Value>,
    /// 0 where the types are the same. Less is better.
    distance: u8,
}

fn run(editor: &mut Editor) -> Result<()> {
    let (module, Some(polyfill)) = (editor.module, editor.task.context.polyfill) else {
        return Ok(());
    };
    let library = Module::new(&polyfill.code)?;
    let mut linker = Linker::new(&library);
    for operation in module.functions().filter_map(|it| module.operation(it)) {
        if !polyfill.routines.iter().any(|it| it.operator == operation.operator) {
            continue;
        }
        let Some(ty) = module.simple_type(operation.type_id)? else { continue };
        let arguments = arguments(module, &operation)?;
        let mut choose = |editor: &mut Editor, is_after: bool| {
            let routines = polyfill.routines.iter();
            let named =
                routines.filter(|it| it.operator == operation.operator && it.is_after == is_after);
            let mut fits = Vec::from_iter(named.filter_map(|it| fit(it, ty, &arguments)));
            fits.sort_by_key(|it| it.distance);
            for fit in fits {
                fit.routine.has_matched.store(true, Relaxed);
                if let Some(function) = linker.link(editor, fit.routine)? {
                    return Ok(Some((function, fit)));
                }
            }
            Ok::<_, Error>(None)
        };
        let (instead, after) = (choose(editor, false)?, choose(editor, true)?);
        if instead.is_some() || after.is_some() {
            replace(editor, &operation, ty, [instead, after])?;
        }
    }
    Ok(())
}

/// `None` for a literal, an image or anything else that a function cannot take.
fn arguments(module: &Module, operation: &Operation) -> Result<Vec<Option<Value>>> {
    let first = operation.instruction.operands().len() - operation.arguments.len();
    let mut arguments = vec![None; operation.arguments.len()];
    for (place, id) in module.possible_uses(operation.instruction) {
        if let (Some(index), Some(origin)) = (place.checked_sub(first), module.origin(id)?) {
            arguments[index] = module.simple_type(origin.type_id)?.map(|ty| Value { id, ty });
        }
    }
    Ok(arguments)
}

fn fit<'p>(routine: &'p Routine, result: Type, arguments: &[Option<Value>]) -> Option<Fit<'p>> {
    let (own, parameters) = routine.parameters.split_at(routine.is_after.into());
    let taken = if routine.is_after { arguments.get(..parameters.len())? } else { arguments };
    let arguments: Vec<Value> = taken.iter().copied().collect::<Option<_>>()?;
    if arguments.len() != parameters.len() {
        return None;
    }
    let declared =
        || [routine.result].into_iter().chain(own.iter().chain(parameters).map(|it| it.ty));
    let given = [result]
        .into_iter()
        .chain(own.iter().map(|_| result))
        .chain(arguments.iter().map(|it| it.ty));
    let by_lane =
        result.lanes > 1 && routine.operator.is_lanewise() && declared().all(|it| it.lanes == 1);
    let mut distance = 2 * u8::from(by_lane);
    for (declared, given) in declared().zip(given) {
        let given = if by_lane && given.lanes == result.lanes { given.scalar() } else { given };
        // To arithmetic, a type's signedness means nothing: the instruction says what it does.
        let is_alike =
            declared.is_int() && given.is_int() && declared.as_unsigned() == given.as_unsigned();
        if declared != given && !(is_alike && routine.operator.is_pure()) {
            return None;
        }
        distance |= u8::from(declared != given);
    }
    Some(Fit { routine, arguments, distance })
}

fn replace(
    editor: &mut Editor,
    operation: &Operation,
    ty: Type,
    fits: [Option<(Id, Fit)>; 2],
) -> Result<()> {
    let ([instead, after], instruction) = (fits, operation.instruction);
    let own = instead.is_none().then(|| editor.fresh_id());
    editor.move_decorations(operation.result, own);
    editor.replace(operation, |b| {
        let mut result = Value { id: own.unwrap_or_default(), ty };
        match &instead {
            Some((function, fit)) => result = call(b, *function, fit, None, ty),
            None => b.like(
                instruction,
                &[&[operation.type_id, result.id], &instruction.operands()[2..]].concat(),
            ),
        }
        after.map_or(result, |(function, fit)| call(b, function, &fit, Some(result), ty))
    })
}

fn call(b: &mut Builder, function: Id, fit: &Fit, result: Option<Value>, ty: Type) -> Value {
    let routine = fit.routine;
    let by_lane = routine.result.lanes < ty.lanes;
    let value = b.gather(if by_lane { ty.lanes } else { 1 }, |b, lane| {
        let mut operands = vec![function];
        for (argument, parameter) in result.iter().chain(&fit.arguments).zip(&routine.parameters) {
            let argument = if by_lane { b.lane(*argument, lane) } else { *argument };
            operands.push(b.bitcast(argument, parameter.ty).id);
        }
        b.emit(Op::FunctionCall, routine.result, &operands)
    });
    b.bitcast(value, ty)
}
