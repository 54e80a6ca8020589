//! `vkmend check`, `trace`, `verify` and `report`, on programs that they start.

mod buried;
mod formulas;
mod kinds;
#[path = "../text/partners.rs"]
mod partners;
mod planted;
mod report;
mod trace;
mod usage;
mod verify;

use std::ffi::OsString;

use serde_json::Value;
use vkmend_gpu::{Device, Job};
use vkmend_testbed::{Outcome, Run, guest};

vkmend_testbed::harness!();

guest! {
    /// Leaves a line for each in the file `results`.
    fn perform(jobs: Vec<Job>) {
        let device = Device::first().unwrap();
        let line = |job| format!("{:?}\n", device.perform(job).unwrap().unwrap());
        std::fs::write("results", String::from_iter(jobs.iter().map(line))).unwrap();
    }
}

fn results(run: &Run) -> String {
    std::fs::read_to_string(run.home().join("results")).unwrap()
}

/// `vkmend WORDS -- LINE`.
fn call(run: &Run, words: &str, line: &[OsString]) -> Outcome {
    run.vkmend(words.split_whitespace().chain(["--"]).map(OsString::from).chain(line.to_vec()))
}

/// The findings of `vkmend check --json FLAGS -- LINE`, and what it left unchecked.
#[track_caller]
fn check(run: &Run, flags: &str, line: &[OsString]) -> (Outcome, [Vec<Value>; 2]) {
    findings_of("check", run, flags, line)
}

#[track_caller]
fn findings_of(
    verb: &str,
    run: &Run,
    flags: &str,
    line: &[OsString],
) -> (Outcome, [Vec<Value>; 2]) {
    let outcome = call(run, &format!("{verb} --json {flags}"), line);
    let all: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome}"));
    let lists = ["findings", "unchecked"].map(|key| all[key].as_array().unwrap().clone());
    assert_eq!(outcome.code() == Some(1), !lists[0].is_empty(), "{outcome}");
    (outcome, lists)
}
