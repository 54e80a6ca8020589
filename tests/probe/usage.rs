//! The probe's flags, output and surroundings. Most use RADV 20.3, which has faults and compiles
//! quickly.

use std::fs;

use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Lacking, Run, guest, need};

use crate::Report;

guest! {
    fn compile_a_narrow_carry() {
        let code = vkmend_passes::Pass::named("carry").unwrap().cases()[0].shader(1, 3);
        Device::first().unwrap().compute_pipeline(&code).unwrap();
    }
}

fn radv() -> Result<Run, Lacking> {
    Ok(Driver::named("radv-20.3")?.bare())
}

#[test]
fn the_table_says_what_the_json_says() {
    let run = need!(radv());
    let outcome = run.vkmend(["probe", "--passes", "carry,idiv", "--verbose"]);
    let table = &outcome.assert_success().stdout;
    assert!(table.contains("radv 20.3.5\nThis device cannot execute shaders"), "{table}");
    for row in Report::of(&run, &["--passes", "carry,idiv"]).faults {
        let cells = |line: &str| {
            line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).eq([
                &row.pass,
                &row.fault,
                &row.bare,
                &row.mended,
            ])
        };
        assert!(table.lines().any(cells), "{row:?} is not in\n{table}");
    }
    assert!(table.contains("IAddCarry u8, scalar, bare: compiler error: ACO ERROR"), "{table}");
    assert!(table.ends_with("needed: carry\n"), "{table}");
}

#[test]
fn saved_rules_mend_this_driver_and_keep_the_users_own() {
    let run = need!(radv());
    let own = "# Mine.\r\nversion = 1\r\n\r\n[[rule]]\r\ndisable = \"carry\"\r\n";
    let file = run.write(".config/vkmend/rules.toml", own);
    let complains = || {
        run.clone()
            .mended()
            .guest(compile_a_narrow_carry, ())
            .assert_success()
            .stderr
            .contains("ACO ERROR")
    };
    assert!(complains());

    Report::of(&run, &["--save"]);
    let saved = fs::read_to_string(&file).unwrap();
    assert!(saved.starts_with(own), "{saved}");
    assert!(saved.contains("driver = \"radv\"\r\ndriver-version = \"20.3.5\"\r\n"), "{saved}");
    assert!(!complains());

    Report::of(&run, &["--save"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), saved);
}

#[test]
fn the_users_settings_do_not_reach_the_measurement() {
    let run = need!(radv());
    let rules = run.write("off.toml", "version = 1\n[[rule]]\ndisable = \"all\"\n");
    run.write(".config/vkmend/rules.toml", "version = 1\n[[rule]]\nenable = \"all\"\n");
    let dump = run.home().join("dump");
    let run = run.env("VKMEND_RULES", rules).env("VKMEND_DUMP", &dump);
    for run in [run.clone().mended().passes("all"), run.env("DISABLE_VKMEND", "1").passes("none")] {
        assert_eq!(Report::of(&run, &["--passes", "carry"]).needed, ["carry"]);
    }
    assert_eq!(fs::read_dir(dump).into_iter().flatten().count(), 0);
}

#[test]
fn a_device_is_chosen_by_number_or_name() {
    let (radv, lavapipe) =
        (&need!(Driver::named("radv-22.3")), &need!(Driver::named("lavapipe-22.3")));
    let manifests = [radv, lavapipe].map(|driver| {
        &*driver.variables.iter().find(|(key, _)| key == "VK_ICD_FILENAMES").unwrap().1
    });
    let run = radv.bare().env("VK_ICD_FILENAMES", manifests.join(":"));
    let executes =
        |device| Report::of(&run, &["--passes", "precision", "--device", device]).executed;
    assert!(executes("LLVMpipe") && !executes("radv"));
    assert_ne!(executes("0"), executes("1"));

    for (device, refusal) in [("2", "no device"), ("geforce", "no device"), ("22.3.6", "several")] {
        let outcome = run.vkmend(["probe", "--device", device]);
        assert_eq!(outcome.code(), Some(1), "{outcome}");
        assert!(
            [refusal, "\n  0  ", "\n  1  ", "llvmpipe"]
                .iter()
                .all(|text| outcome.stderr.contains(text)),
            "{outcome}"
        );
    }
}

#[test]
fn with_no_driver_it_says_what_to_install() {
    let outcome = Run::new().vkmend(["probe", "--json"]);
    assert_eq!((outcome.code(), &*outcome.stdout), (Some(1), ""), "{outcome}");
    assert!(outcome.stderr.contains("apt install libvulkan1 mesa-vulkan-drivers"), "{outcome}");
}

#[test]
fn it_fails_when_the_layer_cannot_load() {
    let run = need!(radv());
    // What Vulkan Configurator leaves behind when it is told to keep a layer out.
    run.write(
        ".local/share/vulkan/implicit_layer.d/override.json",
        r#"{"file_format_version": "1.2.0", "layer": {"name": "VK_LAYER_LUNARG_override", "type": "GLOBAL",
            "api_version": "1.3.0", "implementation_version": "1", "description": "", "component_layers": [],
            "blacklisted_layers": ["VK_LAYER_VKMEND_shaders"], "disable_environment": {"NO_OVERRIDE": "1"}}}"#,
    );
    let outcome = run.vkmend(["probe"]);
    assert_eq!((outcome.code(), &*outcome.stdout), (Some(1), ""), "{outcome}");
    assert!(outcome.stderr.contains("the layer did not load"), "{outcome}");
}

#[test]
fn wrong_calls_are_refused() {
    for arguments in
        [&["--passes", "cary"][..], &["--passes", "carry", "--save"], &["--timeout", "0"]]
    {
        let outcome = Run::new().vkmend([&["probe"], arguments].concat());
        assert_eq!(outcome.code(), Some(2), "{outcome}");
    }
}
