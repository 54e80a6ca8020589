//! `VKMEND_LIVE`: the files that a running program follows, and whether they have changed.
//!
//! They are looked at by name, so an editor may write in place or rename, through a link or across
//! a container's mounts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};

use vkmend_host::files::FileStamp;
use vkmend_host::replacement::{Files, Folder};
use vkmend_host::rules::Sources;
use vkmend_host::{env, live};

#[derive(Clone)]
pub(crate) struct Watch {
    /// Where the socket goes.
    pub folder: Option<PathBuf>,
    pub sources: Sources,
    pub replace: Option<PathBuf>,
    /// Of the files as they were last read.
    pub stamps: Stamps,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamps {
    /// With the polyfill, which is read along with them.
    pub rules: u64,
    pub replacements: u64,
}

impl Watch {
    /// `None` unless the user wants live work. Call it before the files are first read.
    pub(crate) fn from_env() -> Option<Self> {
        if !live::is_on() {
            return None;
        }
        // The program may change its directory later.
        let fixed = |path: Option<PathBuf>| path.map(|it| path::absolute(&it).unwrap_or(it));
        let Sources { user_rules, passes, rules, polyfill } = Sources::from_env();
        let mut watch = Self {
            folder: live::folder(),
            sources: Sources { user_rules, passes, rules: fixed(rules), polyfill: fixed(polyfill) },
            replace: fixed(env::path(env::REPLACE)),
            stamps: Stamps::default(),
        };
        watch.stamps = watch.look();
        Some(watch)
    }

    pub(crate) fn look(&self) -> Stamps {
        let rules = [&self.sources.user_rules, &self.sources.rules, &self.sources.polyfill]
            .into_iter()
            .flatten();
        let listing = self.replace.as_deref().and_then(|it| Folder::scan(it).ok());
        let files = listing.iter().flat_map(|it| it.subjects.values());
        Stamps { rules: stamp(rules), replacements: stamp(files.flat_map(Files::modules)) }
    }
}

/// It is the same in whatever order the files come.
fn stamp(files: impl Iterator<Item = impl AsRef<Path>>) -> u64 {
    files.fold(0, |sum, path| {
        let mut hasher = DefaultHasher::new();
        (path.as_ref(), FileStamp::of(&path)).hash(&mut hasher);
        sum.wrapping_add(hasher.finish())
    })
}
