//! Under `check`, each file's shader stays valid, and gives its values unless it has a finding.

use vkmend_formats::ShaderId;
use vkmend_formats::check::{Request, VERSION};
use vkmend_gpu::{Device, Done, Job};
use vkmend_host::check::Check;
use vkmend_passes::check::{Faults, table};
use vkmend_testbed::{Driver, Tools, Validation, guest, need};

use crate::{attempt, file, report, values};

guest! {
    fn perform(job: Job) -> Done {
        static DEVICE: std::sync::LazyLock<Device> = std::sync::LazyLock::new(|| Device::first().unwrap());
        DEVICE.perform(&job).unwrap().unwrap()
    }
}

#[test]
fn a_correct_shader_stays_valid_and_gives_its_values() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let (mut jobs, mut files) = (Vec::new(), Vec::new());
    for file in file::chosen(&tools).iter().flatten() {
        let it = &file.directives;
        let runs =
            it.has_values() && !it.is_invalid && it.fails_bare.is_none() && it.not_on.is_empty();
        if runs && driver.can_run(&file.name, &vkmend_spirv::capabilities(&file.code)) {
            jobs.push(attempt(&file.name, || values::job(&tools, file)).unwrap().1);
            files.push(file);
        }
    }
    let run = driver.mended().passes("none").validation(Validation::Below).env("VKMEND_CHECK", ".");
    let hang_after = Some(std::time::Duration::from_secs(60));
    let request = Request {
        version: VERSION,
        faults: Faults::ALL,
        shaders: Vec::new(),
        hang_after,
        recording: None,
    };
    let check = Check::create(&run.home(), request).unwrap();
    let outcomes = run.guest_each(perform, &jobs, 20);

    let devices = check.devices().unwrap();
    let has_finding = |id: ShaderId| {
        devices.iter().any(|device| {
            let mut variants =
                device.notes.iter().filter(|it| it.shader == id).flat_map(|it| it.variant);
            variants
                .any(|variant| table::slots(&device.table).any(|it| it.variant == variant.number))
        })
    };
    report(files.into_iter().zip(outcomes).filter_map(|(file, outcome)| {
        let is_right = |done: &Done| {
            let (words, pixels) = (file.directives.values.iter(), file.directives.pixels.iter());
            words
                .zip(&done.words)
                .chain(pixels.zip(&done.pixels))
                .all(|(word, &bits)| word.admits(bits))
                || has_finding(ShaderId::of(&file.code))
        };
        let is_sound =
            outcome.value.as_ref().is_some_and(is_right) && outcome.validation_errors().is_empty();
        (!is_sound).then(|| format!("{}: {:?}\n{outcome}", file.name, outcome.value))
    }));
}
