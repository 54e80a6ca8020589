//! `vkmend run` beside other layers, and beside other copies of its own.

use std::fs;
use std::time::Duration;

use vkmend_gpu::Device;
use vkmend_testbed::{Driver, LAYER, Loader, Run, guest, need};

use crate::layers;

const IMPLICIT: &str = "vulkan/implicit_layer.d";

guest! {
    fn open_device() {
        Device::first().unwrap();
    }

    fn linger() {
        let _device = Device::first().unwrap();
        std::thread::sleep(Duration::from_secs(2));
    }
}

#[test]
fn it_sits_beneath_other_implicit_layers() {
    let driver = need!(Driver::named("radv-22.3"));
    let theirs = need!(vkmend_testbed::path("validation/VkLayer_khronos_validation.json"));
    let mut theirs: serde_json::Value = serde_json::from_slice(&fs::read(theirs).unwrap()).unwrap();
    theirs["layer"]["disable_environment"] = serde_json::json!({ "NEVER": "1" });
    for loader in [Loader::System, Loader::Current] {
        let run = driver.bare().loader(loader);
        run.write(format!(".local/share/{IMPLICIT}/theirs.json"), theirs.to_string());
        for _ in ["alone", "with a copy installed"] {
            // The loader builds the chain from the driver up.
            let (inserted, _) = run.clone().mended().guest(layers, ()).unwrap();
            let [lowest, other] = &inserted[..] else { panic!("{inserted:?}") };
            assert!(lowest.contains("VKMEND") && other.contains("validation"), "{inserted:?}");
            run.vkmend(["install"]).assert_success();
        }
    }
}

/// Steam's container puts every manifest in one folder, which the loader reads in any order.
#[test]
fn its_own_layer_wins_wherever_the_installed_manifest_lies() {
    let driver = need!(Driver::named("radv-22.3"));
    let container = |order: &str| {
        format!(
            "carried=${{XDG_DATA_DIRS##*:}} installed=$XDG_DATA_HOME
            XDG_DATA_HOME=/nowhere XDG_DATA_DIRS={order} VKMEND_LOG=info exec \"$@\""
        )
    };
    for loader in [Loader::System, Loader::Current] {
        let run = driver.bare().loader(loader).env("VKMEND", "1").env("VK_INSTANCE_LAYERS", LAYER);
        run.vkmend(["install"]).assert_success();
        for order in ["$carried:$installed", "$installed:$carried"] {
            let outcome = in_shell(&run, &container(order), run.guest_line(open_device, ()));
            assert_eq!(outcome.matches("in total").count(), 1, "{outcome}");
            assert!(!outcome.contains("another copy"), "{outcome}");
        }
    }
}

#[test]
fn it_says_so_when_the_program_turns_the_installed_copy_on() {
    let run = need!(Driver::named("radv-22.3")).bare();
    run.vkmend(["install"]).assert_success();
    let said = in_shell(&run, "VKMEND=1 exec \"$@\"", run.guest_line(open_device, ()));
    assert!(said.contains("another copy of the layer") && said.contains(".local/lib"), "{said}");
}

#[test]
fn it_says_so_when_a_program_used_vulkan_without_the_layer() {
    let run = need!(Driver::named("radv-22.3")).bare();
    let game = || run.guest_line(linger, ());
    let said = in_shell(&run, "(env -u VKMEND \"$@\" &) | cat", game());
    assert!(said.contains("the layer never loaded in \"command-"), "{said}");
    assert_eq!(in_shell(&run, "\"$@\"; sleep 0.1", game()), "");
}

/// What is said when `vkmend run` runs `script`, with `line` as its `"$@"`.
fn in_shell(run: &Run, script: &str, line: Vec<std::ffi::OsString>) -> String {
    let start = ["run", "--", "sh", "-c", script, "sh"].map(Into::into);
    run.vkmend([&start[..], &line].concat()).assert_success().stderr.clone()
}
