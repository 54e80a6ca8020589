//! The crash record: what each process under the layer was compiling, kept where it outlives the
//! process.
//!
//! The command calls [`prepare`] on a folder, names it in `VKMEND_RECORD`, runs the program, and
//! then calls [`read`]. Each process that loads the layer leaves one file there, by a [`Writer`]:
//!
//! | part | holds |
//! | --- | --- |
//! | header | `vkmend record 2\n`, padded with zeros to the size of a slot |
//! | slots | the calls now inside the driver. The layer maps them, so a call costs a few stores |
//! | events | lines of JSON: the process, its devices, its shaders if asked for, its exit |
//!
//! The file's time of modification is when the process was last known to be alive.

mod pulse;
mod slots;
#[cfg(test)]
mod tests;
mod writer;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

pub use pulse::take_pulse;
pub use slots::{Compiling, Slots};
pub use writer::Writer;

use crate::ShaderId;
use crate::rules::Target;

const MAGIC: &[u8] = b"vkmend record 2\n";
const MAGIC_1: &[u8] = b"vkmend record 1\n";
const EXTENSION: &str = "record";
/// A file whose presence asks for [`Detail::EveryShader`].
const EVERY_SHADER: &str = "every-shader";

/// How much the layer records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Cheap enough for every run. [`Process::shaders`] stays empty.
    Compiling,
    /// For bisecting. The layer also makes the program send the SPIR-V behind its warm caches.
    EveryShader,
}

/// A process that loaded the layer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Process {
    /// As the process saw it, which inside a container differs from the host's.
    pub pid: u32,
    pub executable: String,
    /// It, or a fork of it, was alive when the record was read.
    pub running: bool,
    /// It called `exit`, and not from inside the driver's compiler. Whatever its other threads were
    /// compiling then is not to blame.
    pub exited: bool,
    /// Each kind of device that it created.
    pub devices: Vec<Target>,
    /// The shaders of each call that had not returned, a large one in parts. A call has none if its
    /// stages came as identifiers, binaries or libraries.
    pub compiling: Vec<Vec<ShaderId>>,
    /// Every shader that it sent.
    pub shaders: BTreeSet<ShaderId>,
    /// The calls of `compiling`, with what is known of each.
    #[doc(hidden)]
    pub calls: Vec<Call>,
    /// The layer saw a fatal signal arrive, on whichever thread. The program may have handled it.
    #[doc(hidden)]
    pub saw_fault: bool,
    /// The file of the layer that it loaded. Version 1 does not say.
    #[doc(hidden)]
    pub library: Option<String>,
}

/// A call that had not returned from the driver, or a part of a large one.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub shaders: Vec<ShaderId>,
    /// For at least this long, since it began or last waited for a draw.
    pub lasted: Duration,
    /// Its own thread had a fatal signal, or called `exit`.
    pub faulted: bool,
    /// As the process saw it, or 0.
    thread: u32,
    slot: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Event {
    Start { pid: u32, executable: String },
    Library(String),
    Device(Target),
    Shader(ShaderId),
    Exit,
}

/// Makes `folder` ready for a run: it exists, and holds no earlier record.
pub fn prepare(folder: &Path, detail: Detail) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    records_in(folder)?.into_iter().try_for_each(fs::remove_file)?;
    let marker = folder.join(EVERY_SHADER);
    match detail {
        Detail::EveryShader => fs::write(marker, ""),
        Detail::Compiling if marker.exists() => fs::remove_file(marker),
        Detail::Compiling => Ok(()),
    }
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
    // A process that died while making its file had compiled nothing.
    let Some((mapped, events)) = bytes.split_at_checked(Slots::BYTES) else { return Ok(None) };
    let known = [(1, MAGIC_1), (2, MAGIC)].into_iter().find(|it| mapped.starts_with(it.1));
    let Some((version, _)) = known else {
        let message = format!("{} is not a record of this version", path.display());
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    };
    let (calls, saw_fault) = slots::read(mapped, version, alive);
    let compiling = calls.iter().map(|call| call.shaders.clone()).collect();
    let mut process = Process { running, compiling, calls, saw_fault, ..Process::default() };
    // The last line may have been cut short.
    let lines = events.split(|&byte| byte == b'\n');
    lines.flat_map(serde_json::from_slice).for_each(|event| process.learn(event));
    // It knew no threads, and took any end but `exit` for a fault of every call.
    if version == 1 && !process.exited && !running {
        process.calls.iter_mut().for_each(|call| call.faulted = true);
    }
    Ok(Some(process))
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

impl Process {
    fn learn(&mut self, event: Event) {
        match event {
            Event::Start { pid, executable } => (self.pid, self.executable) = (pid, executable),
            Event::Library(path) => self.library = Some(path),
            Event::Device(device) => self.devices.push(device),
            Event::Shader(id) => _ = self.shaders.insert(id),
            Event::Exit => self.exited = true,
        }
    }
}
