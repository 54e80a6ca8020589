//! Runs each pass, and all together, over shipped shaders. `scripts/corpus` fetches them and calls this.
//!
//! Arguments choose among the passes, `all`, `compile`, `check`, `spoiled`, `compile-checked` and `compile-bounded`, which
//! also checks the bounds of buffers. `EVERY=10` takes every tenth module.

mod check;
mod compile;
mod layout;
mod repair;
mod spoil;

use std::process::ExitCode;

use vkmend_mend::Offline;
use vkmend_passes::PassSet;
use vkmend_spirv::{HEADER_WORDS, Module};
use vkmend_testbed::{Tools, read_spirv};

use crate::compile::Rewrite;

#[derive(Default)]
struct Tally {
    rewritten: usize,
    sites: usize,
    stood_aside: usize,
}

/// `valid` says whether the original is: only then must the output be.
fn check(tools: &Tools, code: &[u32], valid: bool, passes: PassSet) -> Result<Tally, String> {
    let outcome = Offline::default().mend(code, passes).map_err(|damage| damage.to_string())?;
    let tally = Tally {
        rewritten: outcome.code.is_some().into(),
        sites: outcome.applied.iter().map(|(_, sites)| sites).sum(),
        stood_aside: outcome.skipped.len().min(1),
    };
    if let Some((pass, why)) = outcome.skipped.iter().find(|(_, why)| why.starts_with("it broke")) {
        return Err(format!("{pass}: {why}"));
    }
    let Some(output) = outcome.code else { return Ok(tally) };
    if tally.sites == 0 || output == code {
        return Err("it was copied, though it needs nothing".into());
    }
    if valid {
        validate(tools, &output)?;
    }
    let settled = passes.iter().filter(|pass| pass.settles).collect();
    match Offline::default().mend(&output, settled).map_err(|damage| damage.to_string())?.applied[..]
    {
        [] => Ok(tally),
        [(pass, _), ..] => Err(format!("{pass} changed it a second time")),
    }
}

fn validate(tools: &Tools, code: &[u32]) -> Result<(), String> {
    tools.validate_with(code, &["--target-env", "vulkan1.3", "--scalar-block-layout"])
}

fn main() -> ExitCode {
    vkmend_testbed::serve_guest();
    let chosen = Vec::from_iter(std::env::args().skip(1));
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
    let (tools, paths) = (Tools::find().unwrap(), vkmend_testbed::corpus().unwrap());
    let every = std::env::var("EVERY").map_or(1, |it| it.parse().expect("EVERY is a number"));
    let paths = Vec::from_iter(paths.into_iter().step_by(every));
    let corpus: Vec<Vec<u32>> = paths.iter().map(read_spirv).collect();
    let valid: Vec<bool> = corpus.iter().map(|code| validate(&tools, code).is_ok()).collect();
    let valid_count = valid.iter().filter(|&&valid| valid).count();
    println!("{} modules, {valid_count} of them valid as shipped\n", corpus.len());

    let mut status = ExitCode::SUCCESS;
    for (path, code) in paths.iter().zip(&corpus) {
        let module = Module::new(code).unwrap();
        for instruction in module.instructions_from(HEADER_WORDS) {
            if let Err(why) = module.each_use(instruction, |_, _| {}) {
                eprintln!("{}: {why}; run scripts/generate-spirv-grammar", path.display());
                status = ExitCode::FAILURE;
                break;
            }
        }
    }

    println!("| pass | modules rewritten | sites | stood aside |\n| --- | --: | --: | --: |");
    let each = PassSet::EVERY.iter().filter(|pass| pass.rewrites());
    let each = each.map(|pass| (pass.name, pass.into()));
    for (name, passes) in each.chain([("all", PassSet::ALL)]).filter(|(name, _)| is_chosen(name)) {
        let mut total = Tally::default();
        for ((path, code), &valid) in paths.iter().zip(&corpus).zip(&valid) {
            match check(&tools, code, valid, passes) {
                Ok(tally) => {
                    total.rewritten += tally.rewritten;
                    total.sites += tally.sites;
                    total.stood_aside += tally.stood_aside;
                }
                Err(why) => {
                    eprintln!("{}, {name}: {why}", path.display());
                    status = ExitCode::FAILURE;
                }
            }
        }
        println!("| `{name}` | {} | {} | {} |", total.rewritten, total.sites, total.stood_aside);
    }
    let sound = paths.iter().zip(&corpus).zip(&valid).filter(|it| *it.1).map(|it| it.0);
    if is_chosen("check") && !check::stay_valid(sound.clone(), |code| validate(&tools, code)) {
        status = ExitCode::FAILURE;
    }
    if is_chosen("spoiled") && !repair::sweep(sound.clone(), |code| validate(&tools, code)) {
        status = ExitCode::FAILURE;
    }
    let checked = Vec::from_iter(sound.map(|it| it.0.clone()));
    for (name, is_robust) in [("compile-checked", true), ("compile-bounded", false)] {
        if is_chosen(name) && !compile::compare(&checked, Rewrite::Check { is_robust }) {
            status = ExitCode::FAILURE;
        }
    }
    if is_chosen("compile") && !compile::compare(&paths, Rewrite::All) {
        status = ExitCode::FAILURE;
    }
    status
}
