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

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use vkmend_formats::Subject;
use vkmend_formats::rules::Shader;
use vkmend_spirv::{Stage, reflect};

use crate::files::read_module;
use crate::tools::glsl_stage;

const COMPILED: &str = ".compiled.spv";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Glsl(Stage),
    Assembly,
}

#[derive(Debug)]
pub struct Text {
    pub path: PathBuf,
    pub language: Language,
    /// Where its SPIR-V belongs.
    pub compiled: PathBuf,
}

impl Text {
    /// Whether its SPIR-V is missing, or older than it.
    pub fn is_ahead(&self) -> bool {
        let time = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        time(&self.compiled) < time(&self.path)
    }
}

/// The files for one subject.
#[derive(Debug, Default)]
pub struct Files {
    pub binary: Option<PathBuf>,
    pub text: Option<Text>,
}

impl Files {
    /// Those that hold SPIR-V, in the order in which they are tried.
    pub fn modules(&self) -> impl Iterator<Item = &Path> {
        let compiled = self.text.iter().map(|text| &text.compiled).filter(|path| path.exists());
        self.binary.iter().chain(compiled).map(PathBuf::as_path)
    }

    /// The name by which the user knows one of [`Self::modules`].
    fn origin<'a>(&'a self, module: &'a Path) -> &'a Path {
        self.text.as_ref().filter(|text| text.compiled == module).map_or(module, |text| &text.path)
    }
}

/// A listing. Files are read only when their shader comes, since the folder may be a whole dump.
#[derive(Debug, Default)]
pub struct Folder {
    pub subjects: BTreeMap<Subject, Files>,
    /// The names of the files that stand in for nothing, or for the same as another.
    pub ignored: Vec<String>,
    /// Compiled files whose text is gone.
    pub orphans: Vec<PathBuf>,
}

/// What stands in for a shader.
#[derive(Debug)]
pub struct Replacement {
    pub code: Vec<u32>,
    /// The user's own file.
    pub path: PathBuf,
    pub subject: Subject,
    /// Text for the same subject, which an edited binary outranks.
    pub outranked: Option<PathBuf>,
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
            let is_the_dumps = lower == "index.jsonl" || lower.ends_with(".mended.spv");
            let is_an_editors = name.starts_with(['.', '#']) || name.ends_with('~');
            if lower.ends_with(COMPILED) {
                listing.orphans.push(path);
            } else if !(listing.add(&path, &name) || is_the_dumps || is_an_editors || path.is_dir())
            {
                listing.ignored.push(name);
            }
        }
        let texts = || listing.subjects.values().flat_map(|files| &files.text);
        listing.orphans.retain(|path| texts().all(|text| text.compiled != *path));
        Ok(listing)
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
        match language {
            None => files.binary.get_or_insert_with(|| path.into()) == path,
            Some(language) => {
                let compiled = path.with_file_name(format!("{}{COMPILED}", &name[..stem.len()]));
                files.text.get_or_insert(Text { path: path.into(), language, compiled }).path
                    == path
            }
        }
    }

    /// The code to use in place of `shader`'s, if any differs from it; or why a file was refused.
    /// [`novelties`] says what it asks of the pipeline's layout.
    pub fn find(&self, shader: &Shader) -> Result<Option<Replacement>, String> {
        for subject in Subject::of(shader) {
            let Some(files) = self.subjects.get(&subject) else { continue };
            for module in files.modules() {
                let path = files.origin(module);
                let code = load(module, &subject, shader).map_err(|why| refusal(path, why))?;
                if code != shader.code() {
                    let outranked = files.text.iter().map(|text| &text.path).find(|it| *it != path);
                    let (path, outranked) = (path.into(), outranked.cloned());
                    return Ok(Some(Replacement { code, path, subject, outranked }));
                }
            }
        }
        Ok(None)
    }
}

pub fn refusal(path: &Path, why: String) -> String {
    format!("{} is not used: {why}", path.display())
}

fn load(path: &Path, subject: &Subject, shader: &Shader) -> Result<Vec<u32>, String> {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return Err("it is not a file".into());
    }
    let mut code = read_module(path).map_err(|error| error.to_string())?;
    if code != shader.code() && shader.summary().is_some() {
        reflect::take_entry_points(&mut code, shader.code())?;
        if let Subject::Name(_) = subject {
            reflect::take_places(&mut code, shader.code()).map_err(|error| error.to_string())?;
        }
    }
    Ok(code)
}
