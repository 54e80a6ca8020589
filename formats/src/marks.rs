//! The shaders that `vkmend hunt` has the layer mark for a whole run. It does not outlive the hunt.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Subject;

pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Marks {
    pub version: u32,
    /// In place of painting them.
    pub hide: bool,
    pub shaders: BTreeSet<Subject>,
}

impl Marks {
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let marks: Self = serde_json::from_slice(bytes).map_err(|why| why.to_string())?;
        let is_ours = marks.version == VERSION;
        is_ours.then_some(marks).ok_or_else(|| "it is another release's".into())
    }
}
