mod files;
mod shaders;
mod values;

use std::collections::hash_map::DefaultHasher;
use std::hash::{Hash, Hasher};
use std::path::Path;

use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::Stage;

use super::*;
use crate::ShaderId;

fn set(names: &str) -> PassSet {
    names.split_whitespace().map(|name| Pass::named(name).unwrap()).collect()
}

fn packed(major: u32, minor: u32, patch: u32) -> u32 {
    major << 22 | minor << 12 | patch
}

fn on(driver: &str, version: &str) -> Target {
    let driver = Driver { id: driver.parse().unwrap(), version: version.parse().unwrap() };
    Target { driver, ..Target::default() }
}

/// A module with one entry point and one `OpString`.
fn module(stage: spirv::ExecutionModel, string: &str) -> Vec<u32> {
    let mut bytes = string.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    let string = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let header = [0x0723_0203, 0x1_0000, 0, 5, 0];
    let entry_point = [4 << 16 | 15, stage as u32, 1, u32::from(b'm')];
    let op_string = [(string.len() as u32 + 2) << 16 | 7, 2];
    let function = [5 << 16 | 54, 3, 1, 0, 4, 1 << 16 | 56];
    [&header[..], &entry_point, &op_string, &string, &function].concat()
}

fn compute(string: &str) -> Vec<u32> {
    module(spirv::ExecutionModel::GLCompute, string)
}

/// In the order in which the layer adds them.
fn load(user_rules: &str, passes: &str, rules: &str) -> (Policy, Vec<String>) {
    let file = |name: &str, text| RulesFile::parse(name.as_ref(), text).unwrap();
    let mut policy = Policy::built_in();
    policy.add_file(Source::UserRules, file("user.toml", user_rules));
    let unknown = policy.add_passes("the list", passes);
    policy.add_file(Source::Rules, file("run.toml", rules));
    (policy, unknown.iter().map(ToString::to_string).collect())
}

/// The plan of `rules` alone, starting from no pass.
fn plan(rules: &str, target: &Target) -> Plan {
    let (policy, problems) = load("", "none", rules);
    assert_eq!(problems, [""; 0]);
    policy.for_target(target)
}

fn hash(rules: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    plan(rules, &Target::default()).hash(&mut hasher);
    hasher.finish()
}

fn parse(text: &str) -> Result<Vec<Rule>, String> {
    let file = RulesFile::parse(Path::new("r.toml"), text).map_err(|error| error.to_string())?;
    Ok(file.rules().cloned().collect())
}

#[test]
fn a_list_adjusts_or_replaces_the_set() {
    let before = set("carry frexp");
    for (list, after) in [
        ("", before),
        ("+idiv,-carry", set("idiv frexp")),
        ("idiv, Bitops,", set("idiv bitops")),
        ("+idiv bitops", set("idiv bitops")),
        ("all", PassSet::ALL),
        ("all,-carry", PassSet::ALL - set("carry")),
        ("none", PassSet::NONE),
        ("none,+idiv", set("idiv")),
        ("-all,+idiv", set("idiv")),
        ("+idiv,-idiv", before),
    ] {
        let change: Change = list.parse().unwrap();
        assert_eq!(change.apply(before), after, "{list}");
        let printed: Change = change.to_string().parse().unwrap();
        assert_eq!(printed.apply(before), after, "{list} printed as {change}");
    }
}

#[test]
fn drivers_are_named_and_versioned_as_their_makers_do() {
    for (id, version, info, device, expected) in [
        (13, 1, "Mesa 22.3.6 (LLVM 15.0.6)", "", "lavapipe 22.3.6"),
        (13, 1, "Mesa 25.0.7-2~bpo12+1 (LLVM 15.0.6)", "", "lavapipe 25.0.7"),
        (3, packed(22, 2, 99), "Mesa 22.3.0-devel (git-0a1b2c3)", "", "radv 22.2.99"),
        (4, 535 << 22 | 261 << 14 | 3 << 6, "535.261.03", "", "nvidia 535.261.3"),
        (4, 470 << 22 | 82 << 14, "", "", "nvidia 470.82.0"),
        (0, packed(22, 2, 0), "", "Mali-G52 (Panfrost)", "panvk 22.2.0"),
        (0, packed(21, 3, 1), "", "V3D 4.2", "v3dv 21.3.1"),
        (77, packed(1, 2, 3), "built with 9.9", "", "77 1.2.3"),
    ] {
        assert_eq!(Driver::identify(id, version, info, device).to_string(), expected);
    }
    for spelling in ["lavapipe", "LLVMpipe", "13", "DRIVER_ID_MESA_LLVMPIPE"] {
        assert_eq!(spelling.parse::<DriverId>().unwrap().to_string(), "lavapipe");
    }
}

#[test]
fn ranges_compare_as_many_numbers_as_they_have() {
    for (range, inside, outside) in [
        ("22.3", "22.3.6", "22.30.0"),
        ("=22.3.6", "22.3.6", "22.3.7"),
        ("<22.3", "22.2.99", "22.3.0"),
        ("<=22.3", "22.3.6", "22.10.0"),
        (">22.3", "23.0.0", "22.3.6"),
        (">= 9, <22.3", "10.0.0", "8.9.9"),
    ] {
        let range: VersionRange = range.parse().unwrap();
        assert!(range.contains(&inside.parse().unwrap()), "{range}");
        assert!(!range.contains(&outside.parse().unwrap()), "{range}");
        assert!(!range.contains(&Version::default()), "{range}");
    }
}

#[test]
fn built_in_rules_cover_the_known_faults_and_give_evidence() {
    let policy = Policy::built_in();
    for (driver, version, added) in [
        ("turnip", "22.2.5", "idiv copy-logical"),
        ("v3dv", "21.3.0", "idiv copy-logical"),
        ("panvk", "22.2.99", "idiv copy-logical"),
        ("turnip", "22.3.0", "copy-logical"),
        (
            "lavapipe",
            "22.3.6",
            "remainder saturate-casts round-once copy-logical wrapping-loops flatten-ifs plain-barriers return-on-discard",
        ),
        ("lavapipe", "25.0.7", "remainder copy-logical wrapping-loops flatten-ifs"),
        ("lavapipe", "26.2.0", "wrapping-loops flatten-ifs"),
        ("nvidia", "580.82.7", "remainder"),
        ("radv", "20.3.5", "copy-logical"),
    ] {
        let passes = policy.for_target(&on(driver, version)).usual();
        assert_eq!(passes, PassSet::DEFAULT | set(added), "{driver} {version}");
    }
    assert!(RulesFile::built_in().rules().all(|rule| !rule.note.is_empty()));
}

#[test]
fn each_condition_selects() {
    let code = compute("5ab1e0c3d2f49a87.dxil");
    let id = ShaderId::of(&code).to_string().to_uppercase();
    let target = Target {
        vendor_id: 0x1002,
        device_id: 0x73bf,
        application: "Étoile".into(),
        engine: "vkd3d".into(),
        executable: r"Z:\games\Star.exe".into(),
        ..on("radv", "25.0.7")
    };
    for (key, hit, miss) in [
        ("driver", "'RADV'", "'anv'"),
        ("driver-version", "'>=25'", "'<25'"),
        ("vendor", "0x1002", "0x10de"),
        ("device", "'73BF'", "'0x73bd'"),
        ("application", "'étoile'", "'toile'"),
        ("engine", "'vkd3d'", "'DXVK'"),
        ("executable", "'star.exe'", "'games'"),
        ("stage", "'Compute'", "'fragment'"),
        ("shader", &format!("'{id}'"), "'0123456789abcdef'"),
        ("shader", &format!("0x{id}"), "0xf123456789abcdef"),
        ("shader", &format!("'0x{id}'"), "'0X0123456789ABCDEF'"),
        ("debug-string", "'5AB1E0C3D2F49A87'", "'.dxbc'"),
    ] {
        let passes = |value: &str| {
            let rules = format!("[[rule]]\n{key} = {value}\nenable = 'idiv'");
            plan(&rules, &target).passes(&Shader::new(&code))
        };
        assert_eq!(passes(hit), set("idiv"), "{key} = {hit}");
        assert_eq!(passes(miss), PassSet::NONE, "{key} = {miss}");
        assert_eq!(passes(&format!("[{miss}, {hit}]")), set("idiv"), "{key} with both");
    }
}

#[test]
fn later_rules_win_whether_or_not_they_name_ids() {
    let (named, other) = (compute("a"), compute("b"));
    let id = ShaderId::of(&named);
    let rules = format!(
        "[[rule]]\nshader = '{id}'\nenable = ['idiv', 'carry']\n\
         [[rule]]\ndisable = 'idiv'\nenable = 'frexp'\n\
         [[rule]]\nshader = '{id}'\ndisable = 'frexp'"
    );
    let plan = plan(&rules, &Target::default());
    assert_eq!(plan.passes(&Shader::new(&named)), set("carry"));
    assert_eq!(plan.passes(&Shader::new(&other)), set("frexp"));
    assert_eq!((plan.usual(), plan.possible()), (set("frexp"), set("carry frexp")));
}

#[test]
fn a_named_pass_outweighs_all() {
    let usual = |rules| plan(rules, &Target::default()).usual();
    assert_eq!(usual("[[rule]]\nenable = 'all'\ndisable = 'idiv'"), PassSet::ALL - set("idiv"));
    assert_eq!(usual("[[rule]]\nenable = 'idiv'\ndisable = 'all'"), set("idiv"));
}

#[test]
fn a_mistake_gets_its_line_and_cause() {
    for (line, cause) in [
        ("enabel = 'idiv'", r#"did you mean "enable""#),
        ("disable = 'cary'", "carry"),
        ("driver = 'radeon'", "radv"),
        ("driver-version = 22.10", "in quotes"),
        ("driver-version = '22,3'", "not a range"),
        ("version = '22.3'", "driver-version"),
        ("vendor = 1002", "hexadecimal"),
        ("shader = 1234567890123456", "hexadecimal"),
        ("shader = 'main.frag'", "main.frag"),
        ("shader = []", "empty list"),
        ("stage = 'pixel'", "fragment"),
        ("application = ''", "empty"),
        ("engine = 'DXVK", "string"),
        ("engine =\u{a0}'DXVK'", r"=\u{a0}'DXVK'"),
        ("```", "\"```\" is not TOML"),
    ] {
        let error = parse(&format!("version = 1\n[[rule]]\n{line}\n")).unwrap_err();
        assert!(error.starts_with("r.toml:3: ") && error.contains(cause), "{line}: {error}");
    }
    for (text, start) in [
        ("version = 2\n[[rule]]\nnew-key = 1", "r.toml:1: this vkmend reads rules of version 1"),
        ("\n[rule]\nenable = 'idiv'", "r.toml:2: \"rule\" is out of place"),
        ("\n\n[[rule]]\ndriver = 'radv'", "r.toml:3: this rule has no pass"),
        ("[[rule]]\nenable = 'idiv'\ndisable = 'idiv'", "r.toml:1: this rule both"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn rules_that_matched_nothing_are_reported() {
    let standing = "[[rule]]\nshader = '0000000000000001'\nenable = 'idiv'";
    let rules = "[[rule]]\ndriver = 'anv'\nenable = 'idiv'\n\
                 [[rule]]\nstage = 'vertex'\nenable = 'idiv'\n\
                 [[rule]]\nstage = 'compute'\nenable = 'idiv'";
    let plan = load(standing, "", rules).0.for_target(&on("radv", "25.0.7"));
    plan.passes(&Shader::new(&compute("")));
    let unmatched = plan.unmatched();
    assert_eq!(unmatched.len(), 2, "{unmatched:?}");
    assert!(unmatched[0].ends_with("run.toml:1: this rule matched nothing: its driver differs"));
    assert!(unmatched[1].ends_with("run.toml:4: this rule matched no shader"));
}

#[test]
fn the_hash_follows_what_can_change_a_shader() {
    let rule = "[[rule]]\nshader = '0000000000000001'\nenable = 'idiv'\n";
    assert_eq!(hash(rule), hash(&format!("\n{rule}note = 'why'")));
    assert_ne!(hash(rule), hash(&rule.replace('1', "2")));
    assert_ne!(hash(rule), hash(&rule.replace("idiv", "carry")));
    assert_ne!(hash(rule), hash(&format!("{rule}[[rule]]\ndisable = 'idiv'")));
    assert_ne!(hash(""), hash("[[rule]]\nenable = 'idiv'"));
}
