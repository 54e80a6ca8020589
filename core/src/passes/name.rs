//! Finding a pass by its name.

use super::{Pass, REGISTRY};

#[derive(Clone, Debug, thiserror::Error)]
#[error("there is no pass {name:?}; the nearest is {nearest:?}")]
pub struct UnknownPass {
    name: String,
    nearest: &'static str,
}

impl Pass {
    pub fn named(name: &str) -> Result<&'static Self, UnknownPass> {
        REGISTRY.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let typed: String = name.chars().take(64).flat_map(char::to_lowercase).collect();
            let likeness = |name: &&str| (strsim::jaro_winkler(&typed, name) * 1e6) as u32;
            let nearest = REGISTRY.iter().map(|pass| pass.name).max_by_key(likeness);
            UnknownPass { name: name.to_owned(), nearest: nearest.unwrap_or_default() }
        })
    }
}
