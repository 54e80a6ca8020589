//! Saying which instructions a scan should note.

use spirv::Decoration;

use super::{Glsl, Op, Operator};

/// The instructions that one watcher wants to see. It will also meet a few that it did not ask for.
#[derive(Clone, Copy, Default)]
pub struct Watch {
    pub ops: &'static [Op],
    pub glsl: &'static [Glsl],
    pub decorations: &'static [Decoration],
}

impl Watch {
    pub const fn ops(ops: &'static [Op]) -> Self {
        Self { ops, glsl: &[], decorations: &[] }
    }

    /// The OpExtInsts with these numbers.
    pub const fn glsl(glsl: &'static [Glsl]) -> Self {
        Self { glsl, ..Self::ops(&[]) }
    }

    /// The OpDecorates and OpMemberDecorates that give these.
    pub const fn decorations(decorations: &'static [Decoration]) -> Self {
        Self { decorations, ..Self::ops(&[]) }
    }

    pub fn has(&self, operator: Operator) -> bool {
        match operator {
            Operator::Core(op) => self.ops.contains(&op),
            Operator::Glsl(op) => self.glsl.contains(&op),
        }
    }

    pub const fn and_ops(self, ops: &'static [Op]) -> Self {
        Self { ops, ..self }
    }
}

/// The scan follows these itself, to notice a module cut between two instructions.
const FRAME: [Op; 4] = [Op::Function, Op::FunctionEnd, Op::GraphARM, Op::GraphEndARM];

/// Watchers folded into one register, for the scan's hot loop. The top bit is for [`FRAME`].
#[derive(Clone, Copy)]
pub(super) struct Sketch(u64);

impl Sketch {
    pub(super) const NOBODY: Self = Self(0);
    pub(super) const FRAME: Self = Self(1 << 63);

    pub(super) const fn of(watchers: u128) -> Self {
        Self((watchers | watchers >> 63 | watchers >> 126) as u64 & u64::MAX >> 1)
    }

    /// Those that it was made of, and any that share a bit with them.
    pub(super) fn watchers(self) -> u128 {
        let folded = u128::from(self.0 & u64::MAX >> 1);
        folded | folded << 63 | folded << 126
    }

    pub(super) fn join(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// For each kind of instruction, the watchers that want it. Numbers that are equal modulo a table's
/// size share an entry.
pub struct Watchlist {
    by_opcode: [Sketch; 1024],
    by_extended_number: [Sketch; 128],
    by_decoration: [Sketch; 128],
}

impl Watchlist {
    pub const EMPTY: Self = {
        let (mut by_opcode, mut index) = ([Sketch::NOBODY; _], 0);
        while index < FRAME.len() {
            mark(&mut by_opcode, FRAME[index] as u32, Sketch::FRAME);
            index += 1;
        }
        Self {
            by_opcode,
            by_extended_number: [Sketch::NOBODY; _],
            by_decoration: [Sketch::NOBODY; _],
        }
    };

    pub const fn with(mut self, watcher: u128, mut watch: Watch) -> Self {
        let watcher = Sketch::of(watcher);
        while let [op, rest @ ..] = watch.ops {
            assert!(
                !matches!(op, Op::ExtInst | Op::Decorate | Op::MemberDecorate),
                "these are too common to watch whole: say which"
            );
            mark(&mut self.by_opcode, *op as u32, watcher);
            watch.ops = rest;
        }
        while let [op, rest @ ..] = watch.glsl {
            mark(&mut self.by_opcode, Op::ExtInst as u32, watcher);
            mark(&mut self.by_extended_number, *op as u32, watcher);
            watch.glsl = rest;
        }
        while let [decoration, rest @ ..] = watch.decorations {
            mark(&mut self.by_opcode, Op::Decorate as u32, watcher);
            mark(&mut self.by_opcode, Op::MemberDecorate as u32, watcher);
            mark(&mut self.by_decoration, *decoration as u32, watcher);
            watch.decorations = rest;
        }
        self
    }

    /// Those who may want an instruction, going by its first word.
    pub(super) fn possible_watchers(&self, first_word: u32) -> Sketch {
        entry(&self.by_opcode, first_word)
    }

    /// Those who want the instruction with which `code` starts.
    #[inline]
    pub(super) fn watchers(&self, code: &[u32]) -> Sketch {
        let is = |word: u32, op| word & 0xffff == op as u32;
        match *code {
            [first, _, which, ..] if is(first, Op::Decorate) => entry(&self.by_decoration, which),
            [first, _, _, which, ..] if is(first, Op::MemberDecorate) => {
                entry(&self.by_decoration, which)
            }
            [first, _, _, _, number, ..] if is(first, Op::ExtInst) => {
                entry(&self.by_extended_number, number)
            }
            [first, ..] => entry(&self.by_opcode, first),
            [] => Sketch::NOBODY,
        }
    }
}

const fn mark<const N: usize>(table: &mut [Sketch; N], number: u32, watcher: Sketch) {
    table[number as usize % N].0 |= watcher.0;
}

fn entry<const N: usize>(table: &[Sketch; N], number: u32) -> Sketch {
    table[number as usize % N]
}
