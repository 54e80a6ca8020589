//! One program's fixes, in a file for another user.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vkmend_spirv::reflect::Summary;

use crate::rules::{Rule, RulesFile, program_key};
use crate::{Subject, is_control};

const FORMAT: &str = "vkmend fixes";
const VERSION: u32 = 1;

#[derive(Debug, PartialEq)]
pub struct Pack {
    /// A file's name.
    pub program: String,
    /// Each names that program and no other.
    pub rules: Vec<Rule>,
    pub edits: BTreeMap<Subject, Vec<u32>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: String,
    version: u32,
    program: String,
    /// The lines of a rules file.
    rules: Vec<String>,
    /// Each word is eight hex digits.
    edits: BTreeMap<String, String>,
}

impl Pack {
    pub fn encode(&self) -> serde_json::Result<String> {
        let rules = RulesFile::from_iter(self.rules.clone()).to_string();
        let digits = |code: &[u32]| code.iter().map(|word| format!("{word:08x}")).collect();
        serde_json::to_string_pretty(&Stored {
            format: FORMAT.into(),
            version: VERSION,
            program: self.program.clone(),
            rules: rules.lines().map(String::from).collect(),
            edits: self.edits.iter().map(|(it, code)| (it.to_string(), digits(code))).collect(),
        })
    }

    /// Refuses one that reaches beyond its program.
    pub fn decode(text: &str) -> Result<Self, String> {
        // First, since another format's keys would be the wrong thing to complain of.
        let json: Value =
            serde_json::from_str(text).map_err(|why| format!("it is not JSON: {why}"))?;
        if json["format"] != FORMAT {
            return Err("it is not from `vkmend fixes pack`".into());
        }
        if json["version"] != VERSION {
            return Err(format!(
                "this vkmend reads version {VERSION}, and it is {}",
                json["version"]
            ));
        }
        let Stored { program, rules, edits, .. } =
            serde_json::from_str(text).map_err(|why| why.to_string())?;
        if matches!(program.trim(), "" | "." | "..")
            || program.contains(|it| is_control(it) || matches!(it, '/' | '\\'))
        {
            return Err(format!("{program:?} is not a program's name"));
        }

        let rules = RulesFile::parse("its rules".as_ref(), &rules.join("\n"));
        let rules = Vec::from_iter(rules.map_err(|why| why.to_string())?.rules().cloned());
        let is_own = |rule: &Rule| matches!(&rule.executables[..], [only] if only.to_lowercase() == program_key(&program));
        if let Some(index) = rules.iter().position(|rule| !is_own(rule)) {
            return Err(format!("its rule {} is not for {program:?} alone", index + 1));
        }
        let edits = edits.iter().map(|(shader, digits)| decode_edit(shader, digits));
        Ok(Self { rules, edits: edits.collect::<Result<_, _>>()?, program })
    }
}

fn decode_edit(shader: &str, digits: &str) -> Result<(Subject, Vec<u32>), String> {
    let subject =
        Subject::parse(&shader.to_ascii_lowercase()).filter(|_| !shader.contains(is_control));
    let subject =
        subject.ok_or_else(|| format!("{shader:?} is no shader's id or Direct3D name"))?;
    let word = |digits: &[u8; 8]| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let (words, rest) = digits.as_bytes().as_chunks();
    let code: Option<Vec<u32>> = words.iter().map(word).collect();
    let is_module = |code: &Vec<u32>| Summary::of(code).is_ok_and(|it| !it.entry_points.is_empty());
    let code = code.filter(|code| rest.is_empty() && is_module(code));
    Ok((subject, code.ok_or_else(|| format!("its edit of {shader} is not SPIR-V"))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("version-1.json");

    #[test]
    fn version_1_opens_and_is_written_as_it_was() {
        let pack = Pack::decode(VERSION_1).unwrap();
        assert_eq!((pack.rules.len(), pack.edits[&Subject::Module(0xab.into())].len()), (1, 35));
        assert_eq!(pack.encode().unwrap(), VERSION_1.trim_end());
    }

    #[test]
    fn one_that_reaches_beyond_its_program_is_refused() {
        let executable = r#"executable = \"game.exe\""#;
        let changes = [
            (executable, "", "alone"),
            (executable, r#"executable = \"other\""#, "alone"),
            (executable, r#"executable = [\"game.exe\", \"other\"]"#, "alone"),
            (r#""program": "game.exe""#, r#""program": "../game.exe""#, "not a program"),
            ("00000000000000ab", "../other/00000000000000ab", "no shader's id"),
            ("07230203", "0723020", "not SPIR-V"),
            (r#""version": 1"#, r#""version": 2"#, "version 1"),
        ];
        for (old, new, cause) in changes {
            let refusal = Pack::decode(&VERSION_1.replace(old, new)).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
