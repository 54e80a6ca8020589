//! A change to a set of passes, and its spelling in `VKMEND_PASSES`.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use vkmend_passes::{Pass, PassSet, UnknownPass};

/// Passes to turn on and passes to turn off. The others stay as they were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Change {
    /// With their values.
    on: PassSet,
    /// It acts first, so a pass that is in both forgets its earlier value.
    off: PassSet,
}

impl Change {
    /// Turns `passes` on.
    pub fn enable(passes: PassSet) -> Self {
        Self { on: passes, off: PassSet::NONE }
    }

    /// Turns `passes` off. Here [`PassSet::ALL`] includes those that are on only by name.
    pub fn disable(passes: PassSet) -> Self {
        let off = if passes == PassSet::ALL { PassSet::EVERY } else { PassSet::EVERY & passes };
        Self { on: PassSet::NONE, off }
    }

    /// This change followed by `later`, which wins where they disagree.
    pub fn then(self, later: Self) -> Self {
        let off = self.off - (later.on - PassSet::WITH_VALUES);
        Self { on: later.apply(self.on), off: off | later.off }
    }

    /// What the change makes of `passes`.
    pub fn apply(self, passes: PassSet) -> PassSet {
        (passes - self.off) | self.on
    }

    /// The passes that it turns on.
    pub fn enabled(self) -> PassSet {
        self.on
    }

    /// The passes that it turns off.
    pub fn disabled(self) -> PassSet {
        self.off - self.on
    }

    /// Whether it names no pass.
    pub fn is_empty(self) -> bool {
        (self.on | self.off).is_empty()
    }

    /// The passes that a list turns on by their own names.
    pub fn named_in(list: &str) -> PassSet {
        let named = items(list).filter_map(|it| PassSet::parse_on(it.trim_start_matches('+')).ok());
        named.fold(PassSet::NONE, |all, one| all | one)
    }

    /// Reads `all`, `none`, `PASS` or `PASS=VALUE`.
    pub(super) fn turn_on(item: &str) -> Result<Self, UnknownPass> {
        group(item).map_or_else(|| PassSet::parse_on(item), Ok).map(Self::enable)
    }

    /// Reads `all`, `none` or `PASS`.
    pub(super) fn turn_off(item: &str) -> Result<Self, UnknownPass> {
        group(item).map_or_else(|| PassSet::parse_off(item), Ok).map(Self::disable)
    }

    /// Reads a list such as `+idiv,-carry`, as if its mistaken items were not there.
    ///
    /// A name without a sign makes the list replace the set instead of adjusting it.
    pub(super) fn parse_known(list: &str) -> (Self, Vec<UnknownPass>) {
        let mut start = Self::default();
        let mut change = Self::default();
        let mut unknown = Vec::new();
        for item in items(list) {
            let read = if item.starts_with('-') { Self::turn_off } else { Self::turn_on };
            match read(item.strip_prefix(['+', '-']).unwrap_or(item)) {
                Ok(next) => {
                    change = change.then(next);
                    if !item.starts_with(['+', '-']) {
                        start = Self::disable(PassSet::ALL);
                    }
                }
                Err(error) => unknown.push(error),
            }
        }
        (start.then(change), unknown)
    }

    /// Leaves `pass` as it was, if `list` turned it off only by naming others in place of the set.
    pub(super) fn sparing(self, pass: &Pass, list: &str) -> Self {
        let is_explicit = |item: &str| match item.strip_prefix('-') {
            Some(name) => Self::turn_off(name).is_ok_and(|it| it.off.contains(pass)),
            None => group(item) == Some(PassSet::NONE),
        };
        if items(list).any(is_explicit) {
            self
        } else {
            Self { off: self.off - pass.into(), ..self }
        }
    }

    /// Whether what came before it no longer matters.
    fn replaces(self) -> bool {
        Self::disable(PassSet::ALL).then(self) == self
    }

    /// What a rule has after `enable`, and after `disable`.
    pub(super) fn spelled(self) -> (Vec<String>, Vec<String>) {
        let off = if self.replaces() { vec!["all".into()] } else { self.disabled().spelled() };
        (self.on.spelled(), off)
    }
}

pub(super) fn is_all(name: &str) -> bool {
    name.eq_ignore_ascii_case("all")
}

fn group(name: &str) -> Option<PassSet> {
    let none = name.eq_ignore_ascii_case("none").then_some(PassSet::NONE);
    is_all(name).then_some(PassSet::ALL).or(none)
}

/// Commas and blanks separate the items, but not the parts of `cap-loops = 65,536`, nor one
/// extension from the next. No pass's name starts as those parts do.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let words = list.split(|c: char| c == ',' || c.is_whitespace());
    for word in words.filter(|word| !word.is_empty()) {
        let start = word.as_ptr().addr() - list.as_ptr().addr();
        let is_value = word.starts_with(|c: char| c.is_ascii_digit())
            || word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("vk_"));
        match spans.last_mut() {
            Some(item)
                if word.starts_with('=') || (is_value && list[item.clone()].contains('=')) =>
            {
                item.end = start + word.len();
            }
            _ => spans.push(start..start + word.len()),
        }
    }
    spans.into_iter().map(|span| &list[span])
}

impl FromStr for Change {
    type Err = UnknownPass;

    fn from_str(list: &str) -> Result<Self, UnknownPass> {
        let (change, unknown) = Self::parse_known(list);
        unknown.into_iter().next().map_or(Ok(change), Err)
    }
}

/// The spelling for `VKMEND_PASSES`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.replaces() {
            return self.on.fmt(f);
        }
        let parts = [('-', self.off & self.on), ('+', self.on), ('-', self.disabled())];
        let items = parts.into_iter().flat_map(|(sign, passes)| {
            passes.spelled().into_iter().map(move |item| format!("{sign}{item}"))
        });
        f.write_str(&items.collect::<Vec<_>>().join(","))
    }
}
