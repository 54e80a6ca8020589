//! The state folder, and the last report in it, which `doctor` shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use vkmend_formats::printable;
use vkmend_host::env;
use vkmend_host::files::write_atomically;

use crate::ui::Cannot;

const LAST_REPORT: &str = "last-report.txt";

/// The folder for reports and unfinished searches, or a subfolder of it, made if need be.
pub(crate) fn state_dir(name: impl AsRef<Path>) -> Result<PathBuf> {
    let folder = env::state_dir().context("no home folder: set XDG_STATE_HOME")?.join(name);
    fs::create_dir_all(&folder).cannot("make", &folder)?;
    Ok(folder)
}

pub(crate) fn is_from_steam() -> bool {
    std::env::var_os("SteamAppId").is_some()
}

/// Under Steam nobody sees why a launch option was refused, so `doctor` is left to tell.
pub(crate) fn save_refusal(cause: &str) {
    if is_from_steam() {
        save_report(&format!("Steam's launch option failed: {cause}")).ok();
    }
}

/// Prints a warning. Under Steam, where nobody sees it, it is also saved for `doctor`.
pub(crate) fn warn(message: &str) {
    if is_from_steam() {
        save_report(message).ok();
    }
    eprintln!("vkmend: {message}");
}

pub(crate) fn save_report(report: &str) -> Result<()> {
    let path = state_dir("")?.join(LAST_REPORT);
    write_atomically(&path, printable(report).as_bytes()).cannot("write", &path)
}

/// With the time at which it was made.
pub(crate) fn last_report() -> Option<(String, SystemTime)> {
    let path = env::state_dir()?.join(LAST_REPORT);
    Some((fs::read_to_string(&path).ok()?, path.metadata().ok()?.modified().ok()?))
}
