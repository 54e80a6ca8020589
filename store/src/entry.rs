//! The code of one pipeline, library or shader object, and its file. Numbers are little-endian.
//!
//! | bytes | |
//! | --- | --- |
//! | 8 | `vkmendAC` |
//! | 16 | XXH3-128 of all that follows |
//! | 4 | the version. Every version starts like this, so a newer file is never taken for a damaged one |
//! | 4 + n | the description, as JSON |
//! | 4 + n, 4 + n | a blob's key and data, repeated to the end |

use std::{fmt, io};

use serde::{Deserialize, Serialize};
use vkmend_formats::{Digest, Digester, ShaderId};
use vkmend_spirv::Stage;

use crate::{Driver, Route};

const MAGIC: &[u8; 8] = b"vkmendAC";
const VERSION: u32 = 1;
/// `VK_MAX_PIPELINE_BINARY_KEY_SIZE_KHR`.
const MAX_BLOB_KEY: usize = 32;

/// The finished code of one call to the compiler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub driver: Driver,
    pub(crate) key: Digest,
    /// The key, unless several entries share that. An edit keeps the name of its original.
    pub(crate) name: Digest,
    pub sources: Vec<Source>,
    /// The indices of the programs that a user replaced.
    pub(crate) edited: Vec<usize>,
    #[serde(default)]
    pub kind: Kind,
    /// The GNU build id of the driver's library, in hex, where that is known. It only serves `prune`:
    /// the fingerprint binds an entry to its build, but cannot be compared without the application's options.
    #[serde(default)]
    pub build: Option<String>,
    #[serde(skip)]
    pub blobs: Vec<Blob>,
}

/// What the application created.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A whole compute or graphics pipeline.
    #[default]
    Pipeline,
    Library,
    /// A library that keeps what an optimised link needs. Its last blob is the data of a pipeline cache.
    RetainingLibrary,
    /// A pipeline that was compiled while libraries were linked into it.
    Link,
    /// One shader object, or several that are linked. Each source has its blob.
    ShaderObject,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A stage as the application gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub stage: Stage,
    /// `None` where the application named its module only by identifier.
    pub id: Option<ShaderId>,
}

/// What RADV gave out: a pipeline binary, which alone has a key, the data of a pipeline cache, or a shader object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub key: Vec<u8>,
    pub data: Vec<u8>,
}

/// Why a file of the store must not reach the driver.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("damaged: {0}")]
    Damaged(&'static str),
    #[error("written by a newer vkmend (format {0}; this one reads {VERSION})")]
    Newer(u32),
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

impl Entry {
    /// The largest file that is written or read.
    pub const MAX_SIZE: usize = 64 << 20;

    /// `key` comes from [`Driver::key`].
    pub fn new(driver: Driver, key: Digest, sources: Vec<Source>, blobs: Vec<Blob>) -> Self {
        let name = match driver.route {
            Route::Binaries => key,
            Route::Cache => {
                let mut name = Digester::default();
                for blob in &blobs {
                    name.digest(Digest::of(&blob.data));
                }
                name.digest(key).finish()
            }
        };
        let (edited, kind, build) = Default::default();
        Self { driver, key, name, sources, edited, kind, build, blobs }
    }

    pub fn name(&self) -> Digest {
        self.name
    }

    pub fn is_edited(&self) -> bool {
        !self.edited.is_empty()
    }

    pub fn encode(&self) -> Vec<u8> {
        let description = serde_json::to_vec(self).expect("strings and numbers always make JSON");
        let blobs = self.blobs.iter().flat_map(|blob| [&blob.key, &blob.data]);
        let mut body = VERSION.to_le_bytes().to_vec();
        for field in [&description].into_iter().chain(blobs) {
            body.extend((field.len() as u32).to_le_bytes());
            body.extend(field);
        }
        seal(&body)
    }

    pub fn decode(file: &[u8]) -> Result<Self, Unusable> {
        const CUT: Unusable = Unusable::Damaged("cut short");
        let sealed = file.strip_prefix(MAGIC).ok_or(Unusable::Damaged("not an entry"))?;
        let (checksum, body) = sealed.split_first_chunk().ok_or(CUT)?;
        if u128::from_le_bytes(*checksum) != Digest::of(body).0 {
            return Err(Unusable::Damaged("the checksum does not match"));
        }
        let (version, mut fields) = body.split_first_chunk().ok_or(CUT)?;
        match u32::from_le_bytes(*version) {
            VERSION => {}
            other => return Err(Unusable::Newer(other)),
        }

        let mut entry: Self = serde_json::from_slice(take_field(&mut fields).ok_or(CUT)?)
            .map_err(|_| Unusable::Damaged("the description cannot be read"))?;
        while !fields.is_empty() {
            let key = take_field(&mut fields).ok_or(CUT)?.to_vec();
            let data = take_field(&mut fields).ok_or(CUT)?.to_vec();
            if key.len() > MAX_BLOB_KEY || data.is_empty() {
                return Err(Unusable::Damaged("a blob has an impossible size"));
            }
            entry.blobs.push(Blob { key, data });
        }
        if entry.blobs.is_empty() { Err(CUT) } else { Ok(entry) }
    }
}

/// Puts the magic number and the checksum in front.
pub(crate) fn seal(body: &[u8]) -> Vec<u8> {
    [MAGIC.as_slice(), &Digest::of(body).0.to_le_bytes(), body].concat()
}

fn take_field<'a>(fields: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (size, rest) = fields.split_first_chunk()?;
    *fields = rest;
    fields.split_off(..u32::from_le_bytes(*size) as usize)
}
