//! The one walk that every module pays for.
//!
//! Each step of a walk waits for the word count that the last step loaded, which leaves the CPU
//! mostly idle. So a module is cut into a few stretches at words that look like the start of an
//! instruction, and these are walked in lockstep. A guess is proved right when the stretch before
//! it ends exactly there. If one is wrong, or the module is damaged, a plain walk decides.

use super::edit::{Edit, Turn};
use super::watch::Sketch;
use super::{Cause, Damage, HEADER_WORDS, MAX_BOUND, MAX_WORDS, Op, Watchlist};

const STRETCHES: usize = 4;
/// Steps that each stretch takes before the instructions met are looked at.
const BATCH: usize = 64;
const CACHE_LINE_WORDS: usize = 16;
/// Below this many words, cutting costs more than it saves.
const WORTH_CUTTING: usize = 384;

/// What a walk over a well-framed module found.
pub(super) struct Scan {
    list: &'static Watchlist,
    pub(super) watchers: u128,
    /// The offsets of watched instructions, in order, and who watches each.
    sites: Vec<(u32, Sketch)>,
    /// The watchers that have something to look at, and any that share their bits in a [`Sketch`].
    pub(super) interested: u128,
    /// The offset of the first function.
    pub(super) functions: usize,
}

impl Scan {
    pub(super) fn new(
        code: &[u32],
        list: &'static Watchlist,
        watchers: u128,
    ) -> Result<Self, Damage> {
        check_header(code)?;
        fetch(code);
        let walker = Walker::new(list, watchers);
        let mut offsets = Vec::with_capacity(64);
        if walker.in_lockstep(code, HEADER_WORDS, &mut offsets).is_none() {
            offsets.clear();
            walker.plainly(code, HEADER_WORDS, &mut offsets)?;
        }
        offsets.sort_unstable();
        let sites = Vec::from_iter(offsets.into_iter().map(|offset| walker.site(code, offset)));
        Self::of_sites(code, list, watchers, sites)
    }

    /// The scan of what `edits`, which are in order, have made of the module. It walks only what
    /// they added. `watchers` are among those that this scan had.
    pub(super) fn after(
        &self,
        edits: &[Edit],
        output: &[u32],
        watchers: u128,
    ) -> Result<Self, Damage> {
        let walker = Walker::new(self.list, watchers);
        let (mut sites, mut added) = (Vec::with_capacity(self.sites.len() + 64), Vec::new());
        let (mut old, mut shift) = (&self.sites[..], 0u32);
        let end = Edit { removed: u32::MAX..u32::MAX, added: 0..0, turn: Turn::AsMade };
        for edit in edits.iter().chain([&end]) {
            while let [(offset, sketch), later @ ..] = old
                && *offset < edit.removed.end
            {
                if *offset < edit.removed.start {
                    sites.push((offset.wrapping_add(shift), *sketch));
                }
                old = later;
            }
            if !edit.added.is_empty() {
                let start = edit.removed.start.wrapping_add(shift) as usize;
                walker.plainly(&output[..start + edit.added.len()], start, &mut added)?;
                sites.extend(added.drain(..).map(|offset| walker.site(output, offset)));
            }
            shift =
                shift.wrapping_add(edit.added.len() as u32).wrapping_sub(edit.removed.len() as u32);
        }
        Self::of_sites(output, self.list, watchers, sites)
    }

    /// Keeps those of `sites` that `watchers` want.
    fn of_sites(
        code: &[u32],
        list: &'static Watchlist,
        watchers: u128,
        mut sites: Vec<(u32, Sketch)>,
    ) -> Result<Self, Damage> {
        let (wanted, mut met) = (Sketch::of(watchers).join(Sketch::FRAME), Sketch::NOBODY);
        let (mut kept, mut first, mut finished) = (0, None, false);
        for index in 0..sites.len() {
            let site @ (offset, sketch) = sites[index];
            // Which stay is unpredictable, so this does not branch on it.
            sites[kept] = site;
            kept += usize::from(sketch.meets(wanted));
            met = met.join(sketch);
            if sketch.meets(Sketch::FRAME) {
                let is = |op| code[offset as usize] & 0xffff == op as u32;
                if is(Op::Function) || is(Op::GraphARM) {
                    first.get_or_insert(offset as usize);
                    finished = false;
                }
                finished |= is(Op::FunctionEnd) || is(Op::GraphEndARM);
            }
        }
        sites.truncate(kept);
        let functions = first.filter(|_| finished).ok_or(Cause::Unfinished.at(code.len()))?;
        Ok(Self { list, watchers, sites, interested: met.watchers() & watchers, functions })
    }

    pub(super) fn sites(&self, focus: Sketch) -> impl Iterator<Item = usize> {
        self.sites.iter().filter(move |(_, it)| it.meets(focus)).map(|&(offset, _)| offset as usize)
    }
}

/// Loads that wait for nothing bring the module from memory far faster than a walk's do, and
/// several streams of them faster than one.
fn fetch(code: &[u32]) {
    const STREAMS: usize = 8;
    let length = code.len() / STREAMS;
    let touch = |all, at| (0..STREAMS).fold(all, |all, stream| all | code[stream * length + at]);
    std::hint::black_box((0..length).step_by(CACHE_LINE_WORDS).fold(0, touch));
}

fn check_header(code: &[u32]) -> Result<(), Damage> {
    match *code {
        _ if code.len() > MAX_WORDS => Err(Cause::TooLarge.at(MAX_WORDS)),
        [magic, ..] if magic != spirv::MAGIC_NUMBER => Err(Cause::Magic(magic).at(0)),
        _ if code.len() < HEADER_WORDS => Err(Cause::ShortHeader.at(code.len())),
        [_, version, ..] if version & !0xff00 != 0x1_0000 => Err(Cause::Version(version).at(1)),
        [_, _, _, bound, ..] if bound > MAX_BOUND => Err(Cause::Bound(bound).at(3)),
        _ => Ok(()),
    }
}

/// Each walk goes from an offset to exactly the end of the code that it is given.
struct Walker<'a> {
    list: &'a Watchlist,
    sketch: Sketch,
}

impl<'a> Walker<'a> {
    fn new(list: &'a Watchlist, watchers: u128) -> Self {
        Self { list, sketch: Sketch::of(watchers).join(Sketch::FRAME) }
    }

    fn may_want(&self, first_word: u32) -> bool {
        self.list.possible_watchers(first_word).meets(self.sketch)
    }

    #[inline]
    fn wants(&self, instruction: &[u32]) -> bool {
        self.list.watchers(instruction).meets(self.sketch)
    }

    fn site(&self, code: &[u32], offset: u32) -> (u32, Sketch) {
        (offset, self.list.watchers(&code[offset as usize..]))
    }

    fn plainly(&self, code: &[u32], mut offset: usize, sites: &mut Vec<u32>) -> Result<(), Damage> {
        let mut last = offset;
        while let Some(&word) = code.get(offset) {
            if word >> 16 == 0 {
                return Err(Cause::EmptyInstruction.at(offset));
            }
            if self.may_want(word) && self.wants(&code[offset..]) {
                sites.push(offset as u32);
            }
            last = offset;
            offset += (word >> 16) as usize;
        }
        if offset == code.len() { Ok(()) } else { Err(Cause::Overrun.at(last)) }
    }

    /// Notes the sites in no particular order.
    fn in_lockstep(&self, code: &[u32], start: usize, sites: &mut Vec<u32>) -> Option<()> {
        let length = code.len().checked_sub(start)?;
        if length < WORTH_CUTTING {
            return self.plainly(code, start, sites).ok();
        }
        let mut stretches = [code; STRETCHES];
        let mut offsets = [start; STRETCHES];
        for i in 1..STRETCHES {
            let near = start + length * i / STRETCHES;
            let mut nearby = code[near..].iter().take(length / STRETCHES / 2);
            let Some(distance) = nearby.position(|&word| looks_like_a_start(word)) else {
                return self.plainly(code, start, sites).ok();
            };
            offsets[i] = near + distance;
            stretches[i - 1] = &code[..offsets[i]];
        }

        let mut candidates = [0; STRETCHES * BATCH];
        // Until one stretch ends, or is stuck on a word count of zero.
        while (0..STRETCHES)
            .all(|i| stretches[i].get(offsets[i]).is_some_and(|word| word >> 16 != 0))
        {
            let count =
                self.batch(code, stretches.map(<[u32]>::len), &mut offsets, &mut candidates);
            for &offset in &candidates[..count] {
                if self.wants(&code[offset as usize..]) {
                    sites.push(offset);
                }
            }
        }
        for i in 0..STRETCHES {
            self.in_lockstep(stretches[i], offsets[i], sites)?;
        }
        Some(())
    }

    /// The hot loop. It makes no call, so its state stays in registers, and it does not branch on
    /// what it meets. Returns how many candidates it noted.
    #[inline(never)]
    fn batch(
        &self,
        code: &[u32],
        ends: [usize; STRETCHES],
        offsets: &mut [usize; STRETCHES],
        candidates: &mut [u32; STRETCHES * BATCH],
    ) -> usize {
        let stretches = ends.map(|end| &code[..end]);
        let (mut at, mut count) = (*offsets, 0);
        'batch: for _ in 0..BATCH {
            for i in 0..STRETCHES {
                let Some(&word) = stretches[i].get(at[i]) else { break 'batch };
                candidates[count % candidates.len()] = at[i] as u32;
                count += usize::from(self.may_want(word));
                at[i] += (word >> 16) as usize;
            }
        }
        *offsets = at;
        count
    }
}

/// Ids are rarely above 65,535, so an operand rarely has a small word count in its upper half.
fn looks_like_a_start(word: u32) -> bool {
    (2..=7).contains(&(word >> 16)) && (1..=Op::Label as u32).contains(&(word & 0xffff))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Watch;

    /// Random instructions, whose operands now and then look like instructions themselves.
    fn random_stream(rng: &mut fastrand::Rng) -> Vec<u32> {
        let mut code = vec![spirv::MAGIC_NUMBER, 0x1_0000, 0, 100, 0];
        let decoys = rng.u32(0..4);
        for _ in 0..rng.usize(100..1000) {
            let count = rng.u32(1..8);
            code.push(count << 16 | rng.u32(60..70));
            for _ in 1..count {
                let decoy = rng.u32(0..8) < decoys;
                code.push(if decoy { rng.u32(2..8) << 16 | 61 } else { rng.u32(0..100) });
            }
        }
        if rng.u32(0..4) == 0 {
            let victim = rng.usize(HEADER_WORDS..code.len());
            code[victim] = rng.u32(0..9) << 16;
        }
        code
    }

    #[test]
    fn lockstep_agrees_with_a_plain_walk_or_gives_up() {
        let list = Watchlist::EMPTY.with(1, Watch::ops(&[Op::Load, Op::AccessChain]));
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut agreed, mut gave_up) = (0, 0);
        for _ in 0..2000 {
            let (code, walker) = (random_stream(&mut rng), Walker::new(&list, 1));
            let (mut quick, mut plain) = (Vec::new(), Vec::new());
            if walker.in_lockstep(&code, HEADER_WORDS, &mut quick).is_some() {
                assert_eq!(walker.plainly(&code, HEADER_WORDS, &mut plain), Ok(()));
                quick.sort_unstable();
                assert_eq!(quick, plain);
                agreed += 1;
            } else {
                gave_up += 1;
            }
        }
        assert!(agreed > 200 && gave_up > 200, "{agreed} agreed, {gave_up} gave up");
    }
}
