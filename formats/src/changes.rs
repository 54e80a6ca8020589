//! What vkmend did to a shader, as dumps and crash records keep it.

use std::fmt;
use std::ops::Not;

use serde::{Deserialize, Serialize};

/// What stands between the application's shader and the driver's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// As `VKMEND_PASSES` spells them.
    pub passes: Vec<String>,
    /// The passes worked on a file of the user's.
    #[serde(skip_serializing_if = "Not::not")]
    pub replaced: bool,
    /// What a verb then made of it, such as `painted`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instrumented: Option<String>,
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let replaced = self.replaced.then_some("replaced");
        let later = self.passes.iter().chain(&self.instrumented).map(String::as_str);
        f.write_str(&Vec::from_iter(replaced.into_iter().chain(later)).join(", "))
    }
}
