//! Where a program's kept edits are, and what is remembered of each fix.
//!
//! | file | holds |
//! | --- | --- |
//! | `kept/PROGRAM/` in the user's own folder | a replace folder that needs no flag |
//! | `fixes-1/ID` in the state folder | nothing. Its time is when that fix last took effect |
//! | `fixes-1/SHADER.json` | the sketch of a shader that a fix is for |

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use vkmend_formats::fixes::Sketch;
use vkmend_formats::rules::program_key;
use vkmend_formats::{Digest, Subject};

use crate::env;
use crate::files::write_atomically;
use crate::replacement::filed_under;

/// It has a folder for each program.
pub fn all_edits(config_dir: &Path) -> PathBuf {
    config_dir.join("kept")
}

/// `None` if the program's name cannot be a folder's.
pub fn edits_in(config_dir: &Path, executable: &str) -> Option<PathBuf> {
    let name = program_key(executable);
    (!matches!(&*name, "" | "." | "..")).then(|| all_edits(config_dir).join(name))
}

/// The folder need not exist.
pub fn edits_of(executable: &str) -> Option<PathBuf> {
    edits_in(&env::config_dir()?, executable)
}

fn state_file(name: String) -> io::Result<PathBuf> {
    Ok(env::state_dir().ok_or(io::ErrorKind::NotFound)?.join("fixes-1").join(name))
}

fn in_new_folder(path: PathBuf) -> io::Result<PathBuf> {
    fs::create_dir_all(path.with_file_name("")).map(|()| path)
}

pub fn note_effect(fix: Digest) -> io::Result<()> {
    File::create(in_new_folder(state_file(fix.to_string())?)?)?.set_modified(SystemTime::now())
}

pub fn last_effect(fix: Digest) -> Option<SystemTime> {
    state_file(fix.to_string()).and_then(fs::metadata).and_then(|it| it.modified()).ok()
}

pub fn forget_effect(fix: Digest) {
    _ = state_file(fix.to_string()).and_then(fs::remove_file);
}

fn sketch_file(shader: Subject) -> io::Result<PathBuf> {
    state_file(format!("{}.json", filed_under(shader)))
}

/// Under its id and any Direct3D name. A sketch that is lost costs only a hint.
pub fn remember(sketch: &Sketch) {
    let write = |subject| {
        write_atomically(&in_new_folder(sketch_file(subject)?)?, &serde_json::to_vec(sketch)?)
    };
    let (own, widest) = (sketch.id.into(), Subject::widest(sketch.id, sketch.name.as_deref()));
    if widest != own {
        _ = write(widest);
    }
    _ = write(own);
}

pub fn recall(shader: Subject) -> Option<Sketch> {
    serde_json::from_slice(&sketch_file(shader).and_then(fs::read).ok()?).ok()
}
