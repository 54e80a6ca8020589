//! Asking the command to run a tool, since a game in a container cannot see the host's programs.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::program::time_limit;
use super::text::{Language, Source};
use crate::env;
use crate::socket::{self, Channel};

/// One for a pass that the command does not know gets no reply.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Version(String),
    Rewrite(String, Vec<u32>),
    /// A live program follows the source of its polyfill,
    Polyfill(#[serde(with = "vkmend_formats::stored_path::required")] PathBuf),
    /// and those of its replacements, each for a version of SPIR-V if that is known.
    Translate(Source, Language, Option<u8>),
    /// A replacement, and its original.
    Validate(Vec<u32>, Vec<u32>),
}

/// `None` if no command answers, as when a launcher has ended and the game goes on.
pub(super) fn ask<T: DeserializeOwned>(request: impl FnOnce() -> Request) -> Option<T> {
    let mut channel = Channel::new(socket::connect(&env::path(env::TOOLS)?).ok()?);
    // A pass runs two programs at most.
    let (stream, limit) = (channel.stream(), time_limit().checked_mul(3));
    stream.set_read_timeout(limit).and(stream.set_write_timeout(limit)).ok()?;
    channel.send(&request()).and_then(|()| channel.receive()).ok()
}
