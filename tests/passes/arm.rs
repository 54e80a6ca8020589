//! The layer built for aarch64, on Turnip and panvk under qemu. They compile, and execute nothing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use vkmend_passes::{Case, PassSet};
use vkmend_testbed::{Driver, Lacking, Outcome, Run, Tools, need, program, write_spirv};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folder with the layer, and with the program that compiles.
fn built() -> Result<PathBuf, Lacking> {
    static STATUS: OnceLock<Option<i32>> = OnceLock::new();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("arm");
    let mut build = Command::new(format!("{ROOT}/scripts/lib/build-for-arm"));
    match STATUS.get_or_init(|| build.arg(&target).status().unwrap().code()) {
        Some(0) => Ok(target.join("aarch64-unknown-linux-gnu/debug")),
        Some(3) => Err(Lacking("Rust's aarch64 target".into())),
        status => panic!("the build for aarch64 ended with {status:?}"),
    }
}

struct Arm {
    run: Run,
    line: [PathBuf; 2],
}

impl Arm {
    /// The layer is installed, and on once a run has `VKMEND=1`.
    fn on(driver: &str) -> Result<Self, Lacking> {
        let (driver, qemu) = (Driver::named(driver)?, program("qemu-aarch64-static")?);
        let (run, built) = (driver.bare(), built()?);
        let library = serde_json::to_string(&built.join("libvkmend_layer.so")).unwrap();
        let manifest = include_str!("../../manifest/implicit.json");
        run.write(
            ".local/share/vulkan/implicit_layer.d/vkmend.json",
            manifest.replace("\"libvkmend_layer.so\"", &library),
        );
        Ok(Self { run, line: [qemu, built.join("examples/compile")] })
    }

    fn compile(&self, variables: &[(&str, &str)], modules: &[(String, Vec<u32>)]) -> Outcome {
        modules.iter().for_each(|(name, code)| write_spirv(self.run.home().join(name), code));
        let run = variables.iter().fold(self.run.clone(), |run, (key, value)| run.env(key, value));
        let outcome = run
            .command(self.line.iter().cloned().chain(modules.iter().map(|(name, _)| name.into())));
        assert!(outcome.status.success(), "{outcome}");
        outcome
    }
}

#[test]
fn turnip_counts_half_of_a_relaxed_operand_until_mended() {
    let code = need!(Tools::find()).compute(
        "OpDecorate %count RelaxedPrecision
        %x = OpLoad %uint %word_0
        %count = OpBitCount %uint %x
        OpStore %word_0 %count",
    );
    for driver in ["turnip-22.3", "turnip-25.0"] {
        let (arm, modules) = (need!(Arm::on(driver)), [("count".into(), code.clone())]);
        // The instruction counts 16 bits.
        let counts = |is_on| {
            let outcome =
                arm.compile(&[("IR3_SHADER_DEBUG", "cs,disasm"), ("VKMEND", is_on)], &modules);
            let listing = outcome.stdout + &outcome.stderr;
            let (_, native) =
                listing.rsplit_once("Native code for").expect("Turnip lists its code");
            native.matches("cbits.b").count()
        };
        assert_eq!([counts("0"), counts("1")], [1, 2], "{driver}");
    }
}

fn every_case_compiles(driver: &str) {
    let (arm, mut compiled) = (need!(Arm::on(driver)), 0);
    write_spirv(arm.run.home().join("vertex"), &Case::vertex_shader(3));
    let module = |case: &Case| {
        let stage = if case.is_drawn { "frag" } else { "comp" };
        (
            format!("{}.{stage}", case.name.replace('/', " ")),
            case.shader(2, case.least_minor.max(3)),
        )
    };
    for pass in PassSet::EVERY.iter().filter(|pass| !crate::compute_cases(pass).is_empty()) {
        let modules = Vec::from_iter(crate::compute_cases(pass).iter().map(module));
        let variables = [("VKMEND", "1"), ("VKMEND_PASSES", pass.name), ("VKMEND_LOG", "info")];
        let outcome = arm.compile(&variables, &modules);
        let count = outcome.stdout.matches(": compiled").count();
        eprintln!("{pass}: {count} of {}", modules.len());
        assert!(count == 0 || outcome.stderr.contains(&format!(": {pass}")), "{outcome}");
        compiled += count;
    }
    assert!(compiled > 100, "{compiled} compiled");
}

#[test]
fn turnip_22_compiles_every_mended_case() {
    every_case_compiles("turnip-22.3");
}

#[test]
fn turnip_25_compiles_every_mended_case() {
    every_case_compiles("turnip-25.0");
}

#[test]
fn panvk_compiles_every_mended_case() {
    every_case_compiles("panvk-25.0");
}
