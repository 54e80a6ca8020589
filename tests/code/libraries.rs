//! Graphics pipeline libraries, and what is linked from them.

use vkmend_testbed::{Driver, Validation, need, program};

use crate::application::{Application, Pipeline, Twist};
use crate::objects::{code_sizes, edit, with_nops};
use crate::shaders::Shaders;
use crate::store::{Store, on_chip};
use crate::ways::Way;

fn kinds(store: &Store) -> Vec<String> {
    let mut kinds: Vec<_> =
        store.list().iter().map(|it| it["kind"].as_str().unwrap().into()).collect();
    kinds.sort();
    kinds
}

#[test]
fn a_second_process_links_from_the_store_alone_and_gets_the_compilers_code() {
    let (shaders, driver) = (need!(Shaders::get()), need!(Driver::named("radv-25.0")));
    let (plain, retaining) = ("library", "retaining-library");
    for (way, wanted) in [
        (Way::FastLink, &[plain, plain][..]),
        (Way::RetainedFastLink, &[retaining, retaining]),
        (Way::OptimizedLink, &["link", retaining, retaining]),
        (Way::NestedFastLink, &[plain, plain]),
        (Way::PartialLink, &[plain, "link"]),
    ] {
        for (chip, pipeline) in [("navi21", &shaders.graphics), ("polaris10", &shaders.five_stages)]
        {
            let (application, count) = (Application::new([pipeline.by(way)]), wanted.len());
            let store = Store::on(&on_chip(&driver, chip));
            let checked = store.with(|run| run.validation(Validation::Below));
            let compiled = store.compile(&application);
            assert_eq!(
                checked.create(&application).total([0, count, 0, count]).pipelines,
                compiled
            );
            let second = checked.create(&application.impatient());
            assert_eq!(second.total([count, 0, 0, 0]).pipelines, compiled, "{way:?} on {chip}");
            assert_eq!(kinds(&store), wanted);
        }
    }
}

#[test]
fn libraries_from_the_store_still_give_an_optimized_link() {
    let graphics = &need!(Shaders::get()).graphics;
    let [fast, optimized, nested] =
        [Way::RetainedFastLink, Way::OptimizedLink, Way::NestedOptimizedLink]
            .map(|way| Application::new([graphics.by(way)]));
    let uncached = Store::on(&need!(Driver::named("radv-25.0")));
    let compiled = uncached.compile(&optimized);
    assert_ne!(compiled, uncached.compile(&fast), "optimising changes nothing");

    let cached = Store::on(&need!(Driver::named("radv-25.0")));
    let cached = cached.with(|run| run.env_remove("MESA_SHADER_CACHE_DISABLE"));
    // Here the libraries are recorded from Mesa's disk cache, and not from the compiler.
    cached.compile(&fast);
    for store in [uncached, cached] {
        store.create(&fast).total([0, 2, 0, 2]);
        assert_eq!(store.create(&optimized).total([2, 1, 0, 1]).pipelines, compiled);
        assert_eq!(store.create(&optimized).total([3, 0, 0, 0]).pipelines, compiled);

        let report = store.create(&nested);
        assert_eq!(report.total([2, 1, 0, 1]).pipelines, store.compile(&nested));
        assert!(report.log.contains("does not cover libraries that link others"), "{}", report.log);
        assert_eq!(store.create(&nested).total([3, 0, 0, 0]).pipelines, report.pipelines);
    }
}

#[test]
fn no_link_gets_the_code_of_other_shaders_state_or_layouts() {
    let Shaders { graphics, reading, .. } = need!(Shaders::get());
    let twisted = |base: &Pipeline, twist| Pipeline { twist: Some(twist), ..base.clone() };
    let other_vertex = vec![reading.stages[0].clone(), graphics.stages[1].clone()];
    let variants = [
        graphics.clone(),
        reading.clone(),
        Pipeline { stages: other_vertex, ..Pipeline::default() },
        twisted(graphics, Twist::PackedVertices),
        twisted(graphics, Twist::NoColorWrites),
        twisted(reading, Twist::DynamicBuffer),
    ];
    let ways = [Way::Whole, Way::FastLink, Way::OptimizedLink, Way::PartialLink, Way::EmptyLink];
    let all = ways.into_iter().flat_map(|way| variants.iter().map(move |it| it.by(way)));
    let application = Application::new(Vec::from_iter(all));
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    let compiled = store.compile(&application);
    assert_eq!(store.create(&application).pipelines, compiled);
    assert_eq!(store.create(&application.impatient()).pipelines, compiled);
}

#[test]
fn an_edited_library_reaches_fast_links_and_neither_optimized_ones_nor_the_disk_cache() {
    need!(program("llvm-mc"));
    let graphics = &need!(Shaders::get()).graphics;
    let optimized = Application::new([graphics.by(Way::OptimizedLink)]);
    for way in [Way::FastLink, Way::NestedFastLink, Way::RetainedFastLink] {
        let fast = Application::new([graphics.by(way)]);
        let uncached = Store::on(&need!(Driver::named("radv-25.0")));
        uncached.create(&fast);
        let sizes = code_sizes(&uncached, &fast);
        let exports = uncached.export();
        let fragment = exports.iter().find(|it| it.path.contains(".fragment.")).unwrap();
        edit(&uncached, fragment, with_nops).assert_success();

        let store = uncached.with(|run| run.env_remove("MESA_SHADER_CACHE_DISABLE"));
        let checked = store.with(|run| run.validation(Validation::Below));
        assert_eq!(code_sizes(&checked, &fast), [sizes[0], sizes[1] + 12.0], "{way:?}");
        assert_eq!(store.create(&optimized).pipelines, uncached.compile(&optimized), "{way:?}");
        assert_eq!(store.compile(&fast), uncached.compile(&fast), "{way:?}: the edit leaked");

        store.command(&format!("import store --undo {}", fragment.path)).assert_success();
        assert_eq!(code_sizes(&store, &fast), sizes);
    }
}

#[test]
fn an_optimized_link_is_edited_like_a_whole_pipeline() {
    need!(program("llvm-mc"));
    let application = Application::new([need!(Shaders::get()).graphics.by(Way::OptimizedLink)]);
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    store.create(&application);
    let sizes = code_sizes(&store, &application);
    let link = store.list().into_iter().find(|entry| entry["kind"] == "link").unwrap();
    let [id, name] = [&link["shaders"][0]["id"], &link["entry"]].map(|it| it.as_str().unwrap());
    let path = format!("elf/{id}.vertex.{}.elf", &name[..12]);
    let exports = store.export();
    edit(&store, exports.iter().find(|it| it.path == path).unwrap(), with_nops).assert_success();
    assert_eq!(code_sizes(&store, &application), [sizes[0] + 12.0, sizes[1]]);
}

#[test]
fn an_edit_is_not_recorded_as_part_of_a_link() {
    need!(program("llvm-mc"));
    let graphics = &need!(Shaders::get()).graphics;
    let store = Store::on(&need!(Driver::named("radv-25.0")));
    store.create(&Application::new([graphics.by(Way::FastLink)]));
    let exports = store.export();
    let vertex = exports.iter().find(|it| it.path.contains(".vertex.")).unwrap();
    edit(&store, vertex, with_nops).assert_success();

    let partial = Application::new([graphics.by(Way::PartialLink)]);
    let size = |pipelines: &[Option<crate::application::Statistics>]| {
        pipelines[0].as_ref().unwrap()[0]["Code size"]
    };
    let report = store.create(&partial);
    assert_eq!(size(&report.total([1, 0, 0, 0]).pipelines), size(&store.compile(&partial)) + 12.0);
}

#[test]
fn a_mesa_without_pipeline_binaries_compiles_libraries_with_one_line() {
    let application = Application::new([need!(Shaders::get()).graphics.by(Way::OptimizedLink)]);
    let store = Store::on(&need!(Driver::named("radv-22.3")));
    let store = store.with(|run| run.env("RADV_PERFTEST", "gpl"));
    let report = store.create(&application);
    assert_eq!(report.total([0, 0, 0, 0]).pipelines, store.compile(&application));
    assert_eq!(report.log.matches("does not cover pipeline libraries on this Mesa").count(), 1);
}
