//! Maps from the application's handles, and the objects that the layer keeps alive.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLock};

use crate::process::guard;
use crate::vulkan::owned::Owned;

/// An entry must go before its object does, since another thread may be given the handle as soon as
/// it is free.
///
/// A driver may give equal objects one handle, and count. So a handle has a value for each time that
/// it was created, and the first, which is the one that is read, goes last.
pub(crate) struct Handles<H, T> {
    /// Vulkan has the application order an object's creation before its uses.
    was_used: AtomicBool,
    map: RwLock<HashMap<H, (T, Vec<T>)>>,
}

impl<H, T> Default for Handles<H, T> {
    fn default() -> Self {
        Self { was_used: false.into(), map: RwLock::default() }
    }
}

impl<H: Hash + Eq, T: Clone> Handles<H, T> {
    pub(crate) fn insert(&self, handle: H, value: T) {
        self.was_used.store(true, Relaxed);
        match guard::write(&self.map).entry(handle) {
            Entry::Occupied(known) => known.into_mut().1.push(value),
            Entry::Vacant(free) => _ = free.insert((value, Vec::new())),
        }
    }

    pub(crate) fn get(&self, handle: H) -> Option<T> {
        let map = self.was_used.load(Relaxed).then(|| guard::read(&self.map))?;
        map.get(&handle).map(|(first, _)| first.clone())
    }

    pub(crate) fn remove(&self, handle: H) -> Option<T> {
        let mut map = self.was_used.load(Relaxed).then(|| guard::write(&self.map))?;
        let Entry::Occupied(mut known) = map.entry(handle) else { return None };
        Some(known.get_mut().1.pop().unwrap_or_else(|| known.remove().0))
    }

    pub(crate) fn clear(&self) {
        let _dropped_without_the_lock = std::mem::take(&mut *guard::write(&self.map));
    }
}

pub(crate) type KeptHandles<H, T> = Handles<H, Arc<Kept<H, T>>>;

/// What is known of an object. If pipelines may be made again, the object lives as long as this does.
pub(crate) struct Kept<H: Copy, T> {
    pub about: T,
    /// It drops before its parts.
    pub owned: Option<Owned<H>>,
    parts: Vec<Arc<dyn Send + Sync>>,
}

impl<H: Copy, T> Kept<H, T> {
    pub(crate) fn new(about: T) -> Self {
        Self { about, owned: None, parts: Vec::new() }
    }

    /// A compiler may read these through it.
    pub(crate) fn made_from(
        mut self,
        parts: impl IntoIterator<Item = Arc<impl Send + Sync + 'static>>,
    ) -> Self {
        self.parts.extend(parts.into_iter().map(|part| part as _));
        self
    }
}
