//! The crash record: what each process under the layer was compiling, kept where it outlives the
//! process.
//!
//! The command calls [`prepare`] on a folder, names it in `VKMEND_RECORD`, runs the program, and
//! then calls [`read`]. Each process that loads the layer leaves one file there, by a [`Writer`].
//! The file's time of modification is when the process was last known to be alive. A shader that the
//! driver refused, or died on, is left there too, named as in a dump.

mod pulse;
#[cfg(test)]
mod tests;
mod writer;

use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use pulse::take_pulse;
use vkmend_formats::record::{OtherVersion, Process};
pub use writer::Writer;

const EXTENSION: &str = "record";
/// The files whose presence asks for more detail.
const MARKERS: [(Detail, &str); 2] =
    [(Detail::EveryShader, "every-shader"), (Detail::Pipelines, "pipelines")];

/// How much the layer records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Cheap enough for every run. [`Process::shaders`] stays empty.
    Compiling,
    /// For bisecting. The layer also makes the program send the SPIR-V behind its warm caches.
    EveryShader,
    /// For a report. Each pipeline is described, and the code of each shader is left in the folder.
    Pipelines,
}

/// Makes `folder` ready for a run: it exists, and holds no earlier record.
pub fn prepare(folder: &Path, detail: Detail) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    records_in(folder)?.into_iter().try_for_each(fs::remove_file)?;
    MARKERS.iter().map(|&(asks, name)| (asks, folder.join(name))).try_for_each(|(asks, marker)| {
        match asks == detail {
            true => fs::write(marker, ""),
            false if marker.exists() => fs::remove_file(marker),
            false => Ok(()),
        }
    })
}

/// The processes that loaded the layer, by pid. None means that the layer never loaded.
pub fn read(folder: &Path) -> io::Result<Vec<Process>> {
    let mut processes = Vec::new();
    for path in records_in(folder)? {
        processes.extend(read_process(&path)?);
    }
    processes.sort_by_key(|process| process.pid);
    Ok(processes)
}

fn read_process(path: &Path) -> io::Result<Option<Process>> {
    let mut file = File::open(path)?;
    let running = is_running(&file);
    let alive = if running { SystemTime::now() } else { file.metadata()?.modified()? };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Process::parse(&bytes, running, alive).map_err(|OtherVersion| {
        let message = format!("{} is not a record of this version", path.display());
        io::Error::new(io::ErrorKind::InvalidData, message)
    })
}

fn is_running(record: &File) -> bool {
    matches!(record.try_lock_shared(), Err(TryLockError::WouldBlock))
}

fn records_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<_> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    Ok(paths)
}
