//! Each planted fault is named, nothing else is, and each rule cures its fault.

use serde_json::Value;
use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, Job, Work};
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::Summary;
use vkmend_testbed::{Driver, Run, Tools, guest, need, read_spirv};

use crate::planted::{self, Case, Expected};
use crate::{check, partners, perform, results};

fn jobs(tools: &Tools, cases: &[&Case]) -> Vec<Job> {
    let job = |case: &&Case| {
        let (stage, shader) =
            (Summary::of(&case.code).unwrap().entry_points[0].stage, case.code.clone().into());
        let work = match stage {
            Stage::Compute => Work::Dispatch { compute: shader, workgroups: 1 },
            _ => Work::Draw { stages: partners::around(tools, stage, shader), width: 4, height: 2 },
        };
        Job { work, words: planted::words() }
    };
    cases.iter().map(job).collect()
}

fn findings(tools: &Tools, run: &Run, flags: &str, cases: &[&Case]) -> Vec<Value> {
    let line = run.guest_line(perform, jobs(tools, cases));
    let (outcome, [findings, _]) = check(run, flags, &line);
    assert!(!outcome.stderr.contains("vkmend:"), "{outcome}");
    findings
}

fn flat(value: &Value) -> String {
    match value {
        Value::Array(parts) => Vec::from_iter(parts.iter().map(flat)).join(","),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn is_as_expected(found: &Value, expected: &Expected) -> bool {
    let detail = |key: &str| match key {
        "at" => flat(&found["invocation"]).trim_end_matches(",0").into(),
        "of" => flat(&found["operands"]),
        "times" => flat(&found["count"]),
        _ => flat(&found["rule"])
            .split("enable = ")
            .skip(1)
            .collect::<String>()
            .trim()
            .replace('"', ""),
    };
    let is_declaration = expected.instruction == "OpVariable";
    (found["kind"] == expected.kind && found["instruction"] == expected.instruction)
        && (is_declaration || found["source"] == expected.source)
        && expected.details.iter().all(|(key, value)| detail(key) == *value)
        && found["rule"].is_null() != expected.details.contains_key("cure")
}

fn of<'a>(case: &Case, findings: &'a [Value]) -> Vec<&'a Value> {
    findings.iter().filter(|it| it["shader"] == ShaderId::of(&case.code).to_string()).collect()
}

#[test]
fn each_planted_fault_is_named_and_its_rule_cures_it() {
    let (tools, run) =
        (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")).bare().passes("none"));
    let cases = planted::cases(&tools);
    let mut cases = Vec::from_iter(&cases);
    let found = findings(&tools, &run, "--hang-after 1", &cases);
    let wrong = String::from_iter(cases.iter().filter_map(|case| {
        let own = of(case, &found);
        let is_found = |expected| own.iter().any(|it| is_as_expected(it, expected));
        let is_right = own.len() == case.expected.len() && case.expected.iter().all(is_found);
        (!is_right).then(|| {
            format!(
                "{}: {:?}\n  but {}\n",
                case.name,
                case.expected,
                Value::from_iter(own.into_iter().cloned())
            )
        })
    }));
    assert!(wrong.is_empty(), "{wrong}");
    assert_eq!(found.len(), cases.iter().map(|it| it.expected.len()).sum::<usize>(), "{found:?}");

    run.write("cures.toml", String::from_iter(found.iter().filter_map(|it| it["rule"].as_str())));
    cases.retain(|case| {
        !case.expected.is_empty() && case.expected.iter().all(|it| it.details.contains_key("cure"))
    });
    let left = findings(&tools, &run, "--rules cures.toml", &cases);
    for case in cases {
        // A store that is brought inside its array may race there.
        let is_other = |it: &&Value| it["kind"] == "race" && case.expected[0].kind == "index";
        assert!(of(case, &left).iter().all(is_other), "{}: {:?}", case.name, of(case, &left));
    }
}

#[test]
fn innocent_shaders_give_the_same_bits_and_no_finding() {
    let tools = need!(Tools::find());
    let cases = planted::cases(&tools);
    let innocent = Vec::from_iter(cases.iter().filter(|it| it.expected.is_empty()));
    for driver in need!(Driver::each(&["lavapipe-25.0", "lavapipe-26.2"])) {
        let run = driver.bare().passes("none");
        run.guest(perform, jobs(&tools, &innocent)).unwrap();
        let bare = results(&run);
        assert_eq!(
            findings(&tools, &run, "--hang-after 60", &innocent),
            [Value::Null; 0],
            "{driver}"
        );
        for ((case, bare), checked) in innocent.iter().zip(bare.lines()).zip(results(&run).lines())
        {
            assert_eq!(bare, checked, "{driver}: {}", case.name);
        }
    }
}

#[test]
fn checked_shaders_are_valid() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let (cases, run) = (planted::cases(&tools), driver.bare().passes("none"));
    let cases = Vec::from_iter(cases.iter().filter(|it| it.expected.is_empty()));
    for (dump, flags) in [("all", ""), ("one", "--only nan")] {
        findings(&tools, &run, &format!("--hang-after 60 --dump {dump} {flags}"), &cases);
        for case in &cases {
            let file = format!("{dump}/{}.mended.spv", ShaderId::of(&case.code));
            let verdict = tools.validate(&read_spirv(run.home().join(file)));
            assert_eq!(verdict, Ok(()), "{} {flags}", case.name);
        }
    }
}

guest! {
    fn perform_one(job: Job) {
        Device::first().unwrap().perform(&job).unwrap();
    }
}

#[test]
#[ignore = "it prints a table for the manual"]
fn what_the_validation_layer_finds_of_them() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let run = driver.bare().validation(vkmend_testbed::Validation::Below);
    let run = run.env("VK_LAYER_GPUAV_ENABLE", "1").env("VK_LAYER_GPUAV_SAFE_MODE", "1");
    let cases = planted::cases(&tools);
    let cases = Vec::from_iter(cases.iter().filter(|it| !it.expected.is_empty()));
    let mut kinds = std::collections::BTreeMap::<_, [usize; 2]>::new();
    for (case, outcome) in cases.iter().zip(run.guest_each(perform_one, &jobs(&tools, &cases), 5)) {
        let [planted, found] = kinds.entry(&case.expected[0].kind).or_default();
        *planted += 1;
        *found += usize::from(!outcome.validation_errors().is_empty());
    }
    kinds
        .iter()
        .for_each(|(kind, [planted, found])| println!("| `{kind}` | {planted} | {found} |"));
    assert!(kinds.values().any(|it| it[1] > 0), "GPU-AV did not run");
}
