//! The opt-in passes for games: on what glslang emits, on lavapipe, and at their limits.

mod compiled;
mod executed;
mod limits;
mod listings;
mod stages;

use vkmend_passes::{Pass, PassSet, mend};
use vkmend_testbed::Tools;

vkmend_testbed::harness!();

fn pass(name: &str) -> PassSet {
    Pass::named(name).unwrap().into()
}

/// Applies one pass to a valid module, which must come out valid and need no more.
#[track_caller]
fn mended(tools: &Tools, code: &[u32], name: &str) -> Vec<u32> {
    tools.validate(code).expect("the test's own module is valid");
    let outcome = mend(code, pass(name), &Default::default()).unwrap();
    assert_eq!(outcome.skipped, []);
    let output = outcome.code.unwrap_or_else(|| panic!("{name} changed nothing"));
    tools.validate(&output).unwrap_or_else(|why| panic!("{why}\n{}", tools.disassemble(&output)));
    assert_eq!(vkmend_spirv::capabilities(&output), vkmend_spirv::capabilities(code));
    if let Some(again) = mend(&output, pass(name), &Default::default()).unwrap().code {
        assert!(!Pass::named(name).unwrap().settles, "a second rewrite changed it");
        tools.validate(&again).unwrap();
    }
    output
}
