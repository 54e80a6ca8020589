//! Keeping the SPIR-V of a text up to date, without ever losing the last good one.
//!
//! Only a pipeline can tell whether a module fits. So the one that a compile displaces stays as
//! `SHADER.previous.spv` until a program has taken a newer one.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use vkmend_formats::Digest;
use vkmend_spirv::{Module, Op, encode, encode_string};

use super::{Files, Folder, read};
use crate::files::write_atomically;
use crate::tools::{self, Failure, Language, Source};

/// How a compiled module says what it was made from. The number is this note's version.
const NOTE: &str = "vkmend 1, compiled from ";

#[derive(Clone, Debug)]
pub struct Text {
    pub path: PathBuf,
    pub language: Language,
    /// Where its SPIR-V belongs,
    pub compiled: PathBuf,
    /// and the last good one, while that is unproven.
    pub previous: PathBuf,
}

impl Text {
    /// Whether its SPIR-V is missing, or was made from something other than `source`.
    pub fn is_ahead(&self, source: &Source) -> bool {
        let Ok(mut compiled) = read(&self.compiled) else { return true };
        let time = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        match take_note(&mut compiled) {
            Some(digest) => digest != source.digest(),
            // The first release left no note. A date in the future tells nothing.
            None => {
                (time(&self.compiled)..Some(SystemTime::now())).contains(&time(&self.path))
                    && time(&self.compiled) != time(&self.path)
            }
        }
    }
}

impl Folder {
    /// Compiles the texts that have changed. Returns a message for each that is refused.
    pub fn compile(&self) -> Vec<String> {
        let refusal = |files: &Files| {
            let (text, why) = (files.text.as_ref()?, files.compile().err()?);
            let instead =
                if text.compiled.exists() { ", and its last good version stays" } else { "" };
            Some(format!("{} is not used{instead}:\n{why}", text.path.display()))
        };
        self.subjects.values().filter_map(refusal).collect()
    }

    /// Removes what was compiled from a text that is gone, if it is just as we made it.
    pub fn remove_orphans(&self) {
        let is_ours = |path: &&PathBuf| read(path).is_ok_and(|mut it| take_note(&mut it).is_some());
        self.orphans.iter().filter(is_ours).for_each(|path| _ = fs::remove_file(path));
    }
}

impl Files {
    /// Brings the text's SPIR-V up to date, and returns it. On an error, no file has changed.
    pub fn compile(&self) -> Result<Vec<u32>, String> {
        let text = self.text.as_ref().ok_or("there is no text")?;
        let source = Source::read(&text.path).map_err(|it| it.to_string())?;
        let mut old = read(&text.compiled).ok();
        let made_from = old.as_mut().and_then(take_note);
        if let Some(old) = old.take_if(|_| made_from == Some(source.digest())) {
            return Ok(old);
        }
        // A dump has the original as the binary.
        let original = read(&self.original).ok().or_else(|| read(self.binary.as_ref()?).ok());
        let minor = original.as_ref().map(|code| (code[1] >> 8) as u8);
        let code = match (tools::translate(&source, text.language, minor), old.as_ref()) {
            (Err(Failure::Missing(_)), Some(old)) if !text.is_ahead(&source) => {
                return Ok(old.clone());
            }
            (result, _) => result.map_err(|it| it.to_string())?,
        };
        // With no original at hand, a fault may be the original's too, and then the layer decides.
        if let Err(why) = tools::validate(&code, original.as_deref().unwrap_or_default())
            && (original.is_some()
                || old.as_ref().is_some_and(|it| tools::validate(it, &[]).is_ok()))
        {
            return Err(tools::undefined_name(&source)
                .filter(|_| text.language == Language::Assembly)
                .unwrap_or(why));
        }

        let write = |path: &Path, bytes: &[u8]| {
            write_atomically(path, bytes)
                .map_err(|why| format!("cannot write {}: {why}", path.display()))
        };
        match fs::read(&text.compiled) {
            Ok(bytes) if !text.previous.exists() && old.is_some_and(|it| it != code) => {
                write(&text.previous, &bytes)?
            }
            _ => {}
        }
        write(&text.compiled, bytemuck::cast_slice(&with_note(&code, source.digest())))?;
        Ok(code)
    }
}

/// The note is in the module, so that the two are written and copied as one.
fn with_note(code: &[u32], source: Digest) -> Vec<u32> {
    use Op::*;
    let earlier = [
        Capability,
        Extension,
        ExtInstImport,
        MemoryModel,
        EntryPoint,
        ExecutionMode,
        ExecutionModeId,
    ];
    let later = Module::new(code)
        .ok()
        .and_then(|it| it.globals().find(|it| !earlier.iter().any(|&op| it.is(op))));
    let (before, after) = code.split_at(later.map_or(code.len(), |it| it.offset));
    let mut noted = before.to_vec();
    let note = format!("{NOTE}{source} to {}", Digest::of(bytemuck::cast_slice(code)));
    encode(&mut noted, SourceExtension, &[&encode_string(&note)]);
    [&noted, after].concat()
}

/// Removes the note. Returns the digest of the source, unless the module has been changed since.
pub(super) fn take_note(code: &mut Vec<u32>) -> Option<Digest> {
    let note = Module::new(code).ok()?.preamble().find(|it| it.is(Op::SourceExtension))?;
    let (source, module) =
        str::from_utf8(note.string(0).ok()?.0).ok()?.strip_prefix(NOTE)?.split_once(" to ")?;
    let (source, module) = (source.parse().ok()?, module.parse().ok()?);
    code.drain(note.offset..note.end());
    (Digest::of(bytemuck::cast_slice(code)) == module).then_some(source)
}
