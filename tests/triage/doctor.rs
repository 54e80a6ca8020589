use std::fs;

use vkmend_testbed::{Driver, Loader, Run, need};

const LIBRARY: &str = ".local/lib/vkmend/libvkmend_layer.so";

/// The chart, after checking the exit status.
#[track_caller]
fn doctor(run: &Run, code: i32) -> String {
    let outcome = run.vkmend(["doctor"]);
    assert_eq!(outcome.code(), Some(code), "{outcome}");
    assert_eq!(outcome.stdout.contains("PROBLEM"), code == 1, "{outcome}");
    outcome.stdout
}

#[track_caller]
fn assert_has(chart: &str, parts: &[&str]) {
    for part in parts {
        assert!(chart.contains(part), "no {part:?} in\n{chart}");
    }
}

#[test]
fn it_names_the_manifest_loader_device_passes_and_rules() {
    let driver = need!(Driver::named("lavapipe-22.3"));
    for (loader, version) in
        [(Loader::System, "loader       1."), (Loader::Current, "loader       1.4.")]
    {
        if loader == Loader::Current {
            need!(vkmend_testbed::path("loader-1.4"));
        }
        let run = driver.bare().loader(loader).passes("-frexp");
        let home = run.home().display().to_string();
        run.write(".config/vkmend/rules.toml", "\n[[rule]]\nstage = 'vertex'\nenable = 'idiv'");
        let chart = doctor(&run, 0);
        assert_has(
            &chart,
            &[
                version,
                &format!("vkmend run   the layer loads from {home}/.cache/vkmend/"),
                "VKMEND=1     not installed",
                "driver lavapipe 22.3.6",
                "precision,carry,remainder,bitops,saturate-casts,round-once,",
                ": +remainder\n",
                "rules.toml:2: +idiv for some shaders\n",
                "VKMEND_PASSES: -frexp\n",
                &format!("rules        1 in {home}/.config/vkmend/rules.toml"),
            ],
        );

        let installed = run.vkmend(["install"]).stdout;
        assert_eq!(chart.contains("32-bit       missing"), !installed.contains("vkmend32.json"));
        let manifest = format!("{home}/.local/share/vulkan/implicit_layer.d/vkmend.json\n");
        assert_has(&doctor(&run, 0), &[&format!("VKMEND=1     the layer loads from {manifest}")]);
    }
}

#[test]
fn it_says_why_an_installed_layer_does_not_load() {
    for name in ["lavapipe-22.3", "lavapipe-26.2"] {
        let run = need!(Driver::named(name)).bare();
        run.vkmend(["install"]).assert_success();
        let with = |name, value| doctor(&run.clone().env(name, value), 1);
        for value in ["1", "0", ""] {
            assert_has(&with("DISABLE_VKMEND", value), &["DISABLE_VKMEND is set", "0 or empty"]);
        }
        assert_has(
            &with("VK_LOADER_LAYERS_DISABLE", "~implicit~"),
            &["Unset VK_LOADER_LAYERS_DISABLE"],
        );
        assert_has(&with("XDG_DATA_HOME", "/elsewhere"), &["does not load", "XDG_DATA_HOME"]);

        let library = run.home().join(LIBRARY);
        fs::write(&library, [fs::read(&library).unwrap(), vec![0]].concat()).unwrap();
        assert_has(&doctor(&run, 1), &["another build", "vkmend install"]);
        fs::remove_file(&library).unwrap();
        assert_has(&doctor(&run, 1), &["does not load from", "No such file", "vkmend install"]);
    }
}

#[test]
fn it_says_what_to_install_without_a_driver() {
    assert_has(&doctor(&Run::new(), 1), &["mesa-vulkan-drivers"]);
}

#[test]
fn it_lists_every_mistake_in_the_settings() {
    let run = need!(Driver::named("lavapipe-22.3")).bare().passes("+cary");
    run.write(".config/vkmend/rules.toml", "[[rule]]\nenable = idiv");
    assert_has(&doctor(&run, 1), &["rules.toml:2: ", "\"cary\"", "the layer loads"]);
}

#[test]
fn it_tells_why_a_steam_launch_option_was_refused() {
    let run = Run::new();
    for (call, cause) in [
        ("run --passes typo true", "there is no pass \"typo\""),
        ("run --rules typo true", "typo: No such file"),
        ("run no-such-game", "cannot run no-such-game"),
    ] {
        let launch = run.clone().env("SteamAppId", "480").vkmend(call.split(' '));
        assert!(!launch.succeeded(), "{launch}");
        assert_has(&doctor(&run, 1), &["launch option failed", cause]);
    }
}
