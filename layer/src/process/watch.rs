//! `VKMEND_LIVE`: the files that a running program follows, and whether they have changed.
//!
//! They are looked at by name, so an editor may write in place or rename, through a link or across
//! a container's mounts.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{self, Path, PathBuf};

use vkmend_host::files::FileStamp;
use vkmend_host::replacement::{Files, Folder};
use vkmend_host::rules::Sources;
use vkmend_host::tools::Source;
use vkmend_host::{env, live};

#[derive(Clone)]
pub(crate) struct Watch {
    /// Where the socket goes.
    pub folder: Result<PathBuf, String>,
    pub sources: Sources,
    pub replace: Option<PathBuf>,
    /// The folder of the edits that the user keeps for this program.
    pub kept: Option<PathBuf>,
    /// Of the files as they were last read.
    pub stamps: Stamps,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamps {
    /// With the polyfill, which is read along with them.
    pub rules: u64,
    pub replacements: u64,
    /// Of the contents of their texts, with what those include.
    texts: u64,
}

impl Watch {
    /// `None` unless the user wants live work. Call it before the files are first read.
    pub(crate) fn from_env(kept: Option<PathBuf>) -> Option<Self> {
        if !live::is_on() {
            return None;
        }
        // The program may change its directory later.
        let fixed = |path: Option<PathBuf>| path.map(|it| path::absolute(&it).unwrap_or(it));
        let Sources { user_rules, passes, rules, polyfill } = Sources::from_env();
        let mut watch = Self {
            folder: live::make_folder().map_err(|why| why.to_string()),
            sources: Sources { user_rules, passes, rules: fixed(rules), polyfill: fixed(polyfill) },
            replace: fixed(env::path(env::REPLACE)),
            kept,
            stamps: Stamps::default(),
        };
        watch.stamps = watch.look();
        Some(watch)
    }

    pub(crate) fn look(&self) -> Stamps {
        let rules = [&self.sources.user_rules, &self.sources.rules, &self.sources.polyfill]
            .into_iter()
            .flatten();
        let listing = self.listing();
        let files = listing.subjects.values();
        let texts = files.clone().flat_map(|it| &it.text);
        let texts = texts.map(|it| (&it.path, Source::read(&it.path).ok().map(|it| it.digest())));
        Stamps {
            rules: stamp(rules),
            replacements: stamp(files.flat_map(Files::modules)),
            texts: digest(texts),
        }
    }

    /// Takes the files as they are now, and returns the stamps that they had. If a text has been
    /// saved, it is compiled first, and `refusals` become those of the compiler.
    pub(crate) fn catch_up(&mut self, refusals: &mut Vec<String>) -> Stamps {
        let mut now = self.look();
        if now.texts != self.stamps.texts {
            *refusals = self.listing().compile();
            now.replacements = self.look().replacements;
        }
        std::mem::replace(&mut self.stamps, now)
    }

    fn listing(&self) -> Folder {
        let own = self.replace.as_deref().and_then(|it| Folder::scan(it).ok());
        own.unwrap_or_default().with_kept(self.kept.as_deref())
    }
}

fn stamp(files: impl Iterator<Item = impl AsRef<Path> + Hash>) -> u64 {
    digest(files.map(|path| (FileStamp::of(&path), path)))
}

/// It is the same in whatever order the items come.
fn digest(items: impl Iterator<Item = impl Hash>) -> u64 {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    items.fold(0, |sum, item| sum.wrapping_add(hasher.hash_one(item)))
}
