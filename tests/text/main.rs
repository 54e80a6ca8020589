//! Each file in a pass's folder holds a shader, what the pass makes of it, and what it computes.
//! docs/testing.md describes them.

mod checked;
mod damage;
mod directives;
mod file;
mod output;
mod partners;
mod values;

use std::panic::{self, AssertUnwindSafe};

use vkmend_passes::PassSet;
use vkmend_testbed::{Tools, need};

use crate::file::File;

vkmend_testbed::harness!();

/// Fails with what is wrong with each file, so that one does not hide the next.
fn report(problems: impl IntoIterator<Item = String>) {
    let problems = Vec::from_iter(problems);
    assert!(problems.is_empty(), "\n{}", problems.join("\n\n"));
}

/// The value, or the panic's message after the file's name.
fn attempt<T>(name: &str, work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        format!("{name}: {}", message.or(panic.downcast_ref().copied()).unwrap_or_default())
    })
}

#[test]
fn output_is_as_reviewed() {
    let tools = need!(Tools::pinned());
    report(file::chosen(&tools).iter().filter_map(|file| match file {
        Ok(file) => attempt(&file.name, || output::check(&tools, file)).err(),
        Err(problem) => Some(problem.clone()),
    }));
}

#[test]
fn every_pass_has_a_file_with_values() {
    let paths = file::all();
    let is_tested = |pass: &str| {
        let own = paths.iter().filter(|name| name.split('/').next() == Some(pass));
        own.map(|name| File::directives(name)).any(|it| it.has_values())
    };
    let untested = PassSet::EVERY.iter().filter(|pass| pass.rewrites() && !is_tested(pass.name));
    report(untested.map(|pass| format!("tests/text/{pass} has no file with values")));
}
