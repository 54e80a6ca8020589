//! `vkmend install`: the layer where every program's loader finds it.

use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use vkmend_host::env;

use crate::launch::{bundle, layer};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The library is in DIR/lib, and the manifests in DIR/share/vulkan [default: ~/.local]
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

impl Args {
    pub(crate) fn prefix(self) -> Result<PathBuf> {
        let prefix = self.prefix.or_else(default_prefix);
        Ok(path::absolute(prefix.context("no home folder: give --prefix")?)?)
    }
}

pub(crate) fn default_prefix() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".local"))
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let prefix = args.prefix()?;
    for file in bundle::files(&prefix)? {
        file.write()?;
        println!("{}", file.path.display());
    }
    eprintln!("vkmend: installed; {}=1 turns the layer on", env::ENABLE);
    if std::env::var_os(env::DISABLE).is_some() {
        eprintln!("vkmend: {} keeps it off, even if it is 0 or empty: unset it", env::DISABLE);
    }
    let share = prefix.join("share");
    if !layer::data_dirs().contains(&share) {
        eprintln!(
            "vkmend: the Vulkan loader will find it once XDG_DATA_DIRS has {}",
            share.display()
        );
    }
    Ok(ExitCode::SUCCESS)
}
