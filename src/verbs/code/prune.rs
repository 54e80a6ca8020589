//! `vkmend code prune`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use vkmend_gpu::vk;
use vkmend_store::{Driver, Store, StoreFile, Unusable};

use super::{StoreArg, hex_digits, status};
use crate::launch::vulkan::{self, Inventory};

/// A file that has been unfinished for this long has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: StoreArg,
    /// Keep this driver or build, as `list` names it, in place of the installed RADV; may be repeated
    #[arg(long, value_name = "DRIVER")]
    keep: Vec<String>,
    /// Drop the oldest entries down to this size, such as 500M, and keep all builds unless --keep is given
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_size: Option<u64>,
    /// Drop edited entries too
    #[arg(long)]
    edits: bool,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
}

/// An entry with its edit, if it has one. They stay or go together.
struct StoredPipeline<'a> {
    files: &'a [StoreFile],
    size: u64,
    recorded: SystemTime,
    is_damaged: bool,
    build: Option<Build>,
}

/// The build of RADV that an entry came from. Many can have one `info`.
struct Build {
    driver: Driver,
    /// Older entries do not say.
    id: Option<String>,
}

impl Build {
    fn answers_to(&self, name: &str) -> bool {
        let ids = self.id.as_ref().zip(hex_digits(name).ok());
        self.driver.info == name || ids.is_some_and(|(id, digits)| id.starts_with(&digits))
    }
}

enum Keep<'a> {
    All,
    Named(&'a [String]),
    /// `ids` is empty unless every installed RADV has one.
    Installed {
        infos: Vec<String>,
        ids: Vec<String>,
    },
}

impl Keep<'_> {
    fn has(&self, build: &Build) -> bool {
        match self {
            Self::All => true,
            Self::Named(names) => names.iter().any(|name| build.answers_to(name)),
            Self::Installed { infos, ids } => {
                // What cannot be told apart stays, such as the code of a 32-bit driver, which this process cannot load.
                let id = build.id.as_ref().filter(|_| build.driver.pointer_bits == usize::BITS);
                infos.contains(&build.driver.info)
                    && id.is_none_or(|id| ids.is_empty() || ids.contains(id))
            }
        }
    }
}

impl<'a> StoredPipeline<'a> {
    fn of(store: &Store, files: &'a [StoreFile]) -> Self {
        let metadata: Vec<_> = files.iter().filter_map(|file| file.path.metadata().ok()).collect();
        let entries: Vec<_> = files.iter().map(|file| store.read(file)).collect();
        let last = entries.iter().flatten().last();
        let modified = metadata.iter().filter_map(|metadata| metadata.modified().ok());
        Self {
            files,
            size: metadata.iter().map(fs::Metadata::len).sum(),
            recorded: modified.max().unwrap_or(SystemTime::UNIX_EPOCH),
            is_damaged: entries.iter().all(|entry| matches!(entry, Err(Unusable::Damaged(_)))),
            build: last
                .map(|entry| Build { driver: entry.driver.clone(), id: entry.build.clone() }),
        }
    }
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let (store, files) = args.store.open()?;
    let mut pipelines: Vec<_> = files
        .chunk_by(|a, b| a.name == b.name)
        .map(|files| StoredPipeline::of(&store, files))
        .collect();
    share_build_ids(&mut pipelines);
    let keep = builds_to_keep(&args, &pipelines)?;
    let is_useless = |pipeline: &StoredPipeline| {
        pipeline.is_damaged || pipeline.build.as_ref().is_some_and(|build| !keep.has(build))
    };
    pipelines.sort_by_key(|pipeline| (!is_useless(pipeline), pipeline.recorded));

    let total: u64 = pipelines.iter().map(|pipeline| pipeline.size).sum();
    let (mut left, mut dropped, mut spared) = (total, 0, 0);
    let mut all_well = true;
    for pipeline in &pipelines {
        if !is_useless(pipeline) && args.max_size.is_none_or(|limit| left <= limit) {
            break;
        }
        if pipeline.files[0].is_edit && !args.edits {
            spared += 1;
        } else if args.dry_run || pipeline.files.iter().all(|file| remove(&store, &file.path)) {
            left -= pipeline.size;
            dropped += 1;
        } else {
            all_well = false;
        }
    }
    for path in store.unfinished()?.iter().filter(|path| !args.dry_run && is_abandoned(path)) {
        all_well &= remove(&store, path);
    }

    let verb = if args.dry_run { "would drop" } else { "dropped" };
    println!("{verb} {dropped} of {} entries, {} of {total} bytes", pipelines.len(), total - left);
    if spared > 0 {
        eprintln!("vkmend: kept {spared} for being edited; --edits drops those too");
    }
    Ok(status(all_well))
}

/// The entries of one driver come from one build, so those that name it speak for older ones.
fn share_build_ids(pipelines: &mut [StoredPipeline]) {
    let builds = pipelines.iter().filter_map(|pipeline| pipeline.build.as_ref());
    let ids: HashMap<_, _> =
        builds.filter_map(|it| Some((it.driver.key(&[]), it.id.clone()?))).collect();
    for build in pipelines.iter_mut().filter_map(|pipeline| pipeline.build.as_mut()) {
        build.id = build.id.take().or_else(|| ids.get(&build.driver.key(&[])).cloned());
    }
}

fn builds_to_keep<'a>(args: &'a Args, pipelines: &[StoredPipeline]) -> Result<Keep<'a>> {
    if args.keep.is_empty() {
        return if args.max_size.is_some() { Ok(Keep::All) } else { installed_builds() };
    }
    // A typing error would empty the store.
    for name in &args.keep {
        let mut builds = pipelines.iter().filter_map(|pipeline| pipeline.build.as_ref());
        let is_there = builds.any(|build| build.answers_to(name));
        ensure!(is_there, "no entry is from {name:?}; `vkmend code list` names the drivers");
    }
    Ok(Keep::Named(&args.keep))
}

fn installed_builds() -> Result<Keep<'static>> {
    let Inventory { devices, radv_builds, .. } = Inventory::without_layer(vulkan::TIME_LIMIT)?;
    let radvs = devices.iter().filter(|info| info.driver_id == vk::DriverId::MESA_RADV.as_raw());
    let infos: Vec<_> = radvs.map(|info| info.driver_info.clone()).collect();
    ensure!(
        !infos.is_empty(),
        "no RADV device is here to tell which build to keep; give --keep or --max-size"
    );
    Ok(Keep::Installed { infos, ids: radv_builds.unwrap_or_default() })
}

fn is_abandoned(path: &Path) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
}

/// Removes a file, and the folders that this leaves empty.
fn remove(store: &Store, path: &Path) -> bool {
    if let Err(error) = fs::remove_file(path) {
        eprintln!("vkmend: cannot remove {}: {error}", path.display());
        return false;
    }
    for folder in path.ancestors().skip(1) {
        if folder == store.root() || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    true
}

fn size(text: &str) -> Result<u64> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = match unit {
        "" | "B" => 0,
        "K" | "KB" | "KIB" => 1,
        "M" | "MB" | "MIB" => 2,
        "G" | "GB" | "GIB" => 3,
        _ => bail!("the units are K, M and G"),
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    Ok((number.context("write a size like 500M or 1.5G")? * 1024_f64.powi(power)) as u64)
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_parse_as_people_write_them() {
        for (text, bytes) in [("0", 0), ("2k", 2048), ("500 MB", 500 << 20), ("1.5GiB", 3 << 29)] {
            assert_eq!(size(text).unwrap(), bytes, "{text}");
        }
        for text in ["", "M", "-1", "1,5G", "1T", "nan", "1e9"] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
