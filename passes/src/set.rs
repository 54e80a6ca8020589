//! Sets of passes, with their values.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

use vkmend_spirv::{Damage, Module, Watchlist};

use crate::cures::REGISTRY;
use crate::names::{Names, indices};
use crate::{Pass, PassKind, Syntax};

/// A bit for each pass of the registry. The bits change between releases: store names.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PassSet {
    bits: u128,
    /// For each pass that has a parameter, in order. 0 where none is given, or the pass is absent.
    values: [u32; VALUED.count_ones() as usize],
    /// Likewise for each pass that takes names.
    names: [Names; NAMED.count_ones() as usize],
}

/// The bits of the passes for which a constant condition holds.
macro_rules! bits_where {
    (|$pass:pat_param| $condition:expr) => {{
        let (mut bits, mut index) = (0, 0);
        while index < REGISTRY.len() {
            let $pass = &REGISTRY[index];
            bits |= ($condition as u128) << index;
            index += 1;
        }
        bits
    }};
}

const VALUED: u128 = bits_where!(|pass| pass.parameter.is_some());
const NAMED: u128 =
    bits_where!(|pass| matches!(pass.syntax, Syntax::Extension | Syntax::Instruction));

static WATCHLIST: Watchlist = {
    let (mut list, mut index) = (Watchlist::EMPTY, 0);
    while index < REGISTRY.len() {
        list = list.with(1 << index, REGISTRY[index].watches);
        index += 1;
    }
    list
};

impl PassSet {
    pub const NONE: Self = Self::of(0);
    /// What `all` turns on: the exact passes and the emulating ones.
    pub const ALL: Self = Self::of(bits_where!(
        |pass| !pass.is_general && matches!(pass.kind, PassKind::Exact | PassKind::Emulating)
    ));
    pub const DEFAULT: Self = Self::of(bits_where!(|pass| pass.on_by_default));
    /// The whole registry.
    pub const EVERY: Self = Self::of(bits_where!(|_| true));
    pub const TOOLS: Self = Self::of(bits_where!(|pass| matches!(pass.kind, PassKind::Tool)));
    /// Those that are more than on or off.
    pub const WITH_VALUES: Self = Self::of(VALUED | NAMED);

    const fn of(bits: u128) -> Self {
        Self { bits, values: [0; _], names: [Names::NONE; _] }
    }

    /// In the order in which they run.
    pub fn iter(self) -> impl Iterator<Item = &'static Pass> + Clone {
        indices(self.bits).map(|index| &REGISTRY[index])
    }

    pub fn contains(self, pass: &Pass) -> bool {
        self.bits & bit(pass) != 0
    }

    pub fn is_empty(self) -> bool {
        self.bits == 0
    }

    /// Adds `pass` with a value, which the caller has checked against its parameter.
    pub fn with_value(mut self, pass: &Pass, value: u32) -> Self {
        self.bits |= bit(pass);
        if let Some(slot) = slot(VALUED, pass) {
            self.values[slot] = value;
        }
        self
    }

    /// The value that `pass` was given, if any.
    pub fn value(self, pass: &Pass) -> Option<u32> {
        slot(VALUED, pass).map(|slot| self.values[slot]).filter(|&value| value != 0)
    }

    pub(crate) fn naming(pass: &Pass, names: Names) -> Self {
        let mut set = Self::from(pass);
        slot(NAMED, pass).into_iter().for_each(|slot| set.names[slot] = names);
        set
    }

    /// Those that `pass` was given, in alphabetical order.
    pub(crate) fn names(self, pass: &Pass) -> Vec<&'static str> {
        slot(NAMED, pass).map(|slot| self.names[slot].names()).unwrap_or_default()
    }

    pub fn hidden_extensions(self) -> Vec<&'static str> {
        self.names(Pass::HIDE_EXTENSION)
    }

    /// The kind of `pass`, with the value that it has here.
    pub fn kind(self, pass: &Pass) -> PassKind {
        let does_without = pass.parameter.is_some_and(|parameter| parameter.default == 0);
        match pass.kind {
            PassKind::Exact if does_without && self.value(pass).is_some() => PassKind::Lossy,
            kind => kind,
        }
    }

    /// `PASS`, or `PASS=VALUE` if it was given a number.
    pub fn spell(self, pass: &Pass) -> String {
        self.value(pass).map_or_else(|| pass.to_string(), |value| format!("{pass}={value}"))
    }

    /// The items of a list that turns these passes on.
    pub fn spelled(self) -> Vec<String> {
        let items = |pass: &Pass| match &self.names(pass)[..] {
            [] => vec![self.spell(pass)],
            names => names.iter().map(|name| format!("{pass}={name}")).collect(),
        };
        self.iter().flat_map(items).collect()
    }

    /// Reads `code`, noting what these passes watch.
    pub(crate) fn scan(self, code: &[u32]) -> Result<Module<'_>, Damage> {
        Module::watching(code, &WATCHLIST, self.bits)
    }

    /// The first of the passes that have something to look at in `module` and have not had their turn.
    pub(crate) fn next_for(module: &Module) -> Option<&'static Pass> {
        REGISTRY.get(module.next_watcher()?)
    }

    fn among(mut self, bits: u128) -> Self {
        self.bits &= bits;
        for (value, index) in self.values.iter_mut().zip(indices(VALUED)) {
            *value *= (self.bits >> index & 1) as u32;
        }
        for (names, index) in self.names.iter_mut().zip(indices(NAMED)) {
            *names = if self.bits >> index & 1 == 1 { *names } else { Names::NONE };
        }
        self
    }
}

fn bit(pass: &Pass) -> u128 {
    REGISTRY.iter().position(|known| known == pass).map_or(0, |index| 1 << index)
}

fn slot(among: u128, pass: &Pass) -> Option<usize> {
    indices(among).position(|index| REGISTRY[index] == *pass)
}

impl From<&Pass> for PassSet {
    fn from(pass: &Pass) -> Self {
        Self::of(bit(pass))
    }
}

impl<'a> FromIterator<&'a Pass> for PassSet {
    fn from_iter<I: IntoIterator<Item = &'a Pass>>(passes: I) -> Self {
        passes.into_iter().fold(Self::NONE, |set, pass| set | pass.into())
    }
}

/// Where both give a pass a number, the right one wins.
impl BitOr for PassSet {
    type Output = Self;

    fn bitor(mut self, other: Self) -> Self {
        for (slot, index) in indices(NAMED).enumerate() {
            let means_all =
                |set: Self| set.bits >> index & 1 == 1 && set.names[slot] == Names::NONE;
            let is_all = REGISTRY[index].syntax == Syntax::Instruction
                && (means_all(self) || means_all(other));
            self.names[slot] =
                if is_all { Names::NONE } else { self.names[slot] | other.names[slot] };
        }
        self.bits |= other.bits;
        for (value, other) in self.values.iter_mut().zip(other.values) {
            *value = if other == 0 { *value } else { other };
        }
        self
    }
}

/// Values are the left one's.
impl BitAnd for PassSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.among(other.bits)
    }
}

impl Sub for PassSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.among(!other.bits)
    }
}

/// As `VKMEND_PASSES` takes it.
impl fmt::Display for PassSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = self.spelled();
        if names.is_empty() { f.pad("none") } else { f.pad(&names.join(",")) }
    }
}

impl fmt::Debug for PassSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
