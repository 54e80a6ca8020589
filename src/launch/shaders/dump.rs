//! Reading a dump folder.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use vkmend_formats::ShaderId;
use vkmend_formats::dump::{Compile, Fact};
use vkmend_formats::rules::{Shader, best_name};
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

/// Every `<id>.spv`. The index spares reading those that have a name, but may be torn, or gone.
pub(crate) fn read(folder: &Path) -> Result<Vec<Listed>> {
    let files = fs::read_dir(folder).cannot("read", folder)?;
    let index = fs::read(folder.join("index.jsonl")).unwrap_or_default();
    let index = encoding_rs::UTF_8.decode(&index).0;
    let lines = index.lines().flat_map(serde_json::from_str::<Line>).filter(|it| it.version == 1);
    let mut lines: HashMap<_, _> = lines.map(|line| (line.id, line)).collect();

    let (times, given_names) = compiles(folder);

    let listed = |file: fs::DirEntry| {
        let path = file.path();
        let id = path.file_stem()?.to_str()?.parse().ok()?;
        let about =
            path.metadata().ok().filter(|it| it.is_file() && path == dump::original(folder, id))?;
        let code = LazyCell::new(|| read_module(&path).unwrap_or_default());
        let (entry_points, name, passes) = match lines.remove(&id) {
            // An older release took Slang's source text for a name.
            Some(line) => {
                (line.entry_points, line.name.filter(|it| !it.contains('\n')), line.passes)
            }
            None => (Summary::of(&code).unwrap_or_default().entry_points, None, Vec::new()),
        };
        let title = name.or_else(|| Shader::new(&code).title());
        let name = best_name(title.as_deref(), given_names.get(&id).map(String::as_str));
        let (name, compile_ms) = (name.map(String::from), times.get(&id).copied());
        let mut stages: Vec<_> = entry_points.iter().map(|entry| entry.stage).collect();
        stages.sort();
        stages.dedup();
        Some(Listed { id, name, stages, bytes: about.len(), passes, compile_ms, now: None })
    };
    let shaders: Vec<_> = files.flatten().filter_map(listed).collect();
    ensure!(
        !shaders.is_empty(),
        "{} holds no <id>.spv; `vkmend run --dump` writes them",
        folder.display()
    );
    Ok(shaders)
}

/// Each shader's milliseconds, in the latest run that compiled it, and the name that it was given.
fn compiles(folder: &Path) -> (HashMap<ShaderId, f64>, HashMap<ShaderId, String>) {
    let (mut times, mut names) = (BTreeMap::<_, f64>::new(), HashMap::new());
    for Compile { run, shaders, fact, .. } in dump::compiles(folder) {
        for id in shaders {
            match &fact {
                Fact::Ms(time) => *times.entry((run, id)).or_default() += time,
                Fact::Name(name) => _ = names.insert(id, name.clone()),
            }
        }
    }
    (
        times.into_iter().map(|((_, id), time)| (id, (time * 1000.0).round() / 1000.0)).collect(),
        names,
    )
}
