//! One start of Vulkan, in a child process: the loader reads its variables once, and a driver may crash.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use vkmend_gpu::{AdapterInfo, Error, Instance, vk};
use vkmend_host::{env, record};

use crate::launch::adapter::NO_DRIVER;
use crate::launch::{bundle, child};

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Starts the child's line, since drivers and layers print too.
const MARK: &str = "vkmend doctor: ";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Attempt {
    /// The loader's version and file, if there is one.
    pub loader: Option<String>,
    /// Why there is no device.
    pub failure: Option<String>,
    pub devices: Vec<AdapterInfo>,
    /// The layer's library, if it was loaded.
    pub library: Option<PathBuf>,
    /// The loader's account.
    #[serde(skip)]
    log: String,
}

impl Attempt {
    /// Starts Vulkan in a child that `arrange` has set up.
    pub(super) fn make(arrange: impl FnOnce(&mut Command) -> Result<()>) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["doctor", "--in-child"]).env("VK_LOADER_DEBUG", "error,warn,info,layer");
        command.env_remove(env::DUMP).env_remove(env::LOG_FILE);
        let record = tempfile::tempdir()?;
        command.env(env::RECORD, record.path());
        arrange(&mut command)?;
        let done = child::run_within(&mut command, TIME_LIMIT)?;
        ensure!(!done.timed_out, "starting Vulkan took over {} s", TIME_LIMIT.as_secs());

        let output = String::from_utf8_lossy(&done.stdout);
        let json = output.lines().find_map(|line| Some(line.split_once(MARK)?.1));
        ensure!(
            json.is_some(),
            "a program that only starts Vulkan {}",
            child::describe(done.status)
        );
        let mut attempt: Self = serde_json::from_str(json.unwrap_or_default())?;
        attempt.log = String::from_utf8_lossy(&done.stderr).into_owned();
        // Only the layer itself can vouch that it ran: a library that fails to load may stay mapped.
        attempt.library.take_if(|_| record::read(record.path()).is_ok_and(|it| it.is_empty()));
        Ok(attempt)
    }

    /// The child's half of [`Self::make`].
    pub(super) fn answer() -> Result<()> {
        let mut attempt = Self::default();
        // SAFETY: this loads the system's Vulkan loader, which outlives the calls made through it.
        let entry = unsafe { vkmend_gpu::ash::Entry::load() };
        if let Ok(entry) = &entry {
            // SAFETY: the call takes no argument.
            let version =
                unsafe { entry.try_enumerate_instance_version() }?.unwrap_or(vk::API_VERSION_1_0);
            let (minor, patch) = (vk::api_version_minor(version), vk::api_version_patch(version));
            let file = loaded("/libvulkan.so").unwrap_or_default();
            attempt.loader = Some(format!("1.{minor}.{patch}, {}", file.display()));
        }
        match Instance::new().and_then(|instance| instance.adapters()) {
            Ok(adapters) => attempt.devices = adapters.iter().map(|a| a.info().clone()).collect(),
            Err(Error::NoLoader(_) | Error::NoDevice) => attempt.failure = Some(NO_DRIVER.into()),
            Err(error) => attempt.failure = Some(error.to_string()),
        }
        // The layer is never unloaded.
        attempt.library = loaded("/libvkmend_layer");
        println!("{MARK}{}", serde_json::to_string(&attempt)?);
        Ok(())
    }

    /// The manifest from which the layer was loaded. Loaders before 1.3 may not say.
    pub(super) fn manifest(&self) -> Option<&str> {
        let chain =
            self.log.split_once("layer callstack setup")?.1.split_once(bundle::NAME_PREFIX)?.1;
        chain.lines().find_map(|line| Some(line.split_once("Manifest:")?.1.trim()))
    }

    /// A manifest of ours that the loader came across, whether or not it loaded it.
    pub(super) fn manifest_found(&self) -> Option<&str> {
        let found = self.log.lines().filter_map(|line| line.split_once("Found manifest file "));
        found
            .filter_map(|(_, rest)| {
                rest.find("/vkmend.json").map(|at| &rest[..at + "/vkmend.json".len()])
            })
            .next()
    }

    /// The loader's errors and warnings about the layer.
    pub(super) fn complaints(&self) -> Vec<&str> {
        let is_complaint = |line: &&str| line.contains("ERROR") || line.contains("WARNING");
        let is_ours = |line: &&str| line.to_ascii_lowercase().contains("vkmend");
        let mut lines: Vec<_> = self.log.lines().filter(is_complaint).filter(is_ours).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}

/// The library in this process whose path has `part` in it.
fn loaded(part: &str) -> Option<PathBuf> {
    let maps = fs::read("/proc/self/maps").ok()?;
    let maps = String::from_utf8_lossy(&maps);
    let line = maps.lines().find(|line| line.contains(part))?;
    Some(line[line.find('/')?..].into())
}
