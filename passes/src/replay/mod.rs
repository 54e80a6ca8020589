//! Runs a [recorded](crate::record) invocation again on the CPU, and compares.
//!
//! What came from outside the invocation is taken as recorded. Integers are exact, and a float is
//! [all that Vulkan allows](real). Where that leaves a branch open, or the shader does something
//! undefined, nothing more is concluded.

mod cells;
mod compile;
mod compute;
mod cures;
mod floats;
pub(crate) mod integer;
mod machine;
mod real;
mod vectors;

use self::compute::Class;
pub use self::cures::cures;
pub use self::machine::Machine;
use crate::check::Number;
use crate::prelude::*;
use crate::record::is_outside;

/// How one invocation's replay went.
#[derive(Clone, Debug, Default)]
pub struct Replay {
    pub end: End,
    /// How many recorded scalars were found right, and of how many nothing can be said.
    pub agreed: u64,
    pub open: u64,
    /// An undefined value has left the shader.
    pub sent_undefined: bool,
    /// The value that the caller asked about was found right as it left.
    pub confirms: bool,
    pub steps: u64,
}

#[derive(Clone, Debug, Default)]
pub enum End {
    #[default]
    Finished,
    /// The recording stops early.
    Cut,
    /// A branch or an index depends on a float that may go either way.
    Doubtful,
    Undefined,
    /// The steps that it was granted are spent.
    TooLong,
    Wrong(Box<Mismatch>),
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Of the instruction that shows it, in the code that was instrumented.
    pub offset: usize,
    pub sign: Sign,
    /// The lanes of each operand. `None` where one is not known.
    pub operands: Option<Vec<Vec<Number>>>,
    /// What was expected, and what was got. `None` for a branch.
    pub numbers: Option<[Number; 2]>,
    /// The blocks that had run by then, each once, by an offset within.
    pub path: Vec<usize>,
    /// Some loop has turned more often than watched values are recorded: the offset of its header.
    pub long_loop: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    /// The instruction's own result is wrong.
    Watched,
    /// This operand of it is wrong as it leaves the shader.
    Sent(Id),
    /// The driver has gone another way, at this branch or an earlier one.
    Strayed,
}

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
            let ids = compile::value_arguments(module, &operation)?;
            (1..=4).contains(&ids.len())
                && is_whole(operation.result)?
                && ids.into_iter().all(|it| is_simple(it).is_ok_and(|it| it))
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests;
