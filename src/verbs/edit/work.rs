//! An edit's files in the replace folder: the text, and the module that the layer reads.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use vkmend_formats::{ShaderId, Subject};
use vkmend_host::files::{read_module, write_atomically};
use vkmend_host::replacement::{Files, Folder, Language, Text};
use vkmend_host::tools::{self, Glsl};

use crate::launch::replacements;
use crate::launch::shaders::Listed;

pub(super) struct Work {
    text: Text,
    /// The others for the text's subject.
    files: Files,
    /// What we wrote there. `None` for an earlier edit.
    first_text: Option<String>,
    /// Replacements in binary form, which would outrank the text.
    rivals: Vec<PathBuf>,
    has_compiled: bool,
}

impl Work {
    /// Makes the text, unless there is one.
    pub(super) fn open(
        folder: &Path,
        shader: &Listed,
        original: &[u32],
        asm: bool,
    ) -> Result<Self> {
        let list = || {
            let mut listing = (fs::create_dir_all(folder).and_then(|()| Folder::scan(folder)))
                .with_context(|| format!("cannot use {}", folder.display()))?;
            let subjects = [Subject::Module(shader.id), shader.subject()];
            anyhow::Ok(subjects.map(|it| listing.subjects.remove(&it).unwrap_or_default()))
        };
        let mut all = list()?;
        // The folder may be a dump, which holds the original too.
        let is_edited =
            |it: &PathBuf| !read_module(it).is_ok_and(|it| ShaderId::of(&it) == shader.id);
        let rivals =
            Vec::from_iter(all.iter().filter_map(|it| it.binary.clone()).filter(is_edited));

        let mut first_text = None;
        if all.iter().all(|files| files.text.is_none()) {
            let earlier = rivals.iter().find_map(|it| read_module(it).ok());
            let (ending, source) = as_text(earlier.as_deref().unwrap_or(original), asm)?;
            let name = format!("{}.{ending}", shader.subject());
            ensure!(!name.contains('/'), "{name:?} cannot be a file's name");
            let path = folder.join(name);
            write_atomically(&path, source.as_bytes())
                .with_context(|| format!("cannot write {}", path.display()))?;
            (all, first_text) = (list()?, Some(source));
        }
        let found = all.into_iter().find_map(|mut files| Some((files.text.take()?, files)));
        let (text, files) = found.context("its text has gone from the folder")?;
        ensure!(
            !asm || text.language == Language::Assembly,
            "{} is an earlier edit: go on without --asm, or move it away",
            text.path.display()
        );
        Ok(Self { text, files, first_text, rivals, has_compiled: false })
    }

    pub(super) fn source(&self) -> &Path {
        &self.text.path
    }

    pub(super) fn is_earlier(&self) -> bool {
        self.first_text.is_none()
    }

    /// Compiles the text as a later run will, and moves its rivals to `earlier/`.
    pub(super) fn compile(&mut self) -> Result<Vec<u32>> {
        let code = replacements::refresh(&self.text, &self.files)?;
        self.has_compiled = true;
        self.rivals.drain(..).try_for_each(|rival| set_aside(&rival))?;
        Ok(code)
    }

    /// Whether there is an edit. A text that is as it was made goes, or it would be one.
    pub(super) fn close(self) -> bool {
        let is_as_made = self.first_text.is_some()
            && self.first_text == fs::read_to_string(&self.text.path).ok()
            && !self.has_compiled;
        if is_as_made {
            _ = fs::remove_file(&self.text.path);
            _ = fs::remove_file(&self.text.compiled);
        }
        self.has_compiled
    }
}

/// The ending of its file's name, and the text.
fn as_text(code: &[u32], asm: bool) -> Result<(&'static str, String)> {
    if asm {
        return Ok(("spvasm", tools::disassemble(code)?));
    }
    let as_glsl = || anyhow::Ok((Glsl::like(code)?.ending()?, tools::decompile(code)?));
    as_glsl().context("there is no GLSL of it, so try --asm")
}

fn set_aside(module: &Path) -> Result<()> {
    let stem = module.file_stem().unwrap_or_default().to_string_lossy();
    let folder = module.with_file_name("earlier");
    let mut names = (1..).map(|number| folder.join(format!("{stem}.{number}.spv")));
    let name = names.find(|name| !name.exists()).unwrap_or_default();
    (fs::create_dir_all(&folder).and_then(|()| fs::rename(module, name)))
        .with_context(|| format!("cannot move {} to {}", module.display(), folder.display()))
}
