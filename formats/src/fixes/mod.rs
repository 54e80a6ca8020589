//! The fixes that a user keeps for a program: standing rules that name it, and edits.

mod pack;

use serde::{Deserialize, Serialize};
use vkmend_spirv::Stage;
use vkmend_spirv::reflect::Profile;

pub use self::pack::Pack;
use crate::rules::{Shader, fix_id};
use crate::{Digest, ShaderId, Subject};

/// `filed` is what the edit's file is named after.
pub fn edit_id(executable: &str, filed: &Subject) -> Digest {
    fix_id(executable, &filed.to_string())
}

/// Enough of a shader to tell which one has taken its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch {
    pub id: ShaderId,
    pub name: Option<String>,
    pub stages: Vec<Stage>,
    pub profile: Profile,
}

impl Sketch {
    pub fn of(shader: &Shader) -> Self {
        let entries = shader.summary().into_iter().flat_map(|it| &it.entry_points);
        let stages = entries.map(|entry| entry.stage).collect();
        Self { id: shader.id(), name: shader.title(), stages, profile: Profile::of(shader.code()) }
    }

    /// The one of `others` that is most like it, and how much, if that makes it likely to be a later version.
    pub fn successor<'a>(&self, others: &[&'a Self]) -> Option<(&'a Self, f64)> {
        let likely = |&other: &&'a Self| {
            let likeness = self.profile.likeness(&other.profile);
            let least = if other.name == self.name { 0.7 } else { 0.9 };
            let is_other = other.id != self.id && other.stages == self.stages;
            (is_other && likeness >= least).then_some((other, likeness))
        };
        others.iter().filter_map(likely).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
