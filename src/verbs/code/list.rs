//! `vkmend code list`.

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use vkmend_formats::{Digest, ShaderId};
use vkmend_store::{Entry, Kind, Origin, Route, Source};

use super::{Selection, status};
use crate::ui::table;

const HEAD: [&str; 10] =
    ["entry", "shader", "stage", "chip", "driver", "made on", "bytes", "edited", "kind", "build"];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct ListedEntry {
    entry: Digest,
    kind: Kind,
    shaders: Vec<Source>,
    chip: String,
    driver: String,
    build: Option<String>,
    origin: Origin,
    route: Route,
    size: usize,
    edited: bool,
    /// `None` where this Mesa's layout is unknown.
    programs: Option<Vec<ListedProgram>>,
}

#[derive(Serialize)]
struct ListedProgram {
    stage: String,
    shader: Option<ShaderId>,
    processor: &'static str,
    wave_size: u8,
    sgprs: u32,
    vgprs: u32,
    instruction_bytes: usize,
    constant_bytes: usize,
    edited: bool,
}

impl ListedEntry {
    fn of(entry: &Entry) -> Self {
        let programs = entry.programs().ok().map(|programs| {
            let listed = programs.iter().map(|program| ListedProgram {
                stage: program.stage_name(),
                shader: program.shader,
                processor: program.processor.name,
                wave_size: program.wave_size,
                sgprs: program.sgprs,
                vgprs: program.vgprs,
                instruction_bytes: program.instructions.len(),
                constant_bytes: program.constants.len(),
                edited: program.is_edited,
            });
            listed.collect()
        });
        Self {
            entry: entry.name(),
            kind: entry.kind,
            shaders: entry.sources.clone(),
            chip: entry.driver.chip.clone(),
            driver: entry.driver.info.clone(),
            build: entry.build.clone(),
            origin: entry.driver.origin,
            route: entry.driver.route,
            size: entry.blobs.iter().map(|blob| blob.data.len()).sum(),
            edited: entry.is_edited(),
            programs,
        }
    }

    /// A row for each of the application's stages, so that any column can be searched.
    fn rows(&self) -> impl Iterator<Item = [String; HEAD.len()]> {
        self.shaders.iter().map(|source| {
            [
                self.entry.short(),
                source.id.map_or("-".into(), |id| id.to_string()),
                source.stage.to_string(),
                self.chip.clone(),
                self.driver.clone(),
                self.origin.to_string(),
                self.size.to_string(),
                if self.edited { "yes" } else { "no" }.into(),
                self.kind.to_string(),
                self.build.as_ref().map_or("-".into(), |id| id.chars().take(12).collect()),
            ]
        })
    }
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let mut entries = Vec::new();
    let all_well = args.selection.visit(|entry| {
        entries.push(ListedEntry::of(entry));
        Ok(())
    })?;
    if args.json {
        println!("{}", serde_json::to_string_pretty(&entries)?);
    } else if !entries.is_empty() {
        table::print(&HEAD, entries.iter().flat_map(ListedEntry::rows));
    }
    Ok(status(all_well))
}
