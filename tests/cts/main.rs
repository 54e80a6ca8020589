//! `vkmend cts` with the real `deqp-runner` and the real layer, on a stand-in for `deqp-vk`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use vkmend_formats::ShaderId;
use vkmend_gpu::Device;
use vkmend_passes::Pass;
use vkmend_testbed::{
    Driver, Lacking, Outcome, Run, guest, need, program, read_spirv, write_spirv,
};

vkmend_testbed::harness!();

fn shader(lanes: u8) -> Vec<u32> {
    Pass::named("idiv").unwrap().cases()[0].shader(lanes, 3)
}

guest! {
    fn open_device() {
        Device::first().unwrap().module(&shader(1)).unwrap();
    }
}

const CASES: &str = "\
dEQP-VK.good.Abort.Pass
dEQP-VK.good.Fail.Abort
dEQP-VK.good.Fail.Fail
dEQP-VK.good.Fail.Pass
dEQP-VK.good.NotSupported.NotSupported
dEQP-VK.good.NotSupported.Pass
dEQP-VK.good.Pass.Pass
dEQP-VK.good.QualityWarning.Pass
dEQP-VK.bad.NotSupported.Fail
dEQP-VK.bad.Pass.Abort
dEQP-VK.bad.Pass.Fail
dEQP-VK.bad.Pass.NotSupported
dEQP-VK.bad.Pass.QualityWarning
dEQP-VK.slow.Hang.Pass
";

/// A home with the stand-in in the folder `my cts`.
fn suite() -> Result<Run, Lacking> {
    program("deqp-runner")?;
    let run = Driver::named("radv-22.3")?.bare();
    let folder = run.write("my cts/cases.txt", CASES).with_file_name("");
    symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cts/deqp-vk"), folder.join("deqp-vk"))
        .unwrap();
    let words: Vec<_> = run
        .guest_line(open_device, ())
        .iter()
        .map(|word| format!("'{}'", word.display()))
        .collect();
    run.write("my cts/open-device", words.join(" "));
    Ok(run)
}

fn cts(run: &Run, arguments: &[&str]) -> Outcome {
    run.vkmend([&["cts", "--deqp", "my cts/deqp-vk"], arguments].concat())
}

#[track_caller]
fn report(run: &Run, arguments: &[&str]) -> Value {
    serde_json::from_str(&cts(run, &[&["--json"], arguments].concat()).assert_success().stdout)
        .unwrap()
}

#[track_caller]
fn assert_refused(outcome: Outcome, code: i32, cause: &str) {
    assert!(
        outcome.code() == Some(code) && outcome.stdout.is_empty() && outcome.stderr.contains(cause),
        "{outcome}"
    );
}

fn kept_runs(run: &Run) -> usize {
    fs::read_dir(run.home().join(".local/state/vkmend/cts")).unwrap().count()
}

#[test]
fn it_lists_what_was_fixed_and_enabled_through_crashes() {
    let run = need!(suite());
    let case = |name, bare, mended| json!({"case": format!("dEQP-VK.good.{name}"), "bare": bare, "mended": mended});
    let expected = json!({
        "cases": 8,
        "bare": {"pass": 1, "warn": 1, "skip": 2, "fail": 3, "crash": 1},
        "mended": {"pass": 5, "skip": 1, "fail": 1, "crash": 1},
        "fixed": [
            case("Abort.Pass", "crash", "pass"),
            case("Fail.Pass", "fail", "pass"),
            case("QualityWarning.Pass", "warn", "pass"),
        ],
        "enabled": [case("NotSupported.Pass", "skip", "pass")],
        "broken": [],
        "changed": [case("Fail.Abort", "fail", "crash")],
        "failing": [case("Fail.Fail", "fail", "fail")],
    });
    // The bare run is bare even when the command itself runs under the layer.
    assert_eq!(report(&run.clone().mended(), &["dEQP-VK.good.*"]), expected);
}

#[test]
fn a_case_that_fails_both_ways_is_named_and_its_logs_are_kept() {
    let run = need!(suite());
    cts(&run, &["dEQP-VK.good.Fail.Pass"]).assert_success();
    assert_eq!(kept_runs(&run), 0);

    let outcome = cts(&run, &["dEQP-VK.good.Fail.Fail"]);
    let start = "failing both ways:\n  dEQP-VK.good.Fail.Fail  fail -> fail\n";
    assert!(outcome.assert_success().stdout.starts_with(start), "{outcome}");
    let (_, folder) = outcome.stderr.trim().split_once("the logs are in ").unwrap();
    for side in ["bare", "mended"] {
        let failures = fs::read_to_string(format!("{folder}/{side}/failures.csv")).unwrap();
        assert!(failures.contains("Fail.Fail,Fail"), "{failures}");
    }
}

#[test]
fn progress_shows_while_a_run_is_under_way() {
    let run = need!(suite());
    let cases: String = (0..50).map(|n| format!("dEQP-VK.many{n}.Pass.Pass\n")).collect();
    run.write("my cts/cases.txt", cases);
    // The second group of the bare run waits until the first has been reported.
    let gate = "if grep -qa 'bare/c[0-9]' /proc/$PPID/cmdline && ! mkdir ../begun; then \
                until grep -q '25 of 50' ../said; do sleep 0.1; done; fi; bash ../open-device";
    fs::rename(run.home().join("my cts/open-device"), run.home().join("open-device")).unwrap();
    run.write("my cts/open-device", gate);
    let script = "\"$0\" cts --deqp 'my cts/deqp-vk' -j 1 --timeout 30 'dEQP-VK.*' 2> said";
    let outcome = run.command(["sh".into(), "-c".into(), script.into(), vkmend_testbed::vkmend()]);
    assert!(outcome.assert_success().stdout.starts_with("bare    50 pass\n"), "{outcome}");
    let said = fs::read_to_string(run.home().join("said")).unwrap();
    assert!(said.contains("25 of 50 cases bare\nvkmend: 50 of 50 cases bare\n"), "{said}");
}

#[test]
fn the_mended_run_dumps_and_replaces() {
    let run = need!(suite());
    let [original, other] = [1, 2].map(shader);
    let name = format!("{}.spv", ShaderId::of(&original));
    cts(&run, &["dEQP-VK.good.Pass.Pass", "--dump", "shaders"]).assert_success();
    assert_eq!(read_spirv(run.home().join("shaders").join(&name)), original);

    write_spirv(run.home().join("shaders").join(&name), &other);
    cts(&run, &["dEQP-VK.good.Pass.Pass", "--replace", "shaders", "-o", "out"]).assert_success();
    let log = fs::read_to_string(run.home().join("out/mended/vkmend.log")).unwrap();
    assert!(log.contains("replaced"), "{log}");
    assert_refused(cts(&run, &["*", "--replace", "absent"]), 1, "no folder of replacements");
}

#[test]
fn breaking_a_case_is_a_finding_and_keeps_the_logs() {
    let run = need!(suite());
    let outcome = cts(&run, &["dEQP-VK.bad.*"]);
    assert_eq!(outcome.code(), Some(1), "{outcome}");
    assert!(
        outcome.stdout.starts_with("broken:\n  dEQP-VK.bad.NotSupported.Fail  skip -> fail\n"),
        "{outcome}"
    );
    assert!(outcome.stdout.ends_with("5 cases: 0 fixed, 0 enabled, 5 broken\n"), "{outcome}");
    let (_, folder) = outcome.stderr.trim().split_once("the logs are in ").unwrap();
    assert!(
        fs::read_to_string(format!("{folder}/mended/failures.csv"))
            .unwrap()
            .contains("Pass.Abort,Crash")
    );

    assert_eq!(report(&run, &["dEQP-VK.bad.*", "--passes", "none"])["broken"], json!([]));
}

#[test]
fn a_case_that_hangs_is_timed_out() {
    let report = report(&need!(suite()), &["dEQP-VK.slow.*", "--timeout", "2"]);
    assert_eq!(
        report["fixed"],
        json!([{"case": "dEQP-VK.slow.Hang.Pass", "bare": "timeout", "mended": "pass"}])
    );
}

#[test]
fn it_fails_if_the_layer_does_not_load() {
    let run = need!(suite());
    let turned_off = cts(&run, &["dEQP-VK.good.Pass.Pass", "--", "--env", "DISABLE_VKMEND=1"]);
    assert_refused(turned_off, 1, "the layer did not load");

    fs::remove_file(run.home().join("my cts/open-device")).unwrap();
    let never_loaded = cts(&run, &["dEQP-VK.good.Pass.Pass"]);
    assert!(!never_loaded.stderr.contains("running"), "{never_loaded}");
    assert_refused(never_loaded, 1, "the layer did not load");
}

#[test]
fn lists_are_read_as_people_save_them_and_shards_share_them_out() {
    let run = need!(suite());
    let windows = "\u{feff}# Mine\r\n\r\n dEQP-VK.good.Pass.Pass \r\nGROUP: dEQP-VK.good\r\nTEST: dEQP-VK.good.Pass.Pass";
    run.write(
        "lists/part/a.txt",
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    run.write("lists/all.txt", "part/a.txt\ndEQP-VK.good.NotSupported.*\n");
    let bare = |shard| {
        report(&run, &["--caselist", "lists/all.txt", "--shard", shard, "-o", "out"])["bare"].take()
    };
    assert_eq!(bare("1/2"), json!({"skip": 1, "pass": 1}));
    assert_eq!(bare("2/2"), json!({"skip": 1}));
    assert!(run.home().join("out/mended/results.csv").is_file());

    // The results that are still in `out` must not pass for this run's.
    let failed = cts(&run, &["--caselist", "lists/all.txt", "-o", "out", "--", "--no-such-flag"]);
    assert_refused(failed, 1, "--no-such-flag");
}

#[test]
fn mistakes_are_named() {
    let run = need!(suite());
    run.write("results.csv", "\ndEQP-VK.good.Pass.Pass,Pass,0.1\n");
    run.write("loop.txt", "loop.txt\n");
    run.write("old.txt", "dEQP-VK.gone\n");
    run.write("empty.txt", "");
    assert_refused(
        cts(&run, &["dEQP-VK.good.*", "dEQP-VK.god.*"]),
        1,
        "no case matches \"dEQP-VK.god.*\"",
    );
    assert_refused(cts(&run, &["--caselist", "results.csv"]), 1, "results.csv:2: ");
    assert_refused(cts(&run, &["--caselist", "loop.txt"]), 1, "loop.txt:1: ");
    assert_refused(cts(&run, &["--caselist", "old.txt"]), 1, "ran none of the cases");
    assert_refused(cts(&run, &["--caselist", "empty.txt"]), 1, "no case to run");
    assert_refused(cts(&run, &["--caselist", "absent.txt"]), 1, "cannot read absent.txt");
    assert_refused(cts(&run, &["*", "--shard", "3/2"]), 2, "K from 1 to N");
    assert_refused(cts(&run, &[]), 2, "GLOB");
    assert_refused(run.vkmend(["cts", "--deqp", "my cts", "*"]), 1, "the deqp-vk executable");
    assert_refused(cts(&run.env("PATH", "/nowhere"), &["*"]), 1, "cargo install deqp-runner");
}
