//! The index of a dump: a line of JSON for each shader.

use serde::{Deserialize, Serialize};
use vkmend_spirv::reflect::EntryPoint;

use crate::{Changes, ShaderId};

pub const VERSION: u32 = 1;

/// A line of the index.
#[derive(Serialize)]
pub struct Entry {
    /// On every line, since several versions of the layer may append to one index.
    pub version: u32,
    pub id: ShaderId,
    /// Empty for a damaged module.
    pub entry_points: Vec<EntryPoint>,
    /// The debug name.
    pub name: Option<String>,
    /// What made the mended file.
    #[serde(flatten)]
    pub changes: Changes,
}

/// What tidying needs of a line, of whichever version.
#[derive(Deserialize)]
pub struct Listed {
    pub id: ShaderId,
    #[serde(flatten)]
    pub changes: Changes,
}

#[cfg(test)]
mod tests {
    use vkmend_spirv::Stage;

    use super::*;

    #[test]
    fn a_line_of_the_index_is_as_in_version_1() {
        let line = r#"{"version":1,"id":"00000000000000ab","entry_points":[{"stage":"fragment","name":"main"}],"name":"a.frag","passes":["carry"]}"#;
        let entry = Entry {
            version: VERSION,
            id: 0xab.into(),
            entry_points: vec![EntryPoint { stage: Stage::Fragment, name: "main".into() }],
            name: Some("a.frag".into()),
            changes: Changes { passes: vec!["carry".into()], ..Changes::default() },
        };
        assert_eq!(serde_json::to_string(&entry).unwrap(), line);
    }
}
