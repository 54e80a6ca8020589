//! One look at what precedes a module's types, which spares most later ones.

use spirv::Decoration;

use super::{HEADER_WORDS, Instruction, Op};

#[derive(Clone)]
pub(super) struct Outline {
    /// The offset of the first known declaration or line, or else of the first function.
    pub(super) end: usize,
    /// Just after the last known instruction before that. Unknown ones at the end may be types.
    pub(super) known_end: usize,
    /// A bit for each decoration that is given. Those that are equal modulo 128 share one.
    decorations: u128,
}

impl Outline {
    pub(super) fn of<'a>(globals: impl Iterator<Item = Instruction<'a>>) -> Self {
        let mut outline = Self { end: HEADER_WORDS, known_end: HEADER_WORDS, decorations: 0 };
        for instruction in globals {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::Decorate), &[_, which, ..])
                | (Some(Op::MemberDecorate), &[_, _, which, ..]) => {
                    outline.decorations |= bit(which);
                }
                (Some(op), _) if op.is_type() || matches!(op, Op::Line | Op::NoLine) => break,
                // A constant or a variable, of an unknown type.
                (Some(op), _) if op.has_typed_result() => break,
                // An unknown instruction may be a new kind of decoration.
                _ => {}
            }
            outline.end = instruction.end();
            if instruction.op().is_some() {
                outline.known_end = outline.end;
            }
        }
        outline
    }

    pub(super) fn may_have(&self, decoration: Decoration) -> bool {
        self.decorations & bit(decoration as u32) != 0
    }
}

fn bit(decoration: u32) -> u128 {
    1 << (decoration % u128::BITS)
}
