//! Tables by id, and what can be reached from where.

use rustc_hash::FxHashMap;

use super::{Id, Module};

/// A value for each id below a bound. An id past it, which only a damaged module has, holds the
/// default.
pub struct ById<T> {
    bound: Id,
    /// Empty for a module that uses few of its ids, as a remapped one does.
    dense: Vec<T>,
    sparse: FxHashMap<Id, T>,
}

impl<T: Copy + Default> ById<T> {
    pub fn of(module: &Module) -> Self {
        Self::with_extra(module, 0)
    }

    fn with_extra(module: &Module, extra: u32) -> Self {
        let (bound, words) = (module.bound() + extra, module.code().len());
        if module.bound() as usize <= 4 * words {
            return Self::new(bound);
        }
        let sparse = FxHashMap::with_capacity_and_hasher(words / 4, Default::default());
        Self { bound, dense: Vec::new(), sparse }
    }

    fn new(bound: Id) -> Self {
        Self { bound, dense: vec![T::default(); bound as usize], sparse: FxHashMap::default() }
    }

    /// An empty one for the same ids.
    fn alike<U: Copy + Default>(&self) -> ById<U> {
        let sparse = FxHashMap::with_capacity_and_hasher(self.sparse.len(), Default::default());
        ById { bound: self.bound, dense: vec![U::default(); self.dense.len()], sparse }
    }

    #[inline]
    pub fn get(&self, id: Id) -> T {
        if self.dense.is_empty() {
            return self.get_sparse(id);
        }
        self.dense.get(id as usize).copied().unwrap_or_default()
    }

    /// Returns what was there, or `None` past the bound.
    #[inline]
    pub fn set(&mut self, id: Id, value: T) -> Option<T> {
        match self.dense.get_mut(id as usize) {
            Some(slot) => Some(std::mem::replace(slot, value)),
            None => self.set_sparse(id, value),
        }
    }

    #[cold]
    fn get_sparse(&self, id: Id) -> T {
        self.sparse.get(&id).copied().unwrap_or_default()
    }

    #[cold]
    fn set_sparse(&mut self, id: Id, value: T) -> Option<T> {
        (id < self.bound).then(|| self.sparse.insert(id, value).unwrap_or_default())
    }
}

impl ById<bool> {
    /// Those that are set, in order.
    pub fn ids(&self) -> Vec<Id> {
        let all = (0..).zip(&self.dense).chain(self.sparse.iter().map(|(&id, set)| (id, set)));
        let mut ids = Vec::from_iter(all.filter_map(|(id, &set)| set.then_some(id)));
        ids.sort_unstable();
        ids
    }
}

pub struct Graph {
    /// The last link from each id, as an index of `links`. Link 0 ends a chain.
    last: ById<u32>,
    /// Where each leads, and the link before it from the same id.
    links: Vec<(Id, u32)>,
}

impl Graph {
    pub fn new(bound: Id) -> Self {
        Self { last: ById::new(bound), links: vec![(0, 0)] }
    }

    /// For the module's ids, and `extra` nodes past its bound.
    pub fn of(module: &Module, extra: u32) -> Self {
        let mut links = Vec::with_capacity(module.code().len() / 2);
        links.push((0, 0));
        Self { last: ById::with_extra(module, extra), links }
    }

    #[inline]
    pub fn link(&mut self, from: Id, to: Id) {
        if let Some(previous) = self.last.set(from, self.links.len() as u32) {
            self.links.push((to, previous));
        }
    }

    /// The `starts`, and all that they lead to, through none but `passable` ids.
    pub fn reach(
        &self,
        starts: impl IntoIterator<Item = Id>,
        passable: impl Fn(Id) -> bool,
    ) -> ById<bool> {
        let mut reached = self.last.alike();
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
