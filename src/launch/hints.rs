//! The cures that `check` last suggested for each shader, which `bisect` tries first.

use std::fs;
use std::path::PathBuf;

use vkmend_formats::Subject;
use vkmend_host::env;
use vkmend_host::files::write_atomically;
use vkmend_host::replacement::filed_under;
use vkmend_passes::{Pass, PassSet};

/// A file of names, a line each. The number is that format's version.
fn file(shader: Subject) -> Option<PathBuf> {
    Some(env::cache_dir()?.join("hints-1").join(filed_under(shader).to_string()))
}

/// A hint that is lost costs only time.
pub(crate) fn keep(shader: Subject, passes: PassSet) {
    let Some(file) = file(shader) else { return };
    let names = String::from_iter(passes.iter().map(|pass| format!("{pass}\n")));
    _ = fs::create_dir_all(file.with_file_name(""))
        .and_then(|()| write_atomically(&file, names.as_bytes()));
}

pub(crate) fn of(shader: Subject) -> PassSet {
    let names = file(shader).and_then(|it| fs::read_to_string(it).ok()).unwrap_or_default();
    names.lines().flat_map(Pass::named).collect()
}
