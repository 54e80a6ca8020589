//! Compiles the GLSL and assembly in a replace folder. The layer reads only SPIR-V, since a game's
//! container has no compiler.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use anyhow::{Context, Result};
use vkmend_host::files::{FileStamp, read_module, write_atomically};
use vkmend_host::process::Signals;
use vkmend_host::replacement::{Files, Folder, Language, Text};
use vkmend_host::tools::{self, Failure, Glsl};

use crate::launch::state;

/// How often a file is looked at. It is read a turn after it changed, when its writer is likely done.
pub(crate) const TURN: Duration = Duration::from_millis(40);

/// A mistake costs a warning, and the program runs without that file.
pub(crate) fn compile(folder: &Path) -> Result<()> {
    let listing =
        Folder::scan(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    listing.orphans.iter().for_each(|path| _ = fs::remove_file(path));
    for files in listing.subjects.values() {
        let Some(text) = &files.text else { continue };
        if let Err(error) = refresh(text, files) {
            fs::remove_file(&text.compiled).ok();
            state::warn(&format!("{} is not used:\n{error:#}", text.path.display()));
        }
    }
    Ok(())
}

/// Compiles each text as it is saved, until this process ends. A mistake leaves the last good one.
pub(crate) fn follow(folder: PathBuf) {
    let compiled = Folder::scan(&folder).unwrap_or_default().subjects.into_values();
    let paths = compiled.filter_map(|files| Some(files.text?.path));
    let mut followed: HashMap<_, _> = paths.map(|it| (it.clone(), Saves::after(&it))).collect();
    let follow = move || {
        loop {
            let start = Instant::now();
            let listing = Folder::scan(&folder).unwrap_or_default();
            // A whole dump takes a while to list, and gets a tenth of a core.
            let pause = TURN.max(start.elapsed() * 10);
            for files in listing.subjects.values() {
                let Some(text) = &files.text else { continue };
                let saves = followed.entry(text.path.clone()).or_default();
                if saves.is_new(&text.path)
                    && let Err(error) = refresh(text, files)
                {
                    eprintln!("vkmend: {} is not used:\n{error:#}", text.path.display());
                }
            }
            thread::sleep(pause);
        }
    };
    if let Err(error) = Signals::blocked_for_new_threads(|| thread::Builder::new().spawn(follow)) {
        eprintln!("vkmend: text in the replace folder is not followed: {error}");
    }
}

/// Tells when a file has been saved.
#[derive(Default)]
pub(crate) struct Saves {
    told: Option<FileStamp>,
    seen: Option<FileStamp>,
}

impl Saves {
    /// For which the file as it is now is no news.
    pub(crate) fn after(path: &Path) -> Self {
        let now = FileStamp::of(path);
        Self { told: now, seen: now }
    }

    /// True once for each state in which two calls in a row find the file.
    pub(crate) fn is_new(&mut self, path: &Path) -> bool {
        let before = mem::replace(&mut self.seen, FileStamp::of(path));
        before.is_some() && before == self.seen && mem::replace(&mut self.told, before) != before
    }
}

/// Brings a text's SPIR-V up to date, and returns it.
pub(crate) fn refresh(text: &Text, files: &Files) -> Result<Vec<u32>> {
    let code = translate(text, files)?;
    let bytes = bytemuck::cast_slice(&code);
    // A new time on the file would make the program compile all its shaders afresh.
    if text.is_ahead() || fs::read(&text.compiled)? != bytes {
        write_atomically(&text.compiled, bytes)
            .with_context(|| format!("cannot write {}", text.compiled.display()))?;
    }
    Ok(code)
}

fn translate(text: &Text, files: &Files) -> Result<Vec<u32>, Failure> {
    // In a dump, the original says which SPIR-V the program can use.
    let original = files.binary.as_deref().filter(|path| path.is_file());
    let original = original.and_then(|path| Glsl::like(&read_module(path).ok()?).ok());
    let known = original.map(|original| original.spirv_minor);
    let Language::Glsl(stage) = text.language else {
        return tools::assemble_file(&text.path, known.unwrap_or(3));
    };
    // Otherwise the oldest that has all that the text asks for.
    let compile = |spirv_minor| Glsl { spirv_minor, ..Glsl::new(stage) }.compile_file(&text.path);
    match known {
        Some(minor) => compile(minor),
        None => {
            compile(Glsl::new(stage).spirv_minor).or_else(|_| compile(3)).or_else(|_| compile(5))
        }
    }
}
