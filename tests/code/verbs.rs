//! `list` and `prune`, and the safety of a user's edits.

use std::fs::{self, File};
use std::thread;
use std::time::{Duration, SystemTime};

use vkmend_formats::ShaderId;
use vkmend_testbed::{Driver, Run, need, program};

use crate::application::Application;
use crate::objects::{assert_refused, code_sizes, edit, with_nops};
use crate::shaders::Shaders;
use crate::store::{Export, Store, on_chip, radvs};

#[test]
fn list_names_each_shader_and_each_program() {
    let shaders = need!(Shaders::get());
    let store = Store::on(&on_chip(&need!(Driver::named("radv-25.0")), "polaris10"));
    let report =
        store.create(&Application::new([shaders.five_stages.clone(), shaders.table.clone()]));

    let id = ShaderId::of(&shaders.table.stages[0].1).to_string();
    let table = store.command(&format!("list store {}", &id[..8]));
    let rows: Vec<_> = table.assert_success().stdout.lines().collect();
    assert_eq!(rows.len(), 2, "{table}");
    for cell in [&id, "compute", "POLARIS10", "Mesa 25.0.7", "shim", " no"] {
        assert!(rows[1].contains(cell), "{table}");
    }

    let list = store.list();
    let programs = list.iter().map(|entry| entry["programs"].as_array().unwrap());
    let programs = programs.max_by_key(|programs| programs.len()).unwrap();
    let stages: Vec<_> =
        programs.iter().map(|program| program["stage"].as_str().unwrap()).collect();
    let expected =
        "vertex tessellation-control tessellation-evaluation geometry fragment geometry-copy";
    assert_eq!(stages.join(" "), expected);
    let vertex = &report.pipelines[0].as_ref().unwrap()[0];
    assert_eq!(programs[0]["instruction_bytes"].as_f64(), Some(vertex["Code size"]));
    assert_eq!(programs[0]["vgprs"].as_f64(), Some(vertex["VGPRs"]));

    assert_eq!(store.command("list store 0123456789abcdef").code(), Some(1));
    assert_eq!(store.command("list store main").code(), Some(2));
    assert_eq!(store.command("list nowhere").code(), Some(1));
    fs::write(&store.files()[0], "").unwrap();
    let damaged = store.command("list store");
    assert!(damaged.code() == Some(1) && damaged.stderr.contains("damaged"), "{damaged}");
}

#[test]
fn prune_drops_other_builds_and_leaves_what_is_not_its_own() {
    let [old, new] = &need!(radvs())[..] else { unreachable!() };
    let application = Application::new(need!(Shaders::get()).specialized(2));
    let store = Store::on(new);
    store.create(&application);
    store.with(|run| run.env_remove("LD_PRELOAD").on(old)).create(&application);
    let notes = store.run.write("store/notes/0123456789abcdef0123456789abcdef.entry", "mine");

    let elsewhere =
        Run::new().vkmend(["code".as_ref(), "prune".as_ref(), store.path().as_os_str()]);
    assert!(elsewhere.code() == Some(1) && elsewhere.stderr.contains("no RADV"), "{elsewhere}");
    assert_eq!(store.command("prune store --keep Mesa").code(), Some(1));
    assert!(store.command("prune store --dry-run").stdout.starts_with("would drop 2 of 4"));
    assert_eq!(store.list().len(), 4);

    assert!(store.command("prune store").stdout.starts_with("dropped 2 of 4"));
    store.create(&application).total([2, 0, 0, 0]);
    assert!(notes.exists());
    assert_eq!(fs::read_dir(store.path()).unwrap().count(), 2, "the emptied folder is gone");
}

/// A copy of a driver that differs only in its build id, as after a rebuild with a patch.
fn rebuilt(store: &Store, driver: &Driver) -> Store {
    let (_, manifest) = driver.variables.iter().find(|(key, _)| key == "VK_ICD_FILENAMES").unwrap();
    let mut manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap();
    let mut library = fs::read(manifest["ICD"]["library_path"].as_str().unwrap()).unwrap();
    let id = library.windows(8).position(|it| it == b"\x03\0\0\0GNU\0").unwrap() + 8;
    library[id] ^= 0xff;
    manifest["ICD"]["library_path"] =
        store.run.write("a build/libvulkan_radeon.so", library).to_str().into();
    let manifest = store.run.write("a build/icd.json", manifest.to_string());
    store.with(|run| run.env("VK_ICD_FILENAMES", &manifest))
}

#[test]
fn prune_tells_apart_two_builds_with_one_name_and_not_two_sets_of_options() {
    let driver = need!(Driver::named("radv-25.0"));
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    let store = Store::on(&driver);
    let (other, tuned) =
        (rebuilt(&store, &driver), store.with(|run| run.env("RADV_DEBUG", "invariantgeom")));
    for each in [&store, &other, &tuned] {
        each.create(&application).total([0, 1, 0, 1]);
    }
    assert!(store.list().iter().all(|it| it["driver"] == store.list()[0]["driver"]));
    assert!(other.command("prune store --dry-run").stdout.starts_with("would drop 2 of 3"));
    assert!(store.command("prune store").stdout.starts_with("dropped 1 of 3"));
    store.create(&application).total([1, 0, 0, 0]);
    tuned.create(&application).total([1, 0, 0, 0]);

    let table = store.command("list store").stdout;
    let build = table.split_whitespace().last().unwrap();
    other.create(&application).total([0, 1, 0, 1]);
    assert!(
        other.command(&format!("prune store --keep {build}")).stdout.starts_with("dropped 1 of 3")
    );
    store.create(&application).total([1, 0, 0, 0]);
}

#[test]
fn prune_drops_the_oldest_down_to_a_size() {
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    store.create(&Application::new(need!(Shaders::get()).specialized(3)));
    let mut files = store.files();
    let total: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
    File::open(files.remove(1)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

    store.command(&format!("prune store --max-size {total}")).assert_success();
    assert_eq!(store.files().len(), 3);
    store.command(&format!("prune store --max-size {}", total - 1)).assert_success();
    assert_eq!(store.files(), files);
}

#[test]
fn an_edit_is_never_overwritten_or_pruned_unasked() {
    need!(program("llvm-mc"));
    let application = Application::new([need!(Shaders::get()).compute.clone()]);
    for driver in need!(radvs()) {
        let store = Store::on(&driver);
        store.create(&application);
        let size = code_sizes(&store, &application)[0];
        let export = &store.export()[0];
        edit(&store, export, with_nops).assert_success();
        let [edited, original] = &store.files()[..] else { panic!("{:?}", store.files()) };

        store.command("prune store --max-size 0").assert_success();
        fs::write(original, "damaged").unwrap();
        assert_eq!(code_sizes(&store, &application), [size + 12.0]);

        fs::write(edited, "damaged too").unwrap();
        store.create(&application).total([0, 0, 1, 1]);
        assert_eq!(code_sizes(&store, &application), [size]);
        store.command("prune store").assert_success();
        assert_eq!(fs::read(edited).unwrap(), b"damaged too");

        store.command("prune store --max-size 0 --edits").assert_success();
        assert!(store.files().is_empty());
    }
}

/// Changes a literal of the compute shader in its export, and returns the file's new bytes.
fn patch_in_place(store: &Store, export: &Export) -> Vec<u8> {
    let mut bytes = fs::read(store.run.home().join(&export.path)).unwrap();
    let at = bytes.windows(4).position(|word| word == 0x1234_5678_u32.to_le_bytes()).unwrap();
    bytes[at] += 1;
    store.run.write(&export.path, &bytes);
    bytes
}

fn store_of_specialized(shaders: &Shaders, driver: &Driver, count: u32) -> Store {
    let store = Store::on(driver);
    store.create(&Application::new(shaders.specialized(count)));
    store
}

#[test]
fn export_keeps_a_patched_file_until_it_is_imported() {
    let store = store_of_specialized(need!(Shaders::get()), &need!(Driver::named("radv-25.0")), 1);
    let export = &store.export()[0];
    let contents = || fs::read(store.run.home().join(&export.path)).unwrap();
    let original = contents();
    let patched = patch_in_place(&store, export);
    assert_refused(store.command("export store -o elf"), "has been edited");
    assert_eq!(contents(), patched);

    store.command(&format!("import store {}", export.path)).assert_success();
    store.export();
    // An export that is merely out of date is replaced.
    store.command(&format!("import store --undo {}", export.path)).assert_success();
    store.export();
    assert_eq!(contents(), original);
}

#[test]
fn undo_refuses_digits_that_could_mean_two_entries() {
    // Of seventeen names, two start with the same digit.
    let store = store_of_specialized(need!(Shaders::get()), &need!(Driver::named("radv-25.0")), 17);
    let exports = store.export();
    let digit = |export: &Export| export.path.rsplit('.').nth(1).unwrap()[..1].to_owned();
    let pair = exports.windows(2).find(|pair| digit(&pair[0]) == digit(&pair[1])).unwrap();
    for export in pair {
        patch_in_place(&store, export);
        store.command(&format!("import store {}", export.path)).assert_success();
    }
    let undo = |id: &str| store.command(&format!("import store --undo {id}"));
    assert_refused(undo(&digit(&pair[0])), "could mean");
    assert_eq!(store.files().len(), 19);

    // One shader's id means every pipeline that has it.
    undo(store.list()[0]["shaders"][0]["id"].as_str().unwrap()).assert_success();
    assert_eq!(store.files().len(), 17);
}

#[test]
fn imports_take_turns() {
    let store = store_of_specialized(need!(Shaders::get()), &need!(Driver::named("radv-25.0")), 1);
    let export = &store.export()[0];
    patch_in_place(&store, export);
    thread::scope(|scope| {
        let other_import = File::open(store.path()).unwrap();
        other_import.lock().unwrap();
        scope.spawn(|| store.command(&format!("import store {}", export.path)));
        thread::sleep(Duration::from_millis(500));
        assert_eq!(store.files().len(), 1);
    });
    assert_eq!(store.list()[0]["edited"], true);
}
