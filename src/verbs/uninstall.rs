//! `vkmend uninstall`: takes away what `install` wrote and `run` unpacked, and nothing else.

use std::fs;
use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;

use crate::launch::bundle::{self, Prefix};
use crate::launch::{layer, report};
use crate::ui::Cannot;

pub(crate) fn run(prefix: Prefix) -> Result<ExitCode> {
    let prefix = prefix.absolute()?;
    let mut found = false;
    // Manifests first, so that none is ever left without its library.
    for path in bundle::paths(&prefix).iter().rev() {
        match fs::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            other => other.cannot("remove", path)?,
        }
        println!("{}", path.display());
        found = true;
    }
    // It stays if anything else was put there.
    fs::remove_dir(prefix.join(bundle::LIBRARY_DIR)).ok();
    layer::remove_unpacked()?;
    report::sweep();
    if !found {
        eprintln!("vkmend: nothing is installed under {}", prefix.display());
    }
    Ok(ExitCode::SUCCESS)
}
