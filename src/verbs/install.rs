//! `vkmend install`: the layer where every program's loader finds it.

use std::process::ExitCode;

use anyhow::Result;
use vkmend_host::env;

use crate::launch::bundle::{self, Prefix};
use crate::launch::layer;

pub(crate) fn run(prefix: Prefix) -> Result<ExitCode> {
    let prefix = prefix.absolute()?;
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
