//! `vkmend doctor`: whether the layer loads here, and if not why.

mod attempt;

use std::fmt::Display;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use indicatif::HumanDuration;
use vkmend_formats::rules::{Policy, Target};
use vkmend_gpu::AdapterInfo;
use vkmend_host::env;
use vkmend_host::rules::Sources;

use self::attempt::Attempt;
use crate::launch::layer::{self, Layer};
use crate::launch::{adapter, bundle, report};
use crate::verbs::install;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Start Vulkan, and tell the parent what happened
    #[arg(long, hide = true)]
    in_child: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if args.in_child {
        return Attempt::answer().map(|()| ExitCode::SUCCESS);
    }
    let mut chart = Chart::default();
    let (policy, problems) = Sources::from_env().load();

    // Bare first, so that a broken driver is not taken for a broken layer.
    match Attempt::make(|command| layer::prepare(command, Layer::Off)) {
        Ok(bare) => chart.vulkan(&bare, &policy),
        Err(error) => chart.problem("Vulkan", format!("without the layer, {error:#}")),
    }
    if !bundle::serves_32_bit() {
        chart.note(
            "32-bit",
            "missing, so 32-bit games run without the layer\nAdd Rust's i686-unknown-linux-gnu \
             target and a 32-bit C toolchain, and build vkmend again.",
        );
    }
    for path in [env::user_rules(), env::path(env::RULES)].into_iter().flatten() {
        let count = vkmend_host::rules::read(&path).map_or(0, |file| file.rules().count());
        chart.note("rules", format!("{count} in {}", path.display()));
    }
    for problem in problems {
        chart.problem("settings", problem);
    }
    if let Some((text, time)) = report::last() {
        let age = HumanDuration(time.elapsed().unwrap_or_default());
        chart.note("last report", format!("{age} ago\n{text}"));
    }
    Ok(ExitCode::from(u8::from(chart.has_problem)))
}

/// The findings, printed as they come.
#[derive(Default)]
struct Chart {
    has_problem: bool,
}

impl Chart {
    fn note(&self, mut topic: &str, text: impl Display) {
        for line in text.to_string().lines() {
            println!("{:12} {line}", std::mem::take(&mut topic));
        }
    }

    fn problem(&mut self, topic: &str, text: impl Display) {
        self.has_problem = true;
        self.note(topic, format!("PROBLEM: {text}"));
    }

    fn vulkan(&mut self, bare: &Attempt, policy: &Policy) {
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

/// How the layer that this command carries fares.
fn carried() -> Result<String> {
    let attempt = Attempt::make(|command| layer::prepare(command, Layer::On))?;
    loads(&attempt, "Set XDG_CACHE_HOME to a folder from which programs may run.")
}

/// How an installed copy fares.
fn installed() -> Result<String> {
    const NONE: &str = "not installed, which `vkmend run` does not need; `vkmend install` does it";
    const AGAIN: &str = "Run `vkmend install` again.";

    let attempt = Attempt::make(|command| {
        command.env(env::ENABLE, "1").env_remove(env::DISABLE);
        Ok(())
    })?;
    let was_found = attempt.library.is_some() || attempt.manifest_found().is_some();
    let at_home = install::default_prefix().map(|prefix| prefix.join("share"));
    let mut places = layer::data_dirs().into_iter().chain(at_home);
    if !was_found && !places.any(|share| bundle::has_manifest(&share)) {
        return Ok(NONE.into());
    }

    let switches = ["VK_LOADER_LAYERS_DISABLE", "VK_IMPLICIT_LAYER_PATH"];
    let cure = match switches.into_iter().find(|name| std::env::var_os(name).is_some()) {
        Some(name) => &format!("Unset {name}, or use `vkmend run`."),
        None if attempt.complaints().iter().any(|line| line.contains("failed to map segment")) => {
            "Its folder may be mounted noexec: choose another with `vkmend install --prefix`."
        }
        None if was_found => AGAIN,
        None => "Neither XDG_DATA_HOME nor XDG_DATA_DIRS has ~/.local/share: add it to the latter.",
    };
    let text = loads(&attempt, cure)?;
    let is_current = attempt.library.as_deref().is_some_and(bundle::is_our_library);
    ensure!(is_current, "{text}\nIt is from another build than this command. {AGAIN}");
    Ok(text)
}

/// Where the layer loaded from, or else what the loader said, and `cure`.
fn loads(attempt: &Attempt, cure: &str) -> Result<String> {
    let manifest = attempt.manifest().or(attempt.manifest_found());
    let from = manifest.map(|path| format!(" from {path}")).unwrap_or_default();
    if let (Some(library), None) = (&attempt.library, &attempt.failure) {
        return Ok(format!("the layer loads{from}\nlibrary: {}", library.display()));
    }
    let mut lines = attempt.complaints();
    lines.extend(attempt.failure.as_deref().into_iter().chain([cure]));
    bail!("the layer does not load{from}\n{}", lines.join("\n"))
}

fn device(info: &AdapterInfo, policy: &Policy) -> String {
    let AdapterInfo { name, vendor_id, device_id, .. } = info;
    let driver = adapter::identify(info);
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
