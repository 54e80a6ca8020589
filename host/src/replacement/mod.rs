//! The folder that `VKMEND_REPLACE` names: the user's own code in place of the application's.
//!
//! A file is named for one module, by its id, or for every variant of a Direct3D shader, by the
//! name that its translator gave it.
//!
//! | file | holds |
//! | --- | --- |
//! | `SHADER.spv` | SPIR-V |
//! | `SHADER.frag`, `SHADER.frag.glsl` and the like, `SHADER.spvasm` | text, which the command compiles |
//! | `SHADER.compiled.spv` | what it made of that. It counts only while the text is there |
//! | `SHADER.previous.spv` | the last good one, until a program has taken that |
//! | `SHADER.original.spv` | the module that the edit was made from |

mod compile;
mod load;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use vkmend_formats::rules::Shader;
use vkmend_formats::{Digest, Subject};

pub use self::compile::Text;
pub use self::load::{Replacement, is_same_but_for_places, refusal};
use crate::files::read_module;
use crate::tools::{Language, glsl_stage};

const COMPILED: &str = ".compiled.spv";
const PREVIOUS: &str = ".previous.spv";
const ORIGINAL: &str = ".original.spv";

/// The files for one subject.
#[derive(Debug, Default)]
pub struct Files {
    pub binary: Option<PathBuf>,
    pub text: Option<Text>,
    /// It need not exist.
    pub original: PathBuf,
    /// They are among the edits that the user keeps for the program.
    pub is_kept: bool,
    /// Without that, the variant that the edit first went to.
    first_variant: OnceLock<Vec<u32>>,
}

impl Files {
    pub fn original_of(folder: &Path, subject: &Subject) -> PathBuf {
        folder.join(format!("{subject}{ORIGINAL}"))
    }

    /// Those that hold the user's SPIR-V, in the order in which they are tried.
    pub fn modules(&self) -> impl Iterator<Item = &Path> {
        let compiled = self.text.iter().map(|text| &text.compiled).filter(|path| path.exists());
        self.binary.iter().chain(compiled).map(PathBuf::as_path)
    }
}

/// What the files for `subject` are named after: itself, unless no file can be.
pub fn filed_under(subject: Subject) -> Subject {
    const NAME_MAX: usize = 255;
    match subject {
        Subject::Name(name) if name.contains('/') || name.len() + COMPILED.len() > NAME_MAX => {
            // Only vkd3d-proton's names have a free part, between the hash and the ending.
            let (hash, ending) = (name.split('.').next(), name.rsplit('.').next());
            let middle = Digest::of(name.as_bytes()).short();
            Subject::Name([hash.unwrap_or_default(), &middle, ending.unwrap_or_default()].join("."))
        }
        plain => plain,
    }
}

/// A listing. Files are read only when their shader comes, since the folder may be a whole dump.
#[derive(Debug, Default)]
pub struct Folder {
    pub subjects: BTreeMap<Subject, Files>,
    /// The names of the files that stand in for nothing, or for the same as another.
    pub ignored: Vec<String>,
    /// Compiled files whose text is gone.
    orphans: Vec<PathBuf>,
}

impl Folder {
    pub fn scan(folder: &Path) -> io::Result<Self> {
        let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let mut paths: Vec<_> = entries.collect::<io::Result<_>>()?;
        paths.sort();
        let mut listing = Self::default();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let lower = name.to_ascii_lowercase();
            let is_for_reference = lower == "index.jsonl"
                || lower == crate::dump::COMPILES
                || lower.ends_with(".mended.spv")
                || lower.ends_with(ORIGINAL);
            let is_an_editors = name.starts_with(['.', '#']) || name.ends_with('~');
            if lower.ends_with(COMPILED) || lower.ends_with(PREVIOUS) {
                listing.orphans.push(path);
            } else if !(is_for_reference
                || listing.add(&path, &name)
                || is_an_editors
                || path.is_dir())
            {
                listing.ignored.push(name);
            }
        }
        let texts = listing.subjects.values().flat_map(|files| &files.text);
        let in_use = BTreeSet::from_iter(texts.flat_map(|text| [&text.compiled, &text.previous]));
        listing.orphans.retain(|path| !in_use.contains(path));
        Ok(listing)
    }

    /// Adds a program's kept edits, for each shader that has no file yet.
    pub fn with_kept(mut self, kept: Option<&Path>) -> Self {
        let kept = kept.and_then(|folder| Self::scan(folder).ok()).unwrap_or_default();
        for (subject, files) in kept.subjects {
            self.subjects.entry(subject).or_insert(Files { is_kept: true, ..files });
        }
        self
    }

    /// Returns whether the file has a use.
    fn add(&mut self, path: &Path, name: &str) -> bool {
        let lower = name.to_ascii_lowercase();
        let Some((stem, ending)) = lower.trim_end_matches(".glsl").rsplit_once('.') else {
            return false;
        };
        let language = match ending {
            "spv" if lower.ends_with(".spv") => None,
            "spvasm" => Some(Language::Assembly),
            _ if let Some(stage) = glsl_stage(ending) => Some(Language::Glsl(stage)),
            _ => return false,
        };
        let Some(subject) = Subject::parse(stem) else { return false };
        let files = self.subjects.entry(subject).or_default();
        let beside = |ending| path.with_file_name(format!("{}{ending}", &name[..stem.len()]));
        match language {
            None if files.binary.is_none() => files.binary = Some(path.into()),
            Some(language) if files.text.is_none() => {
                let (compiled, previous) = (beside(COMPILED), beside(PREVIOUS));
                files.text = Some(Text { path: path.into(), language, compiled, previous });
            }
            _ => return false,
        }
        if language.is_some() || files.text.is_none() {
            files.original = beside(ORIGINAL);
        }
        true
    }

    /// Those that `shader` answers to, the narrower first.
    pub fn files_of<'a>(
        &'a self,
        shader: &Shader,
    ) -> impl Iterator<Item = (&'a Subject, &'a Files)> + use<'a> {
        Subject::of(shader).filter_map(|it| self.subjects.get_key_value(&filed_under(it)))
    }
}

fn read(path: &Path) -> Result<Vec<u32>, String> {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return Err("it is not a file".into());
    }
    read_module(path).map_err(|error| error.to_string())
}
