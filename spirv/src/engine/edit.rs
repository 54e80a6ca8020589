//! The notes that an editor keeps of each edit.

use std::ops::Range;

/// `removed` of the module gives way to `added` of the editor's code.
pub(super) struct Edit {
    pub(super) removed: Range<u32>,
    pub(super) added: Range<u32>,
    pub(super) turn: Turn,
}

/// The order of insertions at one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    Declaration,
    First,
    AsMade,
}

/// What one edit did to control flow.
pub(super) struct Reshaping {
    pub(super) offset: usize,
    pub(super) splits: bool,
    pub(super) upset: Upset,
}

/// What may be wrong in a function, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Upset {
    Nothing,
    /// They may name a block that has been split.
    Phis,
    /// Anything: edges lead elsewhere, or a split has parted what belongs in one block.
    Values,
}
