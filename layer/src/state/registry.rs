//! From a dispatchable handle to the layer's state for it, without a lock.

use std::iter;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use ash::vk::Handle;

const FREE: usize = 0;

/// A list of slots that are reused and never freed, so it is as long as the most objects that were
/// ever alive at once.
///
/// The key is the loader's dispatch pointer, which an instance shares with its physical devices.
/// It stays the same when a layer wraps the handle.
///
/// Every method is unsafe for one reason: the handle must be null or a live dispatchable object.
pub(crate) struct Registry<T> {
    key: AtomicUsize,
    state: AtomicPtr<T>,
    rest: OnceLock<Box<Self>>,
}

unsafe fn key_of(handle: impl Handle) -> Option<usize> {
    // SAFETY: a dispatchable object starts with its dispatch pointer.
    unsafe { (handle.as_raw() as *const usize).as_ref() }.copied().filter(|&key| key != FREE)
}

impl<T: Send + Sync> Registry<T> {
    pub(crate) const fn new() -> Self {
        Self {
            key: AtomicUsize::new(FREE),
            state: AtomicPtr::new(null_mut()),
            rest: OnceLock::new(),
        }
    }

    unsafe fn slot(&self, handle: impl Handle) -> Option<&Self> {
        // SAFETY: the caller's promise.
        let key = unsafe { key_of(handle) }?;
        iter::successors(Some(self), |slot| slot.rest.get().map(Box::as_ref))
            .find(|slot| slot.key.load(Acquire) == key)
    }

    /// The state may be used until the call that was given `handle` returns.
    pub(crate) unsafe fn get(&self, handle: impl Handle) -> Option<&T> {
        // SAFETY: Vulkan forbids destroying an object while another call uses it.
        unsafe { self.slot(handle)?.state.load(Acquire).as_ref() }
    }

    pub(crate) unsafe fn insert(&self, handle: impl Handle + Copy, state: T) {
        // SAFETY: the caller's promise.
        let Some(key) = (unsafe { key_of(handle) }) else { return };
        // A layer above may have abandoned an object whose dispatch table lay at this address.
        // SAFETY: the caller's promise.
        drop(unsafe { self.remove(handle) });
        let mut slot = self;
        while slot.key.compare_exchange(FREE, key, AcqRel, Acquire).is_err() {
            slot = slot.rest.get_or_init(|| Box::new(Self::new()));
        }
        slot.state.store(Box::into_raw(Box::new(state)), Release);
    }

    /// Call this before destroying the object, after which another thread may be given its key.
    pub(crate) unsafe fn remove(&self, handle: impl Handle) -> Option<Box<T>> {
        // SAFETY: the caller's promise.
        let slot = unsafe { self.slot(handle) }?;
        let state = slot.state.swap(null_mut(), AcqRel);
        slot.key.store(FREE, Release);
        // SAFETY: `insert` made the box, and the swap made it ours alone.
        (!state.is_null()).then(|| unsafe { Box::from_raw(state) })
    }
}
