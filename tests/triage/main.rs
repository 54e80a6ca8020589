//! From a broken program to a rule: the culprit report, `bisect`, `doctor` and the walk-through.

mod bisect;
mod culprit;
mod doctor;
mod fixes;
mod hunt;
mod program;
mod refusal;
mod settings;
mod shaders;
mod steps;
mod walkthrough;
mod wall;

use std::ffi::OsString;

use vkmend_testbed::{Outcome, Run};

vkmend_testbed::harness!();

/// `vkmend WORDS -- LINE`, without the command's own name.
fn call(words: &str, line: &[OsString]) -> Vec<OsString> {
    words.split_whitespace().chain(["--"]).map(Into::into).chain(line.to_vec()).collect()
}

/// `vkmend bisect FLAG SECONDS -- LINE`, with the first limit within which the program printed
/// `mark`: a busy machine needs a longer one.
fn bisect_until(run: &Run, flag: &str, line: &[OsString], mark: &str, least: u32) -> Outcome {
    let attempt = |seconds| run.vkmend(call(&format!("bisect {flag} {seconds}"), line));
    let mut outcomes = [1, 4, 16, 64].into_iter().map(|factor| attempt(least * factor));
    outcomes.find(|outcome| outcome.stderr.contains(mark)).expect("the program got that far")
}

/// `line` as `"$@"` of a shell script.
fn in_shell(script: &str, line: &[OsString]) -> Vec<OsString> {
    ["sh", "-c", script, "sh"].map(Into::into).into_iter().chain(line.to_vec()).collect()
}
