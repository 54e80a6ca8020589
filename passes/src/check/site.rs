//! The kinds of fault, and the places in a shader that can be blamed for one.

use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use vkmend_spirv::{Error, Id, Instruction, Kind, Module, Operator, Result, Type};

use crate::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Nan,
    Undefined,
    Uninitialized,
    Index,
    Race,
    Barrier,
    NonUniform,
    Hang,
    /// No instrument finds this one: it is a validator's verdict.
    Invalid,
}

impl Fault {
    const NAMES: [(Self, &str); 9] = [
        (Self::Nan, "nan"),
        (Self::Undefined, "undefined"),
        (Self::Uninitialized, "uninitialized"),
        (Self::Index, "index"),
        (Self::Race, "race"),
        (Self::Barrier, "barrier"),
        (Self::NonUniform, "non-uniform"),
        (Self::Hang, "hang"),
        (Self::Invalid, "invalid"),
    ];
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::NAMES.iter().find(|it| it.1.eq_ignore_ascii_case(text.trim()));
        let all = || Self::NAMES.map(|it| it.1).join(", ");
        named
            .map(|it| it.0)
            .ok_or_else(|| format!("there is no kind {text:?}; the kinds are {}", all()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Faults(u16);

impl Faults {
    pub const ALL: Self = Self((1 << Fault::NAMES.len()) - 1);

    pub fn has(self, fault: Fault) -> bool {
        self.0 >> fault as u16 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Fault> {
        Fault::NAMES.into_iter().map(|it| it.0).filter(move |&it| self.has(it))
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        Self(faults.into_iter().fold(0, |set, fault| set | 1 << fault as u16))
    }
}

/// Where a bad value went. Earlier is what a user would rather hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reach {
    /// With its location, unless it is a built-in or is written at once.
    Output(Option<u8>),
    Store,
    Address,
    Branch,
    /// The fault is in the instruction itself, and no value carried it.
    Itself,
    /// To other invocations, which may or may not use it. That alone is no finding.
    Others,
}

/// What a site's instruction touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// Nothing but its operands.
    Computed,
    /// An input of the stage.
    Input,
    /// A function's or a private variable, or an output.
    Local,
    /// The workgroup's variable with this id.
    Shared(Id),
    /// A buffer, an image or push constants.
    Memory,
    /// An array of descriptors.
    Descriptors,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub fault: Fault,
    /// Of the instruction in the code that was given, in words.
    pub offset: usize,
    /// The specification's name: `OpFDiv`, or `Sqrt` for GLSL.std.450.
    pub instruction: String,
    /// Its result, or a loop's header.
    pub id: Option<Id>,
    /// What a report's words stand for. For an index: it, and the length. For a race: the two
    /// invocations, and 1 if both write.
    pub operands: Vec<Type>,
    pub source: Source,
}

impl Site {
    /// The lanes of each operand, from a report's words.
    pub(super) fn decode(&self, words: &[u32]) -> Vec<Vec<Number>> {
        let mut words = words.iter().copied();
        let mut lane = |ty: Type| {
            let low = words.next().unwrap_or(0);
            let high = if ty.bits == 64 { words.next().unwrap_or(0) } else { 0 };
            let bits = u64::from(high) << 32 | u64::from(low);
            match (ty.kind, ty.bits) {
                (Kind::Float, 64) => Number::Double(f64::from_bits(bits)),
                (Kind::Float, _) => Number::Float(f32::from_bits(low)),
                _ => Number::Integer(ty.number(bits)),
            }
        };
        self.operands.iter().map(|&ty| (0..ty.lanes).map(|_| lane(ty)).collect()).collect()
    }
}

/// As [`Site::instruction`] has it.
pub fn name_of(module: &Module, instruction: Instruction) -> String {
    match (module.operation(instruction).map(|it| it.operator), instruction.op()) {
        (Some(operator), _) => operator.name(),
        (_, Some(op)) => Operator::Core(op).name(),
        _ => format!("Op{}", instruction.opcode()),
    }
}

/// Numbers the sites from 1. The copies that inlining made of an instruction are one site.
pub(super) struct Sites<'o> {
    original: &'o Module<'o>,
    /// The offset, in the original, of the instruction that is being instrumented.
    pub(super) at: usize,
    all: Vec<Site>,
    numbers: FxHashMap<(usize, Fault, Option<Id>), u32>,
}

impl<'o> Sites<'o> {
    pub(super) fn new(original: &'o Module<'o>) -> Self {
        Self { original, at: 0, all: Vec::new(), numbers: FxHashMap::default() }
    }

    /// The number for a fault of the instruction at hand.
    pub(super) fn here(&mut self, fault: Fault, source: Source, operands: &[Type]) -> u32 {
        let instruction = self.original.at(self.at);
        let name = name_of(self.original, instruction);
        self.named(fault, name, instruction.result(), source, operands)
    }

    /// As [`Self::here`], where the blame is on something that the instruction uses or heads.
    pub(super) fn named(
        &mut self,
        fault: Fault,
        instruction: String,
        id: Option<Id>,
        source: Source,
        operands: &[Type],
    ) -> u32 {
        *self.numbers.entry((self.at, fault, id)).or_insert_with(|| {
            self.all.push(Site {
                fault,
                offset: self.at,
                instruction,
                id,
                operands: operands.into(),
                source,
            });
            self.all.len() as u32
        })
    }

    /// Blames an instruction of the original, wherever it stands.
    pub(super) fn at_definition(&mut self, fault: Fault, id: Id, source: Source) -> Result<u32> {
        let offset = self.original.find(id)?.map_or(self.at, |it| it.offset);
        let before = std::mem::replace(&mut self.at, offset);
        let site = self.here(fault, source, &[]);
        self.at = before;
        Ok(site)
    }

    /// The label, in the original, of the block at hand.
    pub(super) fn block(&self) -> Result<Option<Id>> {
        let bodies = self.original.bodies()?;
        Ok(bodies.block_at(self.at).map(|block| bodies.blocks[block].label))
    }

    pub(super) fn finish(self) -> Result<Vec<Site>> {
        match u16::try_from(self.all.len()) {
            Ok(_) => Ok(self.all),
            Err(_) => Err(Error::unsupported("it has more than 65,535 places to watch")),
        }
    }
}
