//! The folder that `VKMEND_DUMP` fills, which any number of processes may share.
//!
//! It holds `<id>.spv`, `<id>.mended.spv` where the driver got other code, and `index.jsonl`. The
//! index gains a line when a shader is first dumped, and again when its mended file changes.
//! The list of compiles gains one for each pipeline, and for each name that the program gives.
//!
//! A process may be killed at any point. The next one to have the folder to itself tidies up. An
//! `index.jsonl` with a line that no dump wrote is someone else's, and is left as it is.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use tempfile::NamedTempFile;
use vkmend_formats::dump::{Compile, Entry, Fact, Line, Listed, VERSION};
use vkmend_formats::rules::Shader;
use vkmend_formats::{Changes, ShaderId};
use vkmend_spirv::reflect::Summary;

use crate::files::read_module;
use crate::{env, logs};

const INDEX: &str = "index.jsonl";
pub(crate) const COMPILES: &str = "vkmend-compiles.jsonl";
const TEMPORARY: &str = ".vkmend-dump-";

/// Where the application's own code is dumped, and where a replacement is looked for.
pub fn original(folder: &Path, id: ShaderId) -> PathBuf {
    folder.join(format!("{id}.spv"))
}

/// Those lines that are whole, and of this version. An older dump has none.
pub fn compiles(folder: &Path) -> Vec<Compile> {
    let bytes = fs::read(folder.join(COMPILES)).unwrap_or_default();
    let lines = bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Compile>);
    lines.filter(|line| line.version == VERSION).collect()
}

/// An open dump folder.
pub struct Dump {
    folder: PathBuf,
    /// Tells this process's compiles from those of other runs.
    run: u64,
    /// Each process that has added to it holds a shared lock.
    index: File,
    is_index_foreign: AtomicBool,
    /// The changes that the index had for each shader that has not come since. `None` until the first
    /// shader, since many a process loads the layer and sends none.
    listed: Mutex<Option<HashMap<ShaderId, Changes>>>,
}

impl Dump {
    /// Opens `folder`, which is made if need be.
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let index =
            File::options().create(true).read(true).append(true).open(folder.join(INDEX))?;
        Ok(Self {
            folder: folder.into(),
            run: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
            index,
            is_index_foreign: false.into(),
            listed: Mutex::default(),
        })
    }

    /// Writes what the folder lacks. An existing original is never touched: it may have been edited
    /// to serve as a replacement.
    pub fn add(&self, shader: &Shader, mended: Option<&[u32]>, changes: Changes) -> io::Result<()> {
        let listed = self.take_listed(shader.id())?;
        let path = original(&self.folder, shader.id());
        // Whoever writes a shader's last file writes its line, so racing writers agree without a lock.
        let mut is_news = self.create(&path, shader.code())?;
        if let Some(code) = mended {
            let path = path.with_extension("mended.spv");
            is_news = self.create(&path, code)?
                || self.update(&path, code)?
                || listed.is_some_and(|listed| listed != changes);
        }
        if is_news { self.list(shader.id(), shader.summary().cloned(), changes) } else { Ok(()) }
    }

    pub fn note(&self, shaders: Vec<ShaderId>, fact: Fact) -> io::Result<()> {
        let line = serde_json::to_vec(&Compile { version: VERSION, run: self.run, shaders, fact })?;
        logs::open_to_append(&self.folder.join(COMPILES))?.write_all(&[&line[..], b"\n"].concat())
    }

    fn list(&self, id: ShaderId, summary: Option<Summary>, changes: Changes) -> io::Result<()> {
        if self.is_index_foreign.load(Relaxed) {
            return Ok(());
        }
        let Summary { entry_points, name, .. } = summary.unwrap_or_default();
        let mut line =
            serde_json::to_vec(&Entry { version: VERSION, id, entry_points, name, changes })?;
        line.push(b'\n');
        // One appending write, so that lines do not interleave.
        (&self.index).write_all(&line)
    }

    fn take_listed(&self, id: ShaderId) -> io::Result<Option<Changes>> {
        let mut listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        if listed.is_none() {
            // This waits only while another process tidies. Without locks, nobody does.
            let share = || _ = self.index.lock_shared();
            let is_alone = self.index.try_lock().inspect_err(|_| share()).is_ok();
            let is_file = self.index.metadata()?.is_file();
            let found = if is_file { self.read_index(is_alone) } else { Ok(HashMap::new()) };
            share();
            *listed = Some(found?);
        }
        Ok(listed.as_mut().and_then(|listed| listed.remove(&id)))
    }

    /// Tidies too, if no other process is at work: drops torn lines and temporary files, and lists
    /// each shader that has no line.
    fn read_index(&self, is_alone: bool) -> io::Result<HashMap<ShaderId, Changes>> {
        let path = self.folder.join(INDEX);
        let (mut listed, mut whole) = (HashMap::new(), Vec::new());
        for line in BufReader::new(&self.index).split(b'\n') {
            let line = line?;
            match Line::of(&line) {
                Line::Whole(Listed { id, changes, .. }) => {
                    listed.insert(id, changes);
                    whole.extend(line.iter().chain(b"\n"));
                }
                Line::Torn => {}
                Line::Foreign => {
                    let (variable, path) = (env::DUMP, path.display());
                    log::warn!("{variable}: {path} is not a dump's, so the shaders get no index");
                    self.is_index_foreign.store(true, Relaxed);
                    return Ok(HashMap::new());
                }
            }
        }
        if !is_alone {
            return Ok(HashMap::new());
        }
        let text = fs::read(path)?;
        if whole != text {
            let agreed = text.iter().zip(&whole).take_while(|(old, new)| old == new).count();
            self.index.set_len(agreed as u64)?;
            (&self.index).write_all(&whole[agreed..])?;
        }

        for entry in fs::read_dir(&self.folder)? {
            let (path, name) = entry.map(|it| (it.path(), it.file_name()))?;
            let name = name.to_string_lossy();
            if name.starts_with(TEMPORARY) {
                fs::remove_file(path)?;
            } else if let Some(id) = name.strip_suffix(".spv").and_then(|stem| stem.parse().ok())
                && !listed.contains_key(&id)
                && path == original(&self.folder, id)
                && path.is_file()
            {
                let summary = read_module(&path).ok().and_then(|code| Summary::of(&code).ok());
                self.list(id, summary, Changes::default())?;
                listed.insert(id, Changes::default());
            }
        }
        Ok(listed)
    }

    /// Makes `path` appear whole, unless it exists. Returns whether it did.
    fn create(&self, path: &Path, code: &[u32]) -> io::Result<bool> {
        if path.exists() {
            return Ok(false);
        }
        match self.temporary(code)?.persist_noclobber(path) {
            Ok(_) => Ok(true),
            Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failed) => Err(failed.error),
        }
    }

    /// Rewrites `path` if it holds other code. Returns whether it did.
    fn update(&self, path: &Path, code: &[u32]) -> io::Result<bool> {
        let differs = fs::read(path)? != bytemuck::cast_slice::<_, u8>(code);
        if differs {
            self.temporary(code)?.persist(path)?;
        }
        Ok(differs)
    }

    fn temporary(&self, code: &[u32]) -> io::Result<NamedTempFile> {
        let mut file = tempfile::Builder::new()
            .prefix(TEMPORARY)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(&self.folder)?;
        file.write_all(bytemuck::cast_slice(code))?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by(pass: &str) -> Changes {
        Changes { passes: vec![pass.into()], ..Changes::default() }
    }

    #[test]
    fn an_edited_original_stays_and_the_mended_file_follows_the_passes() {
        let folder = tempfile::tempdir().unwrap();
        let dump = Dump::open(folder.path()).unwrap();
        let shader = Shader::new(&[1, 2, 3]);
        let path = original(folder.path(), shader.id());
        dump.add(&shader, None, Changes::default()).unwrap();
        assert_eq!(fs::read(&path).unwrap().len(), 12);
        fs::write(&path, "edited").unwrap();

        let runs = [(Some(&[4][..]), by("carry")), (Some(&[5]), by("frexp")), Default::default()];
        for (mended, changes) in runs {
            dump.add(&shader, mended, changes.clone()).unwrap();
            dump.add(&shader, mended, changes).unwrap();
        }
        assert_eq!(fs::read(&path).unwrap(), b"edited");
        assert_eq!(fs::read(path.with_extension("mended.spv")).unwrap(), 5_u32.to_ne_bytes());
        let index = fs::read_to_string(folder.path().join(INDEX)).unwrap();
        let passes: Vec<_> = index.lines().flat_map(|line| line.rsplit(':').next()).collect();
        assert_eq!(passes, ["[]}", r#"["carry"]}"#, r#"["frexp"]}"#]);
    }

    #[test]
    fn what_a_killed_dump_leaves_is_tidied_by_the_next() {
        let [first, second, third] = [&[1], &[2], &[3]].map(|code| Shader::new(code));
        let add_all = |folder: &Path, shaders: &[&Shader]| {
            let dump = Dump::open(folder).unwrap();
            shaders.iter().for_each(|it| dump.add(it, Some(&[4]), by("carry")).unwrap());
            // A child that another test is starting would keep the lock for a moment.
            dump.index.unlock().unwrap();
            fs::read_to_string(folder.join(INDEX)).unwrap()
        };
        let whole = add_all(tempfile::tempdir().unwrap().path(), &[&first, &second]);
        for length in 0..whole.len() {
            let folder = tempfile::tempdir().unwrap();
            add_all(folder.path(), &[&first, &second]);
            fs::write(folder.path().join(INDEX), &whole[..length]).unwrap();
            fs::write(folder.path().join(format!("{TEMPORARY}half")), "").unwrap();

            let index = add_all(folder.path(), &[&third, &second]);
            let lines =
                index.lines().map(|line| serde_json::from_str::<Listed>(line).expect(&index));
            let listed: HashMap<_, _> = lines.map(|line| (line.id, line.changes.passes)).collect();
            assert!(listed.len() == 3 && listed[&second.id()] == ["carry"], "{index}");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1 + 3 * 2);
        }
    }

    #[test]
    fn an_index_that_is_not_a_dumps_is_neither_cut_nor_added_to() {
        let ours = r#"{"version":1,"id":"00000000000000ab","entry_points":[],"passes":[]}"#;
        let theirs = ["{\"id\":\"12\"}", "{\"version\":1,\"id\":\"a\"}", "{\n\"a\":1\n}", "notes"];
        for text in theirs.into_iter().flat_map(|it| [it.into(), format!("{ours}\n{it}\n")]) {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join(INDEX), &text).unwrap();
            // The second is not alone.
            let dumps = [(); 2].map(|()| Dump::open(folder.path()).unwrap());
            for (dump, shader) in dumps.iter().zip([&[1], &[2]].map(|code| Shader::new(code))) {
                dump.add(&shader, None, Changes::default()).unwrap();
                assert!(original(folder.path(), shader.id()).exists());
            }
            assert_eq!(fs::read_to_string(folder.path().join(INDEX)).unwrap(), text);
        }
    }

    #[test]
    fn the_files_of_a_dump_that_is_at_work_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let dumps = [(); 2].map(|()| Dump::open(folder.path()).unwrap());
        dumps[0].add(&Shader::new(&[1]), None, Changes::default()).unwrap();
        let unfinished = dumps[0].temporary(&[2]).unwrap();
        dumps[1].add(&Shader::new(&[3]), None, Changes::default()).unwrap();
        assert!(unfinished.path().exists());
    }
}
