//! What outside tools have answered, kept so that they are not asked again.

use std::fs;
use std::path::PathBuf;

use vkmend_formats::Digest;

use crate::env;
use crate::files::{read_module, write_atomically};

/// A place in the cache, if there is one. It has a file for each kind of answer.
pub(super) struct Entry(Option<PathBuf>);

impl Entry {
    pub(super) fn at(key: Digest) -> Self {
        Self(env::cache_dir().map(|cache| cache.join("tools").join(key.to_string())))
    }

    pub(super) fn module(&self) -> Option<Vec<u32>> {
        read_module(&self.0.as_ref()?.with_extension("spv")).ok()
    }

    pub(super) fn text(&self, ending: &str) -> Option<String> {
        fs::read_to_string(self.0.as_ref()?.with_extension(ending)).ok()
    }

    /// A failure only makes the next run slower.
    pub(super) fn write(&self, ending: &str, contents: &[u8]) {
        if let Some(path) = &self.0 {
            _ = fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| write_atomically(&path.with_extension(ending), contents));
        }
    }
}
