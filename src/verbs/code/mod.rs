//! `vkmend code`: the store of precompiled AMD code.

mod export;
mod import;
mod list;
mod prune;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use vkmend_store::{Entry, Store, StoreFile};

use crate::ui::Cannot;

#[derive(clap::Subcommand)]
pub(crate) enum Verb {
    /// List the code in a store
    List(list::Args),
    /// Write each stage's code as an AMDGPU ELF file
    Export(export::Args),
    /// Put edited code into a store, or undo that
    Import(import::Args),
    /// Drop the entries of other driver builds, or the oldest down to a size
    Prune(prune::Args),
}

pub(crate) fn run(verb: Verb) -> Result<ExitCode> {
    match verb {
        Verb::List(args) => list::run(args),
        Verb::Export(args) => export::run(args),
        Verb::Import(args) => import::run(args),
        Verb::Prune(args) => prune::run(args),
    }
}

#[derive(clap::Args)]
struct StoreArg {
    /// The folder that VKMEND_CODE named
    store: PathBuf,
}

impl StoreArg {
    /// The store and its files, by name, an edit ahead of its original.
    fn open(&self) -> Result<(Store, Vec<StoreFile>)> {
        let store = Store::new(&self.store);
        let files = store.files().cannot("read", &self.store)?;
        Ok((store, files))
    }
}

#[derive(clap::Args)]
struct Selection {
    #[command(flatten)]
    store: StoreArg,
    /// Only the pipelines with one of these shader ids or entry names; the first digits will do
    #[arg(value_name = "ID", value_parser = hex_digits)]
    only: Vec<String>,
}

impl Selection {
    /// Visits what the layer would forward: the edit where there is a sound one. Tells whether all went well.
    fn visit(&self, mut visit: impl FnMut(&Entry) -> Result<()>) -> Result<bool> {
        let (store, files) = self.store.open()?;
        let (mut found, mut all_well) = (false, true);
        let mut complain = |file: &StoreFile, error: anyhow::Error| {
            eprintln!("vkmend: {}: {error:#}", file.path.display());
            all_well = false;
        };
        for versions in files.chunk_by(|a, b| a.name == b.name) {
            let sound = versions.iter().find_map(|file| {
                Some((file, store.read(file).map_err(|error| complain(file, error.into())).ok()?))
            });
            let Some((file, entry)) = sound else { continue };
            if self.only.is_empty() || self.only.iter().any(|id| answers_to(&entry, id)) {
                found = true;
                visit(&entry).unwrap_or_else(|error| complain(file, error));
            }
        }
        ensure!(found || self.only.is_empty(), "no entry matches {}", self.only.join(", "));
        if files.is_empty() {
            eprintln!("vkmend: {} holds no code", store.root().display());
        }
        Ok(all_well)
    }
}

fn hex_digits(text: &str) -> Result<String> {
    let lower = text.trim().to_ascii_lowercase();
    let digits = lower.strip_prefix("0x").unwrap_or(&lower);
    let is_hex = !digits.is_empty() && digits.chars().all(|digit| digit.is_ascii_hexdigit());
    ensure!(is_hex, "not a shader id or an entry's name, which are hex digits");
    Ok(digits.into())
}

fn shader_ids(entry: &Entry) -> impl Iterator<Item = String> {
    entry.sources.iter().filter_map(|source| Some(source.id?.to_string()))
}

fn answers_to(entry: &Entry, digits: &str) -> bool {
    shader_ids(entry).chain([entry.name().to_string()]).any(|name| name.starts_with(digits))
}

fn read_object(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Entry::MAX_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= Entry::MAX_SIZE,
        "larger than the limit of {} MiB",
        Entry::MAX_SIZE >> 20
    );
    Ok(bytes)
}

fn status(all_well: bool) -> ExitCode {
    if all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
