//! Recognising a module that has no name: in words for a person, and in numbers after an update.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use spirv::{Decoration, StorageClass};

use crate::engine::{Glsl, Instruction, Module, Op};

/// Of the names, or the functions, in a made name.
const MOST_PARTS: usize = 3;
const LONGEST_PART: usize = 24;

/// The entry point with the module's own names, as in `main(uv, source, blur)`. For a stripped
/// module, with what it binds and calls, as in `main(2 buffers; Exp, Tanh)`.
pub fn made_name(code: &[u32]) -> Option<String> {
    let module = Module::new(code).ok()?;
    let entry = text(module.preamble().find(|it| it.is(Op::EntryPoint))?, 2)?;
    let mut parts = own_names(&module, &entry).join(", ");
    if parts.is_empty() {
        let lists = [resources(&module), library_calls(&module)].map(|list| list.join(", "));
        parts = Vec::from_iter(lists.into_iter().filter(|it| !it.is_empty())).join("; ");
    }
    Some(format!("{entry}({parts})"))
}

fn text(instruction: Instruction, index: usize) -> Option<String> {
    let text = String::from_utf8_lossy(instruction.string(index).ok()?.0);
    // glslang puts a function's parameters after its name.
    Some(text.chars().take_while(|&it| it != '(').take(LONGEST_PART).collect())
}

/// The longest of each kind, which say the most. Functions and outputs tend to come from headers
/// that all of a program's shaders share, and only fill up.
fn own_names(module: &Module, entry: &str) -> Vec<String> {
    use StorageClass::{Input, Output, StorageBuffer, Uniform, UniformConstant};
    let kind = |id| {
        let definition = module.find(id).ok()??;
        match (definition.op()?, definition.operands()) {
            (Op::Variable, &[_, _, class, ..]) => match StorageClass::from_u32(class)? {
                Input => Some(0),
                UniformConstant | Uniform | StorageBuffer => Some(1),
                Output => Some(4),
                _ => None,
            },
            // A block may have a name where its variable has none.
            (Op::TypeStruct, _) => Some(2),
            (Op::Function, _) => Some(3),
            _ => None,
        }
    };
    let named = |it: Instruction| Some((kind(*it.operands().first()?)?, text(it, 1)?));
    let mut names = Vec::from_iter(module.preamble().filter(|it| it.is(Op::Name)).flat_map(named));
    names.retain(|(_, name)| !(name.is_empty() || name == entry || name.starts_with("gl_")));
    names.sort_by_key(|(kind, name)| (*kind, Reverse(name.len())));
    let longest = names.chunk_by(|a, b| a.0 == b.0).flat_map(|kind| kind.iter().take(2));
    longest.map(|(_, name)| name.clone()).take(MOST_PARTS).collect()
}

fn resources(module: &Module) -> Vec<String> {
    let is_binding = |it: &Instruction| {
        it.is(Op::Decorate) && it.operands().get(1) == Some(&(Decoration::Binding as u32))
    };
    let class = |it: Instruction| module.find(it.operands()[0]).ok()??.operands().get(2).copied();
    let (images, buffers): (Vec<_>, Vec<_>) = (module.globals().filter(is_binding).flat_map(class))
        .partition(|&class| class == StorageClass::UniformConstant as u32);
    let counted = |(count, noun): (usize, &str)| {
        (count > 0).then(|| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
    };
    [(images.len(), "image binding"), (buffers.len(), "buffer")]
        .into_iter()
        .flat_map(counted)
        .collect()
}

/// The most used, but for those that nearly every shader has.
fn library_calls(module: &Module) -> Vec<String> {
    use Glsl::{FAbs, FClamp, FMax, FMin, FMix, Fma, SAbs, SClamp, SMax, SMin, UClamp, UMax, UMin};
    let common =
        [FAbs, FClamp, FMax, FMin, FMix, Fma, SAbs, SClamp, SMax, SMin, UClamp, UMax, UMin];
    let is_library = |it: &Instruction| {
        it.is(Op::ExtInstImport) && text(*it, 1).is_some_and(|name| name == "GLSL.std.450")
    };
    let library = module.preamble().find(is_library).map(|it| it.operands()[0]);
    let mut counts = BTreeMap::<_, usize>::new();
    for call in module.functions().filter(|it| it.is(Op::ExtInst)) {
        if let &[_, _, set, number, ..] = call.operands()
            && Some(set) == library
            && let Some(function) = Glsl::from_u32(number).filter(|it| !common.contains(it))
        {
            *counts.entry(function).or_default() += 1;
        }
    }
    let mut calls = Vec::from_iter(counts);
    calls.sort_by_key(|&(_, count)| Reverse(count));
    calls.iter().take(MOST_PARTS).map(|(function, _)| format!("{function:?}")).collect()
}

/// How often a module has each opcode, by its remainder. A small change to the source hardly moves it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile(Vec<u32>);

impl Profile {
    pub fn of(code: &[u32]) -> Self {
        let mut counts = [0; 61];
        if let Ok(module) = Module::new(code) {
            for instruction in module.declarations().chain(module.functions()) {
                counts[instruction.opcode() as usize % counts.len()] += 1;
            }
        }
        Self(counts.into())
    }

    /// The share of their instructions that the two have in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let pairs = self.0.iter().zip(&other.0);
        let shared: f64 = pairs.clone().map(|(a, b)| f64::from(*a.min(b))).sum();
        shared / pairs.map(|(a, b)| f64::from(*a.max(b))).sum::<f64>().max(1.0)
    }
}
