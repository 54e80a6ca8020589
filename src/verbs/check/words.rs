//! A check's verdict, as a person reads it.

use indicatif::HumanCount;
use vkmend_passes::PassKind;
use vkmend_passes::check::{Fault, Reach, Source};

use super::collect::Verdict;
use super::finding::Finding;
use crate::ui::findings::{self, counted, label, operand, source_line, unchecked_lines};

pub(super) fn report(verdict: &Verdict, is_saving: bool, is_live: bool) -> String {
    let mut lines = Vec::new();
    for finding in &verdict.findings {
        let id = finding.note.shader;
        lines.push(format!("{}  {}", label(&finding.note), headline(finding)));
        lines.extend(source_line(finding.place.as_deref(), finding.source.as_deref()));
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
    lines.extend(unchecked_lines(&verdict.unchecked, "checked"));
    let shaders = counted(verdict.checked as u64, "shader");
    let findings = counted(verdict.findings.len() as u64, "finding");
    let but = if verdict.unchecked.is_empty() { "" } else { " in what was checked" };
    lines.push(format!("{shaders} checked, {findings}{but}.\n"));
    lines.join("\n")
}

pub(super) fn headline(finding: &Finding) -> String {
    let (site, mut text) = (&finding.site, what(finding));
    if let Some(invocation) = finding.invocation {
        text += &format!(", {}", findings::invocation(finding.note.stage, invocation));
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
    let (name, operands) =
        (&site.instruction, Vec::from_iter(operands.iter().flatten().map(|it| operand(it))));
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
