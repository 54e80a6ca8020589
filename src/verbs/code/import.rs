//! `vkmend code import`, and its `--undo`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::error::ErrorKind;
use vkmend_store::elf::{CodeObject, Note};
use vkmend_store::{Store, StoreFile};

use super::{StoreArg, hex_digits, read_object, shader_ids, status};
use crate::ui::Cannot;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArg,
    /// Edited code objects
    #[arg(value_name = "ELF", required = true)]
    files: Vec<PathBuf>,
    /// The export that an assembler's output stands for, since that has lost the note
    #[arg(long, value_name = "EXPORT")]
    replaces: Option<PathBuf>,
    /// Go back to the driver's code. A shader id or an entry's name in place of ELF undoes whole pipelines
    #[arg(long)]
    undo: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if args.replaces.is_some() && args.files.len() > 1 {
        clap::Error::raw(ErrorKind::TooManyValues, "--replaces goes with one file\n").exit();
    }
    let replaced = args.replaces.as_deref().map(|path| {
        let note = read_object(path).and_then(|bytes| {
            CodeObject::parse(&bytes)?.note.context("not written by `vkmend code export`")
        });
        note.with_context(|| path.display().to_string())
    });
    let replaced = replaced.transpose()?;

    // A pipeline's stages share one file, so imports take turns, where the file system has locks.
    let _turn = File::open(&args.store.store).inspect(|folder| _ = folder.lock());
    let mut all_well = true;
    for path in &args.files {
        // Afresh each time: the file before may have edited the same pipeline.
        let (store, files) = args.store.open()?;
        let done = match path.to_str().map(hex_digits) {
            Some(Ok(id)) if args.undo && !path.exists() => undo_pipelines(&store, &files, &id),
            _ => import(&store, &files, path, replaced, args.undo),
        };
        if let Err(error) = done {
            eprintln!("vkmend: {}: {error:#}", path.display());
            all_well = false;
        }
    }
    Ok(status(all_well))
}

fn import(
    store: &Store,
    files: &[StoreFile],
    path: &Path,
    replaced: Option<Note>,
    undo: bool,
) -> Result<()> {
    let bytes = read_object(path)?;
    let object = CodeObject::parse(&bytes)?;
    let note = replaced.or(object.note).context(
        "no note ties it to an entry; name the export that it came from with --replaces",
    )?;
    let name = note.entry.short();
    let find =
        |is_edit| files.iter().find(|file| (file.name, file.is_edit) == (note.entry, is_edit));
    let open = |file: &StoreFile| store.read(file).with_context(|| file.path.display().to_string());

    let edit_file = find(true);
    let edit = edit_file.map(open).transpose();
    let edit =
        edit.with_context(|| format!("the earlier edit is in the way (--undo {name} drops it)"))?;
    let original = match find(false) {
        Some(file) => open(file)?,
        None if edit.is_some() => {
            bail!("the original of entry {name} is gone (--undo {name} drops the edit)")
        }
        None => bail!("{} has no entry {name}", store.root().display()),
    };
    let current = edit.as_ref().unwrap_or(&original);

    // The driver's own code is no edit, however it comes back.
    let wanted = if undo || !object.import(&original, note.program)?.is_edited() {
        current.without_edit(&original, note.program)?
    } else {
        object.import(current, note.program)?
    };
    let written = match edit_file {
        _ if wanted.is_edited() => store.write(&wanted),
        Some(file) => fs::remove_file(&file.path),
        None => Ok(()),
    };
    written.cannot("write to", store.root())?;

    let programs = wanted.programs()?;
    let program = programs.get(note.program).context("the entry has no such program")?;
    let state = if program.is_edited { "edited" } else { "as the driver compiled it" };
    println!("{name} {}: {state}, {} bytes", program.stage_name(), program.instructions.len());
    Ok(())
}

fn undo_pipelines(store: &Store, files: &[StoreFile], id: &str) -> Result<()> {
    let (mut edits, mut meanings) = (Vec::new(), BTreeSet::new());
    for file in files.iter().filter(|file| file.is_edit) {
        // A damaged edit still answers to its name.
        let mut names = vec![file.name.to_string()];
        names.extend(store.read(file).iter().flat_map(shader_ids));
        names.retain(|name| name.starts_with(id));
        if !names.is_empty() {
            edits.push(file);
        }
        meanings.extend(names);
    }
    ensure!(!edits.is_empty(), "neither a file nor an edited entry");
    ensure!(meanings.len() == 1, "it could mean {}", Vec::from_iter(meanings).join(" or "));
    for file in edits {
        fs::remove_file(&file.path).cannot("remove", &file.path)?;
        println!("{}: as the driver compiled it", file.name.short());
    }
    Ok(())
}
