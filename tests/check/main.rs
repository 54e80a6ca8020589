//! `vkmend check`, on programs that it starts.

mod kinds;
#[path = "../text/partners.rs"]
mod partners;
mod planted;
mod usage;

use std::ffi::OsString;

use serde_json::Value;
use vkmend_testbed::{Outcome, Run};

vkmend_testbed::harness!();

/// `vkmend WORDS -- LINE`.
fn call(run: &Run, words: &str, line: &[OsString]) -> Outcome {
    run.vkmend(words.split_whitespace().chain(["--"]).map(OsString::from).chain(line.to_vec()))
}

/// The findings of `vkmend check --json FLAGS -- LINE`, and what it left unchecked.
#[track_caller]
fn check(run: &Run, flags: &str, line: &[OsString]) -> (Outcome, [Vec<Value>; 2]) {
    let outcome = call(run, &format!("check --json {flags}"), line);
    let all: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome}"));
    let lists = ["findings", "unchecked"].map(|key| all[key].as_array().unwrap().clone());
    assert_eq!(outcome.code() == Some(1), !lists[0].is_empty(), "{outcome}");
    (outcome, lists)
}
