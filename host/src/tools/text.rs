//! A text as an editor saved it, and the files that it includes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{self, Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use vkmend_formats::{Digest, Digester};
use vkmend_spirv::Stage;

use super::program::Failure;

const MAX_BYTES: u64 = 64 << 20;
const MAX_INCLUDES: usize = 1000;

/// The text of a file, however an editor saved it.
pub fn read_source(path: &Path) -> Result<String, Failure> {
    let refusal =
        |why: &dyn ToString| Failure::Input(format!("{}: {}", path.display(), why.to_string()));
    let metadata = path.metadata().map_err(|error| refusal(&error))?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(refusal(&format!("it must be a file of at most {} MiB", MAX_BYTES >> 20)));
    }
    let bytes = fs::read(path).map_err(|error| refusal(&error))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.contains('\0') {
        return Err(refusal(&"this is not text in UTF-8, or in UTF-16 with a byte-order mark"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    Glsl(Stage),
    Assembly,
}

/// All that a compiler is given.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    /// What errors call it.
    pub(super) name: String,
    pub(super) text: String,
    folder: OsString,
    /// Whatever it may include, on any branch of an `#if`, by absolute path.
    includes: Vec<(OsString, String)>,
    digest: Digest,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        Ok(Self::new(path, read_source(path)?))
    }

    /// As if `text` were in the file at `path`.
    pub fn new(path: &Path, text: String) -> Self {
        let (mut includes, mut digester) = (BTreeMap::new(), Digester::default());
        digester.bytes(&text);
        // glslang looks beside the file that includes, and then beside those that include that.
        let mut waiting = vec![(text.clone(), vec![folder_of(path)])];
        while let Some((text, folders)) = waiting.pop().filter(|_| includes.len() < MAX_INCLUDES) {
            for name in text.lines().filter_map(included) {
                let read = |folder: &PathBuf| {
                    Some((without_dots(&folder.join(name)), read_source(&folder.join(name)).ok()?))
                };
                if let Some((path, text)) = folders.iter().rev().find_map(read)
                    && includes.insert(path.clone(), text.clone()).is_none()
                {
                    digester.bytes(name).bytes(&text);
                    waiting.push((text, [&folders[..], &[folder_of(&path)]].concat()));
                }
            }
        }
        let includes = includes.into_iter().map(|(path, text)| (path.into(), text)).collect();
        Self {
            name: path.display().to_string(),
            text,
            folder: folder_of(path).into(),
            includes,
            digest: digester.finish(),
        }
    }

    /// Of the contents, wherever they are and whatever their dates.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn includes(&self, path: &Path) -> bool {
        self.includes.iter().any(|it| it.0 == without_dots(path))
    }

    /// Writes the included files in plain UTF-8, to their own paths under `root`. Returns where the
    /// text's folder is there.
    pub(super) fn copy_includes(&self, root: &Path) -> io::Result<PathBuf> {
        let under_root = |path: &OsString| {
            root.join(PathBuf::from_iter(without_dots(path.as_ref()).iter().skip(1)))
        };
        for (path, text) in &self.includes {
            fs::create_dir_all(under_root(path).with_file_name(""))?;
            fs::write(under_root(path), text)?;
        }
        let folder = under_root(&self.folder);
        fs::create_dir_all(&folder).map(|()| folder)
    }
}

fn included(line: &str) -> Option<&str> {
    let directive = line.split_once('#')?.1.trim_start().strip_prefix("include")?;
    directive.split('"').nth(1)
}

fn folder_of(file: &Path) -> PathBuf {
    without_dots(&file.join(".."))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path::absolute(path).unwrap_or_default().components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}
