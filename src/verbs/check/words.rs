//! A check's verdict, as a person reads it.

use std::collections::BTreeMap;

use indicatif::HumanCount;
use vkmend_passes::PassKind;
use vkmend_passes::check::{Fault, Number, Reach, Source};
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::is_source_name;

use super::collect::Verdict;
use super::finding::Finding;
use crate::ui::{joined, one_line};

/// Of the shaders that share a reason for not being checked.
const MOST_NAMED: usize = 3;

pub(super) fn report(verdict: &Verdict, is_saving: bool, is_live: bool) -> String {
    let mut lines = Vec::new();
    for finding in &verdict.findings {
        let (id, name) = (finding.note.shader, finding.note.name.as_deref());
        let label = name.filter(|it| is_source_name(it)).map_or(id.to_string(), one_line);
        lines.push(format!("{label}  {}", headline(finding)));
        let place = finding.place.as_ref().map(|it| format!("{it}:  ")).unwrap_or_default();
        lines.extend(finding.source.as_ref().map(|it| format!("    {}", one_line(&(place + it)))));
        lines.push(match finding.rule.as_ref().and_then(|it| it.change.enabled().iter().next()) {
            Some(pass) => {
                let lossy = if pass.kind == PassKind::Lossy { ", which is lossy" } else { "" };
                let keep = match (is_saving, is_live) {
                    (true, _) => "",
                    (false, true) => " `vkmend check --save` keeps it.",
                    (false, false) => " Add `--save` to keep it.",
                };
                format!("  cure: {pass}{lossy}.{keep}")
            }
            None if is_live => {
                format!("  no pass cures this; `vkmend edit {id}` opens the shader.")
            }
            None => format!(
                "  no pass cures this; under `run --live`, `vkmend edit {id}` opens the shader."
            ),
        });
    }
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    verdict.unchecked.iter().for_each(|it| reasons.entry(&it.why).or_default().extend(it.shader));
    for (why, shaders) in reasons {
        let place = match shaders.len() {
            0 => String::new(),
            1..=MOST_NAMED => format!(" in {}", joined(&shaders, ", ")),
            count => format!(" in {count} shaders, such as {}", shaders[0]),
        };
        lines.push(format!("not checked{place}: {why}"));
    }
    let count = |count: usize, noun| match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{} {noun}s", HumanCount(count as u64)),
    };
    let (shaders, findings) =
        (count(verdict.checked, "shader"), count(verdict.findings.len(), "finding"));
    let but = if verdict.unchecked.is_empty() { "" } else { " in what was checked" };
    lines.push(format!("{shaders} checked, {findings}{but}.\n"));
    lines.join("\n")
}

pub(super) fn headline(finding: &Finding) -> String {
    let (site, mut text) = (&finding.site, what(finding));
    if let Some([x, y, z]) = finding.invocation {
        text += &match finding.note.stage {
            Some(Stage::Fragment) => format!(", at pixel {x},{y}"),
            Some(Stage::Vertex) => format!(", at vertex {x}"),
            Some(Stage::TessellationControl) => format!(", at vertex {y} of patch {x}"),
            Some(Stage::TessellationEvaluation | Stage::Geometry) => format!(", in primitive {x}"),
            _ => format!(", in invocation {x},{y},{z}"),
        };
    }
    if finding.count > 1 {
        text += &format!(" and {} more", HumanCount(finding.count - 1));
    }
    if site.instruction == "OpVariable" {
        return text;
    }
    let value = match (site.fault, &*site.instruction) {
        (Fault::Nan, _) | (_, "Log" | "Log2" | "InverseSqrt") if finding.is_infinity => {
            "the infinity"
        }
        (Fault::Nan, _)
        | (_, "Sqrt" | "Log" | "Log2" | "InverseSqrt" | "Asin" | "Acos" | "Normalize") => "the NaN",
        (Fault::Undefined, _) => "the undefined result",
        _ => "the value",
    };
    let end = match finding.reach {
        Reach::Output(Some(location)) => &format!("reaches output {location}"),
        Reach::Output(None) => "reaches an output",
        Reach::Store => "is stored",
        Reach::Address => "makes an address",
        Reach::Branch => "decides a branch",
        Reach::Itself | Reach::Others => return text,
    };
    format!("{text}; {value} {end}")
}

fn what(Finding { site, operands, verdict, reach, .. }: &Finding) -> String {
    let operand = |lanes: &Vec<Number>| match &lanes[..] {
        [scalar] => scalar.to_string(),
        _ => format!("({})", joined(lanes, ", ")),
    };
    let (name, operands) =
        (&site.instruction, Vec::from_iter(operands.iter().flatten().map(operand)));
    let memory = match site.source {
        Source::Shared(_) => "shared memory",
        Source::Descriptors => "an array of descriptors",
        Source::Input => "an input",
        Source::Memory => "memory",
        Source::Local | Source::Computed => "a variable",
    };
    match (site.fault, &operands[..]) {
        (Fault::Nan, _) if site.source != Source::Computed => {
            format!("{name} gets a NaN from {memory}")
        }
        (Fault::Undefined, [])
            if matches!(&**name, "FMin" | "FMax" | "FClamp") && site.operands.is_empty() =>
        {
            format!("{name} of a NaN")
        }
        (Fault::Nan | Fault::Undefined, []) => format!("{name} of operands that were not kept"),
        (Fault::Nan | Fault::Undefined, all) => format!("{name} of {}", all.join(" and ")),
        (Fault::Uninitialized, _) if name == "OpVariable" => match reach {
            Reach::Output(Some(location)) => format!("output {location} is never written"),
            _ => "an output is never written".into(),
        },
        (Fault::Uninitialized, _) if name == "OpUndef" => "an undefined value is used".into(),
        (Fault::Uninitialized, _) => format!("{name} reads {memory} that nothing has written"),
        (Fault::Index, [index, length]) => {
            format!("{name} at index {index} of {length} in {memory}")
        }
        (Fault::Index, _) => format!("{name} is out of bounds in {memory}"),
        (Fault::Race, [own, rival]) if rival != "-1" => {
            format!("{name} in {memory} races between local invocations {own} and {rival}")
        }
        (Fault::Race, _) => format!("{name} in {memory} races with other invocations"),
        (Fault::Barrier, _) => "not every invocation of the workgroup reaches this barrier".into(),
        (Fault::NonUniform, _) => {
            format!("{name} has a descriptor index that varies, and is not marked so")
        }
        (Fault::Hang, _) => "a loop ran past the time limit, and was ended".into(),
        (Fault::Invalid, _) => format!("invalid: {}", verdict.as_deref().unwrap_or_default()),
    }
}
