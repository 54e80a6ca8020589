//! Rules files on disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use vkmend_formats::rules::{Mistake, Rule, RulesFile, with_last_rule, with_rule, without_rule};

use crate::files::write_atomically;

/// Room for over half a million shader ids.
const MAX_BYTES: u64 = 16 << 20;

/// Why a rules file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum RulesError {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: a rules file is at most {} MiB", path.display(), MAX_BYTES >> 20)]
    TooLarge { path: PathBuf },
    #[error("{}: rules must be in a file, since each process reads them anew", path.display())]
    Pipe { path: PathBuf },
    #[error(transparent)]
    Mistake(#[from] Mistake),
}

impl RulesError {
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

pub fn read(path: &Path) -> Result<RulesFile, RulesError> {
    Ok(RulesFile::decode(path, &read_bytes(path)?)?)
}

/// Adds `rule` as [`with_rule`] does, making the file and its folder if need be.
pub fn save(path: &Path, rule: &Rule) -> Result<(), RulesError> {
    rewrite(path, |bytes| with_rule(path, bytes, rule))
}

/// Puts `rule` last, unless it is in force already. Returns whether the file changed.
pub fn keep(path: &Path, rule: &Rule) -> Result<bool, RulesError> {
    match read(path) {
        Ok(file) if file.has_in_force(rule) => Ok(false),
        _ => rewrite(path, |bytes| with_last_rule(path, bytes, rule)).map(|()| true),
    }
}

pub fn remove(path: &Path, rule: &Rule) -> Result<(), RulesError> {
    rewrite(path, |bytes| without_rule(path, bytes, rule))
}

fn rewrite(
    path: &Path,
    edit: impl FnOnce(&[u8]) -> Result<Vec<u8>, Mistake>,
) -> Result<(), RulesError> {
    let bytes = match read_bytes(path) {
        Err(error) if error.is_not_found() => Vec::new(),
        other => other?,
    };
    let bytes = edit(&bytes)?;
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| write_atomically(path, &bytes))
        .map_err(|cause| RulesError::Io { path: path.into(), cause })
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, RulesError> {
    // Opening a pipe could also block the program for good.
    if path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo()) {
        return Err(RulesError::Pipe { path: path.into() });
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| RulesError::Io { path: path.into(), cause })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(RulesError::TooLarge { path: path.into() });
    }
    Ok(bytes)
}
