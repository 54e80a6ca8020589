//! Where a Flatpak keeps what it takes for the user's folders.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{env, private};

/// By its folder, `~/.var/app/ID`, which has the same path inside its sandbox.
#[derive(Clone)]
pub(crate) struct Flatpak(PathBuf);

impl Flatpak {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let entries = std::env::home_dir().and_then(|it| fs::read_dir(it.join(".var/app")).ok());
        entries.into_iter().flatten().flatten().map(|entry| Self(entry.path()))
    }

    /// Its [`private::places`]. Steam's cache is `.cache`, to which `cache` may be a link.
    pub(crate) fn places(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let id = self.0.file_name().unwrap_or_default();
        let runtime = env::path("XDG_RUNTIME_DIR").map(|it| it.join(".flatpak").join(id));
        let spares = runtime.into_iter().flat_map(|it| [it.join("xdg-run"), it.join("tmp")]);
        let caches = ["cache/vkmend", ".cache/vkmend"].map(|cache| self.0.join(cache));
        caches.into_iter().chain(spares.map(|folder| private::spare_place_in(&folder)))
    }

    pub(crate) fn config_dir(&self) -> PathBuf {
        self.0.join("config/vkmend")
    }

    pub(crate) fn state_dir(&self) -> PathBuf {
        self.0.join(".local/state/vkmend")
    }

    /// What a path of the sandbox may be called out here. Steam has its own folder for a home.
    pub(crate) fn outside(&self, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let in_home = std::env::home_dir().and_then(|home| path.strip_prefix(home).ok());
        [path.into()].into_iter().chain(in_home.map(|rest| self.0.join(rest)))
    }
}
