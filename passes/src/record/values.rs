//! A traced invocation's values, in the shapes of their types.

use std::fmt;

use super::Layout;
use super::tape::Recording;
use crate::Number;
use crate::invocation::{raw_lanes, raw_word_count};
use crate::leaves::parts;
use crate::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Bool(bool),
    Number(Number),
    Vector(Vec<Shown>),
    /// A matrix's columns, or an array's elements.
    List(Vec<Shown>),
    Struct(Vec<(String, Shown)>),
    /// An address, an image or the like, within a struct.
    Other,
}

#[derive(Debug)]
pub enum Step {
    /// Of the instruction at this offset.
    Value(usize, Shown),
    /// The block that starts at this offset is entered. If that counts a turn or a call, whether no later one is recorded.
    Block(usize, bool),
}

impl Layout {
    /// In the order of execution. `module` is the code that was instrumented.
    pub fn steps(&self, module: &Module, recording: &Recording) -> Result<Vec<Step>> {
        let (base, mut rest, mut steps) =
            (module.functions_offset(), &recording.words[..], Vec::new());
        let mut turns = vec![0; self.counters];
        let names = module.preamble().filter(|it| it.is(Op::MemberName));
        let names = FxHashMap::from_iter(
            names.filter_map(|it| Some((it.take().ok()?, it.string(2).ok()?.0))),
        );
        while let Some(segment) = rest.first().and_then(|&it| self.segments.get(it as usize - 1)) {
            let Some(words) = rest.split_off(..segment.words) else { break };
            if module.at(base + segment.run.start).is(Op::Label) {
                let counter = segment.counter.filter(|it| it.1).and_then(|it| turns.get_mut(it.0));
                let is_last = counter.is_some_and(|turns| {
                    *turns += 1;
                    *turns == Self::TURNS
                });
                steps.push(Step::Block(base + segment.run.start, is_last));
            }
            for item in &segment.items {
                let mut words = words.get(item.word..).unwrap_or_default();
                let value = shown(module, &names, module.type_id_of(item.id)?, &mut words)?;
                steps.push(Step::Value(base + item.at, value));
            }
        }
        Ok(steps)
    }
}

/// Only a type with few leaves is recorded, which bounds the recursion.
fn shown(
    module: &Module,
    names: &FxHashMap<[u32; 2], &[u8]>,
    type_id: Id,
    words: &mut &[u32],
) -> Result<Shown> {
    if let Some(ty) = module.simple_type(type_id)? {
        let lane = |bits| {
            if ty.kind == Kind::Bool {
                Shown::Bool(bits != 0)
            } else {
                Shown::Number(Number::of(ty, bits))
            }
        };
        let mut lanes = Vec::from_iter(
            raw_lanes(ty, words.split_off(..raw_word_count(ty)).unwrap_or_default()).map(lane),
        );
        return Ok(if lanes.len() == 1 { lanes.remove(0) } else { Shown::Vector(lanes) });
    }
    let Some(parts) = parts(module, type_id, 256)? else { return Ok(Shown::Other) };
    let parts =
        parts.into_iter().map(|it| shown(module, names, it, words)).collect::<Result<_>>()?;
    if !matches!(module.form(type_id)?, Form::Struct(_)) {
        return Ok(Shown::List(parts));
    }
    let name = |index| match names.get(&[type_id, index]).filter(|it| !it.is_empty()) {
        Some(name) => String::from_utf8_lossy(name).into(),
        None => format!("_m{index}"),
    };
    Ok(Shown::Struct((0..).map(name).zip(parts).collect()))
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |parts: &[Self]| Vec::from_iter(parts.iter().map(Self::to_string)).join(", ");
        match self {
            Self::Bool(it) => it.fmt(f),
            Self::Number(it) => it.fmt(f),
            Self::Vector(lanes) => write!(f, "({})", list(lanes)),
            Self::List(parts) => write!(f, "[{}]", list(parts)),
            Self::Struct(members) => {
                let members =
                    Vec::from_iter(members.iter().map(|(name, it)| format!("{name}: {it}")));
                write!(f, "{{{}}}", members.join(", "))
            }
            Self::Other => f.write_str("_"),
        }
    }
}
