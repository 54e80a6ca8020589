//! Files that appear whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{Access, access};

/// Writes `bytes` to `path`, so that no reader ever sees a part of them. The folder must exist.
///
/// A process that has the old file open or mapped keeps the old contents. As with [`fs::write`], a
/// symbolic link is followed, the file's permissions are kept, and a read-only file is refused.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    let path = match &old {
        // Renaming over /dev/null or a pipe would replace the device itself.
        Some(old) if !old.is_file() => return fs::write(path, bytes),
        Some(_) => &access(path, Access::WRITE_OK).map(|()| fs::canonicalize(path))??,
        // A link to a file that is yet to be made.
        None if path.is_symlink() => return fs::write(path, bytes),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_stays_whether_or_not_its_file_exists() {
        let folder = tempfile::tempdir().unwrap();
        let [link, file] = ["link", "file"].map(|name| folder.path().join(name));
        std::os::unix::fs::symlink("file", &link).unwrap();
        for text in ["first", "second"] {
            write_atomically(&link, text.as_bytes()).unwrap();
            assert!(link.is_symlink() && fs::read_to_string(&file).unwrap() == text);
        }
    }
}
