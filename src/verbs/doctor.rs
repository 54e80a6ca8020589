//! `vkmend doctor`: whether the layer loads here, and if not why.

mod loader_log;

use std::fmt::Display;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use indicatif::HumanDuration;
use vkmend_formats::rules::{Policy, Target};
use vkmend_gpu::AdapterInfo;
use vkmend_host::rules::Sources;
use vkmend_host::{env, logs};

use self::loader_log::LoaderLog;
use crate::launch::bundle::{self, Prefix};
use crate::launch::layer::{self, Layer};
use crate::launch::load_check::LoadCheck;
use crate::launch::vulkan::{self, Inventory, Transcript};
use crate::launch::{report, state};

const LOG_LINES_SHOWN: usize = 10;

pub(crate) fn run() -> Result<ExitCode> {
    let mut findings = Findings::default();
    let (policy, problems) = Sources::from_env().load();

    // Bare first, so that a broken driver is not taken for a broken layer.
    match Inventory::without_layer(vulkan::TIME_LIMIT) {
        Ok(bare) => findings.vulkan(&bare, &policy),
        Err(error) => findings.problem("Vulkan", format!("without the layer, {error:#}")),
    }
    if !bundle::serves_32_bit() {
        findings.note(
            "32-bit",
            "missing, so 32-bit games run without the layer\nAdd Rust's i686-unknown-linux-gnu \
             target and a 32-bit C toolchain, and build vkmend again.",
        );
    }
    for path in [env::user_rules(), env::path(env::RULES)].into_iter().flatten() {
        let count = vkmend_host::rules::read(&path).map_or(0, |file| file.rules().count());
        findings.note("rules", format!("{count} in {}", path.display()));
    }
    for problem in problems {
        findings.problem("settings", problem);
    }
    report::sweep();
    if let Some((text, time)) = state::last_report() {
        let age = HumanDuration(time.elapsed().unwrap_or_default());
        findings.note("last report", format!("{age} ago\n{text}"));
    }
    for (path, lines) in logs::kept() {
        findings.note("log", format!("what had no standard error to go to, in {}", path.display()));
        for (time, text) in &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..] {
            let age = HumanDuration(time.elapsed().unwrap_or_default());
            findings.note("", format!("{age} ago, {text}"));
        }
    }
    Ok(ExitCode::from(u8::from(findings.has_problem)))
}

/// Printed as they come.
#[derive(Default)]
struct Findings {
    has_problem: bool,
}

impl Findings {
    fn note(&self, mut topic: &str, text: impl Display) {
        for line in text.to_string().lines() {
            println!("{:12} {line}", std::mem::take(&mut topic));
        }
    }

    fn problem(&mut self, topic: &str, text: impl Display) {
        self.has_problem = true;
        self.note(topic, format!("PROBLEM: {text}"));
    }

    fn vulkan(&mut self, bare: &Inventory, policy: &Policy) {
        if let Some(loader) = &bare.loader {
            self.note("loader", loader);
        }
        if let Some(failure) = &bare.failure {
            return self.problem("Vulkan", failure);
        }
        // The loader heeds it whatever its value.
        if std::env::var_os(env::DISABLE).is_some() {
            self.problem(
                "layer",
                format!("{} is set, which keeps an installed copy off even if it is 0 or empty\nUnset it.", env::DISABLE),
            );
        }
        for (topic, finding) in [("vkmend run", carried()), ("VKMEND=1", installed())] {
            match finding {
                Ok(text) => self.note(topic, text),
                Err(error) => self.problem(topic, format!("{error:#}")),
            }
        }
        for info in &bare.devices {
            self.note("device", device(info, policy));
        }
    }
}

/// Starts Vulkan in a child that `arrange` has set up.
fn start(arrange: impl FnOnce(&mut Command) -> Result<()>) -> Result<(Inventory, LoaderLog)> {
    let mut command = Inventory::command()?;
    arrange(command.env("VK_LOADER_DEBUG", "error,warn,info,layer"))?;
    let check = LoadCheck::attach(&mut command)?;
    let transcript = Transcript::<Inventory>::of(&mut command, vulkan::TIME_LIMIT)?;
    let (log, mut found) = transcript.only().context("cannot start Vulkan")?;
    found.library.take_if(|_| !check.has_loaded());
    Ok((found, LoaderLog(log)))
}

/// How the layer that this command carries fares.
fn carried() -> Result<String> {
    let (found, log) = start(|command| layer::prepare(command, Layer::On))?;
    loads(&found, &log, "Set XDG_CACHE_HOME to a folder from which programs may run.")
}

/// How an installed copy fares.
fn installed() -> Result<String> {
    const NONE: &str = "not installed, which `vkmend run` does not need; `vkmend install` does it";
    const AGAIN: &str = "Run `vkmend install` again.";

    let (found, log) = start(|command| {
        command.env(env::ENABLE, "1").env_remove(env::DISABLE);
        Ok(())
    })?;
    let was_found = found.library.is_some() || log.manifest_found().is_some();
    let at_home = Prefix::usual().map(|prefix| prefix.join("share"));
    let mut places = layer::data_dirs().into_iter().chain(at_home);
    if !was_found && !places.any(|share| bundle::has_manifest(&share)) {
        return Ok(NONE.into());
    }

    let switches = ["VK_LOADER_LAYERS_DISABLE", "VK_IMPLICIT_LAYER_PATH"];
    let cure = match switches.into_iter().find(|name| std::env::var_os(name).is_some()) {
        Some(name) => &format!("Unset {name}, or use `vkmend run`."),
        None if log.complaints().iter().any(|line| line.contains("failed to map segment")) => {
            "Its folder may be mounted noexec: choose another with `vkmend install --prefix`."
        }
        None if was_found => AGAIN,
        None => "Neither XDG_DATA_HOME nor XDG_DATA_DIRS has ~/.local/share: add it to the latter.",
    };
    let text = loads(&found, &log, cure)?;
    let is_current = found.library.is_some_and(|path| bundle::is_our_library(path.as_ref()));
    ensure!(is_current, "{text}\nIt is from another build than this command. {AGAIN}");
    Ok(text)
}

/// Where the layer loaded from, or else what the loader said, and `cure`.
fn loads(found: &Inventory, log: &LoaderLog, cure: &str) -> Result<String> {
    let manifest = log.manifest().or(log.manifest_found());
    let from = manifest.map(|path| format!(" from {path}")).unwrap_or_default();
    if let (Some(library), None) = (&found.library, &found.failure) {
        return Ok(format!("the layer loads{from}\nlibrary: {library}"));
    }
    let mut lines = log.complaints();
    lines.extend(found.failure.as_deref().into_iter().chain([cure]));
    bail!("the layer does not load{from}\n{}", lines.join("\n"))
}

fn device(info: &AdapterInfo, policy: &Policy) -> String {
    let AdapterInfo { name, vendor_id, device_id, .. } = info;
    let driver = vulkan::identify(info);
    let mut lines =
        vec![format!("{name}: driver {driver}, vendor {vendor_id:#06x}, device {device_id:#06x}")];
    let plan = policy.for_target(&Target {
        driver,
        vendor_id: *vendor_id,
        device_id: *device_id,
        ..Target::default()
    });
    lines.push(format!("passes: {}", plan.usual()));
    lines.extend(plan.rules().map(|(place, rule)| {
        let (change, for_some) = (rule.change, rule.looks_at_shaders());
        format!("{place}: {change}{}", if for_some { " for some shaders" } else { "" })
    }));
    lines.join("\n")
}
