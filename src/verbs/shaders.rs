//! `vkmend shaders`: those of a running program, or of a dump.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::launch::live::{self, Which};
use crate::launch::shaders::{Listed, Now, read_dump};
use crate::ui::{joined, table};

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
        let passes = joined(replaced.chain(it.passes.iter().map(String::as_str)), ",");
        let start = [it.id.to_string(), joined(&it.stages, ","), it.bytes.to_string()];
        let time = it.compile_ms.map(|time| format!("{time:.1}")).unwrap_or_default();
        let end = [time, passes, it.name.clone().unwrap_or_default()];
        start.into_iter().chain(it.now.as_ref().map(usage)).chain(end)
    };
    let binds: &[_] = if args.dump.is_none() { &["binds/frame"] } else { &[] };
    let head = [&["id", "stage", "bytes"], binds, &["compile/ms", "passes", "name"]].concat();
    table::print(&head, shaders.iter().map(row));
    Ok(ExitCode::SUCCESS)
}

fn usage(now: &Now) -> String {
    match now {
        Now { binds_per_frame: 0.0, ever_bound: true, .. } => "earlier".into(),
        Now { binds_per_frame: 0.0, .. } => "never".into(),
        now => format!("{:.2}", now.binds_per_frame),
    }
}
