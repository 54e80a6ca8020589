//! `report.md`, which is meant for a public tracker.

use vkmend_formats::case::Fault;
use vkmend_formats::printable;
use vkmend_gpu::vk;
use vkmend_host::tools;
use vkmend_passes::reduce::instruction_count;

use super::{ARCHIVE, Blame, ORIGINAL, Report};
use crate::judge::case::{self, INPUTS, REDUCED, stage_bit};
use crate::ui::findings::counted;
use crate::ui::{joined, quoted};

/// The starts of the variables that drivers read.
const OF_DRIVERS: [&str; 13] = [
    "RADV_", "ACO_", "AMD_", "ANV_", "INTEL_", "NVK_", "NAK_", "TU_", "IR3_", "LP_", "GALLIVM_",
    "NIR_", "MESA_",
];
/// A tracker takes no longer text.
const MOST_LINES: usize = 400;

/// The page's first paragraphs, and what the terminal shows.
pub(super) fn summary(
    Report { capture, blame, reduced, cure, runs, was_cut_short, .. }: &Report,
) -> String {
    let (case, stage) = (&reduced.case, &reduced.case.pipeline.stages[reduced.case.main]);
    let changes = joined(
        case.pipeline.stages.iter().map(|it| it.changes.to_string()).filter(|it| !it.is_empty()),
        "; ",
    );
    let mut lines = Vec::new();
    match blame {
        Blame::Program(invalid) => {
            lines.push(format!("This is the program's fault: its shader is invalid, and {}.", invalid.advice()));
            lines.extend(invalid.complaint.iter().map(|it| format!("spirv-val: {}", code(it))));
        }
        Blame::Ours => lines.push(format!("This is vkmend's fault: it shows only after its change to the shader ({changes}). Please report it to vkmend.")),
        Blame::Driver if !changes.is_empty() => lines.push(format!("vkmend had changed the shader ({changes}), and the result is valid.")),
        Blame::Driver => {}
    }
    let what = capture.pursuit.as_ref().map_or(case::describe(&case.fault), |it| it.headline());
    lines.push(format!("On {}, shader {}: {what}.", capture.target.driver, stage.shader));
    let [before, after] =
        [&capture.originals[case.main], &reduced.codes[case.main]].map(|it| instruction_count(it));
    lines.push(match (case.is_confirmed, blame) {
        (false, _) => {
            let why = capture
                .obstacle
                .as_deref()
                .map_or(String::new(), |it| format!(" ({})", printable(it)));
            format!("It did not show outside the program{why}, so nothing is reduced.")
        }
        (_, Blame::Program(_)) => {
            "It shows outside the program too. An invalid shader is not reduced.".into()
        }
        _ => {
            let early = if *was_cut_short { ", before it was interrupted" } else { "" };
            format!(
                "Reduced from {before} instructions to {after}, in {} of the driver{early}.",
                counted(*runs as u64, "run")
            )
        }
    });
    lines.extend(cure.iter().map(|it| format!("`--passes +{it}` avoids it.")));
    lines.join("\n")
}

pub(super) fn page(report: &Report) -> String {
    let Report { capture, reduced, .. } = report;
    let (case, target) = (&reduced.case, &capture.target);
    let mut facts = vec![format!("Driver: {}", target.driver)];
    facts.push(format!("Device: {:04x}:{:04x}", target.vendor_id, target.device_id));
    if let Some(it) = &capture.adapter {
        let (minor, patch) =
            (vk::api_version_minor(it.api_version), vk::api_version_patch(it.api_version));
        facts[1] +=
            &format!(", {}, {}, Vulkan 1.{minor}.{patch}", code(&it.name), code(&it.driver_info));
    }
    facts.push(format!(
        "Program: {}",
        code(target.executable.rsplit(['/', '\\']).next().unwrap_or_default())
    ));
    facts.extend(
        Some(&target.engine).filter(|it| !it.is_empty()).map(|it| format!("Engine: {}", code(it))),
    );
    if let Fault::Crash { frames, .. } = &case.fault
        && !frames.is_empty()
    {
        facts.push(format!("Innermost frames: {}", joined(frames.iter().map(|it| code(it)), ", ")));
    }
    facts.push(format!(
        "Written by vkmend {}, on {}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH
    ));

    let settings = String::from_iter(driver_variables().map(|it| it + " "));
    let mut text = format!(
        "{}\n\n- {}\n\n## To see it\n\n```sh\n{settings}vkmend replay .\n",
        summary(report).replace('\n', "\n\n"),
        facts.join("\n- ")
    );
    text += &match &report.result {
        _ if !case.is_confirmed => {
            "```\n\nThat did not show it here. So far only the program has.\n".into()
        }
        _ if capture.is_late => {
            "```\n\nThe driver compiles it only at a dispatch, even of no workgroups.\n".into()
        }
        _ if !reduced.is_kernel() => format!("{settings}fossilize-replay {ARCHIVE}\n```\n"),
        result => format!(
            "```\n\nOr dispatch `{REDUCED}` once, with `{INPUTS}` as the storage buffer at set 0, binding 0{}. `{ARCHIVE}` only compiles it.\n",
            result.as_ref().map_or(String::new(), |it| format!(": {it}"))
        ),
    };
    text += &format!(
        "\n`vkmend replay` exits with 1 if the fault shows, 0 if not, and 2 if the case cannot run.\n\n`{ORIGINAL}` is the property of the program's makers: share it only if you may."
    );
    text += if capture.originals == reduced.codes || !case.is_confirmed {
        " So are the other shaders here, and the archive.\n"
    } else {
        "\n"
    };
    let is_reduced = case.is_confirmed && !matches!(report.blame, Blame::Program(_));
    for (index, (stage, words)) in
        case.pipeline.stages.iter().zip(&reduced.codes).enumerate().filter(|_| is_reduced)
    {
        let kind =
            stage_bit(|_, bit| bit == stage.stage).map(|it| it.1.to_string()).unwrap_or_default();
        let listing = tools::disassemble(words).unwrap_or_default();
        if (1..=MOST_LINES).contains(&listing.lines().count())
            && !listing.contains("```")
            && !listing.contains(['/', '\\'])
        {
            text += &format!(
                "\n## `{}`, the {kind} shader\n\n```\n{}\n```\n",
                case::file_name(case, index),
                listing.trim_end()
            );
        }
    }
    std::env::home_dir()
        .filter(|it| it.parent().is_some())
        .map_or(text.clone(), |it| text.replace(&*it.to_string_lossy(), "~"))
}

/// A value with a slash may be a path.
fn driver_variables() -> impl Iterator<Item = String> {
    let all = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let own = all.filter(|(name, value)| {
        OF_DRIVERS.iter().any(|it| name.starts_with(it)) && !value.contains(['/', '`', '\n'])
    });
    std::collections::BTreeSet::from_iter(
        own.map(|(name, value)| format!("{name}={}", quoted(value))),
    )
    .into_iter()
}

/// Text from a program or a driver, which must not become markup.
fn code(text: &str) -> String {
    format!("`{}`", printable(text).replace('`', "'"))
}
