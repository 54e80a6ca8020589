//! What 200 edits add to a start, once they have been compiled.

use std::time::Instant;

use vkmend_testbed::{Run, Tools, need};

const EDITS: u32 = 200;

fn main() {
    let (run, _) = (Run::new(), need!(Tools::find()));
    for id in 1..=EDITS {
        let text = format!(
            "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() {{ c = vec4({id}); }}"
        );
        run.write(format!("edits/{id:016x}.frag"), text);
    }
    let start = |run: &Run, flags: &[&str]| {
        let start = Instant::now();
        let outcome = run.vkmend([&["run"], flags, &["/bin/true"]].concat());
        assert_eq!(outcome.assert_success().stderr, "");
        start.elapsed()
    };
    let edited = ["--replace", "edits"];
    println!("| the first start with {EDITS} edits | {:.0?} |", start(&run, &edited));
    // With no compiler to be found, a text that needed one would be warned of.
    let run = run.env("PATH", "/nowhere");
    for (what, flags) in [("a later one", &edited[..]), ("one with none", &[])] {
        println!(
            "| {what} | {:.0?} |",
            (0..20).map(|_| start(&run, flags)).min().unwrap_or_default()
        );
    }
}
