//! The layer's end of a record.

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use vkmend_formats::record::{Event, MAGIC, Slots, this_thread_is_compiling};
use vkmend_formats::rules::Target;
use vkmend_formats::{Changes, ShaderId};

use super::{Detail, EXTENSION, MARKERS};

/// This process's file. It stays locked for as long as the process lives.
pub struct Writer {
    file: File,
    path: PathBuf,
    detail: Detail,
    /// The lines so far, since a program may send one shader, or create one device, many times.
    written: Mutex<HashSet<Vec<u8>>>,
    /// The latest aliases, each at its remainder. To keep them all would take memory without end.
    aliases: Box<[AtomicU64]>,
}

impl Writer {
    pub fn create(folder: &Path, executable: &str) -> io::Result<Self> {
        let pid = std::process::id();
        // The random part tells apart processes of different containers.
        let mut file =
            tempfile::Builder::new().prefix(&format!("{pid}-")).append(true).tempfile_in(folder)?;
        // Before it has its name, since a reader's test for the lock takes it for a moment. Without
        // locks the record still serves; it only cannot tell that the process is alive.
        let _ = file.as_file().try_lock();
        // Real zeros: a store into a hole would raise SIGBUS on a full disk.
        let mut start = MAGIC.to_vec();
        start.resize(Slots::BYTES, 0);
        file.as_file_mut().write_all(&start)?;
        let path = file.path().with_extension(EXTENSION);
        let file = file.persist(&path)?;

        let marked = MARKERS.iter().find(|it| folder.join(it.1).exists());
        let detail = marked.map_or(Detail::Compiling, |it| it.0);
        let aliases = (0..4096).map(|_| AtomicU64::default()).collect();
        let writer = Self { file, path, detail, written: Mutex::default(), aliases };
        writer.append(&Event::Start { pid, executable: executable.into() })?;
        Ok(writer)
    }

    /// For the child of a fork that goes on with its parent's devices and modules.
    pub fn inherit(&self, parent: &Self) -> io::Result<()> {
        // By its path: the child has let go of the parent's descriptor.
        let bytes = fs::read(&parent.path).unwrap_or_default();
        let is_inherited =
            |event: &Event| matches!(event, Event::Device(_) | Event::Changed { .. });
        Event::all_in(&bytes).filter(is_inherited).try_for_each(|event| self.append(&event))
    }

    /// The file to map for [`Slots`].
    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn detail(&self) -> Detail {
        self.detail
    }

    pub fn library(&self, path: &str) -> io::Result<()> {
        self.append(&Event::Library(path.into()))
    }

    pub fn device(&self, device: &Target) -> io::Result<()> {
        self.append(&Event::Device(device.clone()))
    }

    /// Notes a shader, if the reader asked for every shader.
    pub fn shader(&self, id: ShaderId) -> io::Result<()> {
        if self.detail == Detail::EveryShader { self.append(&Event::Shader(id)) } else { Ok(()) }
    }

    /// Notes what changed a shader. Returns the alias by which it is to stand in a slot.
    pub fn changed(&self, id: ShaderId, changes: Changes) -> io::Result<ShaderId> {
        let alias = BuildHasherDefault::<DefaultHasher>::new().hash_one((id, &changes));
        let latest = &self.aliases[alias as usize % self.aliases.len()];
        if latest.load(Relaxed) != alias {
            (&self.file).write_all(&line(&Event::Changed { alias: alias.into(), id, changes })?)?;
            latest.store(alias, Relaxed);
        }
        Ok(alias.into())
    }

    /// Notes that the driver answered `shaders`, as they stand in a slot, with an error.
    pub fn refused(&self, shaders: Vec<ShaderId>, result: i32) -> io::Result<()> {
        self.append(&Event::Refused { shaders, result })
    }

    /// To be called by the thread that exits. Some compilers call `exit` on a fatal error.
    pub fn exit(&self) -> io::Result<()> {
        if this_thread_is_compiling() { Ok(()) } else { self.append(&Event::Exit) }
    }

    /// Unless the record has it already.
    pub fn append(&self, event: &Event) -> io::Result<()> {
        let line = line(event)?;
        let mut written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        if !written.contains(&line) {
            (&self.file).write_all(&line)?;
            written.insert(line);
        }
        Ok(())
    }
}

fn line(event: &Event) -> io::Result<Vec<u8>> {
    Ok([serde_json::to_vec(event)?, b"\n".into()].concat())
}
