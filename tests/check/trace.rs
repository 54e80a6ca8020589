//! `trace`, and `debugPrintfEXT` in a replacement.

use serde_json::{Value, json};
use vkmend_formats::ShaderId;
use vkmend_gpu::{Job, Work};
use vkmend_testbed::{Driver, Tools, Validation, need, program};

use crate::{call, partners, perform};

const SOURCE: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer B { uint turns; int sum[]; };
struct Pair { vec2 place; bool is_odd; };
void main() {
    int own = -int(gl_GlobalInvocationID.x), total = 0;
    for (uint i = 0; i < turns; i++) { if (own > 0) continue; total += own; }
    int unused;
    if (turns == 7) unused = 1;
    Pair pair = Pair(mat2(own) * vec2(0.5, 2), (own & 1) == 1);
    sum[-own] = total + int(pair.place.y);
}";

#[test]
fn every_value_is_shown_beside_its_line_and_loops_fold() {
    need!(program("spirv-cross"));
    let (tools, run) = (
        need!(Tools::find()),
        need!(Driver::named("lavapipe-26.2")).bare().validation(Validation::Below),
    );
    let code = tools.glsl("comp", SOURCE);
    let job = |turns| Job {
        work: Work::Dispatch { compute: code.clone().into(), workgroups: 1 },
        words: vec![turns, 0, 0, 0, 0],
    };
    let (line, id) =
        (run.guest_line(perform, vec![job(20), job(50_000)]), ShaderId::of(&code).to_string());

    let outcome = call(&run, &format!("trace {} --at 3", &id[..6]), &line);
    let text = &outcome.assert_success().stdout;
    for part in [
        "in invocation 3,0,0",
        "total += own;\n         | own -3  total -6  OpIAdd -9",
        "-- ... 16 more turns",
        "i++)\n         | i 1  OpIAdd 2",
        "== 7u)\n         | OpLoad 20  OpIEqual false",
        "{place: (-1.5, -6.0), is_odd: true}",
        "[(-3.0, 0.0), (0.0, -3.0)]",
        "it ran there 2 times",
    ] {
        assert!(text.contains(part) && outcome.validation_errors().is_empty(), "{part}: {outcome}");
    }

    let outcome = call(&run, &format!("trace {id} --at 3,0,0 --nth 2 --json"), &line);
    let all: Value = serde_json::from_str(&outcome.assert_success().stdout).unwrap();
    let steps = all["steps"].as_array().unwrap();
    let last = steps.iter().rfind(|it| it["instruction"] == "OpIAdd").unwrap();
    assert_eq!(
        [&all["count"], &all["whole"], &last["value"]],
        [&json!(2), &json!(true), &json!(-150_006)]
    );
    assert!(
        last["source"].as_str().unwrap().contains("total + int(pair.place.y)")
            && steps.len() < 6000,
        "{last}"
    );
    let test = steps.iter().find(|it| it["instruction"] == "OpULessThan").unwrap();
    assert!(test["source"].as_str().unwrap().starts_with("for (uint i = 0u;"), "{test}");

    for (words, cause) in
        [("--at 4", "did not run in invocation 4,0,0"), ("--at 0 --nth 3", "ran only 2 times")]
    {
        let outcome = call(&run, &format!("trace {id} {words}"), &line);
        assert!(outcome.code() == Some(2) && outcome.stderr.contains(cause), "{outcome}");
    }
}

#[test]
fn a_pixel_is_traced_up_to_its_discard() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-22.3")).bare());
    let code = tools.glsl("frag", "#version 450\nlayout(location = 0) out float red;
        void main() { float far = gl_FragCoord.x * gl_FragCoord.y; if (far > 3) discard; red = sqrt(far); }");
    let stages = partners::around(&tools, vkmend_spirv::Stage::Fragment, code.clone().into());
    let line = run.guest_line(
        perform,
        vec![Job { work: Work::Draw { stages, width: 4, height: 2 }, words: vec![0] }],
    );
    for (pixel, last) in [("1,1", json!(1.5)), ("2,1", json!(true))] {
        let outcome =
            call(&run, &format!("trace {} --json --at {pixel}", ShaderId::of(&code)), &line);
        let all: Value = serde_json::from_str(&outcome.assert_success().stdout).unwrap();
        assert_eq!(
            [&all["count"], &all["steps"].as_array().unwrap().last().unwrap()["value"]],
            [&json!(1), &last]
        );
    }
}

#[test]
fn a_replacement_prints_to_the_log_at_a_limited_rate() {
    let (tools, run) = (
        need!(Tools::find()),
        need!(Driver::named("lavapipe-26.2")).bare().validation(Validation::Below),
    );
    let code = tools.glsl("comp", SOURCE);
    let edit =
        SOURCE.replace("#version 450", "#version 450\n#extension GL_EXT_debug_printf : require");
    let edit = edit.replace(
        "total += own;",
        r#"if (own == -2) debugPrintfEXT("turn %u: %.1v2f\n", i, vec2(own));"#,
    );
    run.write(format!("edits/{}.comp", ShaderId::of(&code)), edit);
    let job = Job {
        work: Work::Dispatch { compute: code.into(), workgroups: 1 },
        words: vec![150, 0, 0, 0, 0],
    };
    let outcome = call(&run, "run --replace edits", &run.guest_line(perform, vec![job]));
    let said = &outcome.assert_success().stderr;
    assert!(
        said.contains("prints: turn 99: -2.0, -2.0\n")
            && said.contains("50 more prints were dropped"),
        "{outcome}"
    );
    assert!(
        said.matches("prints: ").count() == 100 && outcome.validation_errors().is_empty(),
        "{outcome}"
    );
}
