//! Proof that the layer was in a child process, without which a comparison would show bare against
//! bare.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use vkmend_host::env;

/// A log that only the layer writes to. At `info` it has a line for every device destroyed.
pub(crate) struct Witness(PathBuf);

impl Witness {
    /// Has the layer in `command` log to `file`, which is emptied first.
    pub(crate) fn attach(command: &mut Command, file: &Path) -> Result<Self> {
        fs::write(file, "")?;
        command.env(env::LOG, "info").env(env::LOG_FILE, file);
        Ok(Self(file.into()))
    }

    pub(crate) fn confirm(&self, program: &str) -> Result<()> {
        let loaded = fs::metadata(&self.0)?.len() > 0;
        ensure!(loaded, "the layer did not load in {program}; `vkmend doctor` says why");
        Ok(())
    }
}
