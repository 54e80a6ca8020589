//! Counts a device's shaders for the log.
//!
//! A translator sends each Direct3D shader many times, in several variants. It counts as one.

use std::collections::HashSet;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use vkmend_formats::rules::Shader;

use crate::process::guard::lock;

#[derive(Default)]
pub(super) struct Tally {
    pub gpu: String,
    pub seen: Count,
    pub changed: Count,
}

#[derive(Default)]
pub(super) struct Count {
    number: AtomicUsize,
    names: Mutex<HashSet<String>>,
}

impl Count {
    /// Returns whether the shader counted.
    pub(super) fn add(&self, shader: &Shader) -> bool {
        let name = log::log_enabled!(log::Level::Info).then(|| shader.source_name()).flatten();
        let is_new = name.is_none_or(|name| lock(&self.names).insert(name.into()));
        self.number.fetch_add(is_new.into(), Relaxed);
        is_new
    }

    pub(super) fn get(&self) -> usize {
        self.number.load(Relaxed)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (changed, seen) = (self.changed.get(), self.seen.get());
        write!(f, "{}: changed {changed} of {seen} shaders in total", self.gpu)
    }
}
