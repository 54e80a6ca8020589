//! The command harms no file and no terminal, and leaves no process behind.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use vkmend_formats::ShaderId;
use vkmend_testbed::{Driver, Outcome, Run, Tools, need, vkmend};

use crate::{assert_refused, bytes, create_module};

/// `"$0"` is the command.
fn shell(run: &Run, script: &str) -> Outcome {
    run.command([OsStr::new("sh"), "-c".as_ref(), script.as_ref(), vkmend().as_ref()])
}

#[test]
fn an_output_that_is_full_or_closed_is_an_error() {
    for call in ["passes >/dev/full", "passes --json >/dev/full", "passes >&-"] {
        let outcome = shell(&Run::new(), &format!("\"$0\" {call}"));
        assert_refused(&outcome, 1, "cannot write to standard output");
        assert!(!outcome.stderr.contains("panicked"), "{outcome}");
    }
}

#[test]
fn a_name_cannot_command_the_terminal() {
    let (tools, run) = (need!(Tools::find()), Run::new());
    let text = tools.disassemble(&tools.glsl("comp", "#version 450\nvoid main() {}"));
    let named = "%name = OpString \"a\x1b]0;b\x07\u{9b}2J\"\nOpSource ";
    let code = tools.assemble(&text.replacen("OpSource ", named, 1));
    run.write(format!("dump/{}.spv", ShaderId::of(&code)), bytes(&code));
    for call in [&["shaders", "dump"][..], &["shaders", "dump", "--json"], &["run", "no\x1b[2J"]] {
        let outcome = run.vkmend(call);
        let said = [&*outcome.stdout, &outcome.stderr].concat();
        assert!(said.contains("2J") && !said.contains(['\x1b', '\x07', '\u{9b}']), "{said:?}");
    }
}

#[test]
fn with_wait_an_orphan_is_reaped_while_the_child_lives() {
    let game =
        "(sleep 0.1 & echo $! >orphan); while test -e /proc/$(cat orphan); do sleep 0.05; done";
    let run = Run::new().time_limit(std::time::Duration::from_secs(30));
    run.vkmend(["run", "--wait", "sh", "-c", game]).assert_success();
}

#[test]
fn a_rule_for_a_program_whose_name_is_not_utf_8_can_be_appended_to_any_file() {
    let run = need!(Driver::named("radv-20.3")).bare().passes("none");
    let mut line = run.guest_line(create_module, crate::shader_for("carry"));
    let game = run.home().join(OsStr::from_bytes(b"caf\xe9"));
    let place = line.iter().position(|it| *it == std::env::current_exe().unwrap()).unwrap();
    std::fs::copy(&line[place], &game).unwrap();
    // Rust's test harness wants arguments in UTF-8, its own name among them.
    let renamed = ["bash".into(), "-c".into(), r#"exec -a game "$0" "$@""#.into(), game.into()];
    line.splice(place..=place, renamed);
    // It is cured once a pass changes its shader.
    let judge = "\"$@\" && ls dump/*.mended.spv";
    run.write("rules.toml", "version = 1\n# no line break");
    let script = format!("\"$0\" bisect --dump dump -- sh -c '{judge} >&2' sh \"$@\" >>rules.toml");
    let start = ["sh".into(), "-c".into(), script.into(), vkmend().into()];
    run.command(start.into_iter().chain(line)).assert_success();
    let outcome = run.vkmend(["run", "--rules", "rules.toml", "cat", "rules.toml"]);
    assert!(outcome.assert_success().stdout.contains("break\n"), "{outcome}");
}
