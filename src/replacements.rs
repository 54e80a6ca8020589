//! Compiles the GLSL and assembly in a replace folder. The layer reads only SPIR-V, since a game's
//! container has no compiler.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use vkmend_core::replacement::{Files, Folder, Language, Text};
use vkmend_core::tools::{self, Failure, Glsl};
use vkmend_core::{read_module, write_atomically};

use crate::report;

/// A mistake costs a warning, and the program runs without that file.
pub(crate) fn compile(folder: &Path) -> Result<()> {
    let listing =
        Folder::scan(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    listing.orphans.iter().for_each(|path| _ = fs::remove_file(path));
    for files in listing.subjects.values() {
        let Some(text) = &files.text else { continue };
        if let Err(error) = refresh(text, files) {
            fs::remove_file(&text.compiled).ok();
            report::warn(&format!("{} is not used:\n{error:#}", text.path.display()));
        }
    }
    Ok(())
}

fn refresh(text: &Text, files: &Files) -> Result<()> {
    let code = translate(text, files)?;
    let bytes = bytemuck::cast_slice(&code);
    // A new time on the file would make the program compile all its shaders afresh.
    if text.is_ahead() || fs::read(&text.compiled)? != bytes {
        write_atomically(&text.compiled, bytes)
            .with_context(|| format!("cannot write {}", text.compiled.display()))?;
    }
    Ok(())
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
