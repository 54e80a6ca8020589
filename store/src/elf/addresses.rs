//! What code addresses by its distance from `s_getpc_b64`, which no assembler corrects after an edit.

use super::Refusal;
use crate::{Processor, Program};

/// How many words at a branch's target are compared, to tell it from other places.
const LANDMARK: usize = 256;

fn words(instructions: &[u8]) -> Vec<u32> {
    instructions.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// SOP1, with any destination and source.
fn is_getpc(processor: Processor, word: u32) -> bool {
    let opcode = match processor.generation() {
        8 | 9 => 0x1c,
        ..=10 => 0x1f,
        _ => 0x47,
    };
    word & 0xff80_ff00 == 0xbe80_0000 | opcode << 8
}

/// The constants follow the instructions, so neither the end nor an `s_getpc_b64` may move.
pub(super) fn check_constants(old: &Program, new: &[u8]) -> Result<(), Refusal> {
    if new.len() != old.instructions.len() {
        return Err(Refusal::LengthChanged { old: old.instructions.len(), new: new.len() });
    }
    let is_getpc = |word| is_getpc(old.processor, word);
    let mut pairs = words(old.instructions).into_iter().zip(words(new));
    match pairs.position(|(old, new)| is_getpc(old) && !is_getpc(new)) {
        Some(index) => Err(Refusal::AddressMoved(4 * index)),
        None => Ok(()),
    }
}

/// How Mesa 22 jumps over more than 128 KB: `s_getpc_b64`, `s_addc_u32` of a literal, and `s_setpc_b64`.
struct LongBranch {
    /// Both in words.
    at: usize,
    target: Option<usize>,
}

impl LongBranch {
    fn all(processor: Processor, code: &[u32]) -> Vec<Self> {
        // SOP2, with a literal as its second source. Constants are addressed with `s_add_u32`.
        let is_addc = |word: u32| word & 0xff80_ff00 == 0x8200_ff00;
        let branch = |at: usize| {
            let pairs = code[at + 1..].windows(2).take(16);
            let mut pairs = pairs.take_while(|pair| !is_getpc(processor, pair[0]));
            let bytes = pairs.find(|pair| is_addc(pair[0]))?[1].cast_signed() as isize;
            let target = (at + 1).checked_add_signed(bytes / 4);
            Some(Self { at, target: target.filter(|&it| bytes % 4 == 0 && it < code.len()) })
        };
        (0..code.len()).filter(|&at| is_getpc(processor, code[at])).filter_map(branch).collect()
    }
}

/// Each long branch must still lead to the code that it led to, whether its ends or its literal changed.
pub(super) fn check_long_branches(program: &Program, new: &[u8]) -> Result<(), Refusal> {
    let (old, new) = (words(program.instructions), words(new));
    let mut before = LongBranch::all(program.processor, &old);
    before.retain(|branch| branch.target.is_some());
    if before.is_empty() {
        return Ok(());
    }
    let after = LongBranch::all(program.processor, &new);
    for (index, branch) in after.iter().enumerate() {
        // Where some were added or taken out, it may be any of the old ones.
        let origins = if after.len() == before.len() { &before[index..=index] } else { &before };
        let mut ends = origins.iter().filter_map(|origin| origin.target.zip(branch.target));
        if !ends.any(|(was, is)| is_same_place((&old, was), (&new, is))) {
            return Err(Refusal::AddressMoved(4 * branch.at));
        }
    }
    Ok(())
}

/// An edit leaves no labels, so a place is known by the code that follows it. If the edit is right there, the code
/// ahead of it will do, so long as what follows has kept its length.
fn is_same_place((old, was): (&[u32], usize), (new, is): (&[u32], usize)) -> bool {
    let reversed = |code: &[u32]| Vec::from_iter(code.iter().rev().copied());
    let rest = new.len() - is;
    fits_best(&old[was..], new, is)
        || (old.len() - was == rest && fits_best(&reversed(&old[..was]), &reversed(new), rest))
}

/// Whether `landmark` starts at `at`, and no longer start of it is anywhere else in `code`.
fn fits_best(landmark: &[u32], code: &[u32], at: usize) -> bool {
    let landmark = &landmark[..landmark.len().min(LANDMARK)];
    let run = landmark.iter().zip(&code[at..]).take_while(|(a, b)| a == b).count();
    let is_elsewhere = |longer: &[u32]| code.windows(longer.len()).any(|there| there == longer);
    run > 0 && !landmark.get(..=run).is_some_and(is_elsewhere)
}
