//! The index of a dump, with a line of JSON for each shader, and its list of compiles.

use serde::de::IgnoredAny;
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

/// A line of the list of compiles.
#[derive(Serialize, Deserialize)]
pub struct Compile {
    pub version: u32,
    /// When its process opened the dump, in microseconds of Unix time.
    pub run: u64,
    pub shaders: Vec<ShaderId>,
    #[serde(flatten)]
    pub fact: Fact,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fact {
    /// The shaders are those of a pipeline, which took so long.
    Ms(f64),
    /// The program has called them so.
    Name(String),
}

/// What tidying needs of a line, of whichever version.
#[derive(Deserialize)]
pub struct Listed {
    #[serde(rename = "entry_points")]
    _entry_points: IgnoredAny,
    pub id: ShaderId,
    #[serde(flatten)]
    pub changes: Changes,
}

/// What a line of a file with the index's name turns out to be.
pub enum Line {
    Whole(Listed),
    /// The start of a dump's line, perhaps with another behind it, or the zeros of a power cut.
    Torn,
    Foreign,
}

impl Line {
    pub fn of(line: &[u8]) -> Self {
        const START: &[u8] = br#"{"version":1,"id":""#;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if let Ok(listed) = serde_json::from_slice(line) {
            return Self::Whole(listed);
        }
        let agreed = line.iter().zip(START).take_while(|(found, ours)| found == ours).count();
        let rest = &line[agreed..];
        let is_cut = agreed == START.len()
            || rest.starts_with(START)
            || rest.first().is_none_or(|&it| it == 0);
        let is_json = serde_json::from_slice::<IgnoredAny>(line).is_ok();
        if is_cut && !is_json { Self::Torn } else { Self::Foreign }
    }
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
