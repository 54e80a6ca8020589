//! `VKMEND_REPLACE`: the user's own code in place of the application's.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use vkmend_core::rules::Shader;
use vkmend_core::{ShaderId, Summary, env, read_module};

/// The files that the folder held at the start. Each is read only when its shader comes, since the
/// folder may be a whole dump.
pub(crate) struct Replacements(BTreeMap<ShaderId, Replacement>);

struct Replacement {
    path: PathBuf,
    stamp: Stamp,
    matched: AtomicBool,
}

/// A file's size and the time of its last change, which stand for its contents.
pub(crate) type Stamp = (u64, i64, i64);

fn stamp_of(path: &Path) -> Stamp {
    fs::metadata(path).map(|it| (it.len(), it.ctime(), it.ctime_nsec())).unwrap_or_default()
}

impl Replacements {
    /// `None` if the folder holds none.
    pub(crate) fn scan(folder: &Path) -> io::Result<Option<Self>> {
        let (mut files, mut misnamed) = (BTreeMap::new(), Vec::new());
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let lower = name.to_ascii_lowercase();
            let Some(stem) = lower.strip_suffix(".spv").filter(|it| !it.ends_with(".mended"))
            else {
                continue;
            };
            let Ok(id) = stem.parse() else {
                misnamed.push(name);
                continue;
            };
            let path = entry.path();
            let stamp = stamp_of(&path);
            files.insert(id, Replacement { path, stamp, matched: false.into() });
        }
        if let Some(names) = some_of(misnamed) {
            log::warn!("{}: not named <id>.spv, and ignored: {names}", env::REPLACE);
        }
        Ok((!files.is_empty()).then_some(Self(files)))
    }

    /// Of the shader's file, when the folder was listed.
    pub(crate) fn stamp(&self, shader: &Shader) -> Option<Stamp> {
        Some(self.0.get(&shader.id())?.stamp)
    }

    /// Whether the shader has a file, which has not changed since.
    pub(crate) fn is_as_listed(&self, shader: &Shader) -> bool {
        self.0.get(&shader.id()).is_some_and(|file| stamp_of(&file.path) == file.stamp)
    }

    /// The code to use in place of `shader`'s, if it differs; or why the file was refused.
    pub(crate) fn find(&self, shader: &Shader) -> Result<Option<Vec<u32>>, String> {
        let Some(file) = self.0.get(&shader.id()) else { return Ok(None) };
        file.matched.store(true, Relaxed);
        let refusal = |why: String| format!("{} is not used: {why}", file.path.display());
        // Opening a pipe would wait for its writer.
        if !file.path.is_file() {
            return Err(refusal("it is not a file".into()));
        }
        let code = read_module(&file.path).map_err(|error| refusal(error.to_string()))?;
        if code == shader.code() {
            return Ok(None);
        }
        let offered = Summary::of(&code).map_err(|damage| refusal(damage.to_string()))?;
        let mut needed = shader.summary().into_iter().flat_map(|summary| &summary.entry_points);
        match needed.find(|entry| !offered.entry_points.contains(entry)) {
            Some(it) => {
                Err(refusal(format!("it lacks the {} entry point {:?}", it.stage, it.name)))
            }
            None => Ok(Some(code)),
        }
    }

    /// A message about the files whose shader never came.
    pub(crate) fn unmatched(&self) -> Option<String> {
        let idle = self.0.values().filter(|file| !file.matched.load(Relaxed));
        let names = idle.filter_map(|file| Some(file.path.file_name()?.to_string_lossy().into()));
        Some(format!("{}: matched no shader: {}", env::REPLACE, some_of(names.collect())?))
    }
}

impl Hash for Replacements {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|(id, file)| (id, file.stamp).hash(state));
    }
}

/// As many of `names` as suit one line.
fn some_of(mut names: Vec<String>) -> Option<String> {
    const SHOWN: usize = 8;
    names.sort();
    if names.len() > SHOWN {
        let more = names.drain(SHOWN..).count();
        names.push(format!("and {more} more"));
    }
    (!names.is_empty()).then(|| names.join(", "))
}
