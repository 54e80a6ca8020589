//! `vkmend bisect` on drivers with real faults.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use vkmend_formats::ShaderId;
use vkmend_formats::rules::Rule;
use vkmend_gpu::Device;
use vkmend_host::env;
use vkmend_imitation::{Fault, imitate};
use vkmend_passes::{PassKind, PassSet};
use vkmend_testbed::{Driver, Lacking, Outcome, Run, Tools, guest, need, vkmend};

use crate::program::{Siblings, carry_shader, compile, remainders};
use crate::{bisect_until, call, in_shell};

/// A program that computes wrongly on lavapipe 22.3.
pub(crate) struct Patient {
    pub run: Run,
    pub game: Vec<OsString>,
    culprits: BTreeSet<ShaderId>,
}

impl Patient {
    pub(crate) fn new(shaders: u32, culprits: &[u32]) -> Result<Self, Lacking> {
        let siblings = Siblings::new(&Tools::find()?);
        let run = Driver::named("lavapipe-22.3")?.bare().passes("none");
        let game = run.guest_line(remainders, (siblings.clone(), shaders, culprits.to_vec()));
        Ok(Self { run, game, culprits: culprits.iter().map(|&index| siblings.id(index)).collect() })
    }

    /// Checks that `printed` is the one right rule, and that it cures the program.
    #[track_caller]
    pub(crate) fn assert_cured_by(&self, printed: &str) {
        let rule = only_rule(&self.run, printed);
        assert_eq!(
            (rule.change.to_string(), &culprits(&rule)),
            ("+remainder".into(), &self.culprits)
        );
        assert!(printed.contains("driver = \"lavapipe\"\nexecutable = \"triage-"), "{printed}");
        assert!(!rule.looks_at_shaders(), "{printed}");
        let run = self.run.clone().mended();
        assert_eq!(run.command(&self.game).code(), Some(3));
        run.env(env::RULES, "printed.toml").command(&self.game).assert_success();
    }
}

fn only_rule(run: &Run, printed: &str) -> Rule {
    let file = vkmend_host::rules::read(&run.write("printed.toml", printed)).unwrap();
    assert_eq!(file.rules().count(), 1, "{printed}");
    file.rules().next().unwrap().clone()
}

/// Those that its note names.
fn culprits(rule: &Rule) -> BTreeSet<ShaderId> {
    rule.note.split([' ', ',']).filter(|word| word.len() == 16).flat_map(str::parse).collect()
}

/// Counted from the program's own output, which must be on standard error.
fn runs(outcome: &Outcome) -> usize {
    outcome.stderr.matches("the sums are").count()
}

#[test]
fn one_wrong_shader_of_ten_thousand_is_found_in_at_most_26_runs() {
    let patient = need!(Patient::new(10_000, &[7_777]));
    let run = &patient.run;
    let outcome = run.vkmend(call("bisect", &patient.game));
    patient.assert_cured_by(&outcome.assert_success().stdout);
    println!("{} runs", runs(&outcome));
    assert!((14..=26).contains(&runs(&outcome)), "{outcome}");
    assert!(outcome.stderr.contains(" to go: remainder on for 5000 shaders"), "{outcome}");
    assert_eq!(fs::read_dir(run.home().join(".local/state/vkmend/bisect")).unwrap().count(), 0);
}

#[test]
fn two_culprits_are_both_found() {
    let patient = need!(Patient::new(24, &[3, 17]));
    let outcome = patient.run.vkmend(call("bisect", &patient.game));
    patient.assert_cured_by(&outcome.assert_success().stdout);
}

#[test]
fn a_pattern_catches_a_fault_that_the_exit_status_hides() {
    let run = need!(Driver::named("radv-20.3")).bare().passes("none");
    let code = carry_shader("IAddCarry u8");
    let game = run.guest_line(compile, (Siblings::new(&need!(Tools::find())), 1, 4, code.clone()));

    // This run also fills the driver's cache, from which a shader comes without complaint.
    let unaided = run.vkmend(call("bisect", &game));
    assert_eq!((unaided.code(), &*unaided.stdout), (Some(1), ""), "{unaided}");
    assert!(unaided.stderr.contains("the first run was good"), "{unaided}");

    let outcome = run.vkmend(call(r"bisect --narrow --bad-output ACO\sERROR", &game));
    let rule = only_rule(&run, &outcome.assert_success().stdout);
    assert_eq!(
        (rule.change.to_string(), rule.shaders),
        ("+carry".into(), [ShaderId::of(&code)].into())
    );
    assert!(outcome.stdout.contains("driver-version = \"20.3\"\n"), "{outcome}");
}

#[test]
fn a_good_pattern_outweighs_the_exit_status() {
    let patient = need!(Patient::new(2, &[1]));
    let game = in_shell("\"$@\"; exit 1", &patient.game);
    let outcome = patient.run.vkmend(call("bisect --good-output right$", &game));
    patient.assert_cured_by(&outcome.assert_success().stdout);
}

#[test]
fn a_program_that_never_exits_can_be_good() {
    let run = need!(Driver::named("lavapipe-22.3")).bare();
    let game = run.guest_line(remainders, (Siblings::new(&need!(Tools::find())), 1, vec![]));
    let game = in_shell("\"$@\"; sleep 999", &game);
    let outcome = bisect_until(&run, "--good-after", &game, "the sums are", 1);
    assert!(outcome.stderr.contains("run 1 was good: it kept running"), "{outcome}");
}

#[test]
fn a_person_can_judge() {
    let patient = need!(Patient::new(3, &[1]));
    let game = in_shell("\"$@\"; true", &patient.game);
    let mut command =
        patient.run.prepare([vec![vkmend().into()], call("bisect --ask", &game)].concat());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    for line in BufReader::new(child.stderr.take().unwrap()).lines() {
        match line.unwrap().rsplit(' ').next() {
            Some("right") => writeln!(keyboard, "what?\n Y").unwrap(),
            Some("wrong") => writeln!(keyboard, "no\r").unwrap(),
            _ => {}
        }
    }
    patient.assert_cured_by(&String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap());
}

#[test]
fn an_interrupted_search_resumes_without_repeating_a_run() {
    let patient = need!(Patient::new(4, &[2]));
    let script = "echo >> count; [ $(wc -l < count) = 3 ] && kill $PPID && sleep 999; exec \"$@\"";
    let game = in_shell(script, &patient.game);
    let first = patient.run.vkmend(call("bisect", &game));
    assert_eq!((first.status.signal(), runs(&first)), (Some(libc::SIGTERM), 2), "{first}");

    let second = patient.run.vkmend(call("bisect", &game));
    assert!(second.stderr.starts_with("vkmend: resuming after run 2"), "{second}");
    patient.assert_cured_by(&second.assert_success().stdout);

    fs::remove_file(patient.run.home().join("count")).unwrap();
    assert_eq!(runs(&patient.run.vkmend(call("bisect", &game))), 2);
    let afresh = patient.run.vkmend(call("bisect --restart", &game));
    assert_eq!(runs(&afresh), 2 + runs(&second), "{afresh}");
}

#[test]
fn a_closed_pipe_ends_the_program_along_with_the_search() {
    let run = Run::new();
    run.command(["mkfifo", "alive"]).assert_success();
    // `alive` reads as empty only if the script is cut short.
    let script = "exec 3>alive; for _ in $(seq 600); do echo tick; sleep 0.1; done; echo left >&3";
    let line = [vec![vkmend().into()], call("bisect", &in_shell(script, &[]))].concat();
    let mut child = run.prepare(line).stderr(Stdio::piped()).spawn().unwrap();
    let mut alive = fs::File::open(run.home().join("alive")).unwrap();
    assert!(BufReader::new(child.stderr.take().unwrap()).lines().any(|it| it.unwrap() == "tick"));
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGPIPE));
    assert_eq!(alive.read(&mut [0]).unwrap(), 0);
}

guest! {
    /// Was written against a faulty driver, and cannot bear the `right` result from one shader of four.
    fn relies_on_the_fault((siblings, right): (Siblings, u32)) {
        let device = Device::first().unwrap();
        for index in 0..4 {
            device.module(&siblings.member(index)).unwrap();
        }
        assert_ne!(device.run(&siblings.member(2), &[-7_i32 as u32, 3, 0], 1).unwrap()[0], right);
    }
}

#[track_caller]
fn assert_turns_off(pass: &str, run: &Run, siblings: &Siblings, right: u32) {
    let game = run.guest_line(relies_on_the_fault, (siblings.clone(), right));
    let rule = only_rule(run, &run.vkmend(call("bisect", &game)).assert_success().stdout);
    assert_eq!(
        (rule.change.to_string(), rule.shaders),
        (format!("-{pass}"), [siblings.id(2)].into())
    );
    run.vkmend(call("run --rules printed.toml", &game)).assert_success();
}

#[test]
fn a_default_pass_that_breaks_the_program_is_turned_off() {
    let run = imitate(need!(Driver::named("lavapipe-26.2")).bare(), &[Fault::NarrowPrecision]);
    let siblings = Siblings::doing(&need!(Tools::find()), "x = findLSB(0x10000)");
    assert_turns_off("precision", &run, &siblings, 16);
}

#[test]
fn a_built_in_rule_that_breaks_the_program_is_overruled() {
    let run = need!(Driver::named("lavapipe-22.3")).bare();
    assert_turns_off("remainder", &run, &Siblings::new(&need!(Tools::find())), 2);
}

#[test]
fn the_callers_rules_stay_in_force_and_the_small_floats_stay_out() {
    let patient = need!(Patient::new(4, &[0, 3]));
    let [mine, other] = Vec::from_iter(&patient.culprits)[..] else { panic!("there are two") };
    patient.run.write("mine.toml", format!("[[rule]]\nshader = '{mine}'\nenable = 'remainder'\n"));
    let game = in_shell("cat \"$VKMEND_RULES\" >> tried; exec \"$@\"", &patient.game);
    let outcome = patient.run.vkmend(call("bisect --rules mine.toml", &game));
    assert_eq!(
        culprits(&only_rule(&patient.run, &outcome.assert_success().stdout)),
        [*other].into()
    );

    let tried = fs::read_to_string(patient.run.home().join("tried")).unwrap();
    for pass in PassSet::ALL.iter() {
        assert_eq!(
            tried.contains(&format!("\"{pass}\"")),
            matches!(pass.kind, PassKind::Exact | PassKind::Polyfill),
            "{pass}"
        );
    }
}

#[test]
fn a_program_that_never_meets_the_layer_is_not_searched() {
    let outcome = Run::new().vkmend(["bisect", "--", "false"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("saw no shader"), "{outcome}");
    let outcome = Run::new().vkmend(["bisect", "--", "no-such-game"]);
    assert!(outcome.code() == Some(1) && outcome.stderr.contains("no-such-game"), "{outcome}");
    for wrong in ["--timeout 0", "--timeout nan", "--bad-output (", "--step --ask", "good"] {
        assert_eq!(
            Run::new().vkmend(call(&format!("bisect {wrong}"), &["true".into()])).code(),
            Some(2)
        );
    }
}

guest! {
    /// Cannot bear a long loop in the second of its shaders.
    fn is_impatient(siblings: Siblings) {
        let device = Device::first().unwrap();
        device.module(&siblings.member(0)).unwrap();
        assert!(device.run(&siblings.member(1), &[0, 100_000, 0], 1).unwrap()[0] < 100_000);
    }
}

#[test]
fn a_lossy_cure_comes_last_with_its_value_and_a_note() {
    let run = need!(Driver::named("lavapipe-26.2")).bare().passes("none");
    let loops = "for (int i = 0; i < y / 2; i++) x += i % 7 + 1 > 0 ? 1 : 0;".repeat(2);
    let siblings = Siblings::doing(&need!(Tools::find()), &loops);
    let outcome = run.vkmend(call("bisect", &run.guest_line(is_impatient, siblings.clone())));
    let rule = only_rule(&run, &outcome.assert_success().stdout);
    assert_eq!(
        (rule.change.to_string(), rule.shaders),
        ("+cap-loops=65536".into(), [siblings.id(1)].into())
    );
    assert!(rule.note.contains("lossy"), "{outcome}");
    let run_of = |title| outcome.stderr.find(title).unwrap();
    assert!(run_of("every exact pass on") < run_of("every lossy pass on"), "{outcome}");
}

#[test]
fn it_waits_for_a_launchers_game_and_dumps_to_a_folder_whose_name_is_not_utf_8() {
    let patient = need!(Patient::new(2, &[1]));
    let mut words = call("bisect --wait --dump", &in_shell("(setsid \"$@\" &)", &patient.game));
    words.insert(3, OsString::from_vec(b"caf\xe9".into()));
    patient.assert_cured_by(&patient.run.vkmend(words).assert_success().stdout);
}
