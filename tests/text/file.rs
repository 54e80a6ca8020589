//! Finding the files, and compiling each once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, fs};

use vkmend_spirv::Stage;
use vkmend_spirv::reflect::Summary;
use vkmend_testbed::{Assembly, Tools, write_spirv};

use crate::attempt;
use crate::directives::Directives;

pub(crate) struct File {
    /// Such as `inline/early-return.comp`.
    pub name: String,
    pub directives: Directives,
    pub code: Vec<u32>,
    pub stage: Stage,
    /// What assembly calls each id.
    pub names: BTreeMap<u32, String>,
}

pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/text").join(name)
}

/// The functions for the files in `polyfill/`, compiled.
pub(crate) fn polyfill() -> &'static Path {
    static COMPILED: LazyLock<PathBuf> = LazyLock::new(|| {
        let options = ["-S", "comp", "--target-env", "vulkan1.1", "--keep-uncalled"];
        let code = Tools::find().unwrap().glslang(&options, include_str!("polyfill.glsl"));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("text-polyfill.spv");
        write_spirv(&path, &code);
        path
    });
    &COMPILED
}

/// The name of every file.
pub(crate) fn all() -> Vec<String> {
    let entries = |folder: &str| {
        let entries = path(folder).read_dir().into_iter().flatten();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap())
    };
    let within = |folder: String| entries(&folder).map(move |file| format!("{folder}/{file}"));
    let mut names = Vec::from_iter(entries("").flat_map(within));
    names.sort();
    names
}

/// The files whose names have one of the parts in `TEXT`, or why they do not compile.
pub(crate) fn chosen(tools: &Tools) -> &'static [Result<File, String>] {
    static FILES: OnceLock<Vec<Result<File, String>>> = OnceLock::new();
    FILES.get_or_init(|| {
        let (parts, mut names) = (env::var("TEXT").unwrap_or_default(), all());
        names.retain(|name| parts.split(',').any(|part| name.contains(part)));
        assert!(!names.is_empty(), "no file's name has {parts:?}");
        names.iter().map(|name| attempt(name, || File::compile(tools, name))).collect()
    })
}

impl File {
    pub(crate) fn directives(name: &str) -> Directives {
        Directives::read(&fs::read_to_string(path(name)).unwrap(), name.split('/').next().unwrap())
    }

    fn compile(tools: &Tools, name: &str) -> Self {
        let (directives, text) = (Self::directives(name), fs::read_to_string(path(name)).unwrap());
        let minor = directives.spirv_minor;
        let (code, names) = match name.rsplit('.').collect::<Vec<_>>()[..] {
            ["spvasm", stage, ..] => {
                let model = match stage {
                    "frag" => "Fragment",
                    "vert" => "Vertex",
                    _ => "GLCompute",
                };
                let assembly = Assembly::new(&text, minor, model);
                (tools.assemble_as(minor, &assembly.text), assembly.names)
            }
            [stage, ..] => {
                let vulkan = ["1.0", "1.1", "1.1", "1.1", "1.1", "1.2", "1.3"][usize::from(minor)];
                let (vulkan, spirv) = (format!("vulkan{vulkan}"), format!("spirv1.{minor}"));
                let mut options =
                    vec!["-S", stage, "--target-env", &vulkan, "--target-env", &spirv];
                options.extend(directives.glslang.iter().map(String::as_str));
                // Debug information would quote the reviewed output, which would then never settle.
                let source = text.split(&crate::output::heading(name)).next().unwrap();
                (tools.glslang(&options, source), BTreeMap::new())
            }
            [] => unreachable!(),
        };
        let mut entries = Summary::of(&code).unwrap().entry_points.into_iter();
        let entry = entries.find(|entry| entry.name == directives.entry);
        let stage = entry.expect("no entry point has that name").stage;
        Self { name: name.into(), directives, code, stage, names }
    }
}
