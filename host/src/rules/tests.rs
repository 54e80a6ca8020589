use std::fs;

use vkmend_formats::rules::{Driver, Policy, Rule, Shader, Target};
use vkmend_passes::{Pass, PassSet};

use super::*;

fn set(name: &str) -> PassSet {
    Pass::named(name).unwrap().into()
}

fn load(user_rules: &str, passes: &str, rules: &str) -> (Policy, Vec<String>) {
    let dir = tempfile::tempdir().unwrap();
    let file = |name, text| {
        fs::write(dir.path().join(name), text).unwrap();
        Some(dir.path().join(name))
    };
    let (user_rules, rules) = (file("user.toml", user_rules), file("run.toml", rules));
    let (policy, problems) =
        Sources { user_rules, passes: passes.into(), rules, polyfill: None }.load();
    (policy, problems.iter().map(Problem::to_string).collect())
}

#[test]
fn an_unknown_pass_is_reported_and_the_rest_applies() {
    let (policy, problems) = load("", "+idiv,-cary", "");
    assert_eq!(policy.for_target(&Target::default()).usual(), PassSet::DEFAULT | set("idiv"));
    assert!(problems[0].starts_with("VKMEND_PASSES") && problems[0].contains("carry"));
}

#[test]
fn each_source_overrides_those_before_it() {
    let has_remainder = |user_rules, passes, rules| {
        let driver = Driver::identify(13, 1, "Mesa 25.0.7", "");
        let plan =
            load(user_rules, passes, rules).0.for_target(&Target { driver, ..Target::default() });
        !(plan.passes(&Shader::new(&[])) & set("remainder")).is_empty()
    };
    let off = "[[rule]]\nshader = 'af63bd4c8601b7df'\ndisable = 'remainder'";
    assert!(has_remainder("", "", ""));
    assert!(!has_remainder(off, "", ""));
    assert!(has_remainder(off, "+remainder", ""));
    assert!(!has_remainder(off, "+remainder", off));
}

#[test]
fn a_bad_file_is_left_out_whole() {
    let broken = "[[rule]]\nenable = 'idiv'\n[[rule]]\nenable = 7";
    let (policy, problems) = load(broken, "", "[[rule]]\nenable = 'remainder'");
    assert_eq!(policy.for_target(&Target::default()).usual(), PassSet::DEFAULT | set("remainder"));
    assert!(problems[0].contains("user.toml:4: "), "{problems:?}");
}

#[test]
fn only_the_standing_file_may_be_absent_and_none_may_be_endless() {
    let problems = |user_rules: &str, rules: Option<&str>| {
        let (user_rules, rules) = (Some(user_rules.into()), rules.map(Into::into));
        Sources { user_rules, passes: String::new(), rules, polyfill: None }.load().1
    };
    assert!(problems("/no/such.toml", None).is_empty());
    assert_eq!(problems("/no/such.toml", Some("/no/such.toml")).len(), 1);
    assert!(problems("/dev/zero", None)[0].to_string().contains("at most 16 MiB"));
}

#[test]
fn saving_makes_the_folder_and_leaves_a_file_with_a_mistake_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/rules.toml");
    let rule = Rule { change: "+idiv".parse().unwrap(), ..Rule::default() };
    save(&path, &rule).unwrap();
    assert!(read(&path).unwrap().rules().eq([&rule]));

    fs::write(&path, "[[rule]\n").unwrap();
    assert!(save(&path, &rule).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "[[rule]\n");
}
