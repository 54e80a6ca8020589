//! The folder that `VKMEND_DUMP` fills, which any number of processes may share.
//!
//! It holds `<id>.spv`, `<id>.mended.spv` where a pass changed the shader, and `index.jsonl`. The
//! index gains a line when a shader is first dumped, and again when its mended file changes.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::rules::Shader;
use crate::{EntryPoint, Mended, ShaderId, write_atomically};

const INDEX: &str = "index.jsonl";
const VERSION: u32 = 1;

/// A line of the index.
#[derive(Serialize)]
struct Entry {
    /// On every line, since several versions of the layer may append to one index.
    version: u32,
    id: ShaderId,
    /// Empty for a damaged module.
    entry_points: Vec<EntryPoint>,
    /// The debug name.
    name: Option<String>,
    /// The passes that made the mended file.
    passes: Vec<String>,
}

/// Where the application's own code is dumped, and where a replacement is looked for.
pub fn original(folder: &Path, id: ShaderId) -> PathBuf {
    folder.join(format!("{id}.spv"))
}

/// An open dump folder.
pub struct Dump {
    folder: PathBuf,
    index: File,
}

impl Dump {
    /// Opens `folder`, which is made if need be.
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let index = File::options().create(true).append(true).open(folder.join(INDEX))?;
        Ok(Self { folder: folder.into(), index })
    }

    /// Writes what the folder lacks. An existing original is never touched: it may have been edited
    /// to serve as a replacement.
    pub fn add(&self, shader: &Shader, mended: &Mended) -> io::Result<()> {
        let path = original(&self.folder, shader.id());
        // Whoever writes a shader's last file writes its line, so racing writers agree without a lock.
        let mut is_news = self.create(&path, shader.code())?;
        if let Some(code) = &mended.code {
            let path = path.with_extension("mended.spv");
            is_news = self.create(&path, code)? || update(&path, code)?;
        }
        if !is_news {
            return Ok(());
        }
        let summary = shader.summary().cloned().unwrap_or_default();
        let mut line = serde_json::to_vec(&Entry {
            version: VERSION,
            id: shader.id(),
            entry_points: summary.entry_points,
            name: summary.name,
            passes: mended.applied.iter().map(|(pass, _)| mended.chosen.spell(pass)).collect(),
        })?;
        line.push(b'\n');
        // One appending write, so that lines do not interleave.
        (&self.index).write_all(&line)
    }

    /// Makes `path` appear whole, unless it exists. Returns whether it did.
    fn create(&self, path: &Path, code: &[u32]) -> io::Result<bool> {
        if path.exists() {
            return Ok(false);
        }
        let mut file = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(&self.folder)?;
        file.write_all(bytemuck::cast_slice(code))?;
        match file.persist_noclobber(path) {
            Ok(_) => Ok(true),
            Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failed) => Err(failed.error),
        }
    }
}

/// Rewrites `path` if it holds other code. Returns whether it did.
fn update(path: &Path, code: &[u32]) -> io::Result<bool> {
    let bytes = bytemuck::cast_slice(code);
    let differs = fs::read(path)? != bytes;
    if differs {
        write_atomically(path, bytes)?;
    }
    Ok(differs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Pass, Stage};

    fn mended_by(pass: &str, code: &[u32]) -> Mended {
        let applied = vec![(Pass::named(pass).unwrap(), 1)];
        Mended { code: Some(code.into()), applied, ..Mended::default() }
    }

    #[test]
    fn an_edited_original_stays_and_the_mended_file_follows_the_passes() {
        let folder = tempfile::tempdir().unwrap();
        let dump = Dump::open(folder.path()).unwrap();
        let shader = Shader::new(&[1, 2, 3]);
        let path = original(folder.path(), shader.id());
        dump.add(&shader, &Mended::default()).unwrap();
        assert_eq!(fs::read(&path).unwrap().len(), 12);
        fs::write(&path, "edited").unwrap();

        for mended in [mended_by("carry", &[4]), mended_by("frexp", &[5]), Mended::default()] {
            dump.add(&shader, &mended).unwrap();
            dump.add(&shader, &mended).unwrap();
        }
        assert_eq!(fs::read(&path).unwrap(), b"edited");
        assert_eq!(fs::read(path.with_extension("mended.spv")).unwrap(), 5_u32.to_ne_bytes());
        let index = fs::read_to_string(folder.path().join(INDEX)).unwrap();
        let passes: Vec<_> = index.lines().flat_map(|line| line.rsplit(':').next()).collect();
        assert_eq!(passes, ["[]}", r#"["carry"]}"#, r#"["frexp"]}"#]);
    }

    #[test]
    fn a_line_of_the_index_is_as_in_version_1() {
        let line = r#"{"version":1,"id":"00000000000000ab","entry_points":[{"stage":"fragment","name":"main"}],"name":"a.frag","passes":["carry"]}"#;
        let entry = Entry {
            version: VERSION,
            id: 0xab.into(),
            entry_points: vec![EntryPoint { stage: Stage::Fragment, name: "main".into() }],
            name: Some("a.frag".into()),
            passes: vec!["carry".into()],
        };
        assert_eq!(serde_json::to_string(&entry).unwrap(), line);
    }
}
