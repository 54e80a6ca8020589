//! The folder of one check, through which the command and the layer talk. It holds all that a
//! finding needs before a shader runs, so the program may end in any way.
//!
//! | file | holds |
//! | --- | --- |
//! | `request.json` | what to look for |
//! | `whole` | nothing. A layer that cannot write removes it, which a full disk allows |
//! | `DEVICE.notes` | a line of JSON for each form in which that device got a shader |
//! | `DEVICE.table` | the table, or the tape, that its shaders write to |
//! | `DIGEST.spv`, `DIGEST.legend` | what the notes name |

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use vkmend_formats::Digest;
use vkmend_formats::check::{Note, Request, VERSION};

use crate::files::write_atomically;

const REQUEST: &str = "request.json";
const WHOLE: &str = "whole";

#[derive(Debug, PartialEq)]
pub struct Check {
    pub folder: PathBuf,
    pub request: Request,
}

/// What one device has left.
pub struct Device {
    pub notes: Vec<Note>,
    /// Empty if no shader has written to it.
    pub table: Vec<u32>,
}

impl Check {
    pub fn create(folder: &Path, request: Request) -> io::Result<Self> {
        fs::write(folder.join(REQUEST), serde_json::to_vec(&request)?)?;
        fs::write(folder.join(WHOLE), "")?;
        Ok(Self { folder: folder.into(), request })
    }

    pub fn note_a_gap(&self) {
        _ = fs::remove_file(self.folder.join(WHOLE));
    }

    pub fn has_a_gap(&self) -> bool {
        !self.folder.join(WHOLE).exists()
    }

    pub fn open(folder: &Path) -> io::Result<Self> {
        let request: Request = serde_json::from_slice(&fs::read(folder.join(REQUEST))?)?;
        match request.version {
            VERSION => Ok(Self { folder: folder.into(), request }),
            _ => Err(io::Error::other("the check is that of another release of vkmend")),
        }
    }

    pub fn add_device(&self) -> io::Result<Writer> {
        let mut builder = tempfile::Builder::new();
        let (notes, path) =
            builder.suffix(".notes").append(true).tempfile_in(&self.folder)?.keep()?;
        Ok(Writer { notes, table: path.with_extension("table") })
    }

    pub fn keep_code(&self, code: &[u32]) -> io::Result<Digest> {
        self.keep(bytemuck::cast_slice(code), "spv")
    }

    pub fn keep_legend(&self, legend: &impl Serialize) -> io::Result<Digest> {
        self.keep(&serde_json::to_vec(legend)?, "legend")
    }

    fn keep(&self, bytes: &[u8], ending: &str) -> io::Result<Digest> {
        let digest = Digest::of(bytes);
        match self.file(digest, ending) {
            path if path.exists() => Ok(digest),
            path => write_atomically(&path, bytes).map(|()| digest),
        }
    }

    fn file(&self, digest: Digest, ending: &str) -> PathBuf {
        self.folder.join(format!("{digest}.{ending}"))
    }

    pub fn code(&self, digest: Digest) -> io::Result<Vec<u32>> {
        Ok(bytemuck::pod_collect_to_vec(&fs::read(self.file(digest, "spv"))?))
    }

    pub fn legend<T: DeserializeOwned>(&self, digest: Digest) -> io::Result<T> {
        Ok(serde_json::from_slice(&fs::read(self.file(digest, "legend"))?)?)
    }

    pub fn devices(&self) -> io::Result<Vec<Device>> {
        let mut devices = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|it| it == "notes") {
                // The last line may have been cut short, and its shader then never ran.
                let lines = fs::read(&path)?;
                let notes =
                    lines.split(|&it| it == b'\n').flat_map(serde_json::from_slice).collect();
                let bytes = fs::read(path.with_extension("table")).unwrap_or_default();
                devices.push(Device { notes, table: bytemuck::pod_collect_to_vec(&bytes) });
            }
        }
        Ok(devices)
    }
}

/// A new folder for a check, which goes with the result. Those that killed commands left go now.
pub fn new_folder(parent: &Path) -> io::Result<(TempDir, File)> {
    const PREFIX: &str = "check-";
    for path in fs::read_dir(parent)?.flatten().map(|entry| entry.path()) {
        let is_ours =
            path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(PREFIX.as_bytes()));
        if is_ours && Check::open(&path).is_ok() && File::open(&path)?.try_lock().is_ok() {
            _ = fs::remove_dir_all(path);
        }
    }
    let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
    let lock = File::open(&folder)?;
    lock.lock().map(|()| (folder, lock))
}

/// The layer's end, for one device.
pub struct Writer {
    notes: File,
    table: PathBuf,
}

impl Writer {
    pub fn note(&self, note: &Note) -> io::Result<()> {
        (&self.notes).write_all(&[serde_json::to_vec(note)?, b"\n".into()].concat())
    }

    /// Real zeros: a store into a hole would raise SIGBUS on a full disk.
    pub fn create_table(&self, bytes: usize) -> io::Result<File> {
        fs::write(&self.table, vec![0; bytes])?;
        File::options().read(true).write(true).open(&self.table)
    }

    /// For one that holds no report. A test suite makes thousands of devices.
    pub fn remove_table(&self) {
        _ = fs::remove_file(&self.table);
    }
}
