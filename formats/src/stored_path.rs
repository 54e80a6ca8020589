//! Paths in our JSON files, for `#[serde(with)]`: text where they are UTF-8, and else their bytes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Bytes(Vec<u8>),
}

pub fn serialize<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
    let store = |path: PathBuf| match path.into_os_string().into_string() {
        Ok(text) => Stored::Text(text),
        Err(other) => Stored::Bytes(other.into_vec()),
    };
    path.clone().map(store).serialize(to)
}

pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Option<PathBuf>, D::Error> {
    Ok(Option::deserialize(from)?.map(|stored| match stored {
        Stored::Text(text) => text.into(),
        Stored::Bytes(bytes) => OsString::from_vec(bytes).into(),
    }))
}
