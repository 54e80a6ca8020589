//! What the loader says of the layer, under `VK_LOADER_DEBUG`.

use crate::launch::bundle;

pub(super) struct LoaderLog(pub String);

impl LoaderLog {
    /// The manifest from which the layer was loaded. Loaders before 1.3 may not say.
    pub(super) fn manifest(&self) -> Option<&str> {
        let chain =
            self.0.split_once("layer callstack setup")?.1.split_once(bundle::NAME_PREFIX)?.1;
        chain.lines().find_map(|line| Some(line.split_once("Manifest:")?.1.trim()))
    }

    /// A manifest of ours that the loader came across, whether or not it loaded it.
    pub(super) fn manifest_found(&self) -> Option<&str> {
        const NAME: &str = "/vkmend.json";
        let mut found = self.0.lines().filter_map(|line| line.split_once("Found manifest file "));
        found.find_map(|(_, rest)| Some(&rest[..rest.find(NAME)? + NAME.len()]))
    }

    /// The loader's errors and warnings about the layer.
    pub(super) fn complaints(&self) -> Vec<&str> {
        let is_complaint = |line: &&str| line.contains("ERROR") || line.contains("WARNING");
        let is_ours = |line: &&str| line.to_ascii_lowercase().contains("vkmend");
        let mut lines: Vec<_> = self.0.lines().filter(is_complaint).filter(is_ours).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}
