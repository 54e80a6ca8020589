//! Effects that lavapipe shows: wrong without the layer, and right under it.

use vkmend_gpu::Device;
use vkmend_passes::{Effort, Pass};
use vkmend_testbed::{Driver, Tools, Validation, guest, need};

guest! {
    fn run((code, words, workgroups): (Vec<u32>, Vec<u32>, u32)) -> Vec<u32> {
        Device::first().unwrap().run(&code, &words, workgroups).unwrap()
    }

    fn failing_cases(pass: String) -> Vec<String> {
        let device = Device::first().unwrap();
        let mut cases = Pass::named(&pass).unwrap().cases();
        cases.retain(|case| {
            let trial = case.trial(1, Effort::Quick);
            let after = device.run(&case.shader(1, 3), trial.buffer(), trial.workgroups());
            trial.check(&after.unwrap()).is_err()
        });
        cases.into_iter().map(|case| case.name).collect()
    }
}

#[test]
fn cases_that_fail_bare_pass_under_the_layer() {
    for driver in need!(Driver::lavapipes()) {
        for (pass, shown_by, shown) in [
            ("no-contraction", "(x + y) - x", true),
            ("zero-init", "workgroup array", true),
            ("nan-minmax", "FMax(y, x)", driver.name == "lavapipe-26.2"),
        ] {
            let bare = driver.bare().guest(failing_cases, pass.into()).unwrap();
            assert_eq!(bare.contains(&shown_by.into()), shown, "{driver}, {pass}: {bare:?}");
            let mended = driver.mended().passes(pass).guest(failing_cases, pass.into()).unwrap();
            assert!(mended.is_empty(), "{driver}, {pass}: {mended:?}");
        }
    }
}

#[test]
fn every_word_of_workgroup_memory_starts_at_zero() {
    let code = need!(Tools::find()).glsl("comp", include_str!("dirty.comp"));
    let input = (code, vec![0, 0], 64);
    for driver in need!(Driver::lavapipes()) {
        assert_ne!(driver.bare().guest(run, input.clone()).unwrap()[0], 0, "{driver}");
        let mended = driver.mended().passes("zero-init").validation(Validation::Below);
        assert_eq!(mended.guest(run, input.clone()).unwrap(), [0, 64 * 30], "{driver}");
    }
}
