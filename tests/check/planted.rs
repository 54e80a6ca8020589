//! Small shaders with planted faults, and their innocent twins.
//!
//! In each file here, a case starts at `//== NAME`, and what stands before the first belongs to all.
//! A line that is to be blamed ends in `// KIND INSTRUCTION`, then perhaps `at X,Y`, `of OPERANDS`
//! and `times COUNT`, and last `cure PASS` if a pass cures it. A case with no such line must give no finding.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use vkmend_testbed::Tools;

pub(crate) struct Case {
    pub name: String,
    /// Compiled with debug lines.
    pub code: Vec<u32>,
    pub expected: Vec<Expected>,
}

#[derive(Debug)]
pub(crate) struct Expected {
    pub source: String,
    pub kind: String,
    pub instruction: String,
    /// By `at`, `of`, `times` and `cure`.
    pub details: BTreeMap<String, String>,
}

/// How the storage buffer starts: `uint u[16]`, `float f[16]`, and 64 words for results.
pub(crate) fn words() -> Vec<u32> {
    let mut floats = [0.0; 16];
    let given = [0.0, 1.0, -1.0, -0.25, 2.0, f32::INFINITY, f32::NAN, 1e30, f32::NEG_INFINITY];
    floats[..given.len()].copy_from_slice(&given);
    (0..16).chain(floats.map(f32::to_bits)).chain([0; 64]).collect()
}

/// Those whose names have one of the parts in `TEXT`.
pub(crate) fn cases(tools: &Tools) -> Vec<Case> {
    let parts = env::var("TEXT").unwrap_or_default();
    let mut cases = Vec::new();
    for file in
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check/planted").read_dir().unwrap()
    {
        let (name, text) = file.map(|it| (it.file_name(), fs::read_to_string(it.path()))).unwrap();
        let (name, text) = (name.into_string().unwrap(), text.unwrap());
        let mut sections = text.split("//== ");
        let (prelude, stage) = (sections.next().unwrap(), name.rsplit('.').next().unwrap());
        for (title, body) in sections.map(|it| it.split_once('\n').unwrap()) {
            let (name, source) = (format!("{name}: {title}"), [prelude, body].concat());
            if parts.split(',').any(|part| name.contains(part)) {
                let code =
                    tools.glslang(&["-S", stage, "-g", "--target-env", "vulkan1.1"], &source);
                cases.push(Case {
                    name,
                    code,
                    expected: source.lines().filter_map(expected).collect(),
                });
            }
        }
    }
    cases
}

fn expected(text: &str) -> Option<Expected> {
    let mut words = text
        .split_once("  // ")
        .filter(|it| !it.0.trim().is_empty())?
        .1
        .split(' ')
        .map(String::from);
    let (kind, instruction) = (words.next()?, words.next()?);
    let details = std::iter::from_fn(|| words.next().zip(words.next())).collect();
    Some(Expected { source: text.trim().into(), kind, instruction, details })
}
