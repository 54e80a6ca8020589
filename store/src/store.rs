//! The folder of entries.
//!
//! ```text
//! <driver>/<key>.entry          pipeline binaries
//! <driver>/<key>/<name>.entry   pipeline-cache data
//! ....edit                      the user's version of the entry beside it
//! ```
//!
//! There is no index and no lock. A path follows from the content and a file appears by rename, so opening costs
//! nothing, processes can share a store, and two stores merge by copying. Recording never touches an `.edit`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use vkmend_formats::Digest;
use vkmend_host::files::write_atomically;

use crate::{Driver, Entry, Route, Unusable};

const ENTRY: &str = "entry";
const EDIT: &str = "edit";
/// How [`write_atomically`] names a file until it is whole.
const UNFINISHED: &str = ".vkmend-";

pub struct Store {
    root: PathBuf,
}

/// A file that is named like an entry. Only [`Store::read`] tells whether it is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreFile {
    pub path: PathBuf,
    pub name: Digest,
    pub is_edit: bool,
}

impl StoreFile {
    fn at(path: PathBuf) -> Option<Self> {
        let (name, extension) = path.file_name()?.to_str()?.split_once('.')?;
        let name = name.parse().ok().filter(|_| name.len() == 32)?;
        let is_edit = extension == EDIT;
        (is_edit || extension == ENTRY).then_some(Self { path, name, is_edit })
    }
}

impl Store {
    /// Touches nothing: the folder is made by the first write.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The files that may hold a pipeline, edits first.
    pub fn candidates(&self, driver: &Driver, key: Digest) -> Vec<StoreFile> {
        let base = self.root.join(driver.folder()).join(key.to_string());
        let paths: Vec<_> = match driver.route {
            Route::Binaries => {
                let both = [EDIT, ENTRY].map(|extension| base.with_extension(extension));
                both.into_iter().filter(|path| path.exists()).collect()
            }
            Route::Cache => {
                fs::read_dir(base).into_iter().flatten().flatten().map(|file| file.path()).collect()
            }
        };
        let mut files: Vec<_> = paths.into_iter().filter_map(StoreFile::at).collect();
        files.sort_by_key(|file| (!file.is_edit, file.name));
        files
    }

    /// The entry in a file, if it is whole and belongs at that path.
    pub fn read(&self, file: &StoreFile) -> Result<Entry, Unusable> {
        let metadata = fs::metadata(&file.path)?;
        if !metadata.is_file() {
            return Err(Unusable::Damaged("not a plain file"));
        }
        if metadata.len() > Entry::MAX_SIZE as u64 {
            return Err(Unusable::Damaged("larger than any entry"));
        }
        let entry = Entry::decode(&fs::read(&file.path)?)?;
        if self.path_of(&entry) != file.path {
            return Err(Unusable::Damaged("it holds the code of another pipeline or driver"));
        }
        Ok(entry)
    }

    /// Writes atomically. It does not wait for the disk: what a power cut tears, the checksum catches.
    pub fn write(&self, entry: &Entry) -> io::Result<()> {
        let bytes = entry.encode();
        if bytes.len() > Entry::MAX_SIZE {
            let why = format!("an entry may take {} MiB at most", Entry::MAX_SIZE >> 20);
            return Err(io::Error::new(ErrorKind::InvalidData, why));
        }
        let path = self.path_of(entry);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        write_atomically(&path, &bytes)
    }

    /// Every entry and edit, by name, an edit ahead of its original.
    pub fn files(&self) -> io::Result<Vec<StoreFile>> {
        let mut files: Vec<_> = self.walk()?.into_iter().filter_map(StoreFile::at).collect();
        files.sort_by_key(|file| (file.name, !file.is_edit));
        Ok(files)
    }

    /// The files of writers that are still at work, or were killed.
    pub fn unfinished(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = self.walk()?;
        paths.retain(|path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED))
        });
        Ok(paths)
    }

    /// What is in the drivers' folders. Other folders, such as a store within the store, are not ours to judge.
    fn walk(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for driver in fs::read_dir(&self.root)? {
            let driver = driver?.path();
            if !is_named_by_digest(&driver, 12) || !driver.is_dir() {
                continue;
            }
            for item in fs::read_dir(driver)? {
                let item = item?.path();
                if is_named_by_digest(&item, 32) && item.is_dir() {
                    for file in fs::read_dir(item)? {
                        paths.push(file?.path());
                    }
                } else {
                    paths.push(item);
                }
            }
        }
        Ok(paths)
    }

    fn path_of(&self, entry: &Entry) -> PathBuf {
        let mut path = self.root.join(entry.driver.folder()).join(entry.key.to_string());
        if entry.driver.route == Route::Cache {
            path.push(entry.name.to_string());
        }
        path.with_extension(if entry.is_edited() { EDIT } else { ENTRY })
    }
}

fn is_named_by_digest(path: &Path, digits: usize) -> bool {
    let last_part = path.file_name().and_then(|name| name.to_str()?.rsplit('-').next());
    last_part.is_some_and(|part| part.len() == digits && part.parse::<Digest>().is_ok())
}
