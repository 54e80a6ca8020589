//! Folders that are the user's alone: whoever can write there chooses what our programs run.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::env;

pub(crate) fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The cache, which Steam's container shares of its own accord, and then spare places for when that
/// does not serve. Each of those is made only when it is asked for.
pub fn make_places() -> impl Iterator<Item = io::Result<PathBuf>> {
    let make = |place: PathBuf| {
        _ = DirBuilder::new().mode(0o700).create(&place);
        let refusal = format!("cannot have {} as a private folder", place.display());
        is_private(&place).then_some(place).ok_or(io::Error::other(refusal))
    };
    env::cache_dir().into_iter().map(Ok).chain(spare_places().map(make))
}

/// Those of [`make_places`] that may have been used.
pub fn places() -> impl Iterator<Item = PathBuf> {
    env::cache_dir().into_iter().chain(spare_places().filter(|place| is_private(place)))
}

pub(crate) fn spare_place_in(folder: &Path) -> PathBuf {
    folder.join(format!("vkmend-{}", user()))
}

fn spare_places() -> impl Iterator<Item = PathBuf> {
    let folders = env::path("XDG_RUNTIME_DIR").into_iter().chain([std::env::temp_dir()]);
    folders.map(|folder| spare_place_in(&folder))
}

fn is_private(place: &Path) -> bool {
    fs::symlink_metadata(place)
        .is_ok_and(|found| found.is_dir() && found.uid() == user() && found.mode() & 0o022 == 0)
}
