//! A device's counts, which are logged once: when it is destroyed or, as games never do that, at exit.

use std::fmt::Display;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::{mem, ptr};

use crate::process::guard::lock;

static OWED: Mutex<Vec<Arc<dyn Display + Send + Sync>>> = Mutex::new(Vec::new());

pub(crate) struct Total<T>(Arc<T>);

impl<T: Display + Send + Sync + 'static> Total<T> {
    pub(crate) fn new(counts: T) -> Self {
        let counts = Arc::new(counts);
        lock(&OWED).push(counts.clone());
        Self(counts)
    }

    pub(crate) fn log(&self) {
        let is_this = |owed: &mut Arc<_>| ptr::addr_eq(Arc::as_ptr(owed), Arc::as_ptr(&self.0));
        let owed = lock(&OWED).extract_if(.., is_this).next();
        owed.inspect(|counts| log::info!("{counts}"));
    }
}

impl<T> Deref for Total<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub(crate) fn log_all() {
    let owed = mem::take(&mut *lock(&OWED));
    owed.iter().for_each(|counts| log::info!("{counts}"));
}
