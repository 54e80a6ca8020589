//! What vkmend did to a shader, as dumps and crash records keep it.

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
