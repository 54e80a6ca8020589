//! `vkmend passes`, and the manual's tables, against the registry.

use std::fs;

use serde_json::{Value, json};
use vkmend_formats::rules::RulesFile;
use vkmend_passes::{Pass, PassSet, Syntax};
use vkmend_testbed::Run;

#[test]
fn it_lists_each_pass_under_its_symptom_and_only_names_start_a_line() {
    let outcome = Run::new().vkmend(["passes"]);
    let lines: Vec<_> = outcome.assert_success().stdout.lines().collect();
    let names = lines.iter().filter_map(|line| line.split(' ').next().filter(|it| !it.is_empty()));
    assert_eq!(names.map(|name| Pass::named(name).unwrap()).collect::<PassSet>(), PassSet::EVERY);

    let under = |pass: &Pass| {
        let line = lines.iter().position(|line| line.split(' ').next() == Some(pass.name)).unwrap();
        let heading = lines[..line].iter().rfind(|line| line.ends_with("==")).unwrap();
        assert!(lines[line].ends_with(pass.cures) && heading.contains(pass.symptom.heading()));
        (lines[line + 1].trim(), lines[line + 2].trim())
    };
    for pass in PassSet::EVERY.iter() {
        let (when, kind) = under(pass);
        assert_eq!(when == "on by default", pass.on_by_default);
        assert!(kind.starts_with(&pass.kind.to_string()), "{kind}");
        assert!(kind.ends_with(&pass.range().unwrap_or_default()), "{kind}");
    }
    let when = |name| under(Pass::named(name).unwrap()).0;
    assert_eq!(when("idiv"), "on for turnip, v3dv, panvk <22.3");
    assert_eq!(when("remainder"), "on for lavapipe <26.2; nvidia");
    assert_eq!(when("soft-frexp"), "off unless asked for");
}

#[test]
fn json_has_every_pass_in_the_order_in_which_they_run() {
    let outcome = Run::new().vkmend(["passes", "--json"]);
    let list: Value = serde_json::from_str(&outcome.assert_success().stdout).unwrap();
    let passes = list["passes"].as_array().unwrap();
    assert_eq!(list["version"], 1);
    assert!(passes.iter().map(|it| &it["name"]).eq(PassSet::EVERY.iter().map(|pass| pass.name)));

    let named = |name: &str| passes.iter().find(|it| it["name"] == name).unwrap();
    let keys = |pass: &Value| json!([pass["kind"], pass["in_all"], pass["value"]["most"]]);
    assert_eq!(keys(named("idiv")), json!(["exact", true, null]));
    assert_eq!(keys(named("subgroup-size")), json!(["setting", false, 128]));
    assert_eq!(named("idiv")["on_for"], json!(["turnip, v3dv, panvk <22.3"]));
}

const HEADER: &str = "| pass | kind | on | value |";

/// The cells that follow a pass's name in the manual.
fn cells(pass: &Pass) -> String {
    let by_rule = RulesFile::built_in().rules().any(|rule| rule.change.enabled().contains(pass));
    let on = match () {
        _ if pass.on_by_default => "by default",
        _ if by_rule => "by a built-in rule",
        _ if PassSet::ALL.contains(pass) => "on request",
        _ => "only by name",
    };
    let value = match pass.syntax {
        Syntax::Extension | Syntax::Instruction => "a name".into(),
        _ => pass.range().unwrap_or_default(),
    };
    format!("| {} | {on} | {value} |", pass.kind).replace("  ", " ")
}

#[test]
fn the_manuals_tables_say_what_the_registry_does() {
    let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let pages: Vec<_> = pages.flat_map(|page| fs::read_to_string(page.unwrap().path())).collect();
    let tables = pages.iter().flat_map(|page| page.split(HEADER).skip(1));
    let rows = tables.flat_map(|it| it.lines().skip(2).take_while(|line| line.starts_with('|')));

    let mut listed = PassSet::NONE;
    let mut wrong = PassSet::NONE;
    for row in rows {
        let name = row.split('`').nth(1).unwrap_or(row);
        let pass = Pass::named(name).unwrap_or_else(|unknown| panic!("in the manual, {unknown}"));
        if !row.contains(&cells(pass)) {
            wrong = wrong | pass.into();
        }
        listed = listed | pass.into();
    }
    let wanted = (wrong | (PassSet::EVERY - listed)).iter();
    let wanted = wanted.map(|pass| format!("| `{pass}` {} {} |\n", cells(pass), pass.cures));
    let wanted: String = wanted.collect();
    assert!(
        wanted.is_empty(),
        "Each pass has a row in a table under docs/ whose header starts `{HEADER}`. The name may \
         be a link, and later cells are free. These rows are missing or differ:\n{wanted}"
    );
}
