//! A device's counts, which are logged once: when it is destroyed or, as games never do that, at exit.

use std::fmt::Display;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{mem, ptr};

use crate::process::fork::PerProcess;
use crate::process::guard::{Held, lock};

type Owed = Vec<Arc<dyn Display + Send + Sync>>;

fn owed() -> Held<MutexGuard<'static, Owed>> {
    static OWED: PerProcess<Mutex<Owed>> = PerProcess::new();
    lock(OWED.get_or_init(Mutex::default))
}

pub(crate) struct Total<T>(Arc<T>);

impl<T: Display + Send + Sync + 'static> Total<T> {
    pub(crate) fn new(counts: T) -> Self {
        let counts = Arc::new(counts);
        owed().push(counts.clone());
        Self(counts)
    }

    pub(crate) fn log(&self) {
        let is_this = |owed: &mut Arc<_>| ptr::addr_eq(Arc::as_ptr(owed), Arc::as_ptr(&self.0));
        let owed = owed().extract_if(.., is_this).next();
        owed.inspect(tell);
    }
}

impl<T> Deref for Total<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub(crate) fn log_all() {
    let owed = mem::take(&mut *owed());
    owed.iter().for_each(tell);
}

/// Counts that have nothing to say get no line.
fn tell(counts: &Arc<dyn Display + Send + Sync>) {
    let text = counts.to_string();
    if !text.is_empty() {
        log::info!("{text}");
    }
}
