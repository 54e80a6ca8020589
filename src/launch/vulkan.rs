//! Vulkan, in a child of this command: the loader reads its variables once, and a driver may crash.
//!
//! The child's answers go to standard error, where the loader's and the driver's own words also go,
//! so their order shows what each complaint is about.

use std::mem;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vkmend_formats::rules::Driver;
use vkmend_gpu::{AdapterInfo, Error, Instance, vk};
use vkmend_host::env;
use vkmend_host::process::{Exit, Task};

use crate::launch::child;
use crate::launch::layer::{self, Layer};

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Starts the line of each answer.
const ANSWER: &str = "vkmend-answer ";
const NO_DRIVER: &str = "no Vulkan driver was found. Install the loader and your GPU's driver:
  Debian, Ubuntu  apt install libvulkan1 mesa-vulkan-drivers
  Fedora          dnf install vulkan-loader mesa-vulkan-drivers
  Arch            pacman -S vulkan-icd-loader, with vulkan-radeon, vulkan-intel or vulkan-swrast
Mesa's drivers include lavapipe, which needs no GPU. NVIDIA's driver brings its own.
If one is installed, check that VK_ICD_FILENAMES or VK_DRIVER_FILES does not hide it.";

/// This command with other `arguments`. It leaves nothing in the user's dump, record or log.
pub(crate) fn child(arguments: &[&str]) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).env_remove(env::DUMP).env_remove(env::RECORD).env_remove(env::LOG_FILE);
    Ok(command)
}

/// A [`child`] whose shaders reach the compiler as they are. A list of passes, which the caller gives,
/// overrides the built-in and standing rules.
pub(crate) fn worker(arguments: &[&str]) -> Result<Command> {
    let mut command = child(arguments)?;
    layer::without_driver_cache(&mut command);
    for variable in
        [env::RULES, env::POLYFILL, env::REPLACE, env::CODE, env::LOG, env::LIVE, env::CHECK]
    {
        command.env_remove(variable);
    }
    Ok(command)
}

/// For a child that is expected to crash. Each dump of a driver would take seconds and hundreds of
/// megabytes.
pub(crate) fn without_core_dumps() {
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}

/// For the child: on a line of its own, whatever the driver left unfinished.
pub(crate) fn answer(value: &impl Serialize) -> Result<()> {
    eprintln!("\n{ANSWER}{}", serde_json::to_string(value)?);
    Ok(())
}

/// What a child said, and how it ended.
pub(crate) struct Transcript<T> {
    /// Each with what was printed before it.
    pub answers: Vec<(String, T)>,
    pub last_words: String,
    pub exit: Exit,
}

impl<T: DeserializeOwned> Transcript<T> {
    pub(crate) fn of(child: &mut Command, limit: Duration) -> Result<Self> {
        let (exit, [_, stderr]) = child::run_within(child, limit)?;
        let (mut answers, mut said) = (Vec::new(), String::new());
        for line in stderr.lines() {
            match line.strip_prefix(ANSWER) {
                Some(json) => answers.push((mem::take(&mut said), serde_json::from_str(json)?)),
                None => said.extend([line, "\n"]),
            }
        }
        Ok(Self { answers, last_words: said, exit })
    }

    /// The one answer of a child that is expected to live.
    pub(crate) fn only(mut self) -> Result<(String, T)> {
        self.answers.pop().with_context(|| self.describe_end(5))
    }

    /// With that many of its last `lines`.
    pub(crate) fn describe_end(&self, lines: usize) -> String {
        let how = match self.exit.was_killed {
            true => "reached the time limit".into(),
            false => child::describe(self.exit.status),
        };
        let all = Vec::from_iter(self.last_words.lines());
        match all[all.len().saturating_sub(lines)..].join("\n").trim() {
            "" => format!("the process {how}"),
            words => format!("the process {how}, saying: {words}"),
        }
    }
}

/// What a program finds when it starts Vulkan.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Inventory {
    /// The loader's version and file, if there is one.
    pub loader: Option<String>,
    /// Why there is no device.
    pub failure: Option<String>,
    pub devices: Vec<AdapterInfo>,
    /// The layer's library, if that was mapped.
    pub library: Option<String>,
    /// The id of each build of RADV, if all have one.
    pub radv_builds: Option<Vec<String>>,
}

impl Inventory {
    /// A [`child`] that answers with one.
    pub(crate) fn command() -> Result<Command> {
        child(&["start-vulkan"])
    }

    pub(crate) fn without_layer(limit: Duration) -> Result<Self> {
        let mut command = Self::command()?;
        layer::prepare(&mut command, Layer::Off)?;
        Ok(Transcript::of(&mut command, limit)?.only().context("cannot list the devices")?.1)
    }

    /// The child's half.
    pub(crate) fn answer() -> Result<ExitCode> {
        let mapped =
            |part| Task::this_process()?.libraries().into_iter().find(|it| it.contains(part));
        let mut found = Self::default();
        // SAFETY: this loads the system's Vulkan loader, which outlives the calls made through it.
        let entry = unsafe { vkmend_gpu::ash::Entry::load() };
        if let Ok(entry) = &entry {
            // SAFETY: the call takes no argument.
            let version =
                unsafe { entry.try_enumerate_instance_version() }?.unwrap_or(vk::API_VERSION_1_0);
            let (minor, patch) = (vk::api_version_minor(version), vk::api_version_patch(version));
            let file = mapped("/libvulkan.so").unwrap_or_default();
            found.loader = Some(format!("1.{minor}.{patch}, {file}"));
        }
        match Instance::new().and_then(|instance| instance.adapters()) {
            Ok(adapters) => {
                found.devices = adapters.iter().map(|it| it.info().clone()).collect();
                // While the adapters live, their drivers are loaded.
                found.radv_builds = vkmend_store::loaded_builds().into_iter().collect();
            }
            Err(Error::NoLoader(_) | Error::NoDevice) => found.failure = Some(NO_DRIVER.into()),
            Err(error) => found.failure = Some(error.to_string()),
        }
        // The layer is never unloaded.
        found.library = mapped("/libvkmend_layer");
        answer(&found).map(|()| ExitCode::SUCCESS)
    }
}

pub(crate) fn identify(info: &AdapterInfo) -> Driver {
    let id = info.driver_id.cast_unsigned();
    Driver::identify(id, info.driver_version, &info.driver_info, &info.name)
}
