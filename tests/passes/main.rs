//! Every case of every pass, on real drivers, against its CPU reference.

mod arm;
mod bare;
mod valid;

use vkmend_gpu::Device;
use vkmend_passes::{Case, Effort, Pass, PassSet};
use vkmend_testbed::{Driver, guest, need};

vkmend_testbed::harness!();

guest! {
    /// Runs the pass's cases at each lane count, thoroughly where the flag is set, and returns the
    /// mismatches.
    fn run_cases((pass, shapes): (String, Vec<(u8, bool)>)) -> Vec<String> {
        let device = Device::first().unwrap();
        let mut mismatches = Vec::new();
        for case in compute_cases(Pass::named(&pass).unwrap()) {
            for &(lanes, thorough) in &shapes {
                let name = format!("{}, {lanes} lanes", case.name);
                // Names the culprit if the driver crashes.
                eprintln!("{name}");
                let effort = if thorough { Effort::Thorough } else { Effort::Quick };
                let (code, trial) = (case.shader(lanes, 3), case.trial(lanes, effort));
                let after = device.run(&code, trial.buffer(), trial.workgroups()).unwrap();
                if let Err(mismatch) = trial.check(&after) {
                    mismatches.push(format!("{name}: {mismatch}"));
                }
            }
        }
        mismatches
    }

    /// Compiles those of the pass's cases that the device has the types for, and returns how many
    /// that was.
    fn compile_cases(pass: String) -> usize {
        let device = Device::first().unwrap();
        let cases = compute_cases(Pass::named(&pass).unwrap());
        let shaders = cases.iter().flat_map(|case| (1..=4).map(|lanes| case.shader(lanes, 3)));
        let supported = shaders.filter(|code| {
            vkmend_spirv::capabilities(code).into_iter().all(|needed| device.allows(needed))
        });
        supported.inspect(|code| drop(device.compute_pipeline(code).unwrap())).count()
    }
}

/// Those that any driver can dispatch. The probe's tests run the others.
fn compute_cases(pass: &Pass) -> Vec<Case> {
    pass.cases().into_iter().filter(|case| !case.is_drawn && case.least_minor == 0).collect()
}

fn passes_with_cases() -> impl Iterator<Item = &'static Pass> {
    PassSet::ALL.iter().filter(|pass| !compute_cases(pass).is_empty())
}

/// Each pass's cases, with `passes` on, or with that pass alone.
fn assert_exact(driver: &Driver, passes: Option<&str>, shapes: &[(u8, bool)]) {
    let outcomes = passes_with_cases().map(|pass| {
        let run = driver.mended().passes(passes.unwrap_or(pass.name));
        run.guest(run_cases, (pass.name.into(), shapes.into())).unwrap()
    });
    let mismatches: Vec<_> = outcomes.flatten().collect();
    assert!(mismatches.is_empty(), "on {driver}:\n{}", mismatches.join("\n"));
}

// The probe's tests run the quick trials of scalars and 2-vectors on the other two lavapipes.

#[test]
fn scalars_are_exact() {
    assert_exact(&need!(Driver::named("lavapipe-25.0")), None, &[(1, true)]);
}

#[test]
fn vectors_are_exact() {
    assert_exact(&need!(Driver::named("lavapipe-25.0")), None, &[(4, true)]);
}

#[test]
fn all_passes_together_are_exact() {
    assert_exact(&need!(Driver::named("lavapipe-22.3")), Some("all"), &[(3, false)]);
}

#[test]
#[ignore = "takes minutes"]
fn every_vector_size_is_exact_on_every_lavapipe() {
    for driver in need!(Driver::lavapipes()) {
        assert_exact(&driver, None, &[1, 2, 3, 4].map(|lanes| (lanes, true)));
    }
}

#[test]
fn radv_compiles_every_mended_case_without_complaint() {
    let drivers = need!(Driver::radvs());
    for pass in passes_with_cases() {
        let mut compiled = 0;
        for driver in &drivers {
            let outcome = driver.mended().passes(pass.name).guest(compile_cases, pass.name.into());
            assert!(!outcome.stderr.contains("ACO ERROR"), "{pass}: {outcome}");
            compiled += outcome.unwrap();
        }
        assert!(compiled > 0, "no RADV has the types for {pass}");
    }
}
