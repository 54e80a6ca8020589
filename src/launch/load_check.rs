//! Did the layer load? Only its own record proves that: a library that fails to may stay mapped.

mod missing;

use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use vkmend_formats::record::Process;
use vkmend_host::record::{self, Detail};

pub(super) use self::missing::MissingLayer;
use crate::launch::layer;

/// For a child whose record serves no other purpose.
pub(crate) struct LoadCheck(TempDir);

impl LoadCheck {
    pub(crate) fn attach(command: &mut Command) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        layer::record_in(command, folder.path(), Detail::Compiling)?;
        Ok(Self(folder))
    }

    /// A record that cannot be read is from a later layer, which did load.
    pub(crate) fn has_loaded(&self) -> bool {
        !record::read(self.0.path()).is_ok_and(|processes| processes.is_empty())
    }

    /// Without this, a comparison could show bare against bare.
    pub(crate) fn confirm(&self, program: &str) -> Result<()> {
        ensure!(self.has_loaded(), "the layer did not load in {program}; `vkmend doctor` says why");
        Ok(())
    }
}

/// Says so if one of `processes` loaded another copy of the layer than this command's.
pub(crate) fn other_copy(processes: &[Process]) -> Option<String> {
    let is_ours = |library: &String| library.contains(layer::FOLDER);
    let other = processes.iter().find(|process| !process.library.as_ref().is_some_and(is_ours))?;
    Some(format!(
        "{:?} ran under another copy of the layer than this command's: {}\n\
         Something has turned the installed one on. `vkmend install` brings it up to date.",
        other.executable,
        other.library.as_deref().unwrap_or("an older one"),
    ))
}
