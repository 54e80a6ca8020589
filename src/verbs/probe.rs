//! `vkmend probe`: finds the passes that a driver needs, by running a shader for each fault.

mod driver;
mod measure;
mod report;
mod worker;

use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use vkmend_formats::rules::{Change, DriverId, Rule};
use vkmend_gpu::AdapterInfo;
use vkmend_host::env;
use vkmend_passes::{Pass, PassSet};

use self::driver::ProbedDevice;
use self::report::Report;
use crate::launch::vulkan::{Inventory, identify};
use crate::ui::joined;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A device's number, from 0, or part of its name [default: the first]
    #[arg(long)]
    device: Option<String>,
    /// Try only the faults of these passes
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, conflicts_with = "save")]
    passes: Option<Change>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Turn the needed passes on for this driver and version, in your standing rules
    #[arg(long)]
    save: bool,
    /// Also list each shader that failed, and how
    #[arg(long, short)]
    verbose: bool,
    /// The time limit of one shader
    #[arg(long, value_name = "SECONDS", default_value = "20")]
    timeout: NonZeroU32,
    #[arg(long, hide = true)]
    worker: Option<String>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if let Some(request) = &args.worker {
        return worker::serve(request).map(|()| ExitCode::SUCCESS);
    }
    let passes = args.passes.unwrap_or_default().apply(PassSet::ALL | Pass::SPILL.into());
    ensure!(
        passes.iter().any(|pass| !pass.cases().is_empty()),
        "there is no shader to try for the passes: {passes}"
    );
    let limit = Duration::from_secs(args.timeout.get().into());
    let Inventory { devices, failure, .. } = Inventory::without_layer(limit)?;
    ensure!(!devices.is_empty(), failure.unwrap_or("there is no device".into()));
    let index = choose(&devices, args.device.as_deref())?;
    if devices.len() > 1 && args.device.is_none() {
        eprintln!(
            "vkmend: probing the first of these; --device chooses another{}",
            numbered(&devices)
        );
    }
    let probed = ProbedDevice::open(index, limit)?;
    let report = Report::new(&devices[index], probed.executes, measure::all(&probed, passes)?);

    if args.json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        report.print(args.verbose);
    }
    if args.save {
        save(&devices[index], report.needed)?;
    }
    Ok(if report.all_mended() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn choose(devices: &[AdapterInfo], wanted: Option<&str>) -> Result<usize> {
    let Some(wanted) = wanted else { return Ok(0) };
    if let Some(index) = wanted.parse().ok().filter(|&index| index < devices.len()) {
        return Ok(index);
    }
    // A long number is a model, as in "6800". A single digit can only be meant as a place in the
    // list.
    let is_place = wanted.len() == 1 && wanted.parse::<u8>().is_ok();
    let matches =
        |info: &AdapterInfo| title(info).to_lowercase().contains(&wanted.trim().to_lowercase());
    match Vec::from_iter((0..devices.len()).filter(|&it| !is_place && matches(&devices[it])))[..] {
        [index] => Ok(index),
        [] => bail!("there is no device {wanted:?}; there are{}", numbered(devices)),
        _ => bail!("{wanted:?} fits several devices; give one's number{}", numbered(devices)),
    }
}

fn numbered(devices: &[AdapterInfo]) -> String {
    let lines = devices.iter().enumerate().map(|(index, it)| format!("  {index}  {}", title(it)));
    format!(":\n{}", joined(lines, "\n"))
}

fn title(info: &AdapterInfo) -> String {
    format!("{} on {}", info.name, identify(info))
}

fn save(info: &AdapterInfo, needed: PassSet) -> Result<()> {
    let path = env::user_rules().context("no home folder: set XDG_CONFIG_HOME")?;
    let driver = identify(info);
    let rule = Rule {
        // The note is also how a later probe finds the rule to replace.
        note: "Measured by vkmend probe".into(),
        // Drivers that report no id would otherwise all share one rule.
        vendors: (driver.id == DriverId::default()).then_some(info.vendor_id).into_iter().collect(),
        ..Rule::for_driver(&driver, Change::enable(needed))
    };
    vkmend_host::rules::save(&path, &rule).context("cannot save the rule")?;
    eprintln!("vkmend: saved in {}: {driver} needs {needed}", path.display());
    Ok(())
}
