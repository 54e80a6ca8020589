//! Between SPIR-V and the text that people edit: GLSL and assembly.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;

use vkmend_spirv::reflect::Summary;
use vkmend_spirv::{Module, Stage};

use super::client::{Request, ask};
use super::program::{Failure, GLSLANG, INPUT, SPIRV_AS, SPIRV_CROSS, SPIRV_DIS};
use super::text::{Language, Source};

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

    pub fn compile(&self, source: &Source) -> Result<Vec<u32>, Failure> {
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
        let mut text = source.text.clone();
        if self.keep_uncalled {
            arguments.push("--keep-uncalled");
            // Only the compiler can tell whether the text has a `main`, so any that it has steps aside.
            arguments.push("-Dmain=vkmend_unused_main");
            text.push_str("\n#undef main\nvoid main() {}\n");
        }
        let failed = |error: io::Error| Failure::Failed(GLSLANG, error.to_string());
        let root = tempfile::tempdir().map_err(failed)?;
        let mut include = OsString::from("-I");
        include.push(source.copy_includes(root.path()).map_err(failed)?);
        let arguments = arguments.into_iter().map(OsString::from).chain([include]);
        GLSLANG.module(arguments, text.as_bytes()).map_err(|failure| {
            in_file(failure, |line| {
                let (mistake, name) = (line.strip_prefix("ERROR: ")?, &source.name);
                let is_summary = mistake.contains("compilation terminated")
                    || mistake.contains("compilation errors");
                let in_include = mistake.strip_prefix(&*root.path().to_string_lossy());
                (!is_summary).then(|| match mistake.split_once(INPUT) {
                    Some((_, rest)) => format!("{name}{rest}"),
                    None => in_include.map_or(format!("{name}: {mistake}"), String::from),
                })
            })
        })
    }
}

/// For SPIR-V 1.`minor`, or else the oldest that has all that the text asks for.
pub(crate) fn translate(
    source: &Source,
    language: Language,
    minor: Option<u8>,
) -> Result<Vec<u32>, Failure> {
    let answer: Option<Result<_, _>> = ask(|| Request::Translate(source.clone(), language, minor));
    answer.map_or_else(|| translate_here(source, language, minor), |it| it.map_err(Failure::Input))
}

pub(super) fn translate_here(
    source: &Source,
    language: Language,
    minor: Option<u8>,
) -> Result<Vec<u32>, Failure> {
    let Language::Glsl(stage) = language else { return assemble(source, minor.unwrap_or(3)) };
    let compile = |spirv_minor| Glsl { spirv_minor, ..Glsl::new(stage) }.compile(source);
    match minor {
        Some(minor) => compile(minor),
        None => {
            compile(Glsl::new(stage).spirv_minor).or_else(|_| compile(3)).or_else(|_| compile(5))
        }
    }
}

/// The version is the one in its header's comment, or else SPIR-V 1.`spirv_minor`.
pub fn assemble(Source { name, text, .. }: &Source, spirv_minor: u8) -> Result<Vec<u32>, Failure> {
    let stated = text.lines().find_map(|it| it.strip_prefix("; Version: 1.")?.trim().parse().ok());
    let version = format!("spv1.{}", stated.unwrap_or(spirv_minor));
    SPIRV_AS.module(["--target-env", &version], text.as_bytes()).map_err(|failure| {
        in_file(failure, |line| {
            let (number, rest) = line.strip_prefix("error: ")?.split_once(": ")?;
            let cause = rest.split_once(": ").filter(|it| it.0.parse::<u32>().is_ok());
            Some(format!("{name}:{number}: {}", cause?.1))
        })
    })
}

/// Where assembly uses a name that it does not define. The assembler takes that for a new id.
pub(crate) fn undefined_name(Source { name, text, .. }: &Source) -> Option<String> {
    let lines = || text.lines().filter_map(|line| line.split([';', '"']).next());
    let defined: HashSet<_> = lines().filter_map(|it| Some(it.split_once('=')?.0.trim())).collect();
    lines().zip(1..).find_map(|(line, number)| {
        let id = line.split_whitespace().find(|it| it.starts_with('%') && !defined.contains(it))?;
        Some(format!("{name}:{number}: {id} is not defined"))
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
    cross(code, &[])
}

/// With a `#line` for each of the module's debug lines.
pub fn decompile_with_lines(code: &[u32]) -> Result<String, Failure> {
    cross(code, &["--emit-line-directives"])
}

fn cross(code: &[u32], more: &[&str]) -> Result<String, Failure> {
    let arguments = ["--vulkan-semantics", "--version", "460", "--no-es"].iter().chain(more);
    Ok(String::from_utf8_lossy(&SPIRV_CROSS.run(arguments, bytemuck::cast_slice(code))?).into())
}

pub fn disassemble(code: &[u32]) -> Result<String, Failure> {
    Ok(String::from_utf8_lossy(&SPIRV_DIS.run(["--no-color"], bytemuck::cast_slice(code))?).into())
}

/// Each instruction ends in a comment with its place, in bytes.
pub fn disassemble_with_offsets(code: &[u32]) -> Result<String, Failure> {
    let text = SPIRV_DIS.run(["--no-color", "--offsets"], bytemuck::cast_slice(code))?;
    Ok(String::from_utf8_lossy(&text).into())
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
