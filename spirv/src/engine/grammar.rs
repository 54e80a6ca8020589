//! What the engine needs of SPIR-V's grammar. The `spirv` crate's opcodes lag behind Khronos's.
//!
//! An opcode's *layout* has a letter for each operand, up to the last that may be an id.
//!
//! | | | | |
//! | --- | --- | --- | --- |
//! | `t` | the result's type | `m` | memory operands |
//! | `r` | the result | `p` | to the end, ids with members |
//! | `i`, `I` | an id; ids to the end | `c` | to the end, a switch's cases |
//! | `l`, `s` | a literal word; a string | `o` | an opcode, and its arguments |

macro_rules! opcodes {
    ($($class:ident $layout:literal [$($name:ident = $number:literal,)*])*) => {
        /// By the specification's names, without `Op`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Op { $($($name = $number,)*)* }

        pub(super) const GROUPS: &[(super::Class, &[u8], &[Op])] =
            &[$((super::Class::$class, $layout, &[$(Op::$name),*])),*];
    };
}

#[rustfmt::skip]
mod tables;

use tables::GROUPS;
pub use tables::Op;
pub(super) use tables::{IMPLIED, MEMORY_OPERANDS, needs};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Annotation,
    Constant,
    Debug,
    Type,
    Other,
}

/// The discriminants of the two results are the word at which the result id stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    NoResult = 0,
    Result = 1,
    TypedResult = 2,
    Unknown = 3,
}

/// By opcode.
struct Tables {
    ops: [Option<Op>; 8192],
    shapes: [Shape; 8192],
    /// Indices of [`GROUPS`].
    groups: [u8; 8192],
    /// How many words an instruction can have and still hold nothing but ids.
    plain_words: [u8; 8192],
}

static TABLES: Tables = {
    assert!(GROUPS.len() < u8::MAX as usize);
    let mut tables = Tables {
        ops: [None; _],
        shapes: [Shape::Unknown; _],
        groups: [u8::MAX; _],
        plain_words: [0; _],
    };
    let mut index = 0;
    while index < GROUPS.len() {
        let (_, layout, mut ops) = GROUPS[index];
        while let [op, other_ops @ ..] = ops {
            tables.ops[*op as usize] = Some(*op);
            tables.groups[*op as usize] = index as u8;
            tables.plain_words[*op as usize] = count_plain_words(layout);
            tables.shapes[*op as usize] = match layout {
                [b't', ..] => Shape::TypedResult,
                [b'r', ..] => Shape::Result,
                _ => Shape::NoResult,
            };
            ops = other_ops;
        }
        index += 1;
    }
    tables
};

const fn count_plain_words(layout: &[u8]) -> u8 {
    match layout {
        [b't' | b'r' | b'i', later @ ..] => count_plain_words(later).saturating_add(1),
        [b'I'] => u8::MAX,
        _ => 1,
    }
}

/// Whether every operand is an id, as in most instructions.
#[inline]
pub(super) fn has_only_ids(opcode: u32, words: usize) -> bool {
    TABLES.plain_words.get(opcode as usize).is_some_and(|&most| words <= most.into())
}

#[inline]
pub(super) fn layout(opcode: u32) -> Option<&'static [u8]> {
    Some(GROUPS.get(usize::from(*TABLES.groups.get(opcode as usize)?))?.1)
}

impl Shape {
    pub(super) fn of(opcode: u32) -> Self {
        TABLES.shapes.get(opcode as usize).copied().unwrap_or(Self::Unknown)
    }
}

impl Op {
    /// `None` for an opcode newer than the grammar.
    #[inline]
    pub fn from_u32(opcode: u32) -> Option<Self> {
        *TABLES.ops.get(opcode as usize)?
    }

    pub(super) fn all() -> impl Iterator<Item = Self> {
        TABLES.ops.iter().flatten().copied()
    }

    #[inline]
    fn class(self) -> Class {
        GROUPS[usize::from(TABLES.groups[self as usize])].0
    }

    pub fn is_annotation(self) -> bool {
        self.class() == Class::Annotation
    }

    pub fn is_constant(self) -> bool {
        self.class() == Class::Constant
    }

    pub fn is_debug(self) -> bool {
        self.class() == Class::Debug
    }

    #[inline]
    pub fn is_type(self) -> bool {
        self.class() == Class::Type
    }

    pub(crate) fn has_typed_result(self) -> bool {
        Shape::of(self as u32) == Shape::TypedResult
    }

    /// Whether its number is among those from `first` to `last`.
    pub fn is_between(self, first: Self, last: Self) -> bool {
        (first as u16..=last as u16).contains(&(self as u16))
    }
}
