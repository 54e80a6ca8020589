//! Khronos's SPIR-V tools and glslang.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Assembly, Lacking};

pub fn read_spirv(path: impl AsRef<Path>) -> Vec<u32> {
    let bytes =
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()));
    bytemuck::pod_collect_to_vec(&bytes)
}

pub fn write_spirv(path: impl AsRef<Path>, code: &[u32]) {
    fs::write(&path, bytemuck::cast_slice(code))
        .unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()));
}

/// All but the validators panic, with the tool's message, when the tool refuses its input.
#[derive(Clone, Debug)]
pub struct Tools {
    folder: PathBuf,
}

impl Tools {
    /// The versions that `scripts/setup` pins: for reviewed output, and for the newest extensions.
    pub fn pinned() -> Result<Self, Lacking> {
        crate::path("packages/tools/bin")?;
        Self::find()
    }

    /// Those, or else older ones.
    pub fn find() -> Result<Self, Lacking> {
        for tool in ["spirv-as", "spirv-dis", "spirv-val", "glslang"] {
            crate::path(&format!("bin/{tool}"))?;
        }
        Ok(Self { folder: crate::root().join("bin") })
    }

    /// A compute shader of SPIR-V 1.3, from [assembly without its skeleton](Assembly).
    #[track_caller]
    pub fn compute(&self, source: &str) -> Vec<u32> {
        self.compute_as(3, source)
    }

    #[track_caller]
    pub fn compute_as(&self, minor: u8, source: &str) -> Vec<u32> {
        self.assemble_as(minor, &Assembly::new(source, minor, "GLCompute").text)
    }

    /// Assembles a whole module as SPIR-V 1.3, which every driver of the testbed takes.
    #[track_caller]
    pub fn assemble(&self, text: &str) -> Vec<u32> {
        self.assemble_as(3, text)
    }

    /// Assembles as SPIR-V 1.`minor`. Ids that are numbers keep them.
    #[track_caller]
    pub fn assemble_as(&self, minor: u8, text: &str) -> Vec<u32> {
        let arguments =
            ["--preserve-numeric-ids", "--target-env", &format!("spv1.{minor}"), "-o", "output"];
        bytemuck::pod_collect_to_vec(&accepted(self.call("spirv-as", &arguments, text.as_bytes())))
    }

    /// With friendly names such as `%uint`, and without the header or indentation.
    #[track_caller]
    pub fn disassemble(&self, code: &[u32]) -> String {
        let arguments = ["--no-header", "--no-indent", "--no-color", "-o", "output"];
        String::from_utf8_lossy(&accepted(self.call(
            "spirv-dis",
            &arguments,
            bytemuck::cast_slice(code),
        )))
        .into_owned()
    }

    /// Validates for the oldest Vulkan that takes the module's version.
    pub fn validate(&self, code: &[u32]) -> Result<(), String> {
        self.validate_with(code, &[])
    }

    /// As [`Self::validate`], with options such as `--scalar-block-layout`.
    pub fn validate_with(&self, code: &[u32], options: &[&str]) -> Result<(), String> {
        let arguments = [&["--target-env", oldest_vulkan(code)], options].concat();
        self.call("spirv-val", &arguments, bytemuck::cast_slice(code)).map(drop)
    }

    /// Validates many modules with one process for each SPIR-V version, which is much quicker than one each.
    pub fn validate_all(&self, modules: &[Vec<u32>]) -> Result<(), String> {
        // Older ones take no folder.
        if Self::pinned().is_err() {
            return modules.iter().try_for_each(|code| self.validate(code));
        }
        let targets = BTreeSet::from_iter(modules.iter().map(|code| oldest_vulkan(code)));
        targets.into_iter().try_for_each(|target| {
            let folder = tempfile::tempdir().expect("a temporary folder can be made");
            let input = folder.path().join("input");
            fs::create_dir(&input).expect("a temporary folder is writable");
            for (index, code) in modules.iter().enumerate() {
                if oldest_vulkan(code) == target {
                    write_spirv(input.join(format!("{index}.spv")), code);
                }
            }
            self.call_in(folder.path(), "spirv-val", &["--target-env", target]).map(drop)
        })
    }

    /// Compiles GLSL for Vulkan 1.1. `stage` is glslang's name for it: `comp`, `vert`, `frag`,
    /// `rgen`...
    #[track_caller]
    pub fn glsl(&self, stage: &str, source: &str) -> Vec<u32> {
        self.glslang(&["-S", stage, "--target-env", "vulkan1.1"], source)
    }

    /// Compiles HLSL whose entry point is `main`, without legalising it.
    #[track_caller]
    pub fn hlsl(&self, stage: &str, source: &str) -> Vec<u32> {
        self.glslang(&["-D", "-Od", "-e", "main", "-S", stage, "--target-env", "vulkan1.1"], source)
    }

    /// Runs `glslang -V` with these options, which must include `-S STAGE`.
    #[track_caller]
    pub fn glslang(&self, options: &[&str], source: &str) -> Vec<u32> {
        let arguments = [&["-V", "-o", "output"], options].concat();
        bytemuck::pod_collect_to_vec(&accepted(self.call("glslang", &arguments, source.as_bytes())))
    }

    /// Runs a tool on the file `input`, and returns the file `output` if it wrote one.
    fn call(&self, tool: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        fs::write(folder.path().join("input"), input).expect("a temporary folder is writable");
        self.call_in(folder.path(), tool, arguments)
    }

    fn call_in(&self, folder: &Path, tool: &str, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let done = Command::new(self.folder.join(tool))
            .args(arguments)
            .arg("input")
            .current_dir(folder)
            .output();
        let done = done.unwrap_or_else(|error| panic!("{tool}: {error}"));
        if !done.status.success() {
            return Err(format!(
                "{tool}: {}",
                String::from_utf8_lossy(&[done.stdout, done.stderr].concat())
            ));
        }
        Ok(fs::read(folder.join("output")).unwrap_or_default())
    }
}

fn oldest_vulkan(code: &[u32]) -> &'static str {
    match code.get(1).map_or(0, |version| version >> 8 & 0xff) {
        0 => "vulkan1.0",
        1..=3 => "vulkan1.1",
        4 => "vulkan1.1spv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    }
}

#[track_caller]
fn accepted(result: Result<Vec<u8>, String>) -> Vec<u8> {
    match result {
        Ok(output) => output,
        Err(message) => panic!("{message}"),
    }
}
