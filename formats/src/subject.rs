//! How a user names what is to be replaced: by one module, or by all variants of a shader.

use std::fmt;

use serde::{Deserialize, Serialize};
use vkmend_spirv::reflect::is_source_name;

use crate::ShaderId;
use crate::rules::Shader;

/// What a file stands in for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subject {
    Module(ShaderId),
    /// In lower case.
    Name(String),
}

impl Subject {
    pub fn parse(stem: &str) -> Option<Self> {
        let name = || is_source_name(stem).then(|| Self::Name(stem.into()));
        stem.parse().ok().map(Self::Module).or_else(name)
    }

    /// The one that a module shares with its variants, given its debug name.
    pub fn widest(id: ShaderId, name: Option<&str>) -> Self {
        let name = name.filter(|name| is_source_name(name));
        name.map_or(Self::Module(id), |name| Self::Name(name.to_ascii_lowercase()))
    }

    /// Those that `shader` answers to, the narrower first.
    pub fn of(shader: &Shader) -> impl Iterator<Item = Self> + use<> {
        let name = shader.source_name().map(|name| Self::Name(name.to_ascii_lowercase()));
        [Self::Module(shader.id())].into_iter().chain(name)
    }
}

impl From<ShaderId> for Subject {
    fn from(id: ShaderId) -> Self {
        Self::Module(id)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Module(id) => id.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
