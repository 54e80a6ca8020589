//! From a file to the code that can stand in for one shader, in some pipeline.

use std::fs;
use std::path::{Path, PathBuf};

use vkmend_formats::rules::Shader;
use vkmend_formats::{ShaderId, Subject};
use vkmend_spirv::reflect::{self, Interface, Role};

use super::compile::take_note;
use super::{Files, Folder, read};
use crate::files::FileStamp;
use crate::tools::validate;

/// Valid code with the shader's entry points. Whether it fits is for a pipeline to say.
#[derive(Debug)]
pub struct Replacement {
    pub code: Vec<u32>,
    /// The user's own file, or else the last good version of it.
    pub path: PathBuf,
    /// Text for the same subject, which an edited binary outranks.
    pub outranked: Option<PathBuf>,
    /// What it is filed under, if it is a kept edit.
    pub kept_as: Option<Subject>,
    supersedes: Option<Superseded>,
}

/// The last good version, and the file that a newer one was read from.
#[derive(Debug)]
struct Superseded {
    previous: PathBuf,
    compiled: PathBuf,
    stamp: Option<FileStamp>,
}

impl Replacement {
    /// Once it is known to fit, it is the last good version.
    pub fn confirm(&self) {
        if let Some(it) =
            self.supersedes.as_ref().filter(|it| FileStamp::of(&it.compiled) == it.stamp)
        {
            _ = fs::remove_file(&it.previous);
        }
    }
}

pub fn refusal(path: &Path, why: String) -> String {
    format!("{} is not used: {why}", path.display())
}

impl Folder {
    /// What may stand in for `shader`, the newest first; each or else why it is refused.
    pub fn find(&self, shader: &Shader) -> Vec<Result<Replacement, String>> {
        let mut found = self.files_of(shader).map(|(subject, files)| files.find(subject, shader));
        found.find(|versions| !versions.is_empty()).unwrap_or_default()
    }
}

impl Files {
    fn find(&self, subject: &Subject, shader: &Shader) -> Vec<Result<Replacement, String>> {
        let load = |module: &Path, path: &Path, supersedes| {
            let code = self.load(module, subject, shader).map_err(|why| refusal(path, why))?;
            let outranked = self
                .text
                .as_ref()
                .filter(|_| module == path && self.binary.as_deref() == Some(path));
            let outranked = outranked.map(|text| text.path.clone());
            let kept_as = self.is_kept.then(|| subject.clone());
            Ok(Replacement { code, path: path.into(), outranked, kept_as, supersedes })
        };
        let is_edited =
            |it: &Result<Replacement, _>| !it.as_ref().is_ok_and(|it| it.code == shader.code());
        if let Some(binary) = self.binary.as_ref().map(|it| load(it, it, None)).filter(is_edited) {
            return vec![binary];
        }
        let Some(text) = self.text.as_ref().filter(|it| it.compiled.exists()) else {
            return vec![];
        };
        let (previous, compiled) = (text.previous.clone(), text.compiled.clone());
        let superseded = Superseded { stamp: FileStamp::of(&compiled), previous, compiled };
        let newest = load(&text.compiled, &text.path, Some(superseded));
        if !is_edited(&newest) {
            newest.iter().for_each(Replacement::confirm);
            return vec![];
        }
        let previous = load(&text.previous, &text.previous, None).ok();
        [newest].into_iter().chain(previous.map(Ok)).collect()
    }

    fn load(&self, path: &Path, subject: &Subject, shader: &Shader) -> Result<Vec<u32>, String> {
        let mut written = read(path)?;
        take_note(&mut written);
        if written == shader.code() {
            return Ok(written);
        }
        let mut code = written.clone();
        if shader.summary().is_some() {
            reflect::take_entry_points(&mut code, shader.code())?;
        }
        validate(&written, shader.code())?;
        if let Subject::Name(name) = subject {
            reflect::take_places(&mut code, shader.code()).map_err(|error| error.to_string())?;
            if reflect::has_baked_offsets(name) {
                self.check_offsets(&code, shader)?;
            }
        }
        if code != written {
            validate(&code, shader.code())?;
        }
        Ok(code)
    }

    /// An edit has the offsets of the variant that it was made from, and they cannot be moved.
    fn check_offsets(&self, code: &[u32], variant: &Shader) -> Result<(), String> {
        let reaches_out = |it: &Interface| {
            it.used().any(|it| {
                matches!(it.role, Role::Descriptor(_) | Role::PushConstant(_) | Role::Unknown(_))
            })
        };
        if Interface::each(code).is_ok_and(|all| !all.iter().any(reaches_out)) {
            return Ok(());
        }
        let (id, noted) = (variant.id(), read(&self.original).ok());
        let agrees = || {
            Some(
                reflect::baked_offsets(code)
                    .ok()?
                    .is_subset(&reflect::baked_offsets(variant.code()).ok()?),
            )
        };
        let model = match &noted {
            Some(original) => original,
            None if agrees() == Some(true) => {
                self.first_variant.get_or_init(|| variant.code().into())
            }
            None => {
                return Err(format!(
                    "the variant {id} has other offsets baked in, and is left as it is"
                ));
            }
        };
        if is_same_but_for_places(model, variant.code()) {
            return Ok(());
        }
        let model = ShaderId::of(model);
        Err(format!(
            "it is for the variant {model}, and {id}, which has other code, is left as it is"
        ))
    }
}

/// Whether an edit of `one` can serve for `other`, even if their offsets are baked in.
pub fn is_same_but_for_places(one: &[u32], other: &[u32]) -> bool {
    let mut moved = one.to_vec();
    reflect::take_places(&mut moved, other).is_ok() && moved == other
}
