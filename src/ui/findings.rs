//! The words and the JSON that `check`, `trace` and `verify` have in common.

use std::collections::{BTreeMap, BTreeSet};

use indicatif::HumanCount;
use serde_json::{Value, json};
use vkmend_formats::ShaderId;
use vkmend_formats::check::Note;
use vkmend_passes::Number;
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::is_source_name;

use super::{joined, one_line};

/// Of the shaders that share a reason for not being checked.
const MOST_NAMED: usize = 3;

/// A shader, or a part of the work in one, that was not looked at.
#[derive(PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(crate) struct Unchecked {
    pub why: String,
    pub shader: Option<ShaderId>,
}

/// A line for each reason. `participle` is what was not done.
pub(crate) fn unchecked_lines(all: &BTreeSet<Unchecked>, participle: &str) -> Vec<String> {
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    all.iter().for_each(|it| reasons.entry(&it.why).or_default().extend(it.shader));
    let line = |(why, shaders): (_, Vec<_>)| match shaders.len() {
        0 => format!("not {participle}: {why}"),
        1..=MOST_NAMED => format!("not {participle} in {}: {why}", joined(&shaders, ", ")),
        count => format!("not {participle} in {count} shaders, such as {}: {why}", shaders[0]),
    };
    reasons.into_iter().map(line).collect()
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{} {noun}s", HumanCount(count)),
    }
}

pub(crate) fn label(note: &Note) -> String {
    let name = note.name.as_deref().filter(|it| is_source_name(it));
    name.map_or(note.shader.to_string(), one_line)
}

/// Such as `at pixel 3,4`.
pub(crate) fn invocation(stage: Option<Stage>, [x, y, z]: [u32; 3]) -> String {
    match stage {
        Some(Stage::Fragment) => format!("at pixel {x},{y}"),
        Some(Stage::Vertex) => format!("at vertex {x}"),
        Some(Stage::TessellationControl) => format!("at vertex {y} of patch {x}"),
        Some(Stage::TessellationEvaluation | Stage::Geometry) => format!("in primitive {x}"),
        _ => format!("in invocation {x},{y},{z}"),
    }
}

/// The indented line under a finding.
pub(crate) fn source_line(place: Option<&str>, source: Option<&str>) -> Option<String> {
    let place = place.map(|it| format!("{it}:  ")).unwrap_or_default();
    Some(format!("    {}", one_line(&(place + source?))))
}

pub(crate) fn operand(lanes: &[Number]) -> String {
    match lanes {
        [scalar] => scalar.to_string(),
        _ => format!("({})", joined(lanes, ", ")),
    }
}

/// JSON has no NaN and no infinity.
pub(crate) fn number_json(number: &Number) -> Value {
    number.to_string().parse().unwrap_or_else(|_| json!(number.to_string()))
}

pub(crate) fn operands_json(operands: &[Vec<Number>]) -> Value {
    let operand = |lanes: &Vec<Number>| match &lanes[..] {
        [scalar] => number_json(scalar),
        _ => lanes.iter().map(number_json).collect(),
    };
    operands.iter().map(operand).collect()
}
