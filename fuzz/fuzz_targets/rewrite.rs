//! Any words are refused or rewritten. A valid module comes out valid, and needs nothing more.
//!
//! The header's generator word, which no pass reads, chooses the passes: all, one alone, or a random half.

#![no_main]

use std::fs;
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use vkmend_fuzz::mutation::{Walk, mutate};
use vkmend_fuzz::sow;
use vkmend_fuzz::validator::validate;
use vkmend_mend::{Offline, Outcome};
use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::reflect::Summary;
use vkmend_testbed::read_spirv;

const GENERATOR: usize = 2;

static WALK: LazyLock<Mutex<Walk>> = LazyLock::new(|| Walk::new(seeds()).into());

fuzz_target!(init: sow("rewrite", seeds().iter().map(|it| bytemuck::cast_slice(it))), |bytes: &[u8]| {
    let code = words(bytes);
    drop(Summary::of(&code));
    let passes = passes(code.get(GENERATOR).copied().unwrap_or(0));
    let Ok(Outcome { code: Some(output), applied, skipped, .. }) = Offline::default().mend(&code, passes) else { return };
    if validate(&code).is_err() {
        return;
    }
    if let Err(why) = validate(&output) {
        panic!("{applied:?} made a valid module invalid: {why}");
    }
    // A pass that stood aside may find its obstacle gone.
    let may_apply_again = passes.iter().filter(|pass| !pass.settles);
    let unsettled = skipped.iter().map(|(pass, _)| *pass).chain(may_apply_again);
    assert_eq!(Offline::default().mend(&output, passes - unsettled.collect()).unwrap().applied, []);
});

fuzz_mutator!(|buffer: &mut [u8], size: usize, limit: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let mutant = match rng.u8(..4) {
        0 => WALK.lock().unwrap().step(&mut rng),
        1 => None,
        _ => mutate(&words(&buffer[..size]), &mut rng),
    };
    if let Some(code) = mutant
        && let bytes = bytemuck::cast_slice(&code)
        && bytes.len() <= limit
    {
        buffer[..bytes.len()].copy_from_slice(bytes);
        return bytes.len();
    }
    fuzzer_mutate(buffer, size, limit)
});

fn passes(choice: u32) -> PassSet {
    let mut rng = fastrand::Rng::with_seed(choice.into());
    let rewrites = PassSet::EVERY.iter().filter(|pass| pass.rewrites());
    match choice {
        0 => rewrites.collect(),
        _ if rng.bool() => rng.choice(Vec::from_iter(rewrites)).into_iter().collect(),
        _ => rewrites.filter(|_| rng.bool()).collect(),
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Every probe case, and the modules in `$FUZZ_SEEDS`: those of the text tests and the generator.
fn seeds() -> Vec<Vec<u32>> {
    let mut rng = fastrand::Rng::with_seed(1);
    let cases = PassSet::EVERY.iter().flat_map(Pass::cases);
    let mut seeds: Vec<_> = cases.map(|case| case.shader(rng.u8(1..=2), rng.u8(..=6))).collect();
    for folder in std::env::var_os("FUZZ_SEEDS").iter() {
        seeds.extend(fs::read_dir(folder).unwrap().map(|file| read_spirv(file.unwrap().path())));
    }
    seeds.iter_mut().for_each(|code| code[GENERATOR] = 0);
    seeds
}
