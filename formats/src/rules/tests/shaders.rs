//! Conditions on what a shader says of itself.

use spirv::{Capability, ExecutionModel};

use super::*;

/// With the capability Float16, a compute entry point `m` and a fragment one `PS`.
fn two_entry_points() -> Vec<u32> {
    let mut code = compute("");
    let capability = [2 << 16 | 17, Capability::Float16 as u32];
    let entry = [4 << 16 | 15, ExecutionModel::Fragment as u32, 1, u32::from_le_bytes(*b"PS\0\0")];
    code.splice(5..5, capability.into_iter().chain(entry));
    code
}

#[test]
fn a_rule_matches_a_capability_or_an_entry_point() {
    for (conditions, matches) in [
        ("capability = 'float16'", true),
        ("capability = ['Int8', 'OpCapability Float16']", true),
        ("capability = 9", true),
        ("capability = 'Float64'", false),
        ("capability = 99999", false),
        ("entry-point = 'ps'", true),
        ("entry-point = 'P'", false),
        ("entry-point = 'PS'\nstage = 'fragment'", true),
        ("entry-point = 'PS'\nstage = 'compute'", false),
        ("entry-point = 'PS'\ncapability = 'Int8'", false),
    ] {
        let text = format!("[[rule]]\n{conditions}\nenable = 'idiv'");
        let printed = RulesFile::parse("r.toml".as_ref(), &text).unwrap().to_string();
        for text in [&text, &printed] {
            let plan = plan(text, &Target::default());
            assert_eq!(
                !plan.passes(&Shader::new(&two_entry_points())).is_empty(),
                matches,
                "{text}"
            );
            assert_eq!((plan.usual(), plan.possible()), (PassSet::NONE, set("idiv")));
        }
        assert_eq!(hash(&text), hash(&printed));
    }
    let error = parse("[[rule]]\ncapability = 'Flaot16'\nenable = 'idiv'").unwrap_err();
    assert!(error.starts_with("r.toml:2: ") && error.ends_with("\"Float16\""), "{error}");
    let rule = |name| format!("[[rule]]\nentry-point = '{name}'\nenable = 'idiv'");
    assert_ne!(hash(&rule("a")), hash(&rule("b")));
}

#[test]
fn debug_strings_that_overlap_all_match_and_keep_their_order() {
    let rules = "[[rule]]\ndebug-string = 'ABCD'\nenable = ['idiv', 'carry']\n\
                 [[rule]]\ndebug-string = ['zz', 'bc']\ndisable = 'carry'\n\
                 [[rule]]\ndebug-string = 'abcd'\nstage = 'vertex'\nenable = 'bitops'\n\
                 [[rule]]\nenable = 'frexp'\n\
                 [[rule]]\ndebug-string = 'cde'\ndisable = 'frexp'";
    let plan = plan(rules, &Target::default());
    for (string, passes) in [("abcd", "idiv frexp"), ("xABcde", "idiv"), ("abd", "frexp")] {
        assert_eq!(plan.passes(&Shader::new(&compute(string))), set(passes), "{string}");
    }
}

#[test]
fn after_ten_unmatched_rules_the_rest_are_counted() {
    let rule = |index| format!("[[rule]]\ndebug-string = '<{index}>'\nenable = 'idiv'\n");
    let plan = plan(&(0..1000).map(rule).collect::<String>(), &Target::default());
    plan.passes(&Shader::new(&compute("<3>")));
    assert_eq!(plan.unmatched()[10..], ["989 more rules matched nothing"]);
}
