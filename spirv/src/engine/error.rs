//! Why a module is refused, or a pass stands aside.

use super::{Id, MAX_BOUND, MAX_WORDS};

/// A module that is malformed or past a limit. No pass touches it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} (at word {offset})")]
pub struct Damage {
    offset: usize,
    pub(super) cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("the module is larger than the limit of {} MiB", MAX_WORDS >> 18)]
    TooLarge,
    #[error("the module ends inside its header")]
    ShortHeader,
    #[error("the module ends inside a word")]
    PartialWord,
    #[error("not SPIR-V: the magic number is {0:#010x}")]
    Magic(u32),
    #[error("unknown SPIR-V version {0:#010x}")]
    Version(u32),
    #[error("the id bound {0} is past SPIR-V's limit of {MAX_BOUND}")]
    Bound(u32),
    #[error("an instruction has a word count of zero")]
    EmptyInstruction,
    #[error("an instruction runs past the end of the module")]
    Overrun,
    #[error("the module is cut short: it does not finish a function")]
    Unfinished,
    #[error("the module has no OpMemoryModel")]
    NoMemoryModel,
    #[error("an instruction lacks an operand")]
    MissingOperand,
    #[error("a string is not terminated")]
    UnterminatedString,
    #[error("id %{0} is outside the header's bound")]
    IdOutOfBounds(Id),
    #[error("id %{0} is defined twice")]
    Redefined(Id),
}

impl Cause {
    pub fn at(self, offset: usize) -> Damage {
        Damage { offset, cause: self }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Ends the whole rewrite.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// Drops one pass's edits; the others still apply.
    #[error("{0}")]
    Unsupported(String),
    /// The pass has work here, but needs to know the pipeline.
    #[error("it needs to know the pipeline")]
    AwaitsPipeline,
    /// Drops one pass's edits, which turned out to serve nothing.
    #[error("there is nothing to do")]
    Needless,
}

impl Error {
    pub fn unsupported(why: impl Into<String>) -> Self {
        Self::Unsupported(why.into())
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
