//! An edit's files in the replace folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use vkmend_formats::rules::Shader;
use vkmend_formats::{ShaderId, Subject};
use vkmend_host::files::{read_module, write_atomically};
use vkmend_host::replacement::{Files, Folder, Text, filed_under, is_same_but_for_places};
use vkmend_host::tools::{self, Glsl, Language, Source};
use vkmend_spirv::reflect;

pub(super) struct Work {
    pub source: PathBuf,
    /// What its files are named after.
    subject: Subject,
    files: Files,
    /// What we wrote there. `None` for an earlier edit.
    first_text: Option<String>,
    /// Replacements in binary form, which would outrank the text.
    rivals: Vec<PathBuf>,
    /// The last text that compiled.
    compiled: Option<Vec<u32>>,
}

impl Work {
    /// Makes a text for `shader`, unless it has one by its name or by its id.
    pub(super) fn open(folder: &Path, shader: &Shader, asm: bool) -> Result<Self> {
        let subject = subject_in(folder, shader);
        let list = || {
            let mut listing = (fs::create_dir_all(folder).and_then(|()| Folder::scan(folder)))
                .with_context(|| format!("cannot use {}", folder.display()))?;
            let files = |it| listing.subjects.remove(&filed_under(it)).unwrap_or_default();
            anyhow::Ok([shader.id().into(), subject.clone()].map(files))
        };
        let mut all = list()?;
        // The folder may be a dump, which holds the original too.
        let is_edited =
            |it: &PathBuf| !read_module(it).is_ok_and(|it| ShaderId::of(&it) == shader.id());
        let rivals =
            Vec::from_iter(all.iter().filter_map(|it| it.binary.clone()).filter(is_edited));

        let mut first_text = None;
        if all.iter().all(|files| files.text.is_none()) {
            let earlier = rivals.iter().find_map(|it| read_module(it).ok());
            let (ending, text) = as_text(earlier.as_deref().unwrap_or(shader.code()), asm)?;
            let stem = filed_under(subject.clone());
            // Which variant a binary was made from is not known.
            if earlier.is_none() || all[0].binary.as_ref().is_some_and(is_edited) {
                write(&Files::original_of(folder, &stem), bytemuck::cast_slice(shader.code()))?;
            }
            write(&folder.join(format!("{stem}.{ending}")), text.as_bytes())?;
            (all, first_text) = (list()?, Some(text));
        }
        let mut all = all.into_iter().zip([shader.id().into(), subject]);
        let found = all.find_map(|(files, subject)| Some((files.text.clone()?, files, subject)));
        let (Text { path: source, language, .. }, files, subject) =
            found.context("its text has gone from the folder")?;
        ensure!(
            !asm || language == Language::Assembly,
            "{} is an earlier edit: go on without --asm, or move it away",
            source.display()
        );
        Ok(Self { source, subject, files, first_text, rivals, compiled: None })
    }

    pub(super) fn is_earlier(&self) -> bool {
        self.first_text.is_none()
    }

    /// Compiles the text as a later run will, and moves its rivals to `earlier/`.
    pub(super) fn compile(&mut self) -> Result<()> {
        self.compiled = Some(self.files.compile().map_err(|why| anyhow!(why))?);
        self.rivals.drain(..).try_for_each(|rival| set_aside(&rival))
    }

    /// What it stands in for, its code, and the module that it was made from.
    pub(super) fn edit(&self) -> Option<(Subject, Vec<u32>, Option<Vec<u32>>)> {
        Some((self.subject.clone(), self.compiled.clone()?, read_module(&self.files.original).ok()))
    }

    /// Whether there is an edit. A text that is as it was made goes, or it would be one.
    pub(super) fn close(self) -> bool {
        let is_as_made = self.first_text.is_some()
            && self.first_text == fs::read_to_string(&self.source).ok()
            && self.compiled.is_none();
        if let Some(text) = self.files.text.filter(|_| is_as_made) {
            let made = [text.path, text.compiled, self.files.original];
            made.iter().for_each(|path| _ = fs::remove_file(path));
        }
        self.compiled.is_some()
    }
}

/// All of the shader's variants, unless their name has an edit that can serve only another.
fn subject_in(folder: &Path, shader: &Shader) -> Subject {
    let widest = Subject::widest(shader.id(), shader.source_name());
    let model = read_module(&Files::original_of(folder, &filed_under(widest.clone())));
    let is_taken = shader.source_name().is_some_and(reflect::has_baked_offsets)
        && model.is_ok_and(|model| !is_same_but_for_places(&model, shader.code()));
    if is_taken { shader.id().into() } else { widest }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomically(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// The ending of its file's name, and the text.
fn as_text(code: &[u32], asm: bool) -> Result<(&'static str, String)> {
    if !asm {
        match as_glsl(code) {
            Ok(glsl) => return Ok(glsl),
            Err(why) => {
                let why = why.to_string();
                eprintln!(
                    "vkmend: this is assembly, since GLSL will not do: {}",
                    why.lines().next().unwrap_or_default()
                );
            }
        }
    }
    Ok(("spvasm", tools::disassemble(code)?))
}

/// Only if it compiles to something that any program which runs `code` will take.
fn as_glsl(code: &[u32]) -> Result<(&'static str, String)> {
    let (glsl, text) = (Glsl::like(code)?, tools::decompile(code)?);
    let compiled = glsl.compile(&Source::new("spirv-cross's output".as_ref(), text.clone()))?;
    reflect::compare(code, &compiled, reflect::FOR_EDITS)
        .map_err(|why| anyhow!("it gives a shader that {why}"))?;
    tools::validate(&compiled, code).map_err(|why| anyhow!("once compiled, {why}"))?;
    Ok((glsl.ending()?, text))
}

fn set_aside(module: &Path) -> Result<()> {
    let stem = module.file_stem().unwrap_or_default().to_string_lossy();
    let folder = module.with_file_name("earlier");
    let mut names = (1..).map(|number| folder.join(format!("{stem}.{number}.spv")));
    let name = names.find(|name| !name.exists()).unwrap_or_default();
    (fs::create_dir_all(&folder).and_then(|()| fs::rename(module, name)))
        .with_context(|| format!("cannot move {} to {}", module.display(), folder.display()))
}
