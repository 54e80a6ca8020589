//! What `vkmend run` says of a shader that a driver refuses, and of an invalid one.

use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, vk};
use vkmend_host::record::{self, Detail};
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::call;
use crate::culprit::named;

/// Lavapipe refuses it, and RADV crashes.
const POINTERLESS: &str = "%local = OpVariable %uint Function
    OpStore %local %uint_1
    %one = OpLoad %uint %local
    OpStore %word_0 %one";

guest! {
    /// Creates them in one call, and carries on whatever comes of it.
    fn create_all(shaders: Vec<Vec<u32>>) {
        let device = Device::first().unwrap();
        let modules = Vec::from_iter(shaders.iter().map(|code| device.module(code).unwrap()));
        let stages = modules.iter().map(|it| it.stage(vk::ShaderStageFlags::COMPUTE));
        let infos = Vec::from_iter(stages.map(|stage| device.compute_info(stage)));
        // SAFETY: the infos hold only the modules and this device's layout.
        let _ = unsafe { device.raw().create_compute_pipelines(<_>::default(), &infos, None) };
    }
}

#[test]
fn the_refused_pipeline_of_a_call_is_named_with_the_drivers_result() {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")));
    let shaders = ["OpStore %word_0 %uint_1", POINTERLESS, ""].map(|it| tools.compute(it));
    let (id, run) = (ShaderId::of(&shaders[1]), driver.bare());
    let game = run.guest_line(create_all, shaders.to_vec());
    let outcome = run.vkmend(call("run --passes none", &game));
    let report = &outcome.assert_success().stderr;
    assert_eq!(named(report), [id], "{report}");
    assert!(
        report.contains("refused shaders of") && report.contains(", with VK_ERROR_"),
        "{report}"
    );
    let verdict = format!("{id} is invalid as the program sent it, and --passes +repair makes");
    assert!(report.contains(&verdict) && report.contains("\n  spirv-val: "), "{report}");

    let folder = run.home().join("record");
    record::prepare(&folder, Detail::Compiling).unwrap();
    let run = driver.mended().passes("no-optimization").env("VKMEND_RECORD", &folder);
    run.guest(create_all, shaders.to_vec()).assert_success();
    let [refusal] = &record::read(&folder).unwrap()[0].refusals[..] else { panic!("not one") };
    assert!(refusal.shaders == [id] && refusal.result < 0, "{refusal:?}");
    assert_eq!(refusal.changes[&id].passes, ["no-optimization"]);
}

#[test]
fn an_invalid_shader_that_crashes_is_called_so_with_no_dump() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("radv-22.3")).bare());
    for (source, advice) in [
        ("%x = OpLoad %uint %words\nOpStore %word_1 %x", "--passes +repair makes it valid."),
        ("%x = OpLoad %uint %uint_1\nOpStore %word_1 %x", "repair does not mend it."),
    ] {
        let game = run.guest_line(create_all, vec![tools.compute(source)]);
        let report = run.vkmend(call("run --passes none", &game)).stderr;
        assert!(report.contains("died inside the compiler"), "{report}");
        assert!(
            report.contains(&format!("is invalid as the program sent it, and {advice}")),
            "{report}"
        );
    }
}
