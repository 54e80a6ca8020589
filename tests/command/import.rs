//! `vkmend rules import`.

use serde_json::{Value, json};
use vkmend_formats::ShaderId;
use vkmend_formats::rules::{Shader, Target};
use vkmend_host::rules::Sources;
use vkmend_testbed::{Outcome, Run, Tools, need};

use crate::assert_refused;

fn import(run: &Run, text: impl AsRef<[u8]>) -> Outcome {
    run.write("fix/pyroveil.json", text);
    run.vkmend(["rules", "import", "fix/pyroveil.json"])
}

fn fix(mut keys: Value) -> String {
    (keys["version"], keys["type"]) = (2.into(), "pyroveil".into());
    format!("{keys:#}")
}

#[test]
fn any_condition_of_a_match_is_enough() {
    let (tools, run) = (need!(Tools::find()), Run::new());
    let shader = |stage, name| {
        tools.glsl(stage, &format!("#version 450\nvoid {name}() {{}} void main() {{ {name}(); }}"))
    };
    let shaders = [("vert", "a"), ("vert", "f00d"), ("frag", "b"), ("vert", "c")];
    let shaders = shaders.map(|(stage, name)| shader(stage, name));
    let text = fix(json!({
        "matches": [{
            "fossilizeModuleHash": ShaderId::of(&shaders[0]),
            "opStringSearch": "f00d",
            "spirvExecutionModel": 4,
            "action": { "glsl-roundtrip": true },
        }],
        "disabledExtensions": ["VK_EXT_one", "VK_KHR_two"],
    }));
    let outcome = import(&run, &text);
    assert_eq!(outcome.assert_success().stderr, "");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(import(&run, windows).stdout, outcome.stdout);

    let rules = Some(run.write("rules.toml", &outcome.stdout));
    let (policy, problems) =
        Sources { rules, passes: "none".into(), user_rules: None, polyfill: None }.load();
    assert!(problems.is_empty(), "{problems:?}");
    let plan = policy.for_target(&Target::default());
    let passes = shaders.map(|code| (plan.passes(&Shader::new(&code)) - plan.usual()).to_string());
    assert_eq!(passes, ["round-trip", "round-trip", "round-trip", "none"]);
    assert_eq!(plan.usual().hidden_extensions(), ["VK_EXT_one", "VK_KHR_two"]);
}

#[test]
fn it_says_what_it_cannot_carry_over_and_text_stays_text() {
    let (run, action) = (Run::new(), json!({ "glsl-roundtrip": true }));
    let outcome = import(
        &run,
        fix(json!({
            "matches": [
                { "fossilizeModuleHashRange": ["1", "ff"], "spirvExecutionModel": 77, "action": action },
                { "opStringSearch": "\"\n[[rule]]", "action": action },
                { "opStringSearch": "idle", "action": { "explode": true } },
            ],
            "disabledExtensions": ["VK_EXT_one,idiv"],
            "roundtripCache": "cache",
            "new\n[[rule]]": 1,
        })),
    );
    for lost in
        ["HashRange", "model 77", "explode", "match 3,", "idiv", "--replace \"fix/cache\"", "new"]
    {
        assert!(
            outcome.assert_success().stderr.contains(lost) && outcome.stdout.contains(lost),
            "{lost}"
        );
    }
    let said = Vec::from_iter(outcome.stdout.lines().filter(|line| !line.starts_with('#')));
    assert_eq!(said[4..], [r#"debug-string = "\"\n[[rule]]""#, r#"enable = "round-trip""#]);
}

#[test]
fn another_file_is_refused_with_the_cause() {
    let run = Run::new();
    for (text, cause) in [
        ("{\n\"version\": 2,,".into(), "line 2"),
        ("{}".into(), "not pyroveil's"),
        (fix(json!({})).replace('2', "3"), "this is 3"),
        (fix(json!({ "matches": [{ "fossilizeModuleHash": "xyz" }] })), "not a shader id"),
        (fix(json!({ "matches": [] })), "nothing that a rule can say"),
    ] {
        let outcome = import(&run, text);
        assert_refused(&outcome, 1, cause);
        assert!(
            outcome.stdout.is_empty() && outcome.stderr.contains("fix/pyroveil.json"),
            "{outcome}"
        );
    }
}
