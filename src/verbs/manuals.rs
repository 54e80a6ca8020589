//! `vkmend write-manuals`, which is for packages: man pages and completions, from the command's own definitions.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use crate::ui::Cannot;

const ABOUT_THE_LAYER: &str = "Once it is installed, VKMEND=1 turns the layer on and DISABLE_VKMEND=1 \
    off. Each flag of vkmend-run(1) has a variable that does the same. The manual is in \
    share/doc/vkmend.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A prefix's share folder
    share: PathBuf,
}

pub(crate) fn run(args: Args, mut command: clap::Command) -> Result<ExitCode> {
    let folder = |name| {
        let folder = args.share.join(name);
        fs::create_dir_all(&folder).cannot("make", &folder)?;
        anyhow::Ok(folder)
    };
    clap_mangen::generate_to(command.clone().after_help(ABOUT_THE_LAYER), folder("man/man1")?)?;
    for (shell, name) in [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Fish, "fish/vendor_completions.d"),
        (Shell::Zsh, "zsh/site-functions"),
    ] {
        clap_complete::generate_to(shell, &mut command, "vkmend", folder(name)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
