//! A child process in a clean environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use crate::{Driver, Lacking, Outcome, root};

pub const LAYER: &str = "VK_LAYER_VKMEND_shaders";
const VALIDATION_LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// Where Khronos's validation layer sits. In a bare run the two are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validation {
    /// It sees what the application sends.
    Above,
    /// It sees what the driver gets.
    Below,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loader {
    /// The distribution's: 1.3.239 on Debian 12.
    System,
    /// The testbed's 1.4.
    Current,
}

/// The built command, which Cargo puts one folder above the tests and benchmarks of its package.
pub fn vkmend() -> PathBuf {
    let test = env::current_exe().expect("the test has a path");
    test.ancestors().nth(2).expect("the test is in Cargo's target folder").join("vkmend")
}

/// How to run children. They inherit `PATH` and little else, and start in a private
/// [`home`](Self::home) that holds their XDG folders. Clones share that folder, and the last one
/// removes it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    folder: Arc<TempDir>,
    driver: Option<String>,
    variables: BTreeMap<OsString, OsString>,
    pub(crate) mended: bool,
    validation: Option<Validation>,
    /// Explicit layers beneath ours, each with its manifest's folder.
    beneath: Vec<(String, PathBuf)>,
    loader: Option<Loader>,
    time_limit: Duration,
}

impl Default for Run {
    fn default() -> Self {
        Self::new()
    }
}

impl Run {
    /// A run with no layer and no driver: the loader finds none.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let home = folder.path().join("home");
        fs::create_dir(&home).expect("a temporary folder can be made");
        let inherited = ["RUST_BACKTRACE", "LLVM_PROFILE_FILE", "TMPDIR"];
        let variables =
            inherited.into_iter().filter_map(|key| Some((key.into(), env::var_os(key)?))).collect();
        let run = Self {
            folder: Arc::new(folder),
            driver: None,
            variables,
            mended: false,
            validation: None,
            beneath: Vec::new(),
            loader: None,
            time_limit: Duration::from_secs(600),
        };
        let empty = run.scratch().join("empty");
        run.env("PATH", join(crate::search_path()))
            .env("VKMEND_TESTBED", root())
            .env("HOME", &home)
            .env("XDG_CONFIG_HOME", home.join(".config"))
            .env("XDG_CACHE_HOME", home.join(".cache"))
            .env("XDG_DATA_HOME", home.join(".local/share"))
            .env("XDG_CONFIG_DIRS", &empty)
            .env("XDG_DATA_DIRS", &empty)
            .env("VK_ICD_FILENAMES", empty.join("no-driver.json"))
    }

    pub fn on(mut self, driver: &Driver) -> Self {
        self.driver = Some(driver.name.clone());
        driver.variables.iter().fold(self, |run, (key, value)| run.env(key, value))
    }

    /// Puts children under the layer, through `vkmend run`. With [`Validation::Above`], which an
    /// implicit layer cannot have, it is installed privately and named as an explicit layer
    /// instead.
    pub fn mended(self) -> Self {
        Self { mended: true, ..self }
    }

    /// Sets `VKMEND_PASSES`.
    pub fn passes(self, passes: &str) -> Self {
        self.env("VKMEND_PASSES", passes)
    }

    pub fn validation(self, place: Validation) -> Self {
        let layer = crate::path("validation").inspect_err(Lacking::skip_part);
        Self { validation: layer.is_ok().then_some(place), ..self }
    }

    /// Adds an explicit layer, beneath ours and those added earlier.
    pub fn layer_beneath(mut self, name: &str, manifests: &Path) -> Self {
        self.beneath.push((name.into(), manifests.into()));
        self
    }

    /// By default lavapipe 26.2 has the current loader, and the others the system's.
    pub fn loader(self, loader: Loader) -> Self {
        if loader == Loader::Current {
            _ = crate::path("loader-1.4").inspect_err(Lacking::skip_part);
        }
        Self { loader: Some(loader), ..self }
    }

    pub fn env(mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(key.as_ref().into(), value.as_ref().into());
        self
    }

    pub fn env_remove(mut self, key: impl AsRef<OsStr>) -> Self {
        self.variables.remove(key.as_ref());
        self
    }

    /// Ten minutes by default. After it, the child and all that it started are killed.
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// The children's `HOME` and working folder, with `.config`, `.cache` and `.local/share` as XDG
    /// folders.
    pub fn home(&self) -> PathBuf {
        self.scratch().join("home")
    }

    /// Writes a file under [`Self::home`], making its folders, and returns its path.
    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(relative);
        fs::create_dir_all(path.parent().expect("the path is under home"))
            .expect("home is writable");
        fs::write(&path, contents).expect("home is writable");
        path
    }

    /// [Writes](Self::write) a shell script that can be run.
    pub fn script(&self, relative: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.write(relative, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).expect("the file is ours");
        path
    }

    pub(crate) fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// Runs the built `vkmend` with these arguments.
    pub fn vkmend(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        self.command(
            [vkmend().into()]
                .into_iter()
                .chain(arguments.into_iter().map(|word| word.as_ref().to_owned())),
        )
    }

    /// Runs a program and its arguments to the end.
    pub fn command(&self, line: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
        // Files, unlike pipes, need no reader and do not wait for a grandchild.
        let capture = || tempfile::tempfile().expect("a temporary file can be made");
        let share = |file: &File| file.try_clone().expect("a descriptor is free");
        let (stdout, stderr) = (capture(), capture());
        let mut command = self.prepare(line);
        command.stdin(Stdio::null()).stdout(share(&stdout)).stderr(share(&stderr)).process_group(0);
        // As `vkmend run` does, or the layer would not write to a file there.
        let file = stderr.metadata().expect("the file is open");
        command.env("VKMEND_STDERR", format!("{}:{}", file.dev(), file.ino()));

        let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
        let title = format!(
            "on {}: {}",
            self.driver.as_deref().unwrap_or("no driver"),
            words.join(" ".as_ref()).display()
        );
        let child = command.spawn().unwrap_or_else(|error| panic!("{title}: {error}"));
        let (status, timed_out) = wait(child, self.time_limit);
        Outcome {
            title,
            status,
            timed_out,
            stdout: read(stdout),
            stderr: read(stderr),
            value: Some(()),
        }
    }

    /// The command that [`Self::command`] would start, for a test that needs its own pipes or
    /// signals.
    pub fn prepare(&self, line: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut line: Vec<OsString> = line.into_iter().map(|word| word.as_ref().into()).collect();
        let mut layers = self.beneath.clone();
        if let Some(place) = self.validation {
            layers.insert(0, (VALIDATION_LAYER.into(), root().join("validation")));
            if self.mended && place == Validation::Above {
                layers.insert(1, (LAYER.into(), self.install_explicit()));
            }
        }
        if self.mended && self.validation != Some(Validation::Above) {
            line.splice(..0, [vkmend().into(), "run".into(), "--".into()]);
        }

        let mut command = Command::new(&line[0]);
        command.args(&line[1..]).current_dir(self.home()).env_clear().envs(&self.variables);
        if !layers.is_empty() {
            // Some loaders order layers by the first list and some by the second.
            let (names, folders): (Vec<_>, Vec<_>) = layers.into_iter().unzip();
            command.env(
                "VK_INSTANCE_LAYERS",
                join(self.list("VK_INSTANCE_LAYERS").chain(names.into_iter().map(Into::into))),
            );
            command.env("VK_LAYER_PATH", join(self.list("VK_LAYER_PATH").chain(folders)));
        }
        if let Some(loader) = self.loader {
            let current = root().join("loader-1.4");
            let others = self.list("LD_LIBRARY_PATH").filter(|folder| *folder != current);
            let first = (loader == Loader::Current).then(|| current.clone());
            command.env("LD_LIBRARY_PATH", join(first.into_iter().chain(others)));
        }
        command
    }

    /// The items of a variable that holds a list.
    fn list(&self, key: &str) -> impl Iterator<Item = PathBuf> {
        self.variables.get(OsStr::new(key)).into_iter().flat_map(env::split_paths)
    }

    /// Installs the layer where no loader looks, and returns the folder of its explicit manifest.
    fn install_explicit(&self) -> PathBuf {
        let prefix = self.scratch().join("prefix");
        if !prefix.exists() {
            Run::new()
                .vkmend(["install".as_ref(), "--prefix".as_ref(), prefix.as_os_str()])
                .assert_success();
        }
        prefix.join("share/vulkan/explicit_layer.d")
    }
}

fn join(items: impl Iterator<Item = PathBuf>) -> OsString {
    env::join_paths(items).expect("no path of the testbed has a colon")
}

/// The child's status, and whether it ran out of time.
fn wait(mut child: Child, limit: Duration) -> (ExitStatus, bool) {
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait().expect("the child is ours") {
            return (status, false);
        }
        thread::sleep(Duration::from_millis(3));
    }
    // SAFETY: the child leads its own group and has not been reaped, so the id is still its own.
    unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
    (child.wait().expect("the child is ours"), true)
}

fn read(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .expect("a temporary file is readable");
    String::from_utf8_lossy(&bytes).into_owned()
}
