//! Runs a [recorded](crate::record) invocation again on the CPU, and compares.
//!
//! What came from outside the invocation is taken as recorded. Integers are exact, and a float is
//! [all that Vulkan allows](crate::evaluate::real). Where that leaves a branch open, or the shader does something
//! undefined, nothing more is concluded.

mod cells;
mod compile;
mod cures;
mod machine;

pub use self::cures::cures;
pub use self::machine::Machine;
use vkmend_spirv::Id;

use crate::Number;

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
    /// This operand of it is wrong as it leaves the shader, or is a wrong constant.
    Sent(Id),
    /// The driver has gone another way, at this branch or an earlier one.
    Strayed,
}

#[cfg(test)]
mod tests;
