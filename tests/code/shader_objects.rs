//! `VK_EXT_shader_object`.

use std::fs;

use vkmend_testbed::{Driver, Validation, need, program};

use crate::application::{Application, Pipeline, Twist, is_uploaded};
use crate::objects::{assembled, edit, with_nops};
use crate::shaders::Shaders;
use crate::store::{Store, on_chip};
use crate::ways::Way;

#[test]
fn a_second_process_gets_the_same_binaries_and_compiles_nothing() {
    let (shaders, driver) = (need!(Shaders::get()), need!(Driver::named("radv-25.0")));
    for (way, count) in [(Way::Objects, 6), (Way::LinkedObjects, 2)] {
        let application = Application::new([shaders.table.by(way), shaders.five_stages.by(way)]);
        for chip in ["navi21", "polaris10"] {
            let store =
                Store::on(&on_chip(&driver, chip)).with(|run| run.validation(Validation::Below));
            // Mesa writes down each module that it compiles.
            let store = store.with(|run| run.env("MESA_SPIRV_DUMP_PATH", "compiled"));
            let folder = store.run.home().join("compiled");
            let run = |total| {
                fs::create_dir(&folder).unwrap();
                let pipelines = store.create(&application).total(total).pipelines.clone();
                let compiled = fs::read_dir(&folder).unwrap().count();
                fs::remove_dir_all(&folder).unwrap();
                (pipelines, compiled)
            };
            let (first, compiled) = run([0, count, 0, count]);
            assert!(compiled >= 6);
            assert_eq!(run([count, 0, 0, 0]), (first, 0), "{way:?} on {chip}");
        }
    }
}

#[test]
fn no_object_gets_the_code_of_other_constants_layouts_or_neighbours() {
    let Shaders { compute, graphics, reading, .. } = need!(Shaders::get());
    let twisted = |twist| Pipeline { twist: Some(twist), ..compute.by(Way::Objects) };
    let other_fragment = vec![graphics.stages[0].clone(), reading.stages[1].clone()];
    let variants = [
        (compute.by(Way::Objects), 1),
        (Pipeline { constant: Some(5), ..compute.by(Way::Objects) }, 1),
        (twisted(Twist::DynamicBuffer), 1),
        (twisted(Twist::Wave32), 1),
        (graphics.by(Way::Objects), 2),
        (graphics.by(Way::LinkedObjects), 1),
        (Pipeline { stages: other_fragment, ..graphics.by(Way::LinkedObjects) }, 1),
    ];
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    for (variant, count) in variants {
        let application = Application::new([variant]);
        let first = store.create(&application).total([0, count, 0, count]).pipelines.clone();
        assert_eq!(store.create(&application).total([count, 0, 0, 0]).pipelines, first);
    }
}

#[test]
fn each_variant_is_exported_and_edited_and_the_application_saves_no_edit() {
    need!(program("llvm-mc"));
    let pipeline = need!(Shaders::get()).five_stages.by(Way::Objects);
    let application = Application::new([pipeline.clone()]);
    let store = Store::on(&on_chip(&need!(Driver::named("radv-25.0")), "polaris10"));
    let saved = store.create(&application).pipelines;
    let exports = store.export();
    let mut stages: Vec<_> = exports.iter().map(|it| it.path.split('.').nth(1).unwrap()).collect();
    stages.sort();
    let expected = "fragment geometry geometry-copy tessellation-control tessellation-evaluation \
        tessellation-evaluation-before-geometry vertex vertex-before-geometry vertex-before-tessellation";
    assert_eq!(stages.join(" "), expected);

    let uploads =
        |code: &Vec<u8>| store.run.guest(is_uploaded, (pipeline.clone(), code.clone())).unwrap();
    let edited = |export| {
        edit(&store, export, with_nops).assert_success();
        assembled(&store, export)
    };
    let codes: Vec<_> = exports.iter().map(edited).collect();
    assert!(codes.iter().all(uploads));
    assert_eq!(store.create(&application).total([5, 0, 0, 0]).pipelines, saved);

    // The others of its object stay.
    let at = exports.iter().position(|it| it.path.contains(".vertex-before-geometry.")).unwrap();
    store.command(&format!("import store --undo {}", exports[at].path)).assert_success();
    assert_eq!(codes[at - 1..=at + 1].iter().map(uploads).collect::<Vec<_>>(), [true, false, true]);
}
