//! `vkmend code export`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use vkmend_host::files::write_atomically;
use vkmend_store::Program;
use vkmend_store::elf::{self, CodeObject};

use super::{Selection, read_object, status};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The folder for SHADER.STAGE.ENTRY.elf
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let cannot_write = || format!("cannot write to {}", args.output.display());
    fs::create_dir_all(&args.output).with_context(cannot_write)?;
    let mut all_written = true;
    let all_well = args.selection.visit(|entry| {
        for program in entry.programs()? {
            let shader = program.shader.map_or("unnamed".into(), |id| id.to_string());
            let name = format!("{shader}.{}.{}.elf", program.stage_name(), entry.name().short());
            let path = args.output.join(name);
            if holds_unimported_edit(&path, &program) {
                let advice = "import, move or remove it first";
                eprintln!("vkmend: {} has been edited, and is kept: {advice}", path.display());
                all_written = false;
                continue;
            }
            write_atomically(&path, &elf::export(entry, &program)).with_context(cannot_write)?;
            // An ELF header has no place for the wave size, and LLVM's tools need it.
            let (processor, wave) = (program.processor.name, program.wave_size);
            println!("{}: --mcpu={processor} --mattr=+wavefrontsize{wave}", path.display());
        }
        Ok(())
    })?;
    Ok(status(all_well && all_written))
}

fn holds_unimported_edit(path: &Path, program: &Program) -> bool {
    let Ok(bytes) = read_object(path) else { return false };
    CodeObject::parse(&bytes).is_ok_and(|object| object.is_unimported_edit(program))
}
