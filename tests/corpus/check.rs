//! Instruments each module as `vkmend check` does.

use std::collections::BTreeMap;
use std::path::PathBuf;

use vkmend_passes::check::{Check, Checked, Faults, instrument};
use vkmend_spirv::Pipeline;
use vkmend_spirv::reflect::Summary;

pub(crate) fn instrumented(
    code: &[u32],
    faults: Faults,
    is_robust: bool,
) -> Result<Checked, String> {
    let entry = Summary::of(code).map_err(|damage| damage.to_string())?.entry_points.remove(0);
    let pipeline =
        Pipeline { entry: Some((entry.stage, entry.name.as_bytes())), ..Pipeline::default() };
    let check = Check {
        faults,
        table: 1 << 40,
        races: Some(2 << 40),
        variant: 1,
        hang_after: 300,
        keeps_all_operands: false,
        is_robust,
        has_votes: true,
        shared_memory: 64 << 10,
        consumed: None,
    };
    instrument(code, pipeline, &check)
}

/// Takes the valid modules. Returns whether each stays so.
pub(crate) fn stay_valid<'a>(
    modules: impl Iterator<Item = (&'a PathBuf, &'a Vec<u32>)>,
    validate: impl Fn(&[u32]) -> Result<(), String>,
) -> bool {
    let (mut counts, mut is_sound) = (BTreeMap::<String, usize>::new(), true);
    for (path, code) in modules {
        let outcomes = match instrumented(code, Faults::ALL, false) {
            Ok(Checked { code, unchecked, .. }) => {
                is_sound &= validate(&code)
                    .inspect_err(|why| eprintln!("{}, check: {why}", path.display()))
                    .is_ok();
                [vec!["instrumented".into()], unchecked].concat()
            }
            Err(why) => vec![format!("not at all: {why}")],
        };
        outcomes.into_iter().for_each(|it| *counts.entry(it).or_default() += 1);
    }
    println!("\n| under `check` | modules |\n| --- | --: |");
    counts.iter().for_each(|(what, count)| println!("| {what} | {count} |"));
    is_sound
}
