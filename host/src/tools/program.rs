//! Finding an installed program, and running it within a time limit.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::ops::ControlFlow;
use std::os::unix::fs::MetadataExt;
use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::env;
use crate::files::FileStamp;
use crate::process::{Job, Scope, Signals, interrupt};

/// What the programs' arguments call their files.
pub(super) const INPUT: &str = "vkmend-input";
const OUTPUT: &str = "vkmend-output";

#[derive(Debug)]
pub struct Program {
    /// The usual one first.
    names: &'static [&'static str],
    package: &'static str,
    /// Without one, its output is what it prints.
    output_flag: Option<&'static str>,
}

pub(crate) const GLSLANG: &Program = &Program {
    names: &["glslang", "glslangValidator"],
    package: "glslang-tools or glslang",
    output_flag: Some("-o"),
};
pub(crate) const SPIRV_CROSS: &Program =
    &Program { names: &["spirv-cross"], package: "spirv-cross", output_flag: Some("--output") };
pub(crate) const SPIRV_OPT: &Program = &Program { names: &["spirv-opt"], ..*SPIRV_AS };
pub(super) const SPIRV_DIS: &Program = &Program { names: &["spirv-dis"], ..*SPIRV_AS };
pub(super) const SPIRV_VAL: &Program =
    &Program { names: &["spirv-val"], output_flag: None, ..*SPIRV_AS };
pub(super) const SPIRV_AS: &Program =
    &Program { names: &["spirv-as"], package: "spirv-tools", output_flag: Some("-o") };

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{} is not installed: it is in the package {}", .0.names[0], .0.package)]
    Missing(&'static Program),
    #[error("{0} did not finish in {limit:?}; {variable} sets that limit", limit = time_limit(), variable = env::TOOL_TIMEOUT)]
    Hung(&'static Program),
    /// With all that it printed.
    #[error("{0} failed: {cause}", cause = gist(.1))]
    Failed(&'static Program, String),
    /// What is wrong with the input. In a source file, each mistake has its file and line.
    #[error("{0}")]
    Input(String),
}

impl std::fmt::Display for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}, of the package {},", self.names[0], self.package)
    }
}

/// The first line that says something.
fn gist(printed: &str) -> String {
    let mut lines = printed.lines().map(str::trim).filter(|it| !it.is_empty() && *it != INPUT);
    let error = lines.clone().find(|line| line.to_ascii_lowercase().contains("error"));
    let line = error.or(lines.next()).unwrap_or("it did not say why");
    line.chars().filter(|c| !c.is_control()).take(200).collect()
}

pub(super) fn time_limit() -> Duration {
    let chosen = std::env::var(env::TOOL_TIMEOUT).ok().and_then(|text| text.trim().parse().ok());
    let chosen = chosen.and_then(|seconds| Duration::try_from_secs_f32(seconds).ok());
    chosen.filter(|limit| !limit.is_zero()).unwrap_or(Duration::from_secs(30))
}

impl Program {
    fn find(&'static self) -> Result<PathBuf, Failure> {
        let folders = Vec::from_iter(std::env::split_paths(&env::path("PATH").unwrap_or_default()));
        let paths = self.names.iter().flat_map(|name| folders.iter().map(move |it| it.join(name)));
        let mut files = paths.filter_map(|it| path::absolute(&it).ok().zip(it.metadata().ok()));
        let found = files.find(|(_, file)| file.is_file() && file.mode() & 0o111 != 0);
        found.map(|(path, _)| path).ok_or(Failure::Missing(self))
    }

    /// Differs for each build. Asking the program would cost a process, and some do not say.
    pub(super) fn version(&'static self) -> Result<String, Failure> {
        let path = self.find()?;
        let stamp = FileStamp::of(&path).ok_or(Failure::Missing(self))?;
        Ok(format!("{} {stamp}", path.display()))
    }

    /// Gives it `input` as a file, and returns the file that it writes.
    pub(crate) fn run<S: AsRef<OsStr>>(
        &'static self,
        arguments: impl IntoIterator<Item = S>,
        input: &[u8],
    ) -> Result<Vec<u8>, Failure> {
        let mut command = Command::new(self.find()?);
        command
            .arg(INPUT)
            .args(arguments)
            .args(self.output_flag.into_iter().flat_map(|flag| [flag, OUTPUT]));
        // Steam's overlay has no business in a compiler.
        command.env_remove("LD_PRELOAD").stdin(Stdio::null());
        // Our thread blocks most signals. The tool heeds Ctrl-C and Ctrl-Z, and ends if we do.
        interrupt::hand_down(&mut command);
        Signals::of([]).start_with(&mut command);
        self.run_command(command, input)
            .unwrap_or_else(|io| Err(Failure::Failed(self, io.to_string())))
    }

    fn run_command(
        &'static self,
        mut command: Command,
        input: &[u8],
    ) -> io::Result<Result<Vec<u8>, Failure>> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join(INPUT), input)?;
        // Unlike a pipe, a file never fills.
        let printed =
            folder.path().join(if self.output_flag.is_some() { "printed" } else { OUTPUT });
        let file = File::create(&printed)?;
        command.current_dir(&folder).stdout(file.try_clone()?).stderr(file);

        let job = Job::start(&mut command, Scope::Child)?;
        let succeeded = match job.wait(Some(time_limit()), |_| ControlFlow::Continue(())) {
            Ok(exit) if exit.was_killed => return Ok(Err(Failure::Hung(self))),
            Ok(exit) => exit.status.success(),
            // The application ignores SIGCHLD, or reaps every child. The output will tell.
            Err(_) => true,
        };
        Ok(match fs::read(folder.path().join(OUTPUT)) {
            Ok(output) if succeeded => Ok(output),
            _ => Err(Failure::Failed(self, String::from_utf8_lossy(&fs::read(printed)?).into())),
        })
    }
}
