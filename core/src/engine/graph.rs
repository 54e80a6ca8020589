//! Tables by id, and what can be reached from where.

use super::Id;

/// A value for each id below a bound. An id past it, which only a damaged module has, holds the
/// default. The system supplies zeroed pages lazily, so sparse ids cost little.
pub(crate) struct ById<T>(Vec<T>);

impl<T: Copy + Default> ById<T> {
    pub(crate) fn new(bound: Id) -> Self {
        Self(vec![T::default(); bound as usize])
    }

    pub(crate) fn get(&self, id: Id) -> T {
        self.0.get(id as usize).copied().unwrap_or_default()
    }

    /// Returns what was there, or `None` past the bound.
    pub(crate) fn set(&mut self, id: Id, value: T) -> Option<T> {
        self.0.get_mut(id as usize).map(|slot| std::mem::replace(slot, value))
    }
}

impl ById<bool> {
    /// Those that are set, in order.
    pub(crate) fn ids(&self) -> impl Iterator<Item = Id> {
        (0..).zip(&self.0).filter_map(|(id, &set)| set.then_some(id))
    }
}

pub(crate) struct Graph {
    /// The last link from each id, as an index of `links`. Link 0 ends a chain.
    last: ById<u32>,
    /// Where each leads, and the link before it from the same id.
    links: Vec<(Id, u32)>,
}

impl Graph {
    pub(crate) fn new(bound: Id) -> Self {
        Self { last: ById::new(bound), links: vec![(0, 0)] }
    }

    pub(crate) fn link(&mut self, from: Id, to: Id) {
        if let Some(previous) = self.last.set(from, self.links.len() as u32) {
            self.links.push((to, previous));
        }
    }

    /// The `starts`, and all that they lead to, through none but `passable` ids.
    pub(crate) fn reach(
        &self,
        starts: impl IntoIterator<Item = Id>,
        passable: impl Fn(Id) -> bool,
    ) -> ById<bool> {
        let mut reached = ById::new(self.last.0.len() as Id);
        let mut waiting = Vec::from_iter(starts);
        while let Some(id) = waiting.pop() {
            if passable(id) && reached.set(id, true) == Some(false) {
                let mut link = self.last.get(id);
                while link != 0 {
                    let (to, previous) = self.links[link as usize];
                    waiting.push(to);
                    link = previous;
                }
            }
        }
        reached
    }
}
