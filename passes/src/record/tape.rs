//! The memory that recording shaders and the host share: a header, counters, and then segments.
//!
//! A segment takes whole fours of words. Its first word has its invocation's ticket and its own number.
//! An invocation starts with segment 0, which has its variant and its place.

use std::collections::BTreeMap;

use super::Layout;

/// How many fours have been claimed.
pub(super) const CURSOR: usize = 1;
pub(super) const TICKETS: usize = 2;
/// How often the place that is traced has been met.
pub(super) const VISITS: usize = 3;
/// For each variant: how many invocations have drawn lots, and how many at the wanted place.
pub(super) const COUNTERS: usize = 4;
pub(super) const FIRST: usize = COUNTERS + (2 << 16);
/// The last fours take what finds no room.
pub(super) const SPARE: usize = 1024;
pub(super) const OPENING_FOURS: usize = 2;

/// The length of a tape with room for so many words of segments.
pub const fn words(room: usize) -> usize {
    FIRST + room + 4 * SPARE
}

/// How many of its words are worth keeping.
pub fn used(word: &dyn Fn(usize) -> u32) -> usize {
    match (word(CURSOR), word(VISITS)) {
        (0, 0) => 0,
        (fours, _) => FIRST.saturating_add((fours as usize).saturating_mul(4)),
    }
}

/// What one invocation has written.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub variant: u16,
    pub invocation: [u32; 3],
    /// Its segments, each after its own number.
    pub(crate) words: Vec<u32>,
}

#[derive(Default)]
pub struct Tape {
    /// In the order in which they began.
    pub recordings: Vec<Recording>,
    /// Some invocations found no room.
    pub is_full: bool,
    pub visits: u32,
}

impl Tape {
    /// `layout` gives that of a variant.
    pub fn read<'a>(words: &[u32], mut layout: impl FnMut(u16) -> Option<&'a Layout>) -> Self {
        let Some((header, log)) = words.split_at_checked(FIRST) else { return Self::default() };
        let room = (log.len() / 4).saturating_sub(SPARE);
        let mut rest = &log[..4 * room.min(header[CURSOR] as usize)];
        let mut recordings = BTreeMap::<u32, (Recording, &Layout)>::new();
        while let Some(&[first, variant, x, y]) = rest.first_chunk() {
            let (ticket, number) = (first >> 16, first & 0xffff);
            let words = match (recordings.get_mut(&ticket), number.checked_sub(1)) {
                // It was claimed, and the program ended before it was written.
                _ if first == 0 => 4,
                (None, None)
                    if let Some((layout, &z)) = layout(variant as u16).zip(rest.get(4)) =>
                {
                    let recording = Recording {
                        variant: variant as u16,
                        invocation: [x, y, z],
                        words: Vec::new(),
                    };
                    recordings.insert(ticket, (recording, layout));
                    4 * OPENING_FOURS
                }
                (Some((recording, layout)), Some(index))
                    if let Some(segment) = layout.segments.get(index as usize) =>
                {
                    let Some(values) = rest.get(1..segment.words) else { break };
                    recording.words.push(number);
                    recording.words.extend(values);
                    segment.words.next_multiple_of(4)
                }
                // Nothing says how long it is, so nothing after it can be trusted.
                _ => break,
            };
            rest = rest.get(words..).unwrap_or_default();
        }
        Self {
            recordings: recordings.into_values().map(|it| it.0).collect(),
            is_full: header[CURSOR] as usize > room
                || header[TICKETS] >= 0xffff
                || !rest.is_empty(),
            visits: header[VISITS],
        }
    }
}
