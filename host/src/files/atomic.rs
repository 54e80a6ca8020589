//! Files that appear whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Writes `bytes` to `path`, so that no reader ever sees a part of them. The folder must exist.
///
/// A process that has the old file open or mapped keeps the old contents. A symbolic link is
/// followed and the file's permissions are kept, as [`fs::write`] would do.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    let path = match &old {
        // Renaming over /dev/null or a pipe would replace the device itself.
        Some(old) if !old.is_file() => return fs::write(path, bytes),
        Some(_) => &fs::canonicalize(path)?,
        None => path,
    };
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut file = tempfile::Builder::new()
        .prefix(".vkmend-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        // The temporary name in tempfile's message would only puzzle the reader.
        .map_err(|error| error.kind())?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
