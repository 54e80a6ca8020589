//! Reading a dump folder.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use vkmend_formats::ShaderId;
use vkmend_host::dump;
use vkmend_host::files::read_module;
use vkmend_spirv::reflect::{EntryPoint, Summary};

use super::Listed;
use crate::ui::Cannot;

/// A line of the index.
#[derive(Deserialize)]
struct Line {
    version: u32,
    id: ShaderId,
    entry_points: Vec<EntryPoint>,
    name: Option<String>,
    passes: Vec<String>,
}

/// Every `<id>.spv`. The index spares reading them, but may be torn, or gone.
pub(crate) fn read(folder: &Path) -> Result<Vec<Listed>> {
    let files = fs::read_dir(folder).cannot("read", folder)?;
    let index = fs::read(folder.join("index.jsonl")).unwrap_or_default();
    let index = encoding_rs::UTF_8.decode(&index).0;
    let lines = index.lines().flat_map(serde_json::from_str::<Line>).filter(|it| it.version == 1);
    let mut lines: HashMap<_, _> = lines.map(|line| (line.id, line)).collect();

    let listed = |file: fs::DirEntry| {
        let path = file.path();
        let id = path.file_stem()?.to_str()?.parse().ok()?;
        let about =
            path.metadata().ok().filter(|it| it.is_file() && path == dump::original(folder, id))?;
        let (entry_points, name, passes) = match lines.remove(&id) {
            Some(line) => (line.entry_points, line.name, line.passes),
            None => {
                let summary = read_module(&path).ok().and_then(|code| Summary::of(&code).ok());
                let summary = summary.unwrap_or_default();
                (summary.entry_points, summary.name, Vec::new())
            }
        };
        let mut stages: Vec<_> = entry_points.iter().map(|entry| entry.stage).collect();
        stages.sort();
        stages.dedup();
        Some(Listed { id, name, stages, bytes: about.len(), passes, now: None })
    };
    let shaders: Vec<_> = files.flatten().filter_map(listed).collect();
    ensure!(
        !shaders.is_empty(),
        "{} holds no <id>.spv; `vkmend run --dump` writes them",
        folder.display()
    );
    Ok(shaders)
}
