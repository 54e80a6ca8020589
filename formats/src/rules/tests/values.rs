//! `PASS=VALUE`.

use vkmend_passes::{PassKind, Syntax};

use super::*;

fn after(lists: &[&str]) -> String {
    let changes = lists.iter().map(|list| list.parse::<Change>().unwrap());
    let one_by_one = changes.clone().fold(PassSet::NONE, |passes, change| change.apply(passes));
    let together = changes.fold(Change::default(), Change::then);
    assert_eq!(together.apply(PassSet::NONE), one_by_one);
    assert_eq!(together.to_string().parse::<Change>().unwrap(), together);
    one_by_one.to_string()
}

#[test]
fn the_last_number_wins_and_extensions_add_up() {
    assert_eq!(after(&["+subgroup-size=32", "+Subgroup-Size = 64,+idiv"]), "idiv,subgroup-size=64");
    assert_eq!(after(&["+subgroup-size=32", "idiv"]), "idiv");
    assert_eq!(after(&["+subgroup-size=32", "-all"]), "none");

    let both = "hide-extension=VK_EXT_b,hide-extension=VK_NV_a";
    assert_eq!(after(&["+hide-extension=VK_NV_a", "+hide-extension=vk_ext_B"]), both);
    assert_eq!(after(&["hide-extension=VK_NV_a, VK_EXT_b"]), both);
    for anew in ["hide-extension=VK_EXT_b", "-hide-extension,+hide-extension=VK_EXT_b"] {
        assert_eq!(after(&["+hide-extension=VK_NV_a", anew]), "hide-extension=VK_EXT_b");
    }
}

#[test]
fn every_number_is_held_to_its_range_which_the_error_names() {
    for pass in PassSet::EVERY.iter() {
        let read = |value: &str| format!("{pass}={value}").parse::<Change>().map(Change::enabled);
        let Some(parameter) = pass.parameter else {
            assert!(read("1").is_err(), "{pass}");
            continue;
        };
        for number in [parameter.least, parameter.most] {
            assert_eq!(read(&number.to_string()).unwrap().value(pass), Some(number));
        }
        let beyond = [u64::from(parameter.least) - 1, u64::from(parameter.most) + 1];
        let range = format!("{} to {}", parameter.least, parameter.most);
        for value in
            ["", "many", "-1", "1.5", "1,2", &beyond[0].to_string(), &beyond[1].to_string()]
        {
            assert!(read(value).unwrap_err().to_string().contains(&range), "{pass}={value}");
        }
        if pass.syntax == Syntax::Number && parameter.most >= 65_536 {
            for value in ["65,536", "65_536", " 65 536"] {
                assert_eq!(read(value).unwrap().value(pass), Some(65_536));
            }
        }
    }
}

#[test]
fn a_mistaken_value_says_what_was_wanted_and_the_rest_applies() {
    for (item, cause) in [
        ("+subgroup-size", "lacks its value: 1 to 128"),
        ("+subgroup-size=", "lacks its value: 1 to 128"),
        ("+subgroup-size=48", "a power of two"),
        ("-subgroup-size=32", "give no value"),
        ("+carry=2", "carry takes no value"),
        ("+hide-extension", "an extension's name"),
        ("+hide-extension=mesh_shader", "cannot be \"mesh_shader\""),
    ] {
        let (policy, problems) = load("", &format!("none,{item},+idiv"), "");
        assert_eq!(policy.for_target(&Target::default()).usual(), set("idiv"));
        assert!(matches!(&problems[..], [one] if one.contains(cause)), "{item}: {problems:?}");
    }
    let error = |line: &str| parse(&format!("[[rule]]\n{line}")).unwrap_err();
    assert!(error("enable = 'subgroup-size=3'").starts_with("r.toml:2: subgroup-size cannot be"));
    assert!(error("subgroup-size = 32").ends_with("enable = \"subgroup-size=VALUE\""));
}

#[test]
fn rules_give_each_shader_its_value_and_print_as_they_read() {
    let rules = "[[rule]]\nenable = ['all', 'subgroup-size=32', 'hide-extension=VK_EXT_c']\n\
                 [[rule]]\nstage = 'compute'\nenable = 'subgroup-size=64'\ndisable = 'all'";
    let plan = plan(rules, &Target::default());
    assert_eq!(plan.usual().value(Pass::SUBGROUP_SIZE), Some(32));
    assert_eq!(plan.usual().hidden_extensions(), ["VK_EXT_c"]);
    assert_eq!(plan.passes(&Shader::new(&compute(""))).to_string(), "subgroup-size=64");

    let mut rules = parse(rules).unwrap();
    rules.push(Rule { change: "all".parse().unwrap(), ..Rule::default() });
    assert_eq!(parse(&RulesFile::from_iter(rules.clone()).to_string()).unwrap(), rules);
}

#[test]
fn all_is_every_exact_pass_and_never_a_lossy_one() {
    let all = "all".parse::<Change>().unwrap().apply(PassSet::EVERY);
    for pass in PassSet::EVERY.iter() {
        let is_safe =
            matches!(pass.kind, PassKind::Exact | PassKind::Emulating) && !pass.is_general;
        assert_eq!(all.value(pass), None, "{pass}");
        assert_eq!(all.contains(pass), is_safe, "{pass}");
    }
}

#[test]
fn a_plans_hash_follows_the_values() {
    let hashes =
        ["subgroup-size=32", "subgroup-size=64", "hide-extension=VK_A_a", "hide-extension=VK_A_b"]
            .map(|item| hash(&format!("[[rule]]\nenable = '{item}'")));
    assert_eq!(std::collections::BTreeSet::from(hashes).len(), 4);
}
