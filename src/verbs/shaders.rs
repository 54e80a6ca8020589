//! `vkmend shaders`: those of a running program, or of a dump.

mod dump;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use vkmend_formats::live::{ShaderList, ShaderUse};
use vkmend_formats::{ShaderId, Subject};
use vkmend_spirv::Stage;

pub(crate) use self::dump::read as read_dump;
use crate::launch::live::{self, Which};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder that --dump filled; by default, the program that runs under --live
    #[arg(value_name = "DIR", conflicts_with = "program")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    which: Which,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Serialize)]
pub(crate) struct Listed {
    pub id: ShaderId,
    pub name: Option<String>,
    pub stages: Vec<Stage>,
    pub bytes: u64,
    /// Those that changed it.
    pub passes: Vec<String>,
    #[serde(flatten)]
    pub now: Option<Now>,
}

/// In a running program.
#[derive(Clone, Serialize)]
pub(crate) struct Now {
    replaced: bool,
    binds_per_frame: f64,
    ever_bound: bool,
}

impl Listed {
    pub(crate) fn all(ShaderList { shaders, frames, .. }: ShaderList) -> Vec<Self> {
        let listed = |shader: ShaderUse| Self {
            id: shader.id,
            name: shader.name,
            stages: shader.stages,
            bytes: shader.bytes as u64,
            passes: shader.applied,
            now: Some(Now {
                replaced: shader.is_replaced,
                binds_per_frame: shader.binds as f64 / frames.max(1) as f64,
                ever_bound: shader.was_bound,
            }),
        };
        shaders.into_iter().map(listed).collect()
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject::widest(self.id, self.name.as_deref())
    }

    pub(crate) fn stages(&self) -> String {
        or_dash(Vec::from_iter(self.stages.iter().map(Stage::to_string)).join(","))
    }

    fn usage(&self) -> Option<String> {
        Some(match self.now.as_ref()? {
            Now { binds_per_frame: 0.0, ever_bound: true, .. } => "earlier".into(),
            Now { binds_per_frame: 0.0, .. } => "never".into(),
            now => format!("{:.2}", now.binds_per_frame),
        })
    }
}

/// The one shader that `wanted` stands for. Of its variants, one that is in use.
pub(crate) fn pick(mut shaders: Vec<Listed>, wanted: &str) -> Result<Listed> {
    let text = wanted.trim().to_lowercase();
    let digits = text.trim_start_matches("0x");
    let name = |it: &Listed| it.name.as_deref().unwrap_or_default().to_lowercase();
    let is_exact = |it: &Listed| text.parse().ok() == Some(it.id) || name(it) == text;
    let is_begun =
        |it: &Listed| it.id.to_string().starts_with(digits) || name(it).starts_with(&text);
    match shaders.iter().any(is_exact) {
        true => shaders.retain(is_exact),
        false => shaders.retain(is_begun),
    }
    shaders.sort_by_key(|it| (it.now.as_ref().map(|now| now.binds_per_frame > 0.0), it.id));
    if BTreeSet::from_iter(shaders.iter().map(Listed::subject)).len() > 1 {
        let ids =
            Vec::from_iter(shaders.iter().take(8).map(|it| format!("{} ({})", it.id, it.stages())));
        bail!("{} shaders match {wanted:?}, such as {}", shaders.len(), ids.join(", "));
    }
    shaders
        .pop()
        .with_context(|| format!("there is no shader {wanted:?}; `vkmend shaders` lists them"))
}

/// A program's own text, on one line and with no command for the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().take(200).map(|c| if c.is_control() { '?' } else { c }).collect()
}

fn or_dash(text: String) -> String {
    if text.is_empty() { "-".into() } else { text }
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let mut shaders = match &args.dump {
        Some(folder) => read_dump(folder)?,
        None => Listed::all(args.which.connect()?.shaders(live::WINDOW)?),
    };
    // The bits of floats that are not negative are in their order.
    let binds =
        |it: &Listed| it.now.as_ref().map(|now| (now.binds_per_frame.to_bits(), now.ever_bound));
    shaders.sort_by_key(|it| (Reverse(binds(it)), it.stages.clone(), it.name.clone(), it.id));
    if args.json {
        println!("{:#}", serde_json::json!({ "version": 1, "shaders": shaders }));
        return Ok(ExitCode::SUCCESS);
    }

    let row = |it: &Listed| {
        let replaced = it.now.iter().filter(|now| now.replaced).map(|_| "replaced");
        let passes = Vec::from_iter(replaced.chain(it.passes.iter().map(String::as_str))).join(",");
        let name = printable(it.name.as_deref().unwrap_or_default());
        let start = [it.id.to_string(), it.stages(), it.bytes.to_string()];
        start.into_iter().chain(it.usage()).chain([printable(&passes), name].map(or_dash)).collect()
    };
    let usage = args.dump.is_none().then_some("binds/frame");
    let header = ["id", "stage", "bytes"].into_iter().chain(usage).chain(["passes", "name"]);
    let rows: Vec<Vec<_>> =
        [header.map(String::from).collect()].into_iter().chain(shaders.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    for row in &rows {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
        println!("{}", Vec::from_iter(cells).join("  ").trim_end());
    }
    Ok(ExitCode::SUCCESS)
}
