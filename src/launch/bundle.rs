//! The layer that this command carries, and its files under a prefix.

use std::borrow::Cow;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use vkmend_host::env;
use vkmend_host::files::write_atomically;

use crate::ui::Cannot;

pub(crate) const LIBRARY_DIR: &str = "lib/vkmend";

/// How the layer's names start.
pub(crate) const NAME_PREFIX: &str = "VK_LAYER_VKMEND_";
/// How they start in the manifests that no other build shares a name with.
pub(crate) const ALIAS_PREFIX: &str = concat!("VK_LAYER_VKMEND_", env!("LAYER_DIGEST"), "_");
/// The value of `VKMEND` that turns those on.
pub(crate) const ALIAS_SWITCH: &str = env!("LAYER_DIGEST");
/// Where they are, in place of `share`.
pub(crate) const ALIAS_SHARE: &str = "alias";

#[derive(clap::Args)]
pub(crate) struct Prefix {
    /// The library is in DIR/lib, and the manifests in DIR/share/vulkan [default: ~/.local]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

impl Prefix {
    pub(crate) fn usual() -> Option<PathBuf> {
        Some(std::env::home_dir()?.join(".local"))
    }

    pub(crate) fn absolute(self) -> Result<PathBuf> {
        let prefix = self.prefix.or_else(Self::usual);
        Ok(path::absolute(prefix.context("no home folder: give --prefix")?)?)
    }
}

/// The layer for one word size.
struct LayerBuild {
    /// Empty if the target was not there to build it.
    library: &'static [u8],
    /// Ends the name of each of its files.
    suffix: &'static str,
    /// Old loaders let `VK_INSTANCE_LAYERS` name only an explicit layer, so there is one of each.
    manifests: [(&'static str, &'static str); 2],
}

const NATIVE: LayerBuild = LayerBuild {
    library: include_bytes!(concat!(env!("OUT_DIR"), "/layer.so")),
    suffix: "",
    manifests: [
        ("implicit", include_str!("../../manifest/implicit.json")),
        ("explicit", include_str!("../../manifest/explicit.json")),
    ],
};

const FOR_32_BIT: LayerBuild = LayerBuild {
    library: include_bytes!(concat!(env!("OUT_DIR"), "/layer32.so")),
    suffix: "32",
    manifests: [
        ("implicit", include_str!("../../manifest/implicit-32.json")),
        ("explicit", include_str!("../../manifest/explicit-32.json")),
    ],
};

static BUILDS: [LayerBuild; 2] = [NATIVE, FOR_32_BIT];

impl LayerBuild {
    fn library_path(&self, prefix: &Path) -> PathBuf {
        prefix.join(LIBRARY_DIR).join(format!("libvkmend_layer{}.so", self.suffix))
    }

    fn manifest(&self, template: &str, prefix: &Path) -> Result<serde_json::Value> {
        let library = self.library_path(prefix);
        let in_json = library.to_str().with_context(|| {
            format!("a manifest cannot name {}, which is not UTF-8", library.display())
        })?;
        let mut manifest: serde_json::Value = serde_json::from_str(template)?;
        manifest["layer"]["library_path"] = in_json.into();
        Ok(manifest)
    }

    fn manifest_path(&self, share: &Path, kind: &str) -> PathBuf {
        share.join(format!("vulkan/{kind}_layer.d/vkmend{}.json", self.suffix))
    }
}

/// Whether there is a layer for 32-bit programs.
pub(crate) fn serves_32_bit() -> bool {
    cfg!(target_pointer_width = "32") || !FOR_32_BIT.library.is_empty()
}

/// Whether a layer is installed in this `share` folder.
pub(crate) fn has_manifest(share: &Path) -> bool {
    NATIVE.manifest_path(share, "implicit").exists()
}

/// Whether the file at `path` is the library that this command carries.
pub(crate) fn is_our_library(path: &Path) -> bool {
    fs::read(path).is_ok_and(|found| found == NATIVE.library)
}

pub(crate) struct BundledFile {
    pub path: PathBuf,
    contents: Cow<'static, [u8]>,
}

impl BundledFile {
    fn json(path: PathBuf, json: &serde_json::Value) -> Self {
        Self { path, contents: format!("{json:#}\n").into_bytes().into() }
    }

    pub(crate) fn is_written(&self) -> bool {
        fs::read(&self.path).is_ok_and(|found| *found == *self.contents)
    }

    /// A program that has the old library loaded keeps running.
    pub(crate) fn write(&self) -> Result<()> {
        (self.path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| write_atomically(&self.path, &self.contents))
            .cannot("write", &self.path)
    }
}

/// What to write under an absolute `prefix`, each library before its manifests.
pub(crate) fn files(prefix: &Path) -> Result<Vec<BundledFile>> {
    let mut files = Vec::new();
    for build in carried() {
        files
            .push(BundledFile { path: build.library_path(prefix), contents: build.library.into() });
        for (kind, template) in build.manifests {
            let path = build.manifest_path(&prefix.join("share"), kind);
            files.push(BundledFile::json(path, &build.manifest(template, prefix)?));
        }
    }
    Ok(files)
}

/// [`files`], and the manifests of the alias.
pub(crate) fn files_to_run(prefix: &Path) -> Result<Vec<BundledFile>> {
    let mut files = files(prefix)?;
    for build in carried() {
        let [(kind, template), _] = build.manifests;
        let mut manifest = build.manifest(&template.replace(NAME_PREFIX, ALIAS_PREFIX), prefix)?;
        manifest["layer"]["enable_environment"][env::ENABLE] = ALIAS_SWITCH.into();
        files.push(BundledFile::json(
            build.manifest_path(&prefix.join(ALIAS_SHARE), kind),
            &manifest,
        ));
    }
    Ok(files)
}

fn carried() -> impl Iterator<Item = &'static LayerBuild> {
    BUILDS.iter().filter(|build| !build.library.is_empty())
}

/// Every file that any build of the command writes under `prefix`, in the order of [`files`].
pub(crate) fn paths(prefix: &Path) -> Vec<PathBuf> {
    let paths_of = |build: &LayerBuild| {
        let [implicit, explicit] =
            build.manifests.map(|(kind, _)| build.manifest_path(&prefix.join("share"), kind));
        [build.library_path(prefix), implicit, explicit]
    };
    BUILDS.iter().flat_map(paths_of).collect()
}
