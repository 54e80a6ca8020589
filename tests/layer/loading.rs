//! Turning the layer on and off, under the distribution's loader and a current one.

use std::path::Path;
use std::sync::Barrier;
use std::{fs, thread};

use object::{Object, ObjectSymbol};
use vkmend_formats::ShaderId;
use vkmend_gpu::Device;
use vkmend_testbed::{Driver, LAYER, Loader, Run, Tools, guest, need};

use crate::support::{create_modules, faulty, install, installed, log, sound};

/// How many copies of the layer a device passed through.
fn times_loaded(run: &Run) -> usize {
    let outcome = run.clone().env("VKMEND_LOG", "info").guest(create_modules, vec![]);
    log(outcome.assert_success()).iter().filter(|line| line.ends_with("in total")).count()
}

#[test]
fn each_switch_loads_the_layer_once_and_disabling_beats_them_all() {
    let (implicit, named) = (("VKMEND", "1"), ("VK_INSTANCE_LAYERS", LAYER));
    let filtered = ("VK_LOADER_LAYERS_ENABLE", LAYER);
    for loader in [Loader::System, Loader::Current] {
        let off = need!(Driver::named("radv-25.0")).bare().loader(loader);
        install(&off);
        assert_eq!(times_loaded(&off), 0, "{loader:?}");
        for switches in [&[implicit][..], &[named], &[filtered], &[implicit, named]] {
            let on = switches.iter().fold(off.clone(), |run, (key, value)| run.env(key, value));
            assert_eq!(times_loaded(&on), 1, "{loader:?} {switches:?}");
            assert_eq!(times_loaded(&on.env("DISABLE_VKMEND", "1")), 0, "{loader:?} {switches:?}");
        }
    }
}

#[test]
fn both_loaders_find_the_layer_through_xdg_data_dirs() {
    let elsewhere = Run::new();
    install(&elsewhere);
    for loader in [Loader::System, Loader::Current] {
        let run = need!(Driver::named("radv-25.0")).bare().loader(loader).env("VKMEND", "1");
        assert_eq!(times_loaded(&run), 0);
        assert_eq!(
            times_loaded(&run.env("XDG_DATA_DIRS", elsewhere.home().join(".local/share"))),
            1
        );
    }
}

#[test]
fn each_width_has_a_name_that_is_no_part_of_the_other() {
    let name_of = |suffix: &str, bits: &str| {
        let [implicit, explicit] = ["implicit", "explicit"].map(|kind| {
            let path =
                Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("manifest/{kind}{suffix}.json"));
            let manifest: serde_json::Value =
                serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
            assert_eq!(manifest["layer"]["library_arch"], bits);
            manifest["layer"]["name"].as_str().unwrap().to_owned()
        });
        assert_eq!(implicit, explicit);
        implicit
    };
    let (wide, narrow) = (name_of("", "64"), name_of("-32", "32"));
    assert_eq!(wide, LAYER);
    assert!(!wide.contains(&narrow) && !narrow.contains(&wide));
}

#[test]
fn the_library_exports_only_the_loaders_entry_point() {
    let run = Run::new();
    let bytes = fs::read(install(&run)).unwrap();
    let library = object::File::parse(&*bytes).unwrap();
    let defined = library.dynamic_symbols().filter(|symbol| symbol.is_definition());
    let names: Vec<_> = defined.map(|symbol| symbol.name().unwrap()).collect();
    assert_eq!(names, ["vkNegotiateLoaderLayerInterfaceVersion"]);
}

guest! {
    fn outlive_the_instance(code: Vec<u32>) {
        let step = Barrier::new(2);
        thread::scope(|scope| {
            scope.spawn(|| {
                Device::first().unwrap().module(&code).unwrap();
                step.wait();
                step.wait();
            });
            step.wait();
            let maps = fs::read_to_string("/proc/self/maps").unwrap();
            step.wait();
            assert!(maps.contains("libvkmend") && !maps.contains("libvulkan.so"), "{maps}");
        });
    }
}

#[test]
fn the_library_stays_for_threads_that_outlive_the_loader() {
    let run = installed(need!(Driver::named("radv-25.0")).bare()).env("VKMEND_LOG", "info");
    run.guest(outlive_the_instance, faulty(&need!(Tools::find()), "comp")).unwrap();
}

#[test]
fn under_wine_the_executable_is_the_windows_program() {
    let code = faulty(&need!(Tools::find()), "comp");
    let run = installed(need!(Driver::named("radv-25.0")).bare()).passes("none");
    let rules =
        "version = 1\n[[rule]]\nexecutable = [\"game.exe\", \"game.dat\"]\nenable = \"bitops\"\n";
    run.write("rules.toml", rules);
    let run = run.env("VKMEND_RULES", "rules.toml").env("VKMEND_LOG", "info");
    for (program, total) in [
        (r"C:\Games\Game.exe", "changed 1 of 1"),
        (r"C:\game.dat", "changed 1 of 1"),
        (r"C:\other.exe", "changed 0 of 1"),
    ] {
        // After `env` and its two variables.
        let mut line = run.guest_line(create_modules, vec![code.clone()]);
        line.splice(3..3, ["bash", "-c", r#"exec -a "$0" "$@""#, program].map(Into::into));
        let outcome = run.command(line);
        assert!(outcome.assert_success().stderr.contains(total), "{outcome}");
    }
}

#[test]
fn the_layer_is_silent_by_default_and_at_info_names_each_change() {
    let tools = need!(Tools::find());
    let shaders = vec![faulty(&tools, "comp"), sound(&tools, "comp")];
    let run = installed(need!(Driver::named("lavapipe-22.3")).bare());
    assert_eq!(run.guest(create_modules, shaders.clone()).assert_success().stderr, "");

    let run = run.env("VKMEND_LOG", "info");
    let outcome = run.guest(create_modules, shaders.clone());
    let [device, shader, total] = log(&outcome)[..] else { panic!("{outcome}") };
    assert!(
        device.contains("lavapipe 22.3") && device.contains("remainder"),
        "a built-in rule: {device}"
    );
    assert_eq!(shader, format!("shader {}: bitops (1 site)", ShaderId::of(&shaders[0])));
    assert!(total.ends_with("changed 1 of 2 shaders in total"), "{total}");

    let run = run.env("VKMEND_LOG_FILE", "log.txt");
    for _ in 0..2 {
        assert_eq!(run.guest(create_modules, shaders.clone()).assert_success().stderr, "");
    }
    assert_eq!(fs::read_to_string(run.home().join("log.txt")).unwrap(), outcome.stderr.repeat(2));
}
