//! A set of names, of extensions or of instructions, that is `Copy`, as a set of passes is.

use std::hash::{Hash, Hasher};
use std::ops::BitOr;
use std::sync::{Mutex, PoisonError};

/// Every name that this process has read.
static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());

/// A bit for each of `NAMES`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Names(u128);

impl Names {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const LIMIT: usize = u128::BITS as usize;

    /// `None` past the limit.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        if names.len() < Self::LIMIT && !names.contains(&name) {
            names.push(name.to_owned().leak());
        }
        names.iter().position(|known| *known == name).map(|index| Self(1 << index))
    }

    pub(crate) fn names(self) -> Vec<&'static str> {
        let name = |index| NAMES.lock().unwrap_or_else(PoisonError::into_inner)[index];
        let mut names: Vec<_> = indices(self.0).map(name).collect();
        names.sort_unstable();
        names
    }
}

/// The numbers of the bits that are set.
pub(crate) fn indices(bits: u128) -> impl Iterator<Item = usize> + Clone {
    let rests = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
    rests.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
}

impl BitOr for Names {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// By name, since the bits mean something else in the next process.
impl Hash for Names {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names().hash(state);
    }
}
