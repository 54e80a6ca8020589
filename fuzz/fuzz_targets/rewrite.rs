//! Any words are refused or rewritten. A valid module comes out valid, and needs nothing more.
//!
//! The header's generator word, which no pass reads, has a bit for each pass to leave out.

#![no_main]

use std::fs;
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use vkmend_core::{Mended, Pass, PassSet, Summary, mend};
use vkmend_fuzz::mutation::{Walk, mutate};
use vkmend_fuzz::sow;
use vkmend_fuzz::validator::validate;
use vkmend_testbed::Tools;

const GENERATOR: usize = 2;
const WITH_DEBUG_INFO: &str = "#version 450
    shared int s[9];
    void main() { for (int i; i < 9; i++) s[i] %= i; }";

static WALK: LazyLock<Mutex<Walk>> = LazyLock::new(|| Walk::new(seeds()).into());

fuzz_target!(init: sow("rewrite", seeds().iter().map(|it| bytemuck::cast_slice(it))), |bytes: &[u8]| {
    let code = words(bytes);
    drop(Summary::of(&code));
    let left_out = code.get(GENERATOR).unwrap_or(&0);
    let chosen = (0..).zip(PassSet::ALL.iter()).filter(|(bit, _)| left_out >> bit & 1 == 0);
    let passes: PassSet = chosen.map(|(_, pass)| pass).collect();
    let Ok(Mended { code: Some(output), applied, skipped, .. }) = mend(&code, passes) else { return };
    if validate(&code).is_err() {
        return;
    }
    if let Err(why) = validate(&output) {
        panic!("{applied:?} made a valid module invalid: {why}");
    }
    // A pass that stood aside may find its obstacle gone.
    let may_apply_again = passes.iter().filter(|pass| !pass.settles);
    let unsettled = skipped.iter().map(|(pass, _)| *pass).chain(may_apply_again);
    assert_eq!(mend(&output, passes - unsettled.collect()).unwrap().applied, []);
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

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Every probe case, every snapshot of the passes for games, and a little of what glslang writes.
fn seeds() -> Vec<Vec<u32>> {
    let mut rng = fastrand::Rng::with_seed(1);
    let cases = PassSet::ALL.iter().flat_map(Pass::cases);
    let mut seeds: Vec<_> = cases.map(|case| case.shader(rng.u8(1..=2), rng.u8(..=6))).collect();
    let tools = Tools::find().unwrap();
    let snapshots = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/games/snapshots");
    for file in fs::read_dir(snapshots).unwrap() {
        seeds.push(tools.assemble_as(6, &fs::read_to_string(file.unwrap().path()).unwrap()));
    }
    seeds.push(tools.glsl("comp", include_str!("../../tests/games/dirty.comp")));
    seeds.push(tools.glslang(&["-S", "comp", "-gVS"], WITH_DEBUG_INFO));
    seeds.iter_mut().for_each(|code| code[GENERATOR] = 0);
    seeds
}
