//! Between SPIR-V and the text that people edit: GLSL and assembly.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Path};

use vkmend_spirv::reflect::Summary;
use vkmend_spirv::{Module, Stage};

use super::program::{Failure, GLSLANG, INPUT, SPIRV_AS, SPIRV_CROSS, SPIRV_DIS};

const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// What glslang calls each stage, which is also how its files' names end.
const STAGES: [(Stage, &str); 14] = [
    (Stage::Vertex, "vert"),
    (Stage::TessellationControl, "tesc"),
    (Stage::TessellationEvaluation, "tese"),
    (Stage::Geometry, "geom"),
    (Stage::Fragment, "frag"),
    (Stage::Compute, "comp"),
    (Stage::Task, "task"),
    (Stage::Mesh, "mesh"),
    (Stage::RayGeneration, "rgen"),
    (Stage::Intersection, "rint"),
    (Stage::AnyHit, "rahit"),
    (Stage::ClosestHit, "rchit"),
    (Stage::Miss, "rmiss"),
    (Stage::Callable, "rcall"),
];

/// The stage of a GLSL file whose name ends in `.ending`.
pub fn glsl_stage(ending: &str) -> Option<Stage> {
    STAGES.iter().find(|(_, name)| name.eq_ignore_ascii_case(ending)).map(|it| it.0)
}

/// How to compile GLSL.
#[derive(Clone, Debug)]
pub struct Glsl {
    pub stage: Stage,
    /// What `main` is called in the output.
    pub entry: String,
    /// The `n` of SPIR-V 1.n.
    pub spirv_minor: u8,
    /// Keeps the functions that nothing calls, with their names. There need be no `main`.
    pub keep_uncalled: bool,
}

impl Glsl {
    /// For the oldest SPIR-V that has the stage.
    pub fn new(stage: Stage) -> Self {
        let spirv_minor = if stage <= Stage::Compute { 0 } else { 4 };
        Self { stage, entry: "main".into(), spirv_minor, keep_uncalled: false }
    }

    /// For a module that can stand in for `code`.
    pub fn like(code: &[u32]) -> Result<Self, Failure> {
        let summary = Summary::of(code).map_err(|damage| Failure::Input(damage.to_string()))?;
        let [entry] = &summary.entry_points[..] else {
            let count = summary.entry_points.len();
            return Err(Failure::Input(format!("it has {count} entry points, and GLSL has one")));
        };
        let spirv_minor = (code[1] >> 8) as u8;
        Ok(Self { entry: entry.name.clone(), spirv_minor, ..Self::new(entry.stage) })
    }

    /// Such as `frag`.
    pub fn ending(&self) -> Result<&'static str, Failure> {
        let known = STAGES.iter().find(|(stage, _)| *stage == self.stage).map(|it| it.1);
        known.ok_or_else(|| Failure::Input("GLSL does not have its stage".into()))
    }

    pub fn compile_file(&self, path: &Path) -> Result<Vec<u32>, Failure> {
        self.compile_as(path, &read_source(path)?)
    }

    /// Compiles `text` as if it were the file at `path`: errors name that, and includes are beside it.
    pub fn compile_as(&self, path: &Path, text: &str) -> Result<Vec<u32>, Failure> {
        let mut include = OsString::from("-I");
        include.push(path::absolute(path).unwrap_or_default().with_file_name(""));
        self.compile_with([include], text).map_err(|failure| {
            in_file(failure, |line| {
                let mistake = line.strip_prefix("ERROR: ")?;
                let is_summary = mistake.contains("compilation terminated")
                    || mistake.contains("compilation errors");
                let name = path.display();
                (!is_summary).then(|| match mistake.split_once(INPUT) {
                    Some((_, rest)) => format!("{name}{rest}"),
                    None => format!("{name}: {mistake}"),
                })
            })
        })
    }

    pub(crate) fn compile(&self, text: &str) -> Result<Vec<u32>, Failure> {
        self.compile_with([], text)
    }

    fn compile_with(
        &self,
        more: impl IntoIterator<Item = OsString>,
        text: &str,
    ) -> Result<Vec<u32>, Failure> {
        let vulkan = match self.spirv_minor {
            0 => "vulkan1.0",
            1..=4 => "vulkan1.1",
            5 => "vulkan1.2",
            _ => "vulkan1.3",
        };
        let spirv = format!("spirv1.{}", self.spirv_minor);
        let mut arguments = vec!["-V", "-S", self.ending()?, "--target-env", vulkan];
        arguments.extend(["--target-env", &spirv]);
        if self.entry != "main" {
            arguments.extend(["-e", &self.entry, "--source-entrypoint", "main"]);
        }
        let mut text = text.to_owned();
        if self.keep_uncalled {
            arguments.push("--keep-uncalled");
            // Only the compiler can tell whether the text has a `main`, so any that it has steps aside.
            arguments.push("-Dmain=vkmend_unused_main");
            text.push_str("\n#undef main\nvoid main() {}\n");
        }
        let arguments = arguments.into_iter().map(OsString::from).chain(more);
        GLSLANG.module(arguments, text.as_bytes())
    }
}

/// The text of a file, however an editor saved it.
pub fn read_source(path: &Path) -> Result<String, Failure> {
    let refusal =
        |why: &dyn ToString| Failure::Input(format!("{}: {}", path.display(), why.to_string()));
    let metadata = path.metadata().map_err(|error| refusal(&error))?;
    if !metadata.is_file() || metadata.len() > MAX_SOURCE_BYTES {
        return Err(refusal(&format!(
            "it must be a file of at most {} MiB",
            MAX_SOURCE_BYTES >> 20
        )));
    }
    let bytes = fs::read(path).map_err(|error| refusal(&error))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.contains('\0') {
        return Err(refusal(&"this is not text in UTF-8, or in UTF-16 with a byte-order mark"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "))
}

pub fn assemble_file(path: &Path, spirv_minor: u8) -> Result<Vec<u32>, Failure> {
    assemble(path, &read_source(path)?, spirv_minor)
}

/// Assembles `text` as if it were the file at `path`. The version is the one in its header's
/// comment, or else SPIR-V 1.`spirv_minor`.
pub fn assemble(path: &Path, text: &str, spirv_minor: u8) -> Result<Vec<u32>, Failure> {
    let stated = text.lines().find_map(|it| it.strip_prefix("; Version: 1.")?.trim().parse().ok());
    let version = format!("spv1.{}", stated.unwrap_or(spirv_minor));
    SPIRV_AS.module(["--target-env", &version], text.as_bytes()).map_err(|failure| {
        in_file(failure, |line| {
            let (number, rest) = line.strip_prefix("error: ")?.split_once(": ")?;
            let cause = rest.split_once(": ").filter(|it| it.0.parse::<u32>().is_ok());
            Some(format!("{}:{number}: {}", path.display(), cause?.1))
        })
    })
}

/// Blames the source, if `mistake` finds any in the lines that the program printed.
fn in_file(failure: Failure, mistake: impl Fn(&str) -> Option<String>) -> Failure {
    let Failure::Failed(_, printed) = &failure else { return failure };
    // After a mistake, glslang also misses the entry point.
    let source = printed.split_once("No code generated").map_or(&**printed, |parts| parts.0);
    let mistakes: Vec<_> = source.lines().map(str::trim_end).filter_map(mistake).take(10).collect();
    if mistakes.is_empty() { failure } else { Failure::Input(mistakes.join("\n")) }
}

/// The module as Vulkan GLSL.
pub fn decompile(code: &[u32]) -> Result<String, Failure> {
    let arguments = ["--vulkan-semantics", "--version", "460", "--no-es"];
    Ok(String::from_utf8_lossy(&SPIRV_CROSS.run(arguments, bytemuck::cast_slice(code))?).into())
}

pub fn disassemble(code: &[u32]) -> Result<String, Failure> {
    Ok(String::from_utf8_lossy(&SPIRV_DIS.run(["--no-color"], bytemuck::cast_slice(code))?).into())
}

impl super::program::Program {
    /// Runs a program that writes SPIR-V.
    pub(crate) fn module<S: AsRef<std::ffi::OsStr>>(
        &'static self,
        arguments: impl IntoIterator<Item = S>,
        input: &[u8],
    ) -> Result<Vec<u32>, Failure> {
        let code = bytemuck::pod_collect_to_vec(&self.run(arguments, input)?);
        let sound = Module::new(&code).and_then(|module| module.check());
        sound.map_err(|damage| Failure::Failed(self, format!("in its output, {damage}")))?;
        Ok(code)
    }
}
