//! A check's verdict, as a program reads it.

use serde_json::{Value, json};
use vkmend_formats::rules::RulesFile;

use super::collect::Verdict;
use super::finding::Finding;
use super::words;
use crate::ui::findings::operands_json;

pub(super) fn report(verdict: &Verdict) -> Value {
    let Verdict { findings, unchecked, checked, .. } = verdict;
    let findings = Value::from_iter(findings.iter().map(finding));
    json!({ "version": 1, "findings": findings, "unchecked": unchecked, "checked": checked })
}

fn finding(it: &Finding) -> Value {
    json!({
        "kind": it.site.fault,
        "shader": it.note.shader,
        "name": it.note.name,
        "stage": it.note.stage,
        "instruction": Some(&it.site.instruction).filter(|it| !it.is_empty()),
        "id": it.site.id,
        "operands": it.operands.as_deref().map(operands_json),
        "invocation": it.invocation,
        "count": it.count,
        "source": it.source,
        "rule": it.rule.clone().map(|rule| RulesFile::from_iter([rule]).to_string()),
        "message": words::headline(it),
    })
}
