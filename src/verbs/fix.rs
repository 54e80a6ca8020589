//! `vkmend fix`: the layer's rewrite, offline.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use vkmend_formats::rules::{Change, Driver, DriverId, Plan, Shader, Target, Version};
use vkmend_host::files::{read_module, write_atomically};
use vkmend_mend::{Offline, Outcome};
use vkmend_passes::{Needs, PassKind, PassSet};
use vkmend_spirv::reflect::new_features;

use crate::launch::report::Invalid;
use crate::launch::settings::Choice;
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A SPIR-V module, or a folder to search for *.spv
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file or folder to write, which may be IN; or - for standard output
    #[arg(short, long, value_name = "OUT", required_unless_present = "check")]
    output: Option<PathBuf>,
    /// Write nothing, and exit with 1 if a module has something to mend
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    target: TargetFlags,
}

/// There is no device here, so the rules are told what to match.
#[derive(clap::Args)]
#[command(next_help_heading = "What rules should match")]
struct TargetFlags {
    /// Such as radv, lavapipe or nvidia
    #[arg(long, value_name = "NAME")]
    driver: Option<DriverId>,
    /// Such as 22.3.6
    #[arg(long, value_name = "VERSION")]
    driver_version: Option<Version>,
    /// Such as 0x1002
    #[arg(long, value_name = "ID", value_parser = hexadecimal)]
    vendor: Option<u32>,
    /// Such as 0x73bf
    #[arg(long, value_name = "ID", value_parser = hexadecimal)]
    device: Option<u32>,
    /// The name that the program gives Vulkan
    #[arg(long, value_name = "NAME")]
    application: Option<String>,
    /// Such as DXVK
    #[arg(long, value_name = "NAME")]
    engine: Option<String>,
    /// Such as game.exe
    #[arg(long, value_name = "NAME")]
    executable: Option<String>,
}

fn hexadecimal(id: &str) -> Result<u32> {
    Ok(u32::from_str_radix(id.to_ascii_lowercase().trim_start_matches("0x"), 16)?)
}

impl From<TargetFlags> for Target {
    fn from(flags: TargetFlags) -> Self {
        let version = flags.driver_version.unwrap_or_default();
        Self {
            driver: Driver { id: flags.driver.unwrap_or_default(), version },
            vendor_id: flags.vendor.unwrap_or_default(),
            device_id: flags.device.unwrap_or_default(),
            application: flags.application.unwrap_or_default(),
            engine: flags.engine.unwrap_or_default(),
            executable: flags.executable.unwrap_or_default(),
        }
    }
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let choice = args.choice.or_env();
    let plan = choice.policy()?.for_target(&args.target.into());
    let output = args.output.as_deref().filter(|_| !args.check);
    let jobs = jobs(&args.input, output)?;

    for pass in plan.possible().iter().filter(|pass| pass.kind == PassKind::Setting) {
        eprintln!("vkmend: {pass} changes no code, and so acts only in the layer");
    }

    // Their output may not serve the program that loads it, so `all` or a rule is not consent enough.
    let needy = plan.possible().iter().filter(|pass| pass.needs != Needs::NOTHING);
    let left_out = PassSet::from_iter(needy) - Change::named_in(&choice.passes.unwrap_or_default());
    if !left_out.is_empty() {
        eprintln!(
            "vkmend: left out {left_out}: what needs a pipeline or a device feature runs only if --passes names it"
        );
    }

    let (mut changed, mut skipped, mut refused, mut invalid) = (0, 0, 0, 0);
    let mut said = HashSet::new();
    for (input, output) in &jobs {
        match fix(&plan, left_out, input, output.as_deref(), &mut said) {
            Ok((mended, is_invalid)) => {
                invalid += usize::from(is_invalid);
                changed += usize::from(mended.code.is_some());
                skipped += usize::from(!mended.skipped.is_empty());
            }
            Err(error) => {
                eprintln!("vkmend: {error:#}");
                refused += 1;
            }
        }
    }
    for message in plan.unmatched().iter().filter(|_| refused < jobs.len()) {
        eprintln!("vkmend: {message} (--help lists the flags that say what to match)");
    }
    for message in plan.polyfill().iter().flat_map(|it| it.unmatched()) {
        eprintln!("vkmend: {message}");
    }
    if args.input.is_dir() {
        let verb = if args.check { "would change" } else { "changed" };
        let counts = format!("{changed} {verb}, {refused} refused, {skipped} with a pass skipped");
        let invalid = if invalid > 0 { format!(", {invalid} invalid") } else { String::new() };
        eprintln!("vkmend: {} modules, {counts}{invalid}", jobs.len());
    }
    Ok(ExitCode::from(u8::from(refused + invalid > 0 || (args.check && changed + skipped > 0))))
}

/// Each module to read, and where it goes.
fn jobs(input: &Path, output: Option<&Path>) -> Result<Vec<(PathBuf, Option<PathBuf>)>> {
    if !input.is_dir() {
        let output = output.map(|output| match input.file_name() {
            Some(name) if output.is_dir() || output.to_string_lossy().ends_with('/') => {
                output.join(name)
            }
            _ => output.into(),
        });
        return Ok(vec![(input.into(), output)]);
    }
    ensure!(!output.is_some_and(is_stdout), "a folder cannot go to standard output");
    let earlier_output = output.and_then(|output| output.canonicalize().ok());
    let mut modules = Vec::new();
    find_modules(input, earlier_output.as_deref(), &mut modules)?;
    ensure!(!modules.is_empty(), "no *.spv file under {}", input.display());
    modules.sort();
    let mirror = |module: &Path| Some(output?.join(module.strip_prefix(input).ok()?));
    Ok(modules.iter().map(|module| (module.clone(), mirror(module))).collect())
}

fn is_stdout(output: &Path) -> bool {
    output == "-" || output == "/dev/stdout"
}

fn find_modules(folder: &Path, skip: Option<&Path>, modules: &mut Vec<PathBuf>) -> Result<()> {
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            if Some(path.canonicalize()?.as_path()) != skip {
                find_modules(&path, skip, modules)?;
            }
        } else if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("spv")) {
            modules.push(path);
        }
    }
    Ok(())
}

/// Mends one module, and prints what was done. Also returns whether the output is invalid.
fn fix(
    plan: &Plan,
    left_out: PassSet,
    input: &Path,
    output: Option<&Path>,
    said: &mut HashSet<String>,
) -> Result<(Outcome, bool)> {
    let name = input.display();
    let code = read_module(input).with_context(|| name.to_string())?;
    let passes = plan.passes(&Shader::new(&code)) - left_out;
    let offline = Offline { polyfill: plan.polyfill() };
    let mended = offline.mend(&code, passes).with_context(|| name.to_string())?;
    let output_code = mended.code.as_ref().unwrap_or(&code);
    let invalid = Invalid::of(output_code);
    if let Some(complaint) = invalid.as_ref().and_then(|it| it.complaint.as_ref()) {
        eprintln!("vkmend: {name}: spirv-val: {complaint}");
    }
    for (pass, reason) in &mended.skipped {
        // A tool that is missing is so for every module.
        if pass.kind != PassKind::Tool || said.insert(reason.clone()) {
            eprintln!("vkmend: {name}: skipped {}: {reason}", pass.name);
        }
    }
    for (pass, _) in mended.applied.iter().filter(|(pass, _)| pass.needs.pipeline) {
        eprintln!("vkmend: {name}: {pass} took the defaults in place of what a pipeline would say");
    }
    let features = mended.code.as_ref().map(|mended| new_features(&code, mended));
    if let Some(features) = features.filter(|features| !features.is_empty()) {
        eprintln!("vkmend: {name}: the device now needs {}", features.join(", "));
    }

    let bytes = bytemuck::cast_slice(output_code);
    let mut report: fn(&str) = ui::output::write;
    match output {
        Some(output) if is_stdout(output) => {
            ui::output::write_bytes(bytes);
            report = ui::output::tell;
        }
        Some(output) => (output.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| write_atomically(output, bytes))
            .with_context(|| format!("cannot write {}", output.display()))?,
        None => {}
    }
    let applied =
        (mended.applied.iter()).map(|(pass, sites)| format!("{} ({sites})", passes.spell(pass)));
    let skipped = mended.skipped.iter().map(|(pass, _)| format!("{} (skipped)", pass.name));
    let passes = applied.chain(skipped).collect::<Vec<_>>().join(", ");
    let hint = invalid.as_ref().map(|it| format!("it is invalid, and {}", it.advice()));
    report(&match (&*passes, hint) {
        ("", Some(hint)) => format!("{name}: {hint}\n"),
        ("", None) => format!("{name}: nothing to mend\n"),
        (_, Some(hint)) => format!("{name}: {passes}; {hint}\n"),
        (_, None) => format!("{name}: {passes}\n"),
    });
    Ok((mended, invalid.is_some()))
}
