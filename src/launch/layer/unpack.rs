//! Finds a place for the layer that this command carries, from which a program can load it.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};
use vkmend_host::private;

use crate::launch::bundle;
use crate::ui::Cannot;

/// The folder of this build, within any of the places.
pub(crate) const FOLDER: &str = concat!("layer-", env!("LAYER_DIGEST"));

/// Writes the layer, once, and gives its prefix.
pub(super) fn unpack() -> Result<PathBuf> {
    let mut problems = Vec::new();
    for place in private::make_places() {
        match place.map_err(Into::into).and_then(|place| unpack_in(&place)) {
            Ok(prefix) => return Ok(prefix),
            Err(problem) => problems.push(format!("{problem:#}")),
        }
    }
    bail!("cannot unpack the layer; XDG_CACHE_HOME chooses where it goes: {}", problems.join("; "))
}

fn unpack_in(place: &Path) -> Result<PathBuf> {
    let prefix = path::absolute(place.join(FOLDER))?;
    let name = place.display();
    ensure!(
        !prefix.as_os_str().as_bytes().contains(&b':'),
        "the Vulkan loader cannot search {name}, which has a colon in it"
    );
    let files = bundle::files_to_run(&prefix)?;
    fs::create_dir_all(&prefix).cannot("write", place)?;
    let is_noexec = statvfs(&prefix).is_ok_and(|it| it.f_flag.contains(StatVfsMountFlags::NOEXEC));
    ensure!(!is_noexec, "no library can load from {name}, which is mounted noexec");
    files.iter().filter(|file| !file.is_written()).try_for_each(bundle::BundledFile::write)?;
    Ok(prefix)
}

/// Removes what this and other builds have unpacked.
pub(crate) fn remove_unpacked() -> Result<()> {
    for place in private::places() {
        for entry in fs::read_dir(&place).into_iter().flatten().flatten() {
            if entry.file_name().as_bytes().starts_with(b"layer-") {
                let path = entry.path();
                fs::remove_dir_all(&path).cannot("remove", &path)?;
            }
        }
        // It stays if anything else was put there.
        fs::remove_dir(place).ok();
    }
    Ok(())
}
